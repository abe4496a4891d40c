import importlib
import re
import sys
from pathlib import Path

from tests.harness.data import DATA

modules = sorted(Path(__file__).parent.glob("*.py"))
names = [path.stem for path in modules if re.search(r"(?m)^def measure\(", path.read_text())]
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. There are: {', '.join(names)}.")
if not DATA.is_dir():
    sys.exit("The benchmarks need real data. Set JOINERY_TEST_DATA to its folder; see docs/benchmarks.md.")

missed = 0
for name in sys.argv[1:] or names:
    print(name, flush=True)
    for figure in importlib.import_module(f"benchmarks.{name}").measure():
        print(str(figure).rstrip(), flush=True)
        missed += figure.missed
sys.exit(bool(missed))
