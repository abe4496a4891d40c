import io
import json

import numpy as np
import pytest
import trimesh
from PIL import Image

from annotator.demo.project import kitchen_files
from annotator.formats.meshes.readers import read_mesh
from annotator.geometry import Mesh
from tests.harness.data import ROOM, needs_data
from tests.harness.exports import MultiScan, export
from tests.harness.meshes import bundle_of, cuboid, ply_bytes, sheet
from tests.harness.ops import change, label, paint, uid

FIRST = "scene_00000_00"
HINGE = {
    "kind": "rotation",
    "origin": [0, 0, 0],
    "axis": [0, 0, 2],
    "limits": [0, 1.5],
    "state": 0,
    "closed_at": "lower",
}


def rounded(data):
    return json.loads(data, parse_float=lambda text: round(float(text), 4) + 0.0)


def joint(key, fields):
    return change(key, "joint") | {"fields": fields}


def test_painted_work_meets_the_rules_of_multiscans_scripts(lab, scan):
    labels = [label("cabinet"), label("handle", parent="cabinet"), label("leaf", "door", parent="cabinet")]
    labels += [
        label("door"),
        label("inner", "door", parent="door"),
        label("unused"),
        label("empty", parent="cabinet"),
    ]
    labels += [label("chest"), label("lid", parent="chest"), label("body", parent="chest")]
    labels += [label("junk", "remove"), label("more junk", "remove", 2)]
    keys = ["cabinet", "handle", "leaf", "door", "inner", "lid", "body", "junk", "more junk"]
    lab.annotator.edit(scan, *labels, *(paint(key, 20 * i, 16) for i, key in enumerate(keys)))
    lab.annotator.edit(
        scan, joint("leaf", HINGE), joint("lid", HINGE), change("handle", "traits", base=uid("leaf"))
    )

    files = export(lab.admin)
    written = MultiScan(files, FIRST)
    written.check_rules()
    expected = [name.replace("remove.2", "remove.1") for name in lab.annotator.face_names(scan)]
    assert written.face_names().tolist() == expected
    assert written.objects["cabinet.1"]["mobilityType"] == "fixed"
    assert sorted(written.objects["cabinet.1"]["obb"]["axesLengths"]) == pytest.approx(
        [0, 0.3, 0.8], abs=1e-6
    )
    assert files["scans_split.csv"] == f"scanId,split\n{FIRST},train\n".encode()

    again = lab.outsider.import_scan(files)
    assert lab.outsider.face_names(again).tolist() == expected
    assert export(lab.outsider) == files


def test_the_demo_comes_back_unchanged_with_its_unknown_keys_and_alignment(lab):
    scan_id, files = "scene_00000_01", kitchen_files(rescan=True, voxel=0.035)
    name, align = (f"{scan_id}/{scan_id}.{kind}.json" for kind in ("annotations", "align"))
    document = json.loads(files[name]) | {"scanBbox": [1, 2]}
    document["objects"][0]["note"] = document["parts"][3]["note"] = "kept"
    files[name] = json.dumps(document).encode()
    moved = [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 5, 6, 7, 1]
    alignment = {
        "coordinate_transform": moved,
        "reference_scan_alignment": {"target_id": FIRST, "transformation": moved},
    }
    files[align] = json.dumps(json.loads(files[align]) | alignment).encode()
    lab.admin.import_scan(files)
    written = export(lab.admin)
    MultiScan(written, scan_id).check_rules()
    assert rounded(written[name]) == rounded(files[name])
    assert any(not each["isClosed"] for part in document["parts"] for each in part.get("articulations", []))
    assert json.loads(written[align]) == json.loads(files[align])
    assert written[f"{scan_id}/{scan_id}.ply"] == files[f"{scan_id}/{scan_id}.ply"]


@needs_data
def test_the_real_room_comes_back_unchanged(lab):
    files = {f"{ROOM.name}/{path.name}": path.read_bytes() for path in ROOM.iterdir()}
    lab.admin.import_scan(files)
    written = export(lab.admin)
    ply, annotations = (f"{ROOM.name}/{ROOM.name}.{kind}" for kind in ("ply", "annotations.json"))
    assert written[ply] == files[ply]
    assert rounded(written[annotations]) == rounded(files[annotations])


def test_correcting_the_frame_moves_mesh_box_and_joint_together(lab):
    mesh = cuboid((0, 0, 0), (100, 200, 50))
    scan = lab.admin.import_scan({"a.ply": ply_bytes(mesh)})
    box = {
        "center": [50, 100, 25],
        "axes": np.eye(3).tolist(),
        "lengths": [100, 200, 50],
        "front": [0, 0, 1],
        "up": [0, 1, 0],
    }
    slide = HINGE | {"kind": "translation", "limits": [0, 40]}
    lab.admin.edit(
        scan, label("desk"), label("drawer", parent="desk"), paint("desk", 0, 100), paint("drawer", 100, 92)
    )
    lab.admin.edit(scan, change("desk", "box", **box), joint("drawer", slide))
    lab.admin.edit(
        scan, {"op": "set", "kind": "frame", "id": "0" * 32, "fields": {"up": "+y", "metres_per_unit": 0.01}}
    )

    files = export(lab.admin)
    written = MultiScan(files, FIRST)
    obb, moved = written.objects["desk.1"]["obb"], written.annotations["parts"][1]["articulations"][0]
    assert (written.face_names() == lab.admin.face_names(scan)).all()
    assert np.allclose([written.mesh.bounds, [obb["min"], obb["max"]]], [[0, -0.5, 0], [1, 0, 2]])
    assert np.allclose([obb["up"], obb["front"], moved["axis"]], [[0, 0, 1], [0, -1, 0], [0, -1, 0]])
    assert moved["rangeMax"] == pytest.approx(0.4)
    back = np.reshape(json.loads(files[f"{FIRST}/{FIRST}.align.json"])["coordinate_transform"], (4, 4)).T
    assert np.allclose(trimesh.transform_points(written.mesh.vertices, back), mesh.vertices)


@pytest.mark.parametrize("cells", [(10, 10), (3, 2)], ids=["same triangles", "other triangles"])
def test_the_plys_faces_get_the_objs_texture_and_both_are_exported(lab, cells):
    square = ((0, 0, 0), (1, 0, 0), (0, 1, 0))
    mesh, other = sheet(*square), sheet(*square, cells)
    other = Mesh(other.vertices, np.roll(other.faces[::-1], 1, axis=1))
    lines = ["mtllib a.mtl", "usemtl m", *(f"v {x} {y} {z}\nvt {x} {y}" for x, y, z in other.vertices)]
    lines += ["f " + " ".join(f"{i}/{i}" for i in face) for face in other.faces + 1]
    texture = io.BytesIO()
    Image.new("RGB", (4, 4), (9, 99, 199)).save(texture, "PNG")
    folder = {
        "a.obj": "\n".join(lines),
        "a.mtl": "newmtl m\nmap_Kd a-tex0000.png",
        "a-tex0000.png": texture.getvalue(),
    }
    job = lab.admin.upload(
        {"a/a.ply": ply_bytes(mesh)} | {f"a/textured_mesh/{name}": data for name, data in folder.items()}
    )
    assert len(job["result"]["scans"]) == 1

    files = export(lab.admin)
    textured = read_mesh(bundle_of(files), f"{FIRST}/textured_mesh/{FIRST}.obj")
    assert np.array_equal(MultiScan(files, FIRST).mesh.faces, mesh.faces)
    assert np.array_equal(textured.mesh.faces, mesh.faces)
    assert np.allclose(textured.uv, mesh.vertices[mesh.faces][..., :2], atol=1e-5)
    assert files[f"{FIRST}/textured_mesh/{FIRST}-tex0000.png"] == texture.getvalue()
