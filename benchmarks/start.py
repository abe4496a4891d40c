"""`./run` in a fresh clone of the last commit, with empty package caches."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

from tests.harness.data import ROOT
from tests.harness.server import Server
from tests.harness.services import is_alive
from tests.harness.waiting import until

from .figures import Figure

PATIENCE = 900  # seconds


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "fresh clone")
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        caches = {name: f"{folder}/{name}" for name in ("UV_CACHE_DIR", "PIP_CACHE_DIR", "npm_config_cache")}
        command = (sys.executable, clone / "run")
        began = time.perf_counter()
        with Server(
            Path(folder, "data"), command=command, JOINERY_WORKERS="2", PYTHONPATH="", **caches
        ) as server:
            httpx.get(f"{server.url}/sign-in/", timeout=PATIENCE, trust_env=False).raise_for_status()
            yield Figure("Until the sign-in page", time.perf_counter() - began, "s", at_most=40)

            installers, admin = server.children("--extras"), server.first_admin()
            (scan,) = until(lambda: admin.get("scans/?search=to annotate")["results"], PATIENCE)
            assert admin.post(f"scans/{scan['id']}/smart-select/", {"clicks": [[5, True]]})["runs"]
            yield Figure(
                "Until a smart select in the demo answers", time.perf_counter() - began, "s", at_most=90
            )

            until(lambda: not any(map(is_alive, installers)), PATIENCE)
            assert "is not ready" not in server.log.read_text(), server.log.read_text()
            yield Figure("Until Open3D and the other extras are installed", time.perf_counter() - began, "s")
