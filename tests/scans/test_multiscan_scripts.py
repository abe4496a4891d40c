"""What MultiScan's own scripts need from an export, and what they make of a scan."""

import csv
import io

import numpy as np
import pytest

from annotator.formats.datasets.multiscan import OBJECT_CLASSES
from annotator.scans.exports.classes import Classes
from tests.harness.exports import MultiScan, export, export_job
from tests.harness.meshes import cuboid, join, ply_bytes, sheet
from tests.harness.ops import label, paint, set_joint
from tests.harness.predictions import scores, send
from tests.scans.test_proposals import accept, propose

NAME = "scene_00000_00"
PIECES = {
    "debris": sheet((5, 5, 0), (1, 0, 0), (0, 1, 0), (2, 2)),
    "far": sheet((0, 4, 0), (3, 0, 0), (0, 0, 2), (2, 2)),
    "near": sheet((1, 0, 0), (2, 0, 0), (0, 0, 2), (2, 2)),
    "door": cuboid((0, 0, 0), (1, 0.05, 2), 2),
    "chair": cuboid((0.2, 0.06, 0), (0.8, 0.5, 1), 1),
}
MESH = join(*PIECES.values())
OF_FACE = np.repeat(list(PIECES), [len(each.faces) for each in PIECES.values()])
OF_VERTEX = np.repeat(list(PIECES), [len(each.vertices) for each in PIECES.values()])
HINGE = {"kind": "rotation", "origin": [1, 0, 0], "axis": [0, 0, 1], "limits": [0, 1.5], "state": 0}
HINGE |= {"closed_at": "lower"}


def room(lab, *more_ops, **categories):
    scan = lab.admin.import_scan({"room.ply": ply_bytes(MESH), "room.align.json": "{}"})
    ops = [label(key, category, number) for number, (key, category) in enumerate(categories.items(), 1)]
    ops += [paint(key, int((key == OF_FACE).argmax()), len(PIECES[key].faces)) for key in categories]
    lab.admin.edit(scan, *ops, *more_ops)
    return scan


def test_a_door_that_moves_as_a_whole_hangs_on_the_wall_beside_it(lab):
    room(lab, set_joint("door", HINGE), door="door", far="wall", near="wall", chair="chair", debris="remove")
    job, files = export_job(lab.admin)
    parts = MultiScan(files, NAME).annotations["parts"]
    [door] = [part for part in parts if "articulations" in part]
    assert parts[door["parentId"] - 1]["label"] == "wall.3"
    assert job["result"]["notices"] == []
    again = lab.admin.import_scan(files)["export_id"]
    assert MultiScan(export(lab.admin), again).annotations["parts"] == parts
    cloud = np.load(io.BytesIO(export(lab.admin, "points")[f"parts/{NAME}/1.npz"]))
    assert cloud["joint_types"].tolist() == ["rotation"]


def test_a_door_with_nothing_to_hang_on_hides_its_joint_from_the_scripts_and_keeps_it(lab):
    room(lab, set_joint("door", HINGE), door="door")
    job, files = export_job(lab.admin)
    [door] = MultiScan(files, NAME).annotations["parts"]
    assert "articulations" not in door
    assert "will not see the joints" in job["result"]["notices"][0]
    [joint] = lab.admin.records(lab.admin.import_scan(files), "joint").values()
    assert joint["limits"] == [0, 1.5]


def test_architecture_has_a_class_and_whatever_is_no_instance_is_reported(lab):
    room(lab, far="shower_wall", near="cabinet", door="sliding_door", chair="robot", debris="remove")
    job, files = export_job(lab.admin, "points")
    cloud = np.load(io.BytesIO(files[f"objects/{NAME}.npz"]))
    found = {
        key: {*zip(cloud["classes"][key == OF_VERTEX], cloud["instances"][key == OF_VERTEX], strict=True)}
        for key in PIECES
    }
    assert found == {
        "far": {(3, -1)},
        "near": {(7, -1)},
        "door": {(4, 0)},
        "chair": {(-1, -1)},
        "debris": {(-1, -1)},
    }
    assert cloud["debris"].tolist() == (OF_VERTEX == "debris").tolist()
    assert [notice.split(", as ")[1] for notice in job["result"]["notices"]] == [
        "their categories have no benchmark class: robot.4.",
        "they are too small: cabinet.2.",
    ]
    rows = list(csv.reader(io.StringIO(export(lab.admin)["object_semantic_label_map.csv"].decode())))
    assert rows[-2:] == [["shower_wall", "wall", "3"], ["sliding_door", "door", "4"]]


def test_multiscans_names_have_their_class_unless_the_vocabulary_says_otherwise(lab):
    expected = {name: kind for kind, names in OBJECT_CLASSES.items() for name in names}
    assert len(expected) == 31
    assert expected.items() <= Classes.of_objects(lab.project).of_category.items()
    lab.project.categories.create(name="trash_bin", mobility="movable")
    assert "trash_bin" not in Classes.of_objects(lab.project).of_category


@pytest.mark.parametrize("covered", [OF_VERTEX, OF_VERTEX[OF_VERTEX != "debris"]], ids=["all", "no debris"])
def test_a_mask_may_cover_all_points_or_those_that_the_scripts_keep(lab, covered):
    def prediction(**masks):
        lines = "".join(f"masks/{name}.txt {kind} 0.9\n" for name, kind in masks.items())
        texts = {f"masks/{name}.txt": "\n".join(map(str, (covered == name) * 1)) for name in masks}
        return texts | {f"{NAME}.txt": lines}

    scan = room(lab, door="sliding_door", debris="remove")
    assert scores(lab.admin, prediction(door=4))["Object instances"]["door"] == [1] * 3
    assert send(lab.admin, prediction(chair=6), "propose")["status"] == "done"
    accept(lab.admin, scan, propose(lab.admin, scan, task="predictions")["items"])
    assert ((lab.admin.face_names(scan) == "chair.1") == (OF_FACE == "chair")).all()
    refusal = send(lab.admin, prediction(door=4) | {"masks/door.txt": "1 0"})["message"]
    assert refusal.endswith("each of the 105 points, or of the 96 that are no debris.")


def test_a_simulators_export_names_every_object_that_it_leaves_out(lab):
    room(lab, set_joint("door", HINGE), door="door", far="wall", near="wall", chair="chair", debris="remove")
    [notice] = export_job(lab.admin, "urdf")[0]["result"]["notices"]
    assert notice == f"{NAME}: these have no joint, so they give no model: wall.2, wall.3, chair.4."
