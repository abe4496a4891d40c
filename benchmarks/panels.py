"""Doors, drawers and panels that are found unasked: real ones through the server, and generated ones."""

import tempfile
import time
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from tests.harness.cabinets import faces_of, painting
from tests.harness.data import DATA, ROOM
from tests.harness.ops import uid
from tests.harness.panel_cases import PanelCase, f1, furniture_cases, generated_cases, room_cases
from tests.harness.real_fronts import HOTEL
from tests.harness.real_furniture import FOLDER
from tests.harness.server import Client, Server

from .figures import Figure


def proposed(admin: Client, scan: dict[str, Any], label: str | None) -> tuple[list[dict[str, Any]], float]:
    """The items, and the seconds from asking until they have arrived."""
    began = time.perf_counter()
    job = admin.post(f"scans/{scan['id']}/proposals/", {"wanted": {"task": "parts", "label": label}})
    admin.finished(job)
    return admin.get(f"proposals/{job['id']}/")["items"], time.perf_counter() - began


def painted(admin: Client, cases: list[PanelCase]) -> dict[str, Any]:
    """The scan that these objects are in, with them alone painted."""
    path = next(each for each in (DATA / "scans" / cases[0].file, FOLDER / cases[0].file) if each.exists())
    files = {"scan" + path.suffix: path.read_bytes()}
    scan = admin.import_scan(admin.new_project(), files)
    frame = {"up": "+z" if cases[0].file == HOTEL else "+y", "metres_per_unit": 1}
    ops = [op for i, case in enumerate(cases) for op in painting(case.name, case.category, case.faces, i + 1)]
    admin.edit(scan, {"op": "set", "kind": "frame", "id": "0" * 32, "fields": frame}, *ops)
    return scan


def measure() -> Iterator[Figure]:
    counts, object_times, room_times = np.zeros(5, int), [], []
    with tempfile.TemporaryDirectory() as data, Server(data, "--no-demo") as server:
        admin = server.first_admin()
        for _, group in groupby([*room_cases(), *furniture_cases()], lambda case: case.file):
            scan = painted(admin, cases := list(group))
            proposed(admin, scan, uid(cases[0].name))
            for case in cases:
                items, seconds = proposed(admin, scan, uid(case.name))
                counts += case.counts([faces_of(item, len(case.faces)) for item in items])
                object_times.append(seconds)
            room_times.append(proposed(admin, scan, None)[1])
        server.run("import", ROOM, "--project", "Labelled")
        (labelled,) = admin.get(f"scans/?search={ROOM.name}")["results"]
        room_times.append(proposed(admin, labelled, None)[1])
    found, wrong, missed, found_open, missed_open = counts.tolist()
    yield Figure(
        f"Real closed parts: F1, of {found} found, {missed} missed, {wrong} wrong", f1(counts), at_least=0.8
    )
    yield Figure(f"Of {found_open + missed_open} real parts that stand open, those found", found_open)
    yield Figure("Proposing one object's parts: median", float(np.median(object_times)), "s", at_most=1)
    yield Figure("The slowest", max(object_times), "s")
    yield Figure("Proposing a room's, at the slowest", max(room_times), "s", at_most=10)

    counts = np.sum([case.counts(case.found()) for case in generated_cases(range(100))], axis=0)
    yield Figure(f"Generated cabinets: F1 of {counts[0] + counts[2]} closed parts", f1(counts))
    yield Figure(f"Of {counts[3:].sum()} that stand open, those found", counts[3])
