"""Lists of many documents, and an export of many rooms."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.harness.browser import chromium, new_page
from tests.harness.data import ROOM, ROOT
from tests.harness.lists import list_paths
from tests.harness.manuals import stool
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.ops import label, paint
from tests.harness.server import Server

from .figures import Figure, seconds

DOCUMENTS, LABELS, ROOMS = 10_000, 33, 100
PAGES = {"scan": ("", "work/", "dashboard/", "vocabulary/", "export/"), "manual": ("manuals/", "work/")}
# From the page's request until the last answer that it needs has arrived.
LOADED = """Math.max(...performance.getEntriesByType("resource")
  .filter((each) => each.initiatorType === "fetch").map((each) => each.responseEnd))"""


def crowd(server: Server, project: int, kind: str, count: int) -> None:
    server.run("shell", "-c", f"from tests.harness.crowd import crowd; crowd({project}, {kind!r}, {count})")


def lists(server: Server) -> Iterator[Figure]:
    admin, endpoints, pages = server.first_admin(), {}, {}
    flat = {"flat.ply": ply_bytes(sheet((0, 0, 0), (1, 0, 0), (0, 1, 0)))}
    for kind, files in (("scan", flat), ("manual", stool(False))):
        project = admin.new_project()
        for _ in range(3):
            admin.invite(project, "annotator")
        if kind == "scan":
            labels = (label(f"thing{number}", f"kind{number % 20}", number) for number in range(LABELS))
            admin.edit(admin.import_scan(project, files), *labels, paint("thing0", 0, 100))
        else:
            admin.upload(project, files)
        crowd(server, project["id"], kind, DOCUMENTS - 1)
        for path in [*list_paths(project["id"]), f"{kind}s/?project={project['id']}&page={DOCUMENTS // 50}"]:
            endpoints[path] = seconds(partial(admin.get, path), 3)
        with chromium() as browser:
            page = new_page(browser, admin)
            for path in ("/", *(f"/projects/{project['id']}/{each}" for each in PAGES[kind])):
                times = []
                for _ in range(4):
                    page.goto(admin.url + path, wait_until="networkidle")
                    times.append(page.evaluate(LOADED) / 1000)
                pages[path] = sorted(times[1:])[1]
    for what, times_of in (("endpoint", endpoints), ("page", pages)):
        for rank, path in enumerate(sorted(times_of, key=lambda path: -times_of[path])[:4]):
            title = f"{'Next' if rank else 'Slowest'} {what}: {path}"
            yield Figure(title, 1000 * times_of[path], "ms", at_most=200)


def export(server: Server, rooms: int) -> tuple[float, float]:
    """Seconds a room, and the command's peak memory in GB."""
    with tempfile.TemporaryDirectory() as out:
        words = [
            "export",
            "--project",
            "Rooms",
            "--format",
            "multiscan",
            "--include-unapproved",
            "--out",
            out,
        ]
        began = time.perf_counter()
        process = subprocess.Popen(
            [*server.command, *words], env=server.environment, stdout=subprocess.DEVNULL
        )
        usage = os.wait4(process.pid, 0)[2]
        spent = time.perf_counter() - began
        assert len(list(Path(out).glob("*/*.ply"))) == rooms
    return spent / rooms, usage.ru_maxrss / 1024**2


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as data, Server(data, "--no-demo", PYTHONPATH=str(ROOT)) as server:
        yield from lists(server)
    with tempfile.TemporaryDirectory() as data:
        server = Server(data, PYTHONPATH=str(ROOT))
        server.run("import", ROOM, "--project", "Rooms")
        crowd(server, 1, "scan", 9)
        _, memory_for_ten = export(server, 10)
        crowd(server, 1, "scan", ROOMS - 10)
        each, memory = export(server, ROOMS)
        yield Figure(f"Export of {ROOMS} rooms, for each", each, "s", at_most=1)
        yield Figure("Its peak memory", memory, "GB")
        yield Figure("The same over that for 10 rooms", memory / memory_for_ten, at_most=1.2)
