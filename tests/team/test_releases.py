import hashlib
import io
import json

import numpy as np
from PIL import Image

from annotator.fixtures.demo import kitchen_files
from annotator.formats.meshes import read_mesh
from tests.harness.exports import MultiScan, export, unzipped
from tests.harness.meshes import bundle_of, ply_bytes, sheet
from tests.harness.ops import paint

MESH = sheet((0, 0, 0), (1, 0, 0), (0, 1, 0))
MARK = "0" * 31 + "1"


def release(lab, name):
    return lab.admin.post(f"/api/projects/{lab.project.pk}/releases/", {"name": name, "format": "multiscan"})


def download(lab, job):
    return b"".join(lab.admin.get(f"/api/jobs/{job['id']}/download/").streaming_content)


def splits(lab):
    return dict(line.split(",") for line in export(lab.admin)["scans_split.csv"].decode().split()[1:])


def test_a_release_is_frozen_and_accounts_for_itself(lab, scan, finished):
    lab.admin.import_scan({"unfinished.ply": ply_bytes(MESH)})
    assert "Nothing is approved" in lab.admin.ok("get", f"jobs/{release(lab, 'v1').json()['id']}/")["message"]
    lab.annotator.edit(scan, paint("rug", 50, 50), origin="machine")
    lab.annotator.undo(scan, lab.annotator.edit(scan, paint("floor", 50, 10)))
    finished.do(lab.verifier, "approve")
    job = release(lab, "v1").json()
    archive = download(lab, job)
    files = unzipped(archive)
    manifest = json.loads(files["manifest.json"])
    assert manifest["left_out"] == ["scene_00001_00"]
    assert (manifest["statistics"]["objects"], manifest["machine_made"]["elements"]) == (2, 0.25)
    listed = {name: digest for digest, name in map(str.split, files.pop("SHA256SUMS").decode().splitlines())}
    assert listed == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}

    lab.admin.edit(scan, paint(None, 0, 10))
    finished.do(lab.admin, "approve")
    assert release(lab, "v1").status_code == 400
    assert download(lab, job) == archive
    assert (
        lab.admin.ok("get", f"jobs/{job['id']}/")["result"]["sha256"] == hashlib.sha256(archive).hexdigest()
    )


def test_splits_go_by_scene_keep_imported_ones_and_stay_put(lab):
    files = {f"scene_0000{n}_00/scene_0000{n}_00.ply": ply_bytes(MESH) for n in range(7)}
    first = lab.admin.import_scan(
        files | {"scans_split.csv": "scanId,split\nscene_00000_00,test\nscene_00001_00,\n"}
    )
    before = splits(lab)
    assert before["scene_00000_00"] == "test"
    assert sorted(before.values()) == ["test", *["train"] * 5, "val"]
    lab.admin.import_scan({"again.ply": ply_bytes(MESH)}, scene=first["scene"])
    lab.admin.import_scan({"new.ply": ply_bytes(MESH)})
    assert splits(lab).items() > (before | {"scene_00000_01": "test"}).items()


def test_imported_work_is_approved_in_bulk_and_static_joints_are_named(lab, scan):
    lab.admin.import_scan(kitchen_files(rescan=False, voxel=0.04))
    lab.admin.ok("post", f"projects/{lab.project.pk}/approve-imported/")
    result = lab.admin.ok("get", f"jobs/{release(lab, 'v1').json()['id']}/")["result"]
    assert (result["exported"], result["left_out"]) == (["scene_00001_00"], ["scene_00000_00"])
    assert any(notice.endswith("as static: oven.1:door.1.") for notice in result["notices"])


def test_private_faces_lose_their_colours_and_pixels_even_if_marked_after_approval(lab, review_of):
    lines = ["mtllib a.mtl", "usemtl m", *(f"v {x} {y} {z} 1 0 0\nvt {x} {y}" for x, y, z in MESH.vertices)]
    lines += ["f " + " ".join(f"{i}/{i}" for i in face) for face in MESH.faces + 1]
    texture = io.BytesIO()
    Image.new("RGB", (400, 400), (255, 0, 0)).save(texture, "JPEG")
    scan = lab.admin.import_scan(
        {"a.obj": "\n".join(lines), "a.mtl": "newmtl m\nmap_Kd a.jpg", "a.jpg": texture.getvalue()}
    )
    review_of(scan).do(lab.admin, "approve")
    mark = {"op": "set", "kind": "mark", "id": MARK, "fields": {}}
    lab.annotator.edit(scan, mark, {"op": "paint", "array": "private", "label": MARK, "runs": [0, 100]})
    moved = lab.admin.ok("post", f"scans/{scan['id']}/move/", {"scene": None})
    lab.admin.ok("post", f"scans/{scan['id']}/restore/")
    review_of(moved).do(lab.admin, "approve")

    files = export(lab.admin, include_unapproved=False)
    for name in (scan["export_id"], moved["export_id"]):
        textured = read_mesh(bundle_of(files), f"{name}/textured_mesh/{name}.obj").face_colors()
        coloured = MultiScan(files, name).mesh.visual.vertex_colors[MESH.faces[:, 0], :3]
        for colors in (textured, coloured):
            assert (colors[:100] == 200).all()
            assert np.allclose(colors[140:], (255, 0, 0), atol=3)
    assert not any(texture.getvalue() in data for data in export(lab.admin, "gltf").values())
