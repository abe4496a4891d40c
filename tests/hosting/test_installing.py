"""What differs between systems when Joinery is installed and started."""

import runpy
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from packaging.tags import Tag

from annotator.core.extras import is_installed
from scripts import build_hook

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("python", "glibc", "expected"),
    [("cp314", 36, True), ("cp314", 34, False), ("cp315", 39, False)],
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


def test_uv_fetches_from_where_pip_would(tmp_path):
    (config := tmp_path / "pip.conf").write_text(
        "[global]\nindex-url = https://one.example/simple?a=b\nfind-links =\n  /a\n  /b\ncert = /old.pem\n"
        "[install]\nindex-url = https://two.example/simple?a=b\nno-index = true\n"
    )
    environment = {"PIP_CONFIG_FILE": str(config), "PIP_CERT": "/My certificates/ca.pem"}
    listed = subprocess.check_output(
        [sys.executable, "-m", "pip", "config", "list"], env=environment, text=True
    )
    variables, options = runpy.run_path(str(ROOT / "run"))["uv_settings"](listed)
    assert variables["UV_INDEX_URL"] == "https://two.example/simple?a=b"
    assert variables["UV_FIND_LINKS"] == "/a,/b"
    assert variables["SSL_CERT_FILE"] == "/My certificates/ca.pem"
    assert options == ["--no-index"]


def test_a_feature_waits_for_an_extra_that_is_being_installed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("JOINERY_EXTRAS_LOCK", lock := str(tmp_path / "lock"))
    assert not is_installed("late_extra")
    with ThreadPoolExecutor() as pool:
        with FileLock(lock):
            asked = pool.submit(is_installed, "late_extra")
            assert wait([asked], timeout=0.2).not_done
            (tmp_path / "late_extra.py").touch()
        assert asked.result()
