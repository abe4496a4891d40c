import json

import numpy as np
import pytest

from annotator.documents.models import Document
from annotator.documents.runs import from_runs, to_runs
from annotator.geometry.boxes.fitting import Z
from annotator.geometry.mesh.triangles import transform_points
from annotator.geometry.registration.icp import rotation_about, shift_by
from annotator.team.second_opinions import hand_out_copy
from tests.harness.exports import export
from tests.harness.kitchens import coarse_files, coarse_kitchen, face_near, iou
from tests.harness.meshes import cuboid, ply_bytes
from tests.harness.ops import label, paint, uid
from tests.harness.proposals import accept, ask, propose
from tests.harness.server import label_names

# The second scan is stored in centimetres with Y up, turned and far away.
PLACED = shift_by([5, 2, -1]) @ rotation_about(np.zeros(3), Z, 2.2)
STORED = (
    np.diag([100.0, 100, 100, 1]) @ rotation_about(np.zeros(3), np.array([1.0, 0, 0]), -np.pi / 2) @ PLACED
)
ONLY = "00000000-0000-0000-0000-000000000000"


def ids_of(person, scan):
    return {name: key for key, name in label_names(person.snapshot(scan)).items()}


def repaint(person, scan, faces, key=None):
    person.edit(scan, paint(None, *to_runs(np.flatnonzero(faces))) | {"label": key})


def typed(key, kind, **fields):
    return {"op": "set", "kind": kind, "id": key, "fields": fields}


@pytest.fixture
def annotated(lab):
    return lab.admin.import_scan(coarse_files(False, True))


@pytest.fixture
def bare(lab):
    return lab.admin.import_scan(coarse_files(False, False))


@pytest.fixture
def second(lab, annotated):
    files = {"again.ply": ply_bytes(coarse_kitchen(rescan=True)[0].transformed(STORED))}
    scan = lab.admin.import_scan(files, scene=annotated["scene"])
    lab.admin.edit(
        scan, {"op": "set", "kind": "frame", "id": ONLY, "fields": {"up": "+y", "metres_per_unit": 0.01}}
    )
    return scan


def test_smart_select_stays_among_unlabelled_faces_or_inside_one_label(lab, bare):
    mesh, names, _ = coarse_kitchen()

    def select(*points, **more):
        body = {"clicks": [[face_near(mesh, point), True] for point in points], **more}
        runs = lab.annotator.ok("post", f"scans/{bare['id']}/smart-select/", body)["runs"]
        return np.isin(np.arange(len(names)), from_runs(runs, len(names)))

    bin_, door = names == "trash_can.1", (2.3, 2.83, 1.9)
    assert iou(mesh, select((3.4, 1.6, 0.3)), bin_) > 0.85
    lid, cabinet = bin_ & (mesh.centroids[:, 2] > 0.45), np.char.startswith(names, "wall_cabinet.2")
    for name, faces in (("lid", lid), ("cabinet", cabinet)):
        lab.colleague.edit(bare, label(name), paint(name, *to_runs(np.flatnonzero(faces))))
    assert iou(mesh, select((3.4, 1.6, 0.3)), bin_ & ~lid) > 0.8
    assert not select(door).any()
    part = select(door, within=uid("cabinet"))
    assert part.any()
    assert part.sum() < 0.8 * cabinet.sum()
    assert not part[~cabinet].any()


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("smart-select", {"clicks": [[200, True]]}, "no face 200"),
        ("smart-select", {"clicks": [[0, True]] * 61}, "length <= 60"),
        ("smart-select", {"clicks": [[0, True]], "within": uid("nothing")}, "no label"),
        ("proposals", {"wanted": {"task": "magic"}}, "magic"),
        ("proposals", {"wanted": {"task": "rescan", "source": 2**61}}, "another scan of the same scene"),
    ],
)
def test_bad_questions_are_refused(lab, scan, path, body, cause):
    response = lab.annotator.post(f"/api/scans/{scan['id']}/{path}/", body)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_a_scan_of_another_project_cannot_be_a_source(lab, scan):
    theirs = lab.outsider.import_scan({"box.ply": ply_bytes(cuboid((0, 0, 0), (1, 1, 1)))})
    wanted = {"task": "rescan", "source": scan["id"]}
    assert lab.outsider.post(f"/api/scans/{theirs['id']}/proposals/", {"wanted": wanted}).status_code == 400


def test_a_second_annotator_cannot_carry_over_from_the_scan_that_is_hidden_from_them(lab, scan):
    sibling = lab.admin.import_scan({"box.ply": ply_bytes(cuboid((0, 0, 0), (1, 1, 1)))}, scene=scan["scene"])
    hand_out_copy(Document.objects.get(pk=scan["document"]), lab.admin.user, lab.annotator.user)
    asked = f"/api/scans/{sibling['id']}/proposals/", {"wanted": {"task": "rescan", "source": scan["id"]}}
    assert [each.post(*asked).status_code for each in (lab.annotator, lab.colleague)] == [400, 202]


def test_a_new_proposal_replaces_its_authors_last(lab, scan):
    theirs, old, new = (
        ask(person, scan, task="tidy") for person in (lab.colleague, lab.annotator, lab.annotator)
    )
    assert [lab.annotator.get(f"/api/proposals/{job['id']}/").status_code for job in (theirs, old, new)] == [
        404,
        404,
        200,
    ]
    assert lab.colleague.get(f"/api/proposals/{theirs['id']}/").status_code == 200
    assert not (lab.files / "jobs" / old["id"]).exists()


def test_structure_finishes_a_begun_wall_and_paints_over_nothing(lab, bare):
    mesh, names, _ = coarse_kitchen()
    begun, mat = (
        (names == "wall.3") & (mesh.centroids[:, 2] < 1),
        (names == "floor.1") & (mesh.centroids[:, 0] < 1),
    )
    lab.annotator.edit(bare, label("wall", number=7), label("mat"))
    repaint(lab.annotator, bare, begun, uid("wall"))
    repaint(lab.annotator, bare, mat, uid("mat"))
    items = propose(lab.annotator, bare, task="structure")["items"]
    assert sorted(item["title"] for item in items) == [
        "ceiling.1",
        "floor.1",
        "wall.10",
        "wall.7",
        "wall.8",
        "wall.9",
    ]
    accept(lab.annotator, bare, items)
    now = lab.annotator.face_names(bare)
    assert (now[mat] == "mat.1").all()
    assert iou(mesh, now == "wall.7", names == "wall.3") > 0.85
    assert propose(lab.annotator, bare, task="structure")["items"] == []


def test_tidying_fills_scraps_and_spares_locked_labels(lab, annotated):
    mesh, names, _ = coarse_kitchen()
    holes = [face_near(mesh, point) for point in ((2.9, 1, 0), (2, 1, 2.45))]
    repaint(lab.annotator, annotated, np.isin(np.arange(len(names)), holes))
    locked = [ids_of(lab.annotator, annotated)["ceiling.1"]]
    accept(lab.annotator, annotated, propose(lab.annotator, annotated, task="tidy", locked=locked)["items"])
    now = lab.annotator.face_names(annotated)
    assert now[holes].tolist() == ["floor.1", ""]
    assert np.flatnonzero((now == "ceiling.1") != (names == "ceiling.1")).tolist() == holes[1:]


def test_repeats_of_a_chair_come_with_boxes_that_face_their_way(lab, annotated):
    mesh, names, truth = coarse_kitchen()
    repaint(lab.annotator, annotated, np.isin(names, ["chair.2", "chair.3", "table.1", "trash_can.1"]))
    for name, kind, is_carried in (("legs", "number", True), ("tag", "text", True), ("used", "flag", False)):
        lab.project.fields.create(key=name, name=name, type=kind, is_carried=is_carried)
    chair = ids_of(lab.annotator, annotated)["chair.1"]
    values = typed(chair, "attributes", legs=4, tag="A7", used=True)
    lab.annotator.edit(annotated, values, typed(chair, "physics", mass=4, attached=True))
    items = propose(lab.annotator, annotated, task="repeats", label=chair)["items"]
    assert [item["title"] for item in items] == ["chair.4", "chair.5"]
    accept(lab.annotator, annotated, items)
    now, boxes = lab.annotator.face_names(annotated), lab.annotator.records(annotated, "box")
    for item in items:
        faces = np.flatnonzero(now == item["title"])
        middle = faces[len(faces) // 2]
        assert iou(mesh, now == item["title"], names == names[middle]) > 0.85
        assert boxes[item["label"]]["front"] @ truth.labels[truth.face_labels[middle]].box.front > 0.99
        assert lab.annotator.records(annotated, "attributes")[item["label"]] == {"legs": 4}
        assert lab.annotator.records(annotated, "physics")[item["label"]] == {"mass": 4}


def test_repeats_of_a_door_go_to_their_cabinets_with_handle_and_hinge(lab, annotated):
    mesh, names, truth = coarse_kitchen()
    ids = ids_of(lab.annotator, annotated)
    repaint(lab.annotator, annotated, np.char.startswith(names, "wall_cabinet.1:"), ids["wall_cabinet.1"])
    repaint(lab.annotator, annotated, np.isin(names, ["wall_cabinet.1:door.1"]), ids["wall_cabinet.1:door.1"])
    repaint(
        lab.annotator, annotated, np.isin(names, ["wall_cabinet.1:handle.1"]), ids["wall_cabinet.1:handle.1"]
    )
    items = propose(lab.annotator, annotated, task="repeats", label=ids["wall_cabinet.1:door.1"])["items"]
    assert items[0]["title"] == "wall_cabinet.1:door.3"
    assert "mirrored" in items[0]["notes"]
    accept(lab.annotator, annotated, items[:1])
    other = names == "wall_cabinet.1:door.2"
    assert iou(mesh, lab.annotator.face_names(annotated) == items[0]["title"], other) > 0.75
    joint, true = (
        lab.annotator.records(annotated, "joint")[items[0]["label"]],
        truth.labels[truth.face_labels[other][0]].joint,
    )
    assert joint["axis"] @ true.axis > 0.99
    assert np.linalg.norm(np.cross(joint["origin"] - true.origin, true.axis)) < 0.04
    handle = ids_of(lab.annotator, annotated)["wall_cabinet.1:handle.3"]
    assert lab.annotator.records(annotated, "traits")[handle]["base"] == items[0]["label"]


def test_a_rescan_is_annotated_by_accepting_and_exports_its_alignment(lab, annotated, second):
    mesh, names, truth = coarse_kitchen(rescan=True)
    mine = (names == "floor.1") & (mesh.centroids[:, 0] < 0.5)
    lab.annotator.edit(second, label("mat"), paint("mat", *to_runs(np.flatnonzero(mine))))
    table, moved, opened = map(
        ids_of(lab.admin, annotated).get, ("table.1", "chair.1", "wall_cabinet.1:door.1")
    )
    physics = (typed(each, "physics", mass=4, attached=True) for each in (table, moved))
    lab.admin.edit(annotated, *physics, typed(opened, "inside", shelves=2))
    proposal = propose(lab.annotator, second, task="rescan", source=annotated["id"])
    changed = {item["title"] for item in proposal["items"] if item["notes"]}
    assert {"Alignment", "cabinet.1", "chair.1", "kettle.1", "trash_can.1", "wall_cabinet.1"} <= changed
    assert accept(lab.annotator, second, proposal["items"])["origin"] == "machine"
    assert lab.admin.records(second, "physics") == {table: {"mass": 4, "attached": True}, moved: {"mass": 4}}
    assert lab.admin.records(second, "inside") == {opened: {"shelves": 2}}

    now, ids = lab.annotator.face_names(second), ids_of(lab.annotator, second)
    assert (now[mine] == "mat.1").all()
    assert np.average(now == names, weights=mesh.areas * ~mine) > 0.94
    door, chair = (
        truth.labels[truth.face_labels[names == name][0]] for name in ("wall_cabinet.1:door.1", "chair.1")
    )
    hinge, true = (
        lab.annotator.records(second, "joint")[ids["wall_cabinet.1:door.1"]],
        door.joint.transformed(STORED),
    )
    assert hinge["state"] == pytest.approx(true.state, abs=0.05)  # the voxels are 4 cm
    assert hinge["origin"] == pytest.approx(true.origin, abs=1)
    box, true = lab.annotator.records(second, "box")[ids["chair.1"]], chair.box.transformed(STORED)
    assert box["center"] == pytest.approx(true.center, abs=3)
    assert box["front"] @ true.front > 0.99

    name = second["export_id"]
    written = json.loads(export(lab.admin)[f"{name}/{name}.align.json"])["reference_scan_alignment"]
    assert written["target_id"] == annotated["export_id"]
    assert pytest.approx(np.eye(4), abs=0.01) == np.reshape(written["transformation"], (4, 4)).T @ PLACED


def test_a_joint_is_fitted_to_a_part_that_is_painted_in_both_scans(lab, annotated, second):
    _, names, truth = coarse_kitchen(rescan=True)
    door, faces = ids_of(lab.annotator, annotated)["wall_cabinet.1:door.1"], names == "wall_cabinet.1:door.1"
    wanted = {"task": "joint", "source": annotated["id"], "label": door}
    assert "must be labelled in both scans" in ask(lab.annotator, second, **wanted)["message"]
    repaint(lab.annotator, second, faces, door)
    (item,) = propose(lab.annotator, second, **wanted)["items"]
    assert "residual" in item["notes"][0]
    joint, true = (
        item["records"][0]["fields"],
        truth.labels[truth.face_labels[faces][0]].joint.transformed(STORED),
    )
    assert joint["axis"] @ true.axis > 0.995
    assert joint["state"] == pytest.approx(true.state, abs=0.05)
    assert np.linalg.norm(np.cross(joint["origin"] - true.origin, true.axis)) < 3


def test_another_room_is_recognised_and_picked_pairs_overrule_that(lab, annotated):
    mesh = coarse_kitchen(rescan=True)[0]
    upset = rotation_about(np.zeros(3), np.array([0, 1.0, 0]), 0.9)
    files = {"upset.ply": ply_bytes(mesh.transformed(upset)), "upset.align.json": b"{}"}
    scan = lab.admin.import_scan(files, scene=annotated["scene"])
    wanted = {"task": "rescan", "source": annotated["id"]}
    proposal = propose(lab.annotator, scan, **wanted)
    assert (proposal["items"], proposal["overlay"]["same_room"]) == ([], False)
    points = np.array([[0, 0, 0], [3.7, 0, 0], [0, 3.2, 2.45]])
    pairs = np.stack([points, transform_points(upset, points) + 0.03], axis=1).tolist()
    assert "three pairs" in ask(lab.annotator, scan, **wanted, pairs=pairs[:2])["message"]
    overlay = propose(lab.annotator, scan, **wanted, pairs=pairs)["overlay"]
    assert overlay["same_room"]
    assert np.reshape(overlay["matrix"], (4, 4)) == pytest.approx(upset, abs=0.01)
