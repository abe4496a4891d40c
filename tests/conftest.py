import os
from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from rest_framework.test import APIClient

from annotator.projects.models import User
from annotator.projects.people import create_project
from tests.harness.fuzzing import EFFORT
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.server import face_names

os.environ["JOINERY_WARM_UP"] = "0"  # most of the servers that tests start never use most tools

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60 * EFFORT,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    if os.environ.get("JOINERY_TEST_SERVERS"):
        items[:] = [
            item for item in items if "db" in item.fixturenames and not item.get_closest_marker("skipif")
        ]


class Person(APIClient):
    """A signed-in user of the API, in this process. Jobs run at once."""

    def __init__(self, username, project=None, role=None):
        super().__init__()
        self.user, self.project = User.objects.create_user(username), project
        self.force_login(self.user)
        if role:
            project.memberships.create(user=self.user, role=role)

    def ok(self, method, path, body=None, **more):
        response = getattr(self, method)(f"/api/{path}", body, **more)
        assert response.status_code < 300, response.content
        return response.json() if response.content else None

    def upload(self, files, **fields):
        """Returns the finished job."""
        parts = [
            SimpleUploadedFile("file", data.encode() if isinstance(data, str) else data)
            for data in files.values()
        ]
        body = {"files": parts, "paths": list(files), **fields}
        job = self.ok("post", f"projects/{self.project.pk}/imports/", body, format="multipart")
        return self.ok("get", f"jobs/{job['id']}/")

    def import_scan(self, files, **fields):
        job = self.upload(files, **fields)
        assert job["status"] == "done", job
        return self.ok("get", f"scans/{job['result']['scans'][0]}/")

    def snapshot(self, owner, **query):
        return self.ok("get", f"documents/{owner['document']}/", query)

    def records(self, owner, kind):
        return {op["id"]: op["fields"] for op in self.snapshot(owner)["ops"] if op.get("kind") == kind}

    def face_names(self, scan, **query):
        return face_names(self.snapshot(scan, **query))

    def send(self, owner, *ops, **patch):
        """Posts a patch, by default on the latest revision, and returns the response."""
        patch = {"id": str(uuid4()), "ops": ops} | patch
        if "base" not in patch:
            patch["base"] = self.snapshot(owner)["revision"]
        return self.post(f"/api/documents/{owner['document']}/patches/", patch)

    def edit(self, owner, *ops, **patch):
        """The same, for a patch that must be accepted. Returns its entry."""
        response = self.send(owner, *ops, **patch)
        assert response.status_code == 200, response.content
        return response.json()["entry"]

    def bulk(self, action, *owners, **more):
        body = {"action": action, "documents": [each["document"] for each in owners], **more}
        return self.ok("post", f"projects/{self.project.pk}/bulk/", body)

    def job(self, path, body=None):
        """Starts one under the project's address, and returns it when it has succeeded."""
        job = self.ok("get", f"jobs/{self.ok('post', f'projects/{self.project.pk}/{path}/', body)['id']}/")
        assert job["status"] == "done", job
        return job

    def undo(self, owner, entry):
        return self.edit(owner, undoes=entry["id"])


@pytest.fixture
def lab(db, settings, tmp_path):
    """One project with its people, and someone from another project."""
    settings.MEDIA_ROOT = tmp_path / "files"
    project = create_project("Lab")
    roles = {"admin": "admin", "verifier": "verifier", "annotator": "annotator", "colleague": "annotator"}
    people = {name: Person(name, project, role) for name, role in roles.items()}
    outsider = Person("outsider", create_project("Other"), "admin")
    return SimpleNamespace(project=project, outsider=outsider, files=settings.MEDIA_ROOT, **people)


@pytest.fixture
def scan(lab):
    """A flat sheet of 200 faces."""
    return lab.admin.import_scan({"sheet.ply": ply_bytes(sheet((0, 0, 0), (1, 0, 0), (0, 1, 0)))})
