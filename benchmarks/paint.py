import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import trimesh
from playwright.sync_api import Browser
from scipy.spatial import KDTree

from annotator.documents.runs import to_runs
from annotator.geometry import Mesh
from tests.harness import ops
from tests.harness.browser import TWO_FRAMES, Workspace, chromium, new_page
from tests.harness.data import ROOM
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.room import room
from tests.harness.server import Client, Server

from .figures import Figure

LARGE = 3_000_000
EDITS = 20_000
Json = dict[str, Any]


def large_mesh() -> Mesh:
    """The room with its triangles split in four, and the first of them split again."""
    mesh, _ = room()
    assert mesh.colors is not None
    vertices, faces = trimesh.remesh.subdivide(np.hstack([mesh.vertices, mesh.colors]), mesh.faces)[:2]
    vertices, faces = trimesh.remesh.subdivide(vertices, faces, np.arange((LARGE - len(faces)) // 3 + 1))[:2]
    return Mesh(vertices[:, :3], faces, vertices[:, 3:])


def in_browser(browser: Browser, admin: Client, scan: Json, moves: int) -> tuple[float, float]:
    """Seconds until the first stroke has started, and the 95th percentile of a move in milliseconds."""
    page = new_page(browser, admin)
    page.add_init_script(path=Path(__file__).with_name("script_clock.js"))
    workspace = Workspace(page, admin, scan).open()

    def script_time() -> float:
        page.evaluate(TWO_FRAMES)
        return page.evaluate("clock.script - clock.webgl")

    workspace.press("b")
    workspace.name("probe")
    workspace.drag_pixels((400, 400), release=False)
    before, ready = script_time(), page.evaluate("clock.ready")
    opening = ready["at"] - ready["webgl"] + before - (ready["script"] - ready["webgl"])
    times = [before]
    for step in range(1, moves + 1):
        page.mouse.move(400 + 400 * step / moves, 400 + 90 * np.sin(step / 6))
        times.append(script_time())
    page.mouse.up()
    assert (workspace.saved() == "probe.1").sum() > 1000
    page.context.close()
    return opening / 1000, float(np.percentile(np.diff(times), 95))


def acknowledgements(admin: Client, scan: Json, mesh: Mesh) -> tuple[float, float]:
    """The 95th percentile in milliseconds, at first and after many edits. A stroke is 50 cm wide."""
    random = np.random.default_rng(0)
    centres = mesh.centroids[random.integers(len(mesh.faces), size=300)]
    discs = KDTree(mesh.centroids).query_ball_point(centres, 0.25, return_sorted=True)
    strokes = [to_runs(np.array(faces)) for faces in discs]
    names = [f"thing{number}" for number in range(40)]
    revision = admin.edit(scan, *map(ops.label, names))["entry"]["revision"]
    times = []
    for number in range(EDITS + len(strokes)):
        stroke = ops.paint(random.choice(names), *strokes[number % len(strokes)])
        patch = {"id": str(uuid4()), "base": revision, "ops": [stroke]}
        began = time.perf_counter()
        revision = admin.post(f"documents/{scan['document']}/patches/?after={revision}", patch)["entry"][
            "revision"
        ]
        times.append(1000 * (time.perf_counter() - began))
    first, last = np.percentile([times[: len(strokes)], times[EDITS:]], 95, axis=1)
    return first, last


def peak_memory(server: Server) -> float:
    """Of the job worker, in GB."""
    (worker,) = server.children("run_jobs")
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[0]) / 1024**2


def measure() -> Iterator[Figure]:
    large = large_mesh()
    cases = (
        ("room", room()[0], {path.name: path.read_bytes() for path in ROOM.iterdir()}, 5, 4),
        ("large", large, {"large.ply": ply_bytes(large)}, 30, 8),
    )
    with tempfile.TemporaryDirectory() as data, Server(data, "--no-demo") as server:
        admin = server.first_admin()
        project = admin.new_project()
        admin.import_scan(project, {"warm-up.ply": ply_bytes(sheet((0, 0, 0), (1, 0, 0), (0, 1, 0)))})
        for name, mesh, files, import_target, move_target in cases:
            began = time.perf_counter()
            scan = admin.import_scan(project, files)
            yield Figure(
                f"Upload until ready to paint, {name}",
                time.perf_counter() - began,
                "s",
                at_most=import_target,
            )
            yield Figure(f"Peak memory of that import, {name}", peak_memory(server), "GB", at_most=2)
            with chromium() as browser:
                opening, move = in_browser(browser, admin, scan, moves=60)
            yield Figure(
                f"Opening until the first stroke, {name}",
                opening,
                "s",
                at_most=1.5 if name == "room" else None,
            )
            yield Figure(f"Script time of a pointer move, p95, {name}", move, "ms", 16, at_most=move_target)
            first, last = acknowledgements(admin, scan, mesh)
            yield Figure(f"Stroke until acknowledged, p95, {name}", first, "ms", at_most=30)
            yield Figure(f"The same after {EDITS:,} edits", last, "ms", at_most=30)
