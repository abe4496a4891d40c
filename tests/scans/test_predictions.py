import io
import json

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from annotator.documents.models import Document
from annotator.geometry.mesh.triangles import transform_points
from annotator.team.second_opinions import hand_out_copy
from tests.harness.exports import export
from tests.harness.furniture import Furniture, multiscan_files, painting_ops, sideboard, turn
from tests.harness.meshes import ply_bytes
from tests.harness.ops import set_joint
from tests.harness.predictions import scores, send, tables_in
from tests.scans.test_proposals import accept, ask, propose

FIRST, SECOND = "scene_00000_00", "scene_00000_01"
POSE = turn(0.7, origin=(3, 1, 0))


@pytest.fixture
def exported(lab):
    """A sideboard, closed and then open."""
    for name, furniture in ((FIRST, sideboard()), (SECOND, sideboard(1.0, 0.2))):
        lab.admin.import_scan(multiscan_files(*furniture.build(POSE), name))
    return export(lab.admin, "points")


@pytest.fixture
def answers(exported):
    return {f"{name}.json": json.loads(exported[f"answers/{name}.json"]) for name in (FIRST, SECOND)}


def test_an_object_is_centred_turned_to_its_front_and_filled_up_to_4096_points(exported):
    index = json.loads(exported["index.json"])
    entry = index["parts"][0]
    assert (entry["scan"], entry["object"]) == (FIRST, "cabinet.1")
    cloud, scan = (np.load(io.BytesIO(exported[name])) for name in (entry["file"], f"objects/{FIRST}.npz"))
    points, instances = cloud["points"], cloud["instances"]
    assert {len(cloud[name]) for name in ("points", "normals", "colors", "classes", "vertices")} == {4096}
    assert points.max(axis=0) == pytest.approx([0.5, 0.45, 0.2775], abs=1e-4)
    assert points.min(axis=0) == pytest.approx(-points.max(axis=0), abs=1e-4)
    assert cloud["names"].tolist()[:2] == ["cabinet.1", "cabinet.1:door.1"]
    assert cloud["joint_types"].tolist() == ["", "rotation", "rotation", "translation", "translation"]
    assert cloud["joint_axes"][[1, 3]] == pytest.approx(np.array([[0, -1, 0], [0, 0, 1]]))
    assert cloud["joint_origins"][1, [0, 2]] == pytest.approx([-0.5, 0.2445])
    assert points[instances == 1, 2].max() == pytest.approx(0.2775, abs=1e-4)  # its handle
    assert set(cloud["classes"][instances == 3]) == {index["part_classes"]["drawer"]}
    assert set(scan["classes"]) == {index["object_classes"]["cabinet"]}
    back = transform_points(cloud["to_scan"], points) - scan["points"][cloud["vertices"]]
    assert np.abs(back[: len(scan["points"])]).max() < 1e-5
    assert {each["split"] for each in index["parts"]} == {"train"}
    assert exported["scans_split.csv"].decode().split() == [
        "scanId,split",
        f"{FIRST},train",
        f"{SECOND},train",
    ]


@pytest.mark.parametrize(
    "furniture", [Furniture(0.15, 0.15, 0.15), Furniture(category="wall"), Furniture(category="toy")]
)
def test_small_things_architecture_and_things_of_no_class_are_no_instances(lab, furniture):
    lab.admin.import_scan(multiscan_files(*furniture.build()))
    assert set(np.load(io.BytesIO(export(lab.admin, "points")[f"objects/{FIRST}.npz"]))["instances"]) == {-1}


def test_a_project_is_perfect_against_itself(lab, exported):
    tables = scores(lab.admin, exported)
    assert tables.pop("Mobility of matched parts")["Mean"] == pytest.approx([1, 0, 0, 0, 1], abs=1e-9)
    assert list(tables["Part instances"]) == ["Mean of classes", "door", "drawer", "static"]
    assert len(tables) == 4
    assert {value for table in tables.values() for row in table.values() for value in row} == {1}


def test_damage_lowers_just_the_measures_that_it_should(lab, answers):
    first, second = answers.values()
    second["objects"] = []
    del first["parts"][4]
    first["parts"][1]["joint"]["origin"][0] += 0.6
    first["parts"][2]["joint"]["type"] = "translation"
    tables = scores(lab.admin, answers)
    assert tables["Object instances"]["cabinet"] == [0.5] * 3
    assert tables["Consistency across scans"]["Mean of scenes"] == [0]
    assert (tables["Part instances"]["door"], tables["Part instances"]["drawer"]) == ([1] * 3, [0.75] * 3)
    assert [recall for recall, _, _ in tables["Mobility"].values()] == [7 / 8, 6 / 8, 6 / 8, 5 / 8]
    assert tables["Mobility of matched parts"]["Mean"] == pytest.approx([1, 1.2 / 6, 0.6 / 3, 0, 6 / 7])


def test_a_split_counts_what_was_not_predicted_and_only_approved_work_is_the_truth(lab, answers):
    one = {f"{FIRST}.json": {"objects": answers[f"{FIRST}.json"]["objects"]}, "scene_00007_00.json": {}}
    job = send(lab.admin, one)
    assert tables_in(job["result"]).keys() == {"Object instances", "Consistency across scans"}
    assert tables_in(job["result"])["Object instances"]["cabinet"] == [1] * 3
    assert job["result"]["notices"] == ["The project has no scene_00007_00."]
    assert scores(lab.admin, one, split="train")["Object instances"]["cabinet"] == [0.5] * 3
    assert "test split" in send(lab.admin, one, split="test")["message"]
    assert "approved" in send(lab.admin, one, include_unapproved=False)["message"]


def test_the_command_reads_scannets_layout(lab, exported, tmp_path):
    count = len(np.load(io.BytesIO(exported[f"objects/{FIRST}.npz"]))["points"])
    (tmp_path / "masks").mkdir()
    np.savetxt(tmp_path / "masks/0.txt", np.arange(count) < 0.72 * count, "%d")
    (file := tmp_path / f"{FIRST}.txt").write_bytes(
        b"\xef\xbb\xbfmasks\\0.txt 7 0.9\r\nmasks/0.txt\t99\t1e-2\r\n\r\n"
    )
    out, options = io.StringIO(), ("--project", "Lab", "--include-unapproved")
    call_command("score", file, *options, stdout=out)
    assert ["cabinet", "0.500", "1.000", "1.000"] in [line.split() for line in out.getvalue().splitlines()]
    assert "ignored: 99." in out.getvalue()
    file = file.rename(tmp_path / "scene0000_00.txt")  # as the `scannet` export names it
    call_command("score", file, *options, stdout=(again := io.StringIO()))
    assert again.getvalue() == out.getvalue()
    (tmp_path / "masks/0.txt").write_text("1\n0\n")
    with pytest.raises(CommandError, match=r"0\.txt: it must hold a 0 or a 1 for each"):
        call_command("score", file, *options)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"objects": [', "truncated"),
        ({"objects": [{"class": "chair", "score": np.nan, "points": [1]}]}, "NaN"),
        ({"object": []}, "unknown field `object`"),
        ({}, "neither"),
        ({"objects": [{"class": "chair", "points": [121]}]}, "point 121"),
        ({"objects": [{"class": "chair", "points": [0, 1, 1, 0]}]}, "not a 0 or 1"),
        ({"objects": [{"points": [1]}]}, '"class"'),
        ({"parts": [{"points": [1], "joint": {"type": "rotation", "axis": [0, 0, 1]}}]}, "origin"),
        ({"parts": [{"points": [1], "joint": {"type": "translation", "axis": [0, 0, 0]}}]}, "no length"),
    ],
)
def test_bad_predictions_are_refused_by_file_and_cause(lab, scan, content, cause):
    for action in ("score", "propose"):
        job = send(lab.admin, {f"{FIRST}.json": content}, action)
        assert (job["status"], job["message"].split(":")[0]) == ("failed", f"{FIRST}.json")
        assert cause in job["message"]
    assert "no predictions" in ask(lab.annotator, scan, task="predictions")["message"]


def test_predictions_label_a_bare_scan_once_they_are_accepted(lab, answers):
    mesh, truth = sideboard().build(POSE)
    bare = lab.admin.import_scan({"bare.ply": ply_bytes(mesh), "bare.align.json": b"{}"})
    given = answers[f"{FIRST}.json"]
    given["objects"].append(given["objects"][0] | {"class": "table", "score": 0.3})
    assert send(lab.admin, {f"{bare['export_id']}.json": given}, "propose")["status"] == "done"
    assert not lab.annotator.face_names(bare).any()
    (item,) = propose(lab.annotator, bare, task="predictions")["items"]
    accept(lab.annotator, bare, [item])
    names = lab.annotator.face_names(bare)
    assert set(names[truth.face_labels == 0]) == {"cabinet.1"}
    assert set(names[np.isin(truth.face_labels, (1, 2))]) == {"cabinet.1:door.1"}
    assert (
        scores(lab.admin, {f"{bare['export_id']}.json": given})["Mobility"]["Motion, axis and origin"]
        == [1] * 3
    )
    assert propose(lab.annotator, bare, task="predictions")["items"] == []


def test_two_annotators_joints_are_compared_as_a_models_are(lab):
    mesh, truth = sideboard().build()
    scan = lab.admin.import_scan(multiscan_files(mesh, truth))
    hand_out_copy(Document.objects.get(pk=scan["document"]), lab.admin.user, lab.colleague.user)
    copy = {"document": Document.objects.get(original=scan["document"]).pk}
    hinge = {
        "kind": "rotation",
        "origin": [0, 0, 0],
        "axis": [0, 0, 1],
        "limits": [0, 1],
        "state": 0,
        "closed_at": "lower",
    }
    lab.colleague.edit(copy, *painting_ops(truth), set_joint("1", hinge), set_joint("3", hinge))
    agreed = lab.verifier.ok("get", f"documents/{copy['document']}/agreement/")["scores"]
    assert (agreed["Mean IoU of parts"], agreed["F1 of joints"]) == pytest.approx((1, 2 * 1 / (2 + 4)))
