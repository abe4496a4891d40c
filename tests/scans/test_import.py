from datetime import timedelta

import pytest
from django.utils import timezone

from annotator.projects import jobs
from annotator.projects.models import Job
from annotator.scans import store
from annotator.scans.models import Scan
from tests.harness.meshes import cuboid, ply_bytes, zipped

OBJ = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1"


def cube():
    return ply_bytes(cuboid((0, 0, 0), (1, 1, 1)))


def stored_files(lab):
    return [path for path in lab.files.rglob("*") if path.is_file()]


def listed(person, **filters):
    return [scan["name"] for scan in person.ok("get", "scans/", filters)["results"]]


def test_many_at_once_and_one_bad_file_spoils_nothing(lab):
    archive = zipped(
        {
            "rooms/b.ply": cube(),
            "../../c.ply": cube(),
            "__MACOSX/._b.ply": "x",
            ".joinery-export": "x",
            "LICENSE": "MIT",
        }
    )
    job = lab.annotator.upload(
        {"a.ply": cube(), "cut.ply": cube()[:-9], "more.zip": archive, "notes.docx": b"PK\0"}
    )
    assert sorted(listed(lab.annotator)) == ["a", "b", "c"]
    assert [error.split(":")[0] for error in job["result"]["errors"]] == ["notes.docx", "cut.ply"]
    skipped = [each.split(":")[0] for each in job["result"]["notices"] if each.startswith("Skipped")]
    assert skipped == ["Skipped more.zip/LICENSE"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.ply": cube()[:-9]}, "a.ply: the file is cut short"),
        ({"a.png": b"\x89PNG"}, "a.png: it is of an unknown type"),
        ({"a.zip": zipped({"a.ply": cube()})[:-30]}, "a.zip: the zip archive is damaged"),
        (
            {"a.zip": zipped({"a.ply": cube()}).replace(b"binary", b"bynary")},
            "a.zip/a.ply: its zip archive is damaged",
        ),
        ({"a.ply": cube(), "a.annotations.json": "{"}, "a.annotations.json: it is not valid JSON"),
        ({"a.ply": cube(), "a.annotations.json": '{"objects": [], "articulations": {}}'}, "older layout"),
        (
            {"a.ply": cube(), "a.annotations.json": '{"objects": [], "parts": []}'},
            "a.ply: its faces have no objectId",
        ),
    ],
    ids=range(7),
)
def test_a_failed_import_says_why_and_leaves_nothing(lab, files, cause):
    job = lab.annotator.upload(files)
    assert job["status"] == "failed"
    assert cause in job["message"]
    assert stored_files(lab) == []
    assert not lab.project.documents.exists()


def test_an_archive_that_unpacks_past_the_limit_is_refused_unread(lab):
    archive = bytearray(zipped({"a.ply": cube()}))
    size_at = archive.rindex(b"PK\x01\x02") + 24
    archive[size_at : size_at + 4] = (3 * 1024**3).to_bytes(4, "little")
    assert "limit of 2 GB" in lab.annotator.upload({"a.zip": bytes(archive)})["message"]


def test_an_upload_past_the_limit_is_refused_unread(lab):
    path = f"/api/projects/{lab.project.pk}/imports/"
    assert lab.annotator.generic("POST", path, CONTENT_LENGTH=str(3 * 1024**3)).status_code == 413


def test_a_full_disk_leaves_nothing(lab, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(store, "thumbnail", fail)
    assert "No space left" in lab.annotator.upload({"a.ply": cube()})["message"]
    assert stored_files(lab) == []
    assert not Scan.objects.exists()


def test_a_dead_job_is_tried_once_more_and_then_shown_as_failed(lab):
    job = Job(
        project=lab.project, kind="export", arguments={"format": "multiscan", "include_unapproved": True}
    )
    lab.admin.import_scan({"a.ply": cube()})
    for attempts, status in ((1, "done"), (2, "failed")):
        job.status, job.attempts, job.heartbeat_at = (
            "running",
            attempts,
            timezone.now() - timedelta(minutes=1),
        )
        job.save()
        jobs.recover()
        assert Job.objects.get(pk=job.pk).status == status


def test_a_missing_texture_gives_a_notice_and_the_upload_is_kept(lab):
    scan = lab.annotator.import_scan({"a.obj": OBJ, "a.mtl": "newmtl m\nmap_Kd wall.jpg"})
    assert "wall.jpg is missing" in scan["notices"][0]
    kept = lab.annotator.get(f"/api/scans/{scan['id']}/files/{scan['files'].index('a.obj')}/")
    assert b"".join(kept.streaming_content).decode() == OBJ


def test_export_ids_are_given_once(lab):
    own = lab.admin.import_scan({"a.ply": cube()})
    rescan = lab.admin.import_scan({"b.ply": cube()}, scene=own["scene"])
    lab.admin.ok("delete", f"scans/{rescan['id']}/")
    later = [lab.admin.import_scan({"c.ply": cube()}, scene=own["scene"])]
    later += [
        lab.admin.import_scan({f"scene_{name}.ply": cube()}) for name in ("00097_02", "00097_00", "00000_00")
    ]
    assert [scan["export_id"][6:] for scan in (own, rescan, *later)] == [
        *("00000_00", "00000_01", "00000_02"),
        *("00097_02", "00097_00", "00098_00"),
    ]
    assert later[1]["scene"] == later[2]["scene"]
    assert (
        lab.admin.ok("patch", f"scans/{own['id']}/", {"export_id": "scene_00005_00"})["export_id"]
        == own["export_id"]
    )
    assert lab.admin.ok("post", f"scans/{rescan['id']}/restore/")["export_id"] == rescan["export_id"]


def test_details_can_be_edited_and_filtered_by(lab, scan):
    lab.admin.import_scan({"hall.ply": cube()}, room_type="hall", licence="MIT")
    lab.annotator.ok(
        "patch", f"scans/{scan['id']}/", {"room_type": "Kitchen", "source": "phone", "notes": "100% 'odd'"}
    )
    assert listed(lab.annotator, room_type="kitchen") == listed(lab.annotator, source="phone") == ["sheet"]
    assert listed(lab.annotator, search="% '") == listed(lab.annotator, notes="odd") == ["sheet"]
    assert listed(lab.annotator, licence="MIT") == listed(lab.annotator, search="00001_0") == ["hall"]
    assert lab.annotator.ok("get", "scans/facets/")["room_type"] == ["Kitchen", "hall"]
