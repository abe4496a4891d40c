"""What differs between systems when Joinery is installed and started."""

import runpy
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.tags import Tag

from scripts import build_hook

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("python", "glibc", "expected"),
    [
        ("cp313", 36, True),
        ("cp312", 31, True),
        ("cp313", 34, False),
        ("cp311", 28, False),
        ("cp315", 39, False),
    ],
)
def test_a_build_requires_open3d_only_where_it_has_a_wheel(monkeypatch, python, glibc, expected):
    tags = [Tag(python, python, f"manylinux_2_{minor}_x86_64") for minor in range(17, glibc + 1)]
    monkeypatch.setattr(build_hook, "sys_tags", lambda: tags)
    assert build_hook.has_open3d_wheel() == expected


def test_on_windows_run_waits_for_its_command_and_passes_on_spaces_and_the_exit_code(monkeypatch):
    hand_over = runpy.run_path(str(ROOT / "run"))["hand_over"]
    monkeypatch.setitem(hand_over.__globals__, "os", SimpleNamespace(name="nt"))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit) as ended:
        hand_over([sys.executable, "-c", "import sys; sys.exit(len(sys.argv[1]))", "My rooms"])
    assert ended.value.code == len("My rooms")
