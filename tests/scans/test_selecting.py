"""Flood fill and smart select over REST, on doors whose seams exist only in the texture."""

import numpy as np

from annotator.documents.runs import from_runs, to_runs
from annotator.formats.text import format_rows
from annotator.scans.assist import selecting
from tests.harness.kitchens import face_near, iou
from tests.harness.meshes import sheet
from tests.harness.ops import label, paint, uid
from tests.harness.textured import picture

FRONT = sheet((0, 0, 0), (1.5, 0, 0), (0, 0, 0.8), (30, 16))
DOORS = (FRONT.centroids[:, 0] // 0.5).astype(int)
SPOTS = [face_near(FRONT, (x, 0, z)) for x, z in ((0.1, 0.7), (0.9, 0.2), (1.25, 0.4))]


def row_of_doors(lab):
    pixels = np.full((400, 750, 3), 210, np.uint8)
    pixels[:, [249, 250, 499, 500]] = 90
    text = b"mtllib doors.mtl\nusemtl paint\n" + format_rows(b"v ", FRONT.vertices)
    text += format_rows(b"vt ", FRONT.vertices[:, ::2] / (1.5, 0.8))
    text += format_rows(b"f ", (FRONT.faces + 1).repeat(2, axis=1), b"/ ")
    scan = lab.admin.import_scan(
        {"doors.obj": text, "doors.mtl": b"newmtl paint\nmap_Kd t.png", "t.png": picture(pixels)}
    )
    frame = {"up": "+z", "metres_per_unit": 1}
    lab.admin.edit(
        scan, {"op": "set", "kind": "frame", "id": "00000000-0000-0000-0000-000000000000", "fields": frame}
    )
    return scan


def ask(lab, scan, tool, **body):
    runs = lab.annotator.ok("post", f"scans/{scan['id']}/{tool}/", body)["runs"]
    return np.isin(np.arange(len(DOORS)), from_runs(runs, len(DOORS)))


def test_a_fill_takes_one_door_or_with_a_wide_angle_all(lab):
    scan = row_of_doors(lab)
    assert iou(FRONT, ask(lab, scan, "flood", face=SPOTS[1]), DOORS == 1) > 0.95
    assert ask(lab, scan, "flood", face=SPOTS[1], degrees=45).all()


def test_door_after_door_is_cut_from_its_cabinet_with_one_click_and_one_preparation(lab, monkeypatch):
    scan, builds, build = row_of_doors(lab), [], selecting._of_object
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
