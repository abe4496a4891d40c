"""Boxes, joints and proposals know what they were made from."""

import json
from dataclasses import replace
from unittest.mock import Mock
from xml.etree import ElementTree

import numpy as np
import pytest

from annotator.documents.runs import to_runs
from annotator.geometry.articulation.panels import Setting
from annotator.geometry.articulation.sweeps import find_hits
from annotator.scans.assist import carried_labels
from tests.harness.exports import export
from tests.harness.furniture import Furniture, multiscan_files, painting_ops
from tests.harness.kitchens import coarse_files, coarse_kitchen, iou
from tests.harness.meshes import ply_bytes
from tests.harness.ops import change, label, paint, uid
from tests.harness.predictions import send
from tests.scans.test_motion_api import CABINET, LEFT, MESH, TRUTH, accept_joint, multiscan
from tests.scans.test_proposals import ONLY, accept, ask, ids_of, propose, repaint


@pytest.fixture
def painted(lab):
    scan = lab.admin.import_scan({"mesh.ply": ply_bytes(MESH), "mesh.align.json": "{}"})
    lab.annotator.edit(scan, *painting_ops(TRUTH))
    return scan


def findings(lab, scan):
    return " ".join(
        each["text"] for each in lab.admin.ok("get", f"documents/{scan['document']}/checks/")["findings"]
    )


def accept_box(lab, scan, key, **changed):
    box = lab.annotator.ok("post", f"scans/{scan['id']}/suggest-box/", {"label": uid(key)})
    return lab.annotator.edit(scan, change(key, "box", **box | changed))


def test_a_box_needs_another_look_when_what_it_followed_from_changes(lab, painted):
    accept_box(lab, painted, LEFT, fitted=False)
    accept_box(lab, painted, CABINET)
    start = lab.admin.records(painted, "box")
    assert "box" not in findings(lab, painted)

    turned = lab.annotator.edit(painted, change(CABINET, "box", front=[1, 0, 0]))
    assert "cabinet.1:door.1 was set before its object's front" in findings(lab, painted)
    assert "front changed: cabinet.1:door.1." in multiscan(lab)[1]
    refitted = {"label": uid(LEFT), "fit": "upright"}
    assert lab.annotator.ok("post", f"scans/{painted['id']}/suggest-box/", refitted)["front"][0] > 0.99
    lab.annotator.undo(painted, turned)

    tipped = lab.annotator.edit(painted, {"op": "set", "kind": "frame", "id": ONLY, "fields": {"up": "+y"}})
    assert findings(lab, painted).count("before the up axis changed") == 2
    lab.annotator.undo(painted, tipped)
    assert lab.admin.records(painted, "box") == start

    repaint(lab.annotator, painted, np.cumsum(TRUTH.face_labels == 1) == 1)
    assert "cabinet.1:door.1 was repainted after its box was sized" in findings(lab, painted)


def test_a_notice_names_every_part(lab, painted):
    assert "cabinet.1:door.1, cabinet.1:door.2, cabinet.1:drawer.1, cabinet.1:drawer.2." in multiscan(lab)[1]


def test_a_base_in_another_object_counts_in_no_export(lab, painted):
    """That is how a part lies in the other scans of a scene, once it has been moved in one."""
    accept_joint(lab, painted, LEFT)
    other = label("other", "wardrobe"), paint("other", *to_runs(np.flatnonzero(TRUTH.face_labels == 5)))
    lab.annotator.edit(
        painted, *other, change(LEFT, "traits", base=uid(CABINET)), change(LEFT, parent=uid("other"))
    )
    document = multiscan(lab)[0]
    (door,) = (part for part in document["parts"] if "articulations" in part)
    assert [part["label"] for part in document["parts"] if part["partId"] == door["parentId"]] == [
        "wardrobe.1"
    ]
    urdf = next(data for name, data in export(lab.admin, "urdf").items() if name.endswith(".urdf"))
    assert ElementTree.fromstring(urdf).find("joint/parent").get("link") == "wardrobe_1"


def test_an_imported_flat_box_and_empty_hinge_still_open_and_export(lab):
    door = replace(TRUTH.labels[1], joint=replace(TRUTH.labels[1].joint, limits=(0, 0)))
    flat = replace(TRUTH.labels[0], box=replace(TRUTH.labels[0].box, lengths=np.array([1, 0, 1.0])))
    scan = lab.admin.import_scan(
        multiscan_files(MESH, replace(TRUTH, labels=[flat, door, *TRUTH.labels[2:]]))
    )
    assert "cabinet.1:door.1 cannot move" in findings(lab, scan)
    assert multiscan(lab)[0]["objects"][0]["obb"]["axesLengths"] == [1, 0, 1]


def test_a_predicted_joint_is_closed_at_zero_and_waits_to_be_checked(lab):
    scan = lab.admin.import_scan({"mesh.ply": ply_bytes(MESH), "mesh.align.json": "{}"})
    hinge = {"type": "rotation", "axis": [0, 0, 1], "origin": [0, 0, 0], "range": [-1.57, 0], "state": 0}
    given = {
        "objects": [{"class": "cabinet", "points": list(range(len(MESH.vertices)))}],
        "parts": [
            {
                "class": "door",
                "points": np.unique(MESH.faces[TRUTH.face_labels == 1]).tolist(),
                "joint": hinge,
            }
        ],
    }
    send(lab.admin, {f"{scan['export_id']}.json": given}, "propose")
    accept(lab.annotator, scan, propose(lab.annotator, scan, task="predictions")["items"])
    (joint,) = lab.admin.records(scan, "joint").values()
    assert (joint["limits"], joint["state"], joint["closed_at"]) == ([-1.57, 0], 0, "upper")
    assert "proposed joint of cabinet.1:door.1 is not checked" in findings(lab, scan)


def test_a_door_that_rests_inside_its_frame_may_come_out_but_not_go_in():
    made = Furniture()
    made.solid(0, (0, -0.012, 0), (1, 0.2, 0.9))
    door = made.door((0, 1), (0, 0.9), "bottom", handle=False)
    made.solid(door, (0.1, -0.002, 0.1), (0.9, 0.008, 0.8))
    mesh, truth = made.build()
    setting, joint = (
        Setting(mesh, truth.face_labels == door, truth.face_labels == 0),
        truth.labels[door].joint,
    )
    assert find_hits(setting, joint) == []
    assert find_hits(setting, replace(joint, axis=-joint.axis))


def test_a_proposal_tells_which_of_its_scans_have_changed(lab, painted):
    other = lab.admin.import_scan({"b.ply": ply_bytes(MESH), "b.align.json": "{}"}, scene=painted["scene"])
    job = ask(lab.annotator, other, task="rescan", source=painted["id"])

    def changes():
        return lab.annotator.ok("get", f"proposals/{job['id']}/changes/")["changes"]

    proposal = json.loads(b"".join(lab.annotator.get(f"/api/proposals/{job['id']}/").streaming_content))
    assert set(proposal["revisions"]) == {str(painted["id"]), str(other["id"])}
    assert changes() == []
    erased = lab.colleague.edit(painted, paint(None, 0, 50))
    assert changes() == [{"scan": painted["id"], "patches": [erased["id"]]}]
    lab.colleague.undo(painted, erased)
    assert changes() == []
    lab.admin.ok("delete", f"scans/{painted['id']}/")
    assert changes() == [{"scan": painted["id"], "patches": []}]


def test_walls_repeats_and_predictions_take_the_scenes_identities(lab, monkeypatch):
    monkeypatch.setattr(carried_labels, "align", aligning := Mock(wraps=carried_labels.align))
    first, second = (lab.admin.import_scan(coarse_files(rescan, not rescan)) for rescan in (False, True))
    (mesh, names, _), ids = coarse_kitchen(rescan=True), ids_of(lab.annotator, first)
    repaint(lab.annotator, second, names == "chair.2", ids["chair.2"])
    accept(lab.annotator, second, propose(lab.annotator, second, task="structure")["items"])
    accept(
        lab.annotator, second, propose(lab.annotator, second, task="repeats", label=ids["chair.2"])["items"]
    )

    def instance(kind, faces):
        return {"class": kind, "points": np.unique(mesh.faces[faces]).tolist()}

    given = {
        "objects": [instance("cabinet", np.char.startswith(names, "wall_cabinet.2"))],
        "parts": [instance("door", names == "wall_cabinet.2:door.2")],
    }
    send(lab.admin, {f"{second['export_id']}.json": given}, "propose")
    accept(lab.annotator, second, propose(lab.annotator, second, task="predictions")["items"])

    now = lab.annotator.face_names(second)
    assert ids_of(lab.annotator, second) == ids
    for name in ("wall.1", "wall.2", "wall.3", "wall.4", "chair.1", "chair.3", "wall_cabinet.2:door.2"):
        assert iou(mesh, now == name, names == name) > 0.6, name
    assert aligning.call_count == 1

    # Once two chairs trade names in the first scan, what was carried over before no longer holds.
    before = lab.annotator.face_names(first)
    for old, new in (("chair.1", "chair.3"), ("chair.3", "chair.1")):
        repaint(lab.annotator, first, before == old, ids[new])
    lab.annotator.edit(second, paint(None, *to_runs(np.flatnonzero(np.isin(now, ("chair.1", "chair.3"))))))
    accept(
        lab.annotator, second, propose(lab.annotator, second, task="repeats", label=ids["chair.2"])["items"]
    )
    assert iou(mesh, lab.annotator.face_names(second) == "chair.3", names == "chair.1") > 0.6
