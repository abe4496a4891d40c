"""Things die, and the disk fills, in the middle of edits, imports and exports."""

import json
import threading
import time
from contextlib import ExitStack, suppress
from itertools import count
from uuid import uuid4

import httpx
import psutil
import pytest

from tests.harness.exports import MultiScan, unzipped
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.ops import label, paint
from tests.harness.server import Client, Server
from tests.harness.services import lab_servers
from tests.harness.waiting import until

MESH = sheet((0, 0, 0), (3, 0, 0), (0, 3, 0), (200, 200))
PLY = ply_bytes(MESH)


class Annotator(threading.Thread):
    """Paints one face after another, and sends each patch until it is acknowledged, as the page does."""

    def __init__(self, client, scan):
        super().__init__(daemon=True)
        self.client, self.path = client, f"/api/documents/{scan['document']}/patches/"
        self.acknowledged, self.refusals, self.stopping = [], [], False

    def run(self):
        for face in count():
            patch = {"id": str(uuid4()), "base": 0, "client": "one", "ops": [paint("floor", face, 1)]}
            while not self.sent(patch):
                time.sleep(0.1)
            self.acknowledged.append(patch["id"])
            if self.stopping:
                return
            time.sleep(0.05)

    def sent(self, patch):
        with suppress(httpx.TransportError):
            response = self.client.http.post(self.path, json=patch)
            if response.status_code not in (200, 503):
                self.refusals.append(response.text)
            return response.is_success

    def goes_on(self):
        before = len(self.acknowledged)
        until(lambda: len(self.acknowledged) > before + 2)


def kill_children(server, command):
    for child in server.children(command):
        child.kill()


def kill_everything(server):
    server.kill()
    server.start()


def fill_the_disk(server, admin, scan):
    """No process of the server can write to any file."""
    processes = [psutil.Process(server.process.pid), *server.children()]
    for process in processes:
        process.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
    upload = admin.http.post(f"/api/projects/{scan['project']}/imports/", files={"files": ("a.ply", PLY * 2)})
    assert upload.status_code in (202, 503), upload.text
    assert upload.is_success or "The server could not use its" in upload.text
    time.sleep(1)
    for process in (processes[0], *server.children()):
        with suppress(psutil.NoSuchProcess):
            process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)


def restart(service, server, name):
    service.kill()
    assert httpx.get(f"{server.url}/health/", trust_env=False).json()[name] == "failing"
    if name == "database":
        assert httpx.get(f"{server.url}/phone/its-secret", trust_env=False).status_code == 503
        assert ("/phone/..." in server.log.read_text(), "its-secret" in server.log.read_text()) == (
            True,
            False,
        )
    service.start()


def patiently(admin, path):
    """The answer, once there is one."""

    def answer():
        with suppress(httpx.TransportError):
            response = admin.http.get(path)
            return response.is_success and response

    return until(answer)


def ended(admin, job):
    path = f"/api/jobs/{job['id']}/"
    return until(lambda: (now := patiently(admin, path).json())["status"] in ("done", "failed") and now)


@pytest.mark.parametrize("kind", ["sqlite", "servers"])
def test_no_edit_is_lost_or_doubled_and_every_job_ends(kind, tmp_path):
    with ExitStack() as stack:
        environment = {}
        faults = {
            "workers": lambda: kill_children(server, "run_jobs"),
            "web": lambda: kill_everything(server),
            "disk": lambda: fill_the_disk(server, admin, scan),
        }
        if kind == "servers":
            lab = stack.enter_context(lab_servers())
            environment = lab.environment | {"JOINERY_WEB_PROCESSES": "2"}
            faults["redis"] = lambda: restart(lab.redis, server, "redis")
            faults["postgres"] = lambda: restart(lab.postgres, server, "database")
            faults["other web"] = lambda: kill_children(server, "run_web")
        server = stack.enter_context(Server(tmp_path, "--no-demo", JOINERY_WORKERS="2", **environment))
        admin = server.first_admin()
        project = admin.new_project()
        pages = f"projects/{project['id']}"
        scan = admin.import_scan(project, {"first.ply": PLY}) | {"project": project["id"]}
        admin.edit(scan, label("floor"))
        annotator = Annotator(admin, scan)
        annotator.start()

        def start_jobs(name):
            return (
                admin.post(f"{pages}/imports/", files={"files": (f"{name}.ply", PLY)}),
                admin.post(f"{pages}/exports/", {"format": "multiscan", "include_unapproved": True}),
            )

        for name, fault in faults.items():
            annotator.goes_on()
            jobs = start_jobs(name)
            until(lambda jobs=jobs: admin.get(f"jobs/{jobs[0]['id']}/")["status"] != "queued")
            fault()
            imported, exported = (ended(admin, job) for job in jobs)
            for job in (imported, exported):
                # A dead worker's job is tried again. One that lost its disk or database may say so instead.
                may_fail = name in ("disk", "postgres") and "The server could not use its" in job["message"]
                assert job["status"] == "done" or may_fail, (name, job)
            if exported["status"] == "done":
                files = unzipped(patiently(admin, f"/api/jobs/{exported['id']}/download/").content)
                assert len(MultiScan(files, scan["export_id"]).faces) == len(MESH.faces)

        annotator.goes_on()
        assert [ended(admin, job)["status"] for job in start_jobs("last")] == ["done", "done"]
        annotator.stopping = True
        annotator.join()
        assert annotator.refusals == []
        entries = admin.entries(scan)
        assert [
            entry["id"] for entry in entries if entry["effects"][0]["op"] == "paint"
        ] == annotator.acknowledged
        assert (admin.face_names(scan) == "floor.1").sum() == len(annotator.acknowledged)
        scans = admin.get(f"scans/?project={project['id']}")["results"]
        assert len({each["name"] for each in scans}) == len(scans)
        assert all(admin.http.get(f"/api/scans/{each['id']}/mesh/").is_success for each in scans)
        assert set(patiently(admin, "/health/").json().values()) == {"ok"}


def test_sockets_in_any_process_hear_of_edits_people_and_lost_access(tmp_path):
    with (
        lab_servers(with_s3=False) as lab,
        Server(tmp_path, "--no-demo", **lab.environment) as first,
        Server(tmp_path, "--no-demo", JOINERY_WORKERS="0", **lab.environment) as second,
    ):
        admin = Client(first.url, second.link.replace(second.url, ""), "admin")
        project = admin.new_project()
        scan = admin.import_scan(project, {"a.ply": ply_bytes(sheet((0, 0, 0), (1, 0, 0), (0, 1, 0)))})
        student = admin.invite(project, "annotator")
        token = {"Authorization": f"Bearer {student.post('tokens/', {'name': 'script'})['token']}"}
        with admin.socket(scan) as ours, student.socket(scan, second.url) as theirs:

            def hears(condition):
                until(lambda: condition(json.loads(theirs.recv())))

            for selection in ("before Redis died", "after it came back"):
                ours.send(json.dumps({"selection": selection}))
                hears(lambda said, it=selection: said["people"] == [{"name": "admin", "selection": it}])
                lab.redis.kill()
                revision = admin.edit(scan, label(selection, "rug"))["entry"]["revision"]
                hears(lambda said, it=revision: said["revision"] == it)
                lab.redis.start()

            members = admin.get(f"projects/{project['id']}/members/")["results"]
            membership = next(each for each in members if each["username"] == student.username)
            admin.call("DELETE", f"memberships/{membership['id']}/")
            for _ in theirs:  # until the server closes it
                pass
        assert (
            httpx.get(f"{second.url}/api/scans/{scan['id']}/", headers=token, trust_env=False).status_code
            == 404
        )
