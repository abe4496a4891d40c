"""Flood fill and smart select over REST, on doors whose seams exist only in the texture."""

import numpy as np

from annotator.documents.runs import from_runs, to_runs
from annotator.scans import store
from annotator.scans.assist import selecting
from annotator.scans.models import Scan
from tests.harness.cabinets import DOORS, FRONT, UPRIGHT, row_of_doors
from tests.harness.kitchens import face_near, iou
from tests.harness.ops import label, paint, uid

SPOTS = [face_near(FRONT, (x, 0, z)) for x, z in ((0.1, 0.7), (0.9, 0.2), (1.25, 0.4))]


def imported(lab):
    lab.admin.edit(scan := lab.admin.import_scan(row_of_doors()), UPRIGHT)
    return scan


def ask(lab, scan, tool, **body):
    runs = lab.annotator.ok("post", f"scans/{scan['id']}/{tool}/", body)["runs"]
    return np.isin(np.arange(len(DOORS)), from_runs(runs, len(DOORS)))


def test_a_fill_takes_one_door_or_with_a_wide_angle_all(lab):
    scan = imported(lab)
    assert iou(FRONT, ask(lab, scan, "flood", face=SPOTS[1]), DOORS == 1) > 0.95
    assert ask(lab, scan, "flood", face=SPOTS[1], degrees=45).all()


def test_door_after_door_is_cut_from_its_cabinet_with_one_click_and_one_preparation(lab, monkeypatch):
    scan, builds, build = imported(lab), [], selecting._of_object
    monkeypatch.setattr(selecting, "_of_object", lambda *given: builds.append(1) or build(*given))
    lab.admin.edit(scan, label("cabinet"), paint("cabinet", 0, len(DOORS)))
    for number, spot in enumerate(SPOTS):
        chosen = ask(lab, scan, "smart-select", clicks=[[spot, True]], within=uid("cabinet"))
        assert iou(FRONT, chosen, number == DOORS) > 0.9
        door = f"door {number}"
        lab.admin.edit(
            scan, label(door, "door", number + 1, "cabinet"), paint(door, *to_runs(np.flatnonzero(chosen)))
        )
    assert len(builds) == 1


def test_imported_segments_end_at_seams(lab):
    segments = store.load_segments(Scan.objects.get(pk=imported(lab)["id"]).folder, 1)
    counts = np.zeros((segments.max() + 1, 3))
    np.add.at(counts, (segments, DOORS), 1)
    assert counts.max(axis=1).sum() > 0.99 * len(DOORS)
