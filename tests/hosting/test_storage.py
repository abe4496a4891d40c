"""The same on the local disk and on S3."""

import hashlib

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotator.projects.storage import delete_folder, open_stream, read_file, walk, write_file
from tests.harness.captures import Y_UP, drawn_shots, folder_files, phone_files
from tests.harness.exports import MultiScan, export, unzipped
from tests.harness.manuals import main_data, stool
from tests.harness.meshes import cuboid, ply_bytes
from tests.harness.ops import label, paint
from tests.harness.services import s3


@pytest.fixture(params=["disk", "s3"], autouse=True)
def storage(request, lab, settings, monkeypatch):
    if request.param == "disk":
        yield
        return
    with s3() as environment:
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        options = {"bucket_name": environment["JOINERY_S3_BUCKET"]}
        on_s3 = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
        settings.STORAGES = settings.STORAGES | {"default": on_s3}
        yield
    assert not lab.files.exists()


def test_files_are_replaced_listed_and_deleted_whole():
    for name, data in (("a/one", b"old"), ("a/one", b"new"), ("a/b/two", b""), ("ab/three", b"3")):
        write_file(name, data)
    assert (read_file("a/one"), read_file("a/b/two"), open_stream("a/one")[1]) == (b"new", b"", 3)

    class Interrupted(ContentFile):
        def read(self, *_):
            raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        default_storage.save("a/one", Interrupted(b"newer"))
    assert read_file("a/one") == b"new"
    assert sorted(walk("")) == ["a/b/two", "a/one", "ab/three"]
    delete_folder("a")
    assert list(walk("")) == ["ab/three"]
    with pytest.raises(FileNotFoundError):
        read_file("a/one")


def test_a_scan_and_a_manual_go_in_and_come_out(lab):
    data = ply_bytes(cuboid((0, 0, 0), (1, 1, 1)))
    assert lab.admin.upload({"cut.ply": data[:500]})["status"] == "failed"
    assert list(walk("")) == []

    scan = lab.admin.import_scan({"cube.ply": data})
    lab.admin.edit(scan, label("box"), paint("box", 3, 7))
    kept = lab.admin.get(f"/api/scans/{scan['id']}/files/0/")
    assert (kept.getvalue(), kept["Content-Length"]) == (data, str(len(data)))
    assert lab.admin.get(f"/api/scans/{scan['id']}/textures/0/").status_code == 404
    assert (MultiScan(export(lab.admin), scan["export_id"]).face_names() == lab.admin.face_names(scan)).all()

    lab.admin.upload(stool(True))
    wanted = {"name": "first", "format": "ikea-manual", "include_unapproved": True}
    job = lab.admin.ok("post", f"projects/{lab.project.pk}/releases/", wanted)
    archive = lab.admin.get(f"/api/jobs/{job['id']}/download/").getvalue()
    assert (
        hashlib.sha256(archive).hexdigest() == lab.admin.ok("get", f"jobs/{job['id']}/")["result"]["sha256"]
    )
    assert main_data(unzipped(archive))[0]["assembly_tree"] == main_data(stool(True))[0]["assembly_tree"]


@pytest.mark.parametrize("files_of", [phone_files, folder_files])
def test_a_capture_is_kept_and_reconstructed(lab, files_of):
    assert lab.admin.import_scan(files_of(drawn_shots(3).in_world(Y_UP)))["face_count"] > 1000
