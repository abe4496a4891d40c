"""What one person's heavy work costs the others."""

import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any
from uuid import uuid4

import numpy as np
import psutil

from tests.harness import ops
from tests.harness.meshes import ply_bytes
from tests.harness.room import room
from tests.harness.server import Client, Server
from tests.harness.waiting import until

from .figures import Figure

BATCH, CLICKED, IN_USE, EDITS = 25, 30, 20, 50_000
Json = dict[str, Any]


def milliseconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def proposals_during_imports(admin: Client, project: Json, scan: Json) -> Iterator[Figure]:
    def wait_of_a_proposal() -> float:
        job = admin.post(f"scans/{scan['id']}/proposals/", {"wanted": {"task": "structure"}})
        wait = milliseconds(lambda: until(lambda: admin.get(f"jobs/{job['id']}/")["status"] != "queued"))
        assert admin.finished(job)["status"] == "done"
        return wait

    alone = [milliseconds(wait_of_a_proposal) for _ in range(2)][-1]
    importer, mesh = admin.invite(project, "annotator"), room()[0]
    batches = [
        importer.post(
            f"projects/{project['id']}/imports/",
            files=[("files", (f"{number}.ply", ply_bytes(mesh))) for number in range(BATCH)],
        )
        for _ in range(2)
    ]
    waits, totals = list[float](), []
    while all(admin.get(f"jobs/{job['id']}/")["status"] in ("queued", "running") for job in batches):
        totals.append(milliseconds(lambda: waits.append(wait_of_a_proposal())))
        time.sleep(2)
    assert [admin.finished(job)["message"] for job in batches] == [f"Imported {BATCH} scans."] * 2
    what = f"A proposal's wait beside two batches of {BATCH} rooms, worst of {len(waits)}"
    yield Figure(what, max(waits) / 1000, "s", at_most=2)
    yield Figure(
        "Until it is ready, worst; the baseline is with no import", max(totals) / 1000, "s", alone / 1000
    )


def clicks_in_many_rooms(server: Server, admin: Client, scans: list[Json]) -> Iterator[Figure]:
    (_, objects), random = room(), np.random.default_rng(0)
    web, sizes = psutil.Process(server.process.pid), []

    def click(scan: Json, clicks: list[tuple[int, bool]]) -> float:
        took = milliseconds(lambda: admin.post(f"scans/{scan['id']}/smart-select/", {"clicks": clicks}))
        sizes.append(web.memory_info().rss / 1e9)
        return took

    for scan in scans[:CLICKED]:
        click(scan, [(0, True)])
    times = []
    for target in random.choice(objects.max(), 3, replace=False) + 1:
        spots = random.choice(np.flatnonzero(objects == target), (IN_USE, 4)).tolist()
        for count in range(1, 5):  # each room's annotator in turn, so that no room is clicked twice running
            times += [
                click(scan, [(face, True) for face in faces[:count]])
                for scan, faces in zip(scans, spots, strict=False)
            ]
    yield Figure(f"The web process during clicks on {CLICKED} rooms, at most", max(sizes), "GB", at_most=1.5)
    yield Figure(
        f"A click while {IN_USE} rooms are in use, p95", float(np.percentile(times, 95)), "ms", at_most=80
    )


def checks_of_a_long_log(admin: Client, scan: Json) -> Iterator[Figure]:
    path, random, names = f"documents/{scan['document']}", np.random.default_rng(0), ("floor", "wall", "bed")
    entry = admin.edit(scan, *map(ops.label, names), ops.paint("floor", 0, scan["face_count"]))["entry"]

    def edit(**patch: Any) -> Json:
        return admin.post(f"{path}/patches/", {"id": str(uuid4()), "base": entry["revision"], **patch})[
            "entry"
        ]

    def stroke(origin: str = "human") -> Json:
        first = int(random.integers(scan["face_count"] - 300))
        return edit(ops=[ops.paint(str(random.choice(names)), first, 300)], origin=origin)

    for number in range(EDITS):
        entry = (
            edit(undoes=entry["id"]) if number % 20 == 9 else stroke("human" if number % 100 else "machine")
        )
    first = milliseconds(lambda: admin.get(f"{path}/checks/"))
    again = [milliseconds(lambda: admin.get(f"{path}/checks/")) for _ in range(5)]
    after_edits = []
    for _ in range(5):
        entry = stroke()
        after_edits.append(milliseconds(lambda: admin.get(f"{path}/checks/")))
    yield Figure(
        f"The room's checks at {EDITS:,} edits, median", float(np.median(again)) / 1000, "s", at_most=0.2
    )
    yield Figure("The same after one more stroke", float(np.median(after_edits)) / 1000, "s", at_most=0.2)
    yield Figure("The first call, which also reads the mesh", first / 1000, "s")


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as data, Server(data, "--no-demo", JOINERY_WORKERS="2") as server:
        admin = server.first_admin()
        project = admin.new_project()
        scan = admin.import_scan(project, {"room.ply": ply_bytes(room()[0])})
        yield from proposals_during_imports(admin, project, scan)
        yield from clicks_in_many_rooms(server, admin, admin.get("scans/")["results"])
        yield from checks_of_a_long_log(admin, scan)
