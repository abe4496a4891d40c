"""Boxes, bases and joints through the API, and into MultiScan's layout."""

import json

import numpy as np
import pytest

from annotator.documents.runs import to_runs
from annotator.formats.bundle import Bundle
from annotator.formats.discovery import find_scans
from annotator.geometry import Mesh
from annotator.projects.exports import Export
from annotator.scans.records import ONLY
from tests.harness.furniture import QUARTER, multiscan_files, painting_ops, sideboard, turn
from tests.harness.meshes import ply_bytes
from tests.harness.ops import change, label, paint, set_joint, uid
from tests.harness.simulators import exported

MESH, TRUTH = sideboard().build()
CABINET, LEFT, HANDLE, RIGHT, _, DRAWER, _, OTHER_DRAWER, _ = map(str, range(9))
HINGE = {
    "kind": "rotation",
    "origin": [0, 0, 0],
    "axis": [0, 0, 1],
    "limits": [0, 1],
    "state": 0,
    "closed_at": "lower",
}


@pytest.fixture
def painted(lab):
    scan = lab.admin.import_scan({"mesh.ply": ply_bytes(MESH), "mesh.align.json": "{}"})
    lab.annotator.edit(scan, *painting_ops(TRUTH))
    return scan


def ask(lab, scan, what, key, **more):
    return lab.annotator.ok("post", f"scans/{scan['id']}/{what}/", {"label": uid(key), **more})


def accept_joint(lab, scan, key):
    joint = ask(lab, scan, "suggest-joints", key)["suggestions"][0]["joint"]
    lab.annotator.edit(scan, set_joint(key, joint), origin="machine")
    return joint


def multiscan(lab):
    export = Export(lab.project, "multiscan", True, lambda progress, message: None)
    document = next(data for name, data in list(export.files()) if name.endswith(".annotations.json"))
    return json.loads(document), " ".join(export.notices)


def erase_above(height):
    return paint(None, *to_runs(np.flatnonzero(MESH.vertices[MESH.faces][..., 2].max(axis=1) > height)))


def test_a_fitted_box_follows_the_paint_and_keeps_the_chosen_front(lab, painted):
    box = ask(lab, painted, "suggest-box", CABINET)
    assert box["front"] == pytest.approx([0, -1, 0])
    lab.annotator.edit(painted, change(CABINET, "box", **box | {"front": [1, 0, 0]}), erase_above(0.61))
    again, (document, notices) = ask(lab, painted, "suggest-box", CABINET), multiscan(lab)
    assert again["front"] == document["objects"][0]["obb"]["front"] == [1, 0, 0]
    assert again["lengths"][1] == pytest.approx(0.6)
    assert again["lengths"] == document["objects"][0]["obb"]["axesLengths"]
    assert "sized" not in notices


def test_a_box_that_a_person_sized_stays_and_is_flagged(lab, painted):
    box = ask(lab, painted, "suggest-box", CABINET) | {"lengths": [2, 2, 2], "fitted": False}
    lab.annotator.edit(painted, change(CABINET, "box", **box))
    assert "sized" not in multiscan(lab)[1]
    lab.annotator.edit(painted, erase_above(0.61))
    document, notices = multiscan(lab)
    assert document["objects"][0]["obb"]["axesLengths"] == [2, 2, 2]
    assert "boxes that were sized before a repaint: cabinet.1" in notices
    assert ask(lab, painted, "suggest-box", CABINET, fit="upright")["lengths"][1] == pytest.approx(0.6)


def test_repainting_flags_a_joint_and_never_drops_it(lab, painted):
    joint = accept_joint(lab, painted, LEFT)
    assert "repainted" not in multiscan(lab)[1]
    entry = lab.annotator.edit(painted, paint(CABINET, *to_runs(np.flatnonzero(TRUTH.face_labels == 1))))
    assert lab.annotator.records(painted, "joint") == {uid(LEFT): joint}
    assert "repainted since: cabinet.1:door.1" in multiscan(lab)[1]
    lab.annotator.undo(painted, entry)
    assert "repainted" not in multiscan(lab)[1]


def test_the_export_has_bases_from_contact_and_boxes_for_parts(lab, painted):
    accept_joint(lab, painted, LEFT)
    document, notices = multiscan(lab)
    parts = {part["label"]: part for part in document["parts"]}
    assert parts["handle.1"]["parentId"] == parts["door.1"]["partId"]
    assert parts["door.1"]["parentId"] == parts["cabinet.1"]["partId"]
    assert parts["door.1"]["articulations"][0]["axis"] == pytest.approx([0, 0, -1])
    assert parts["door.2"]["obb"]["front"] == pytest.approx([0, -1, 0])
    assert document["objects"][0]["mobilityType"] == "fixed"
    assert "have no joint: cabinet.1:door.2, cabinet.1:drawer.1, cabinet.1:drawer.2" in notices


def test_the_graph_follows_contact_until_a_person_changes_it(lab, painted):
    def graph():
        return lab.annotator.ok("get", f"scans/{painted['id']}/connectivity/")

    assert graph()["bases"][uid(HANDLE)] == uid(LEFT)
    assert [uid(LEFT), uid(RIGHT)] in graph()["contacts"]
    lab.annotator.edit(painted, change(RIGHT, "traits", base=uid(LEFT)))
    assert graph()["bases"][uid(RIGHT)] == uid(LEFT)
    refused = lab.annotator.send(painted, change(LEFT, "traits", base=uid(RIGHT)))
    assert "rides on it" in refused.json()["detail"]


def test_copies_go_to_siblings_without_a_joint(lab, painted):
    accept_joint(lab, painted, LEFT)
    accept_joint(lab, painted, DRAWER)
    mirrored = ask(lab, painted, "joint-copies", LEFT, mirror=True)["joints"]
    assert mirrored[uid(RIGHT)]["axis"] == pytest.approx([0, 0, 1])
    assert mirrored[uid(RIGHT)]["origin"][0] == pytest.approx(1, abs=0.01)
    assert list(ask(lab, painted, "joint-copies", DRAWER)["joints"]) == [uid(OTHER_DRAWER)]
    accept_joint(lab, painted, OTHER_DRAWER)
    refused = lab.annotator.post(f"/api/scans/{painted['id']}/joint-copies/", {"label": uid(DRAWER)})
    assert "no other drawer" in refused.json()["detail"]


def test_answers_are_in_the_stored_frame_and_exports_in_metres(lab):
    stored = MESH.transformed(turn(-QUARTER, (1, 0, 0)))
    scan = lab.admin.import_scan({"mesh.ply": ply_bytes(Mesh(stored.vertices * 100, MESH.faces))})
    frame = {"op": "set", "kind": "frame", "id": str(ONLY), "fields": {"up": "+y", "metres_per_unit": 0.01}}
    lab.annotator.edit(scan, frame, *painting_ops(TRUTH))
    joint = accept_joint(lab, scan, DRAWER)
    assert joint["axis"] == pytest.approx([0, 0, 1], abs=1e-6)
    assert 30 < joint["limits"][1] < 45
    (hit,) = ask(lab, scan, "joint-hits", DRAWER, joint=joint | {"axis": [0, 0, -1]})["hits"]
    assert hit["value"] == pytest.approx(1, abs=0.5)
    (written,) = (part["articulations"][0] for part in multiscan(lab)[0]["parts"] if "articulations" in part)
    assert written["rangeMax"] == pytest.approx(joint["limits"][1] / 100)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"axis": [0, 0, 0]}, "no length"),
        ({"limits": [1, 0]}, "inverted"),
        ({"state": 1.2}, "outside its range"),
    ],
)
def test_a_faulty_joint_is_refused_with_its_reason(lab, painted, fault, reason):
    response = lab.annotator.send(painted, set_joint(LEFT, HINGE | fault))
    assert response.status_code == 400
    assert reason in response.json()["detail"]


@pytest.mark.parametrize("what", ["suggest-box", "suggest-joints", "joint-copies"])
def test_unknown_and_unpainted_labels_and_outsiders_are_refused(lab, painted, what):
    lab.annotator.edit(painted, label("chair"))
    path = f"/api/scans/{painted['id']}/{what}/"
    assert "no label" in lab.annotator.post(path, {"label": uid("none")}).json()["detail"]
    assert "Paint some of chair.1" in lab.annotator.post(path, {"label": uid("chair")}).json()["detail"]
    assert lab.outsider.post(path, {"label": uid(LEFT)}).status_code == 404


def test_which_end_is_closed_survives_multiscan(lab, painted, tmp_path):
    lab.annotator.edit(painted, set_joint(LEFT, HINGE | {"closed_at": "upper", "state": 0.2}))
    bundle = Bundle.of_folder(exported(lab.project, "multiscan", tmp_path))
    (found,), _ = find_scans(bundle, bundle.members)
    (joint,) = (each.joint for each in found.read(bundle).annotation.labels if each.joint)
    assert (joint.closed_at, joint.state) == ("upper", 0.2)


def test_imported_boxes_and_joints_notice_a_repaint(lab):
    scan = lab.admin.import_scan(multiscan_files(MESH, TRUTH))
    assert multiscan(lab)[1] == ""
    lab.annotator.edit(scan, erase_above(0.89))
    notices = multiscan(lab)[1]
    assert "repaint: cabinet.1." in notices
    assert "since: cabinet.1:drawer.1, cabinet.1:drawer.2." in notices
