"""The queue, and imports that can be run again."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from annotator.documents.models import Document
from annotator.hosting.backups import _resume_jobs
from annotator.projects import jobs
from annotator.projects.models import Job
from annotator.projects.storage import delete_folder
from tests.harness.captures import drawn_shots, folder_files
from tests.harness.meshes import cuboid, ply_bytes
from tests.harness.server import Server
from tests.harness.waiting import until

MESH = cuboid((0, 0, 0), (1, 1, 1))


@pytest.fixture
def queued(settings):
    """From here on, jobs wait in the database's queue."""
    settings.TASKS = {"default": settings.TASKS["default"] | {"BACKEND": "django_tasks_db.DatabaseBackend"}}


def start_import(person, name):
    body = {"files": [SimpleUploadedFile(f"{name}.ply", ply_bytes(MESH))]}
    return person.ok("post", f"projects/{person.project.pk}/imports/", body, format="multipart")


def waiting_titles():
    return [Job.objects.get(pk=task.args_kwargs["args"][0]).title for task in DBTaskResult.objects.ready()]


def test_a_proposal_goes_first_and_one_persons_batch_goes_last(lab, scan, queued):
    batch = [start_import(lab.annotator, name) for name in "abc"]
    start_import(lab.colleague, "theirs")
    lab.colleague.ok("post", f"scans/{scan['id']}/proposals/", {"wanted": {"task": "tidy"}})
    assert waiting_titles() == ["sheet", "a.ply", "theirs.ply", "b.ply", "c.ply"]
    assert batch[0]["message"] == "Waiting for a free worker."


def test_a_job_whose_task_was_lost_is_queued_again_and_runs_once(lab, queued):
    job = start_import(lab.annotator, "a")
    DBTaskResult.objects.all().delete()
    jobs.requeue_lost(jobs.QUEUES)
    assert waiting_titles() == []
    Job.objects.update(enqueued_at=timezone.now() - timedelta(minutes=1))
    jobs.requeue_lost(jobs.QUEUES)
    assert waiting_titles() == ["a.ply"]
    for _ in range(2):
        jobs.run_job.call(job["id"])
    assert list(Job.objects.values_list("status", "attempts")) == [("done", 1)]


def test_a_waiting_job_is_cancelled_by_its_author_and_leaves_nothing(lab, queued):
    job = start_import(lab.annotator, "a")
    assert lab.colleague.post(f"/api/jobs/{job['id']}/cancel/").status_code == 403
    cancelled = lab.annotator.ok("post", f"jobs/{job['id']}/cancel/")
    jobs.run_job.call(job["id"])
    assert (cancelled["status"], cancelled["is_cancelled"], Document.objects.count()) == ("failed", True, 0)
    assert not [path for path in lab.files.rglob("*") if path.is_file()]


def test_asking_again_never_takes_the_folder_of_a_proposal_that_is_being_written(lab, scan, queued):
    first = lab.annotator.ok("post", f"scans/{scan['id']}/proposals/", {"wanted": {"task": "tidy"}})["id"]
    stale = Job.objects.filter(pk=first)
    assert stale[0].status == "queued"
    len(stale)  # read before a worker claims it
    Job.objects.filter(pk=first).update(status="running")
    jobs.discard(stale)
    assert Job.objects.get(pk=first).is_cancelled


def test_a_restored_job_runs_again_or_says_that_its_upload_is_gone(lab, queued):
    whole, cut = (Job.objects.get(pk=start_import(lab.annotator, name)["id"]) for name in "ab")
    Job.objects.update(status="running", attempts=2)
    delete_folder(cut.folder)
    _resume_jobs()
    jobs.run_job.call(str(whole.pk))
    assert Job.objects.get(pk=whole.pk).message == "Imported 1 scan."
    assert Job.objects.get(pk=cut.pk).message.endswith("Send its files again.")


def test_the_same_content_is_passed_over_unless_asked_for(lab, tmp_path, capsys):
    data, capture = ply_bytes(MESH), folder_files(drawn_shots(4))
    first = lab.annotator.upload({"a.ply": data} | capture)["result"]["scans"]
    Document.objects.filter(scan__name="a").update(content_digest="")  # as an earlier version left it
    job = lab.annotator.upload({"copy of a.ply": data, "b.ply": ply_bytes(MESH)} | capture)
    assert job["message"] == "Imported 1 scan. Passed over 2 that the project has already."
    assert "Passed over copy of a.ply: it is here already, as scene_00000_00." in job["result"]["notices"]
    assert set(first) < set(job["result"]["scans"])

    (tmp_path / "a.ply").write_bytes(data)
    for options in ([], ["--again"]):
        call_command("import", tmp_path / "a.ply", "--project", "Lab", *options)
    assert [line[:14] for line in capsys.readouterr().out.splitlines()] == [
        "Passed over a.",
        "scene_00000_01",
    ]


def test_a_datasets_ids_keep_equal_files_apart_and_join_rescans(lab):
    data, names = ply_bytes(MESH), ("scene0012_00", "scene0012_01", "scene_00012_00")
    for _ in range(2):
        lab.admin.upload({f"{name}.ply": data for name in names})
    ids = {scan["name"]: scan["export_id"][6:] for scan in lab.admin.ok("get", "scans/")["results"]}
    assert ids == dict(zip(names, ("00012_00", "00012_01", "00013_00"), strict=True))


def test_search_ignores_case_in_every_alphabet(lab):
    lab.admin.import_scan({"KÜCHE Спальня.ply": ply_bytes(MESH)}, room_type="Büro")
    for query in ({"search": "küche"}, {"search": "ku\u0308che спал"}, {"room_type": "BÜRO"}):
        assert lab.admin.ok("get", "scans/", query)["count"] == 1
    assert [lab.admin.ok("get", "work/", {"search": text})["count"] for text in ("спальня", "büro")] == [1, 0]


def test_a_running_import_is_cancelled_and_keeps_what_it_has_finished(tmp_path):
    with Server(tmp_path, "--no-demo") as server:
        admin = server.first_admin()
        project = admin.new_project()
        files = [("files", (f"{number}.ply", ply_bytes(MESH))) for number in range(600)]
        job = admin.post(f"projects/{project['id']}/imports/", files=files)
        (scan, *_) = until(lambda: admin.get("scans/")["results"])
        proposal = admin.post(f"scans/{scan['id']}/proposals/", {"wanted": {"task": "tidy"}})
        until(lambda: admin.get(f"jobs/{proposal['id']}/")["status"] != "queued")
        assert (
            admin.post(f"jobs/{job['id']}/cancel/")["status"] == "running"
        )  # the proposal did not wait for it
        job = admin.finished(job)
        assert (job["is_cancelled"], job["message"]) == (True, "Cancelled.")
        assert 0 < len(job["result"]["scans"]) == admin.get("scans/")["count"] < 600
