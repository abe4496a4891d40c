"""Smart select and a rescan through the server, and what they do to a colleague's saving."""

import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import numpy as np

from tests.harness import ops
from tests.harness.data import ROOM
from tests.harness.meshes import ply_bytes
from tests.harness.rescans import rescan
from tests.harness.room import room
from tests.harness.server import Server

from .figures import Figure


def paced(work: Callable[[], object], goes_on: Callable[[], bool]) -> float:
    """The 95th percentile in milliseconds, with a quarter of a second between calls."""
    times = []
    while goes_on():
        began = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - began))
        time.sleep(0.25)
    return float(np.percentile(times, 95))


def measure() -> Iterator[Figure]:
    (mesh, labels), random = room(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as data, Server(data, "--no-demo") as server:
        admin = server.first_admin()
        server.run("import", ROOM, "--project", "Rooms")
        (first,), (project,) = (admin.get(f"{kind}/")["results"] for kind in ("scans", "projects"))
        again = rescan(mesh, labels, {}, seed=0).mesh
        files = {"again.ply": ply_bytes(again), "again.align.json": b"{}"}
        second = admin.import_scan(project, files, scene=first["scene"])
        painter, clicker = (admin.invite(project, "annotator") for _ in range(2))
        revision = painter.edit(first, ops.label("mat"))["entry"]["revision"]

        def stroke() -> None:
            start = int(random.integers(len(mesh.faces) - 2000))
            patch = {"id": str(uuid4()), "base": revision, "ops": [ops.paint("mat", start, 2000)]}
            painter.post(f"documents/{first['document']}/patches/", patch)

        def select() -> None:
            clicks = [[int(face), True] for face in random.integers(len(again.faces), size=3)]
            clicker.post(f"scans/{second['id']}/smart-select/", {"clicks": clicks})

        select()
        rested = time.perf_counter() + 10
        alone = paced(stroke, lambda: time.perf_counter() < rested)
        began, wanted = time.perf_counter(), {"task": "rescan", "source": first["id"]}
        job = admin.post(f"scans/{second['id']}/proposals/", {"wanted": wanted})

        def status() -> str:
            return admin.get(f"jobs/{job['id']}/")["status"]

        with ThreadPoolExecutor() as pool:
            saving, selecting = pool.map(
                lambda work: paced(work, lambda: status() in ("queued", "running")), (stroke, select)
            )
        assert status() == "done"
        yield Figure("A rescan's proposal, as a job", time.perf_counter() - began, "s", at_most=30)
        yield Figure("Meanwhile: a smart select of three new clicks over REST, p95", selecting, "ms")
        yield Figure(
            "Meanwhile: a colleague's stroke until acknowledged, p95", saving, "ms", alone, at_most=100
        )
