import io
import json

import numpy as np
import pytest
import trimesh

from annotator.formats.datasets.scannet_classes import NYU40, scannet_label
from tests.harness.exports import export, export_job
from tests.harness.meshes import cuboid, join, ply_bytes, sheet
from tests.harness.ops import label, paint
from tests.harness.simulators import exported

MESH = join(sheet((0, 0, 0), (3, 0, 0), (0, 3, 0)), cuboid((1, 1, 0.1), (2, 2, 1), 2))
STEM = "scene0000_00"
ALIGNMENT = "axisAlignment = 0 -1 0 1 1 0 0 2 0 0 1 0 0 0 0 1"


@pytest.fixture
def files(lab, tmp_path):
    scan = lab.admin.import_scan({"room.ply": ply_bytes(MESH), "room.align.json": "{}"})
    labels = label("floor"), label("can", "trash_can"), label("lid", parent="can"), label("remove")
    strokes = paint("floor", 0, 100), paint("remove", 180, 20), paint("can", 200, 40), paint("lid", 240, 8)
    lab.admin.edit(scan, *labels, *strokes)
    return {
        path.name: path.read_bytes()
        for path in (exported(lab.project, "scannet", tmp_path) / "scans" / STEM).iterdir()
    }


def test_the_benchmark_can_read_an_object_for_each_vertex(files, tmp_path):
    vertices = trimesh.load_mesh(
        tmp_path / f"scannet/scans/{STEM}/{STEM}_vh_clean_2.ply", process=False
    ).vertices
    aggregation = json.loads(files[f"{STEM}.aggregation.json"])
    segments = np.array(json.loads(files[aggregation["segmentsFile"]])["segIndices"])
    assert vertices == pytest.approx(MESH.vertices)
    assert (segments[segments] == segments).all()
    floor, can = aggregation["segGroups"]
    assert (floor["objectId"], can["objectId"], can["label"]) == (0, 1, "trash can")
    assert {*floor["segments"], *can["segments"]} <= set(segments)
    assert (np.isin(segments, can["segments"]) == (vertices[:, 2] > 0)).all()
    on_floor = vertices[np.isin(segments, floor["segments"])]
    assert len(on_floor) >= 55
    assert on_floor[:, 1].max() == pytest.approx(1.5)


def test_it_comes_back_in_without_its_other_meshes(lab, files):
    more = {f"{STEM}_vh_clean_2.labels.ply": ply_bytes(MESH), f"{STEM}_vh_clean.ply": ply_bytes(MESH)}
    job = lab.admin.upload(files | more)
    (number,) = job["result"]["scans"]
    names = lab.admin.face_names(lab.admin.ok("get", f"scans/{number}/"))
    assert set(names[:80]) == {"floor.1"}
    assert set(names[120:200]) == {""}
    assert set(names[200:]) == {"trash_can.1"}


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        ("segs.json", None, "did not come with it"),
        ("segs.json", '{"segIndices": [1, 2]}', "segments for 2 vertices"),
        ("segs.json", '{"segmentation": []}', "not in ScanNet's layout"),
        ("aggregation.json", '{"segGroups": [{"label": "a", "segments": [99999]}]}', "has a segment that"),
        ("aggregation.json", "{", "not valid JSON"),
        (".txt", ALIGNMENT[:-2], "must be 16 finite numbers, but it has 15"),
        (".txt", ALIGNMENT.replace("-1", "-2"), "a rotation and a translation"),
        (".txt", ALIGNMENT.replace("=", ""), "must be a line such as"),
    ],
)
def test_files_that_do_not_match_are_refused_with_the_cause(lab, files, suffix, content, cause):
    name = next(each for each in files if each.endswith(suffix))
    job = lab.admin.upload({path: data for path, data in (files | {name: content}).items() if data})
    assert job["status"] == "failed"
    assert cause in json.dumps(job)


def scannet_folder(name, labels=("floor", "kitchen cabinets"), facts=ALIGNMENT):
    groups = [{"label": text, "segments": [number]} for number, text in enumerate(labels)]
    files = {
        "_vh_clean_2.ply": ply_bytes(MESH),
        "_vh_clean_2.0.010000.segs.json": json.dumps(
            {"segIndices": (MESH.vertices[:, 2] > 0).astype(int).tolist()}
        ),
        ".aggregation.json": json.dumps({"segGroups": groups}),
        ".txt": facts,
    }
    return {f"scans/{name}/{name}{ending}": data for ending, data in files.items()}


def written(files, name):
    """Its vertices, its labels, and the NYU40 class of each vertex."""
    stem = next(path for path in files if path.endswith(f"/{name}.txt")).removesuffix(".txt")
    mesh = trimesh.load(io.BytesIO(files[f"{stem}_vh_clean_2.labels.ply"]), "ply", process=False)
    labels = [group["label"] for group in json.loads(files[f"{stem}.aggregation.json"])["segGroups"]]
    return mesh.vertices, labels, mesh.metadata["_ply_raw"]["vertex"]["data"]["label"]


@pytest.mark.parametrize("facts", [ALIGNMENT, f"fx = 1\r\n{ALIGNMENT} \r\n".encode("utf-16")])
def test_a_scan_is_turned_by_its_axis_alignment_and_keeps_its_name_split_and_labels(lab, facts):
    folder = scannet_folder("scene0000_00", ("soda stream", "kitchen cabinets"), facts)
    lab.admin.import_scan(folder | {"scannetv2_val.txt": "scene0007_00\r\nscene0000_00\r\n"})
    files = export(lab.admin, "scannet")
    vertices, labels, classes = written(files, "scene0000_00")
    x, y, z = MESH.vertices.T
    assert vertices == pytest.approx(np.column_stack([1 - y, 2 + x, z]), abs=1e-6)
    assert labels == ["soda stream", "kitchen cabinets"]
    assert classes.tolist() == np.where(z > 0, 3, 40).tolist()
    assert [files[f"scannetv2_{split}.txt"] for split in ("train", "val")] == [b"", b"scene0000_00\n"]
    first, last, end = files["scans/scene0000_00/scene0000_00.txt"].decode().split("\n")
    assert (first, end) == ("axisAlignment = 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1", "")
    assert last.startswith("sceneType = ")


def test_a_scan_of_the_test_set_needs_no_labels_and_goes_to_its_own_folder(lab):
    files = {"scans_test/scene0000_00/scene0000_00_vh_clean_2.ply": ply_bytes(MESH)}
    assert lab.admin.import_scan(files | {"scannetv2_test.txt": "scene0000_00"})["name"] == "scene0000_00"
    assert "scans_test/scene0000_00/scene0000_00_vh_clean_2.ply" in export(lab.admin, "scannet")


def test_scannet_knows_a_name_for_every_starter_category(lab):
    labels = {each.name: scannet_label([each.name]) for each in lab.project.categories.all()}
    assert {label.replace(" ", "_") for label in labels.values()} <= NYU40.keys()
    assert [name for name, label in labels.items() if label == "object"] == ["toy"]
    assert (labels["countertop"], labels["sofa"]) == ("counter", "couch")


def test_other_categories_take_the_nearest_name_and_what_is_lost_is_reported(lab):
    scan = lab.admin.import_scan({"room.ply": ply_bytes(MESH), "room.align.json": "{}"})
    runs = {"countertop": (0, 100), "shoe_cabinet": (100, 100), "robot": (200, 48), "cup": (45, 1)}
    lab.admin.edit(scan, *map(label, runs), *(paint(name, *run) for name, run in runs.items()))
    job, files = export_job(lab.admin, "scannet")
    _, labels, classes = written(files, STEM)
    assert (labels, set(classes)) == (["counter", "cabinet", "object"], {12, 3, 40})
    assert [notice.split(": ")[-1] for notice in job["result"]["notices"]] == ["cup.1.", "robot.1."]
    names = lab.admin.face_names(lab.admin.import_scan(files))
    assert set(names) == {"countertop.1", "shoe_cabinet.1", "robot.1"}


def test_scannets_names_come_back_even_where_their_numbers_were_taken(lab):
    lab.admin.import_scan({"own.ply": ply_bytes(MESH)})
    names = ["scene0000_00", "scene0000_01", "scene0001_00"]
    for name in names:
        lab.admin.import_scan(scannet_folder(name, facts="sceneType = Kitchen"))
    files = export(lab.admin, "scannet")
    assert files["export_ids.csv"].decode().split()[1:] == [
        "scene0002_00,scene_00000_00",
        "scene0000_00,scene_00001_00",
        "scene0000_01,scene_00001_01",
        "scene0001_00,scene_00002_00",
    ]
    lists = [files[f"scannetv2_{split}.txt"].decode().split() for split in ("train", "val", "test")]
    assert any({*names[:2]} <= {*each} for each in lists)
    assert files["scans/scene0000_01/scene0000_01.txt"].endswith(b"sceneType = Kitchen\n")
