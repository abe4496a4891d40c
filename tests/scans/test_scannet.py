import json

import numpy as np
import pytest
import trimesh

from tests.harness.meshes import cuboid, join, ply_bytes, sheet
from tests.harness.ops import label, paint
from tests.harness.simulators import exported

MESH = join(sheet((0, 0, 0), (3, 0, 0), (0, 3, 0)), cuboid((1, 1, 0.1), (2, 2, 1), 2))
STEM = "scene_00000_00"


@pytest.fixture
def files(lab, tmp_path):
    scan = lab.admin.import_scan({"room.ply": ply_bytes(MESH), "room.align.json": "{}"})
    labels = label("floor"), label("can", "trash_can"), label("lid", parent="can"), label("remove")
    strokes = paint("floor", 0, 100), paint("remove", 180, 20), paint("can", 200, 40), paint("lid", 240, 8)
    lab.admin.edit(scan, *labels, *strokes)
    return {
        path.name: path.read_bytes() for path in (exported(lab.project, "scannet", tmp_path) / STEM).iterdir()
    }


def test_the_benchmark_can_read_an_object_for_each_vertex(files, tmp_path):
    vertices = trimesh.load_mesh(tmp_path / f"scannet/{STEM}/{STEM}_vh_clean_2.ply", process=False).vertices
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
    ],
)
def test_files_that_do_not_match_are_refused_with_the_cause(lab, files, suffix, content, cause):
    name = next(each for each in files if each.endswith(suffix))
    job = lab.admin.upload({path: data for path, data in (files | {name: content}).items() if data})
    assert job["status"] == "failed"
    assert cause in json.dumps(job)
