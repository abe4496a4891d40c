import hashlib
import json

from annotator.demo.project import kitchen_files
from tests.harness.exports import export, unzipped
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.ops import paint

MESH = sheet((0, 0, 0), (1, 0, 0), (0, 1, 0))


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
