import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.harness.data import DATA

modules = sorted(Path(__file__).parent.glob("*.py"))
names = [
    path.stem.replace("_", "-") for path in modules if re.search(r"(?m)^def measure\(", path.read_text())
]
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. There are: {', '.join(names)}.")
if not DATA.is_dir():
    sys.exit("The benchmarks need real data. Set JOINERY_TEST_DATA to its folder; see docs/benchmarks.md.")

if len(wanted := sys.argv[1:] or names) > 1:
    # A process each, or else what one row leaves in memory would count in the next.
    sys.exit(max(abs(subprocess.call([sys.executable, "-m", "benchmarks", name])) for name in wanted))

os.environ.setdefault("JOINERY_TEST_PATIENCE", "1800")  # seconds; the largest inputs take minutes
missed = False
print(wanted[0], flush=True)
for figure in importlib.import_module(f"benchmarks.{wanted[0].replace('-', '_')}").measure():
    print(str(figure).rstrip(), flush=True)
    missed |= figure.missed
sys.exit(missed)
