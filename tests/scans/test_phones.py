"""The upload protocol of MultiScan's apps."""

import io
from urllib.parse import urlsplit

import pytest
from django.test import Client

from tests.harness.captures import DEVICE, PHONE_ID, Y_UP, drawn_shots, phone_files, verify_address

DEPTH = f"{PHONE_ID}.depth.zlib"


class Phone(Client):
    def __init__(self, lab):
        super().__init__(enforce_csrf_checks=True)
        self.made = lab.admin.ok("post", f"projects/{lab.project.pk}/upload-addresses/", {"name": "iPad"})
        self.base = urlsplit(self.made["address"]).path

    def upload(self, name, data, **more):
        return self.put(f"{self.base}/upload", data, HTTP_FILE_NAME=name, **more).status_code

    def verify(self, name, data):
        return self.get(verify_address(self.base, name, data)).status_code

    def send(self, files):
        """As Android does: all the files, then all the checksums."""
        return {call(*file) for call in (self.upload, self.verify) for file in files.items()}


@pytest.fixture
def phone(lab):
    return Phone(lab)


@pytest.fixture(scope="module")
def files():
    return phone_files(drawn_shots().in_world(Y_UP), "android")


def capture(lab):
    [only] = lab.annotator.ok("get", "captures/")["results"]
    return only


def test_the_last_verified_file_starts_one_reconstruction(lab, phone, files):
    assert phone.send({name: data for name, data in files.items() if name != DEPTH}) == {200}
    assert phone.upload(DEPTH, files[DEPTH]) == 200
    assert (capture(lab)["status"], len(capture(lab)["files"])) == ("arriving", 4)
    assert phone.verify(DEPTH, files[DEPTH]) == 200
    assert phone.send(files | {DEPTH: b"another"}) == {200}
    [scan] = lab.annotator.ok("get", "scans/")["results"]
    assert (capture(lab)["status"], capture(lab)["scan"]) == ("done", scan["id"])
    assert sorted(each["size"] for each in capture(lab)["files"]) == sorted(map(len, files.values()))
    assert DEVICE not in str(scan)
    assert lab.annotator.get(f"/api/captures/{capture(lab)['id']}/preview/").status_code == 200


def test_refusals_have_the_statuses_that_the_apps_know(lab, phone, django_capture_on_commit_callbacks):
    assert phone.upload("scan.exe", b"x") == phone.verify("scan.exe", b"x") == 415
    assert phone.verify(DEPTH, b"depth") == 404
    with django_capture_on_commit_callbacks(execute=True):
        assert (phone.upload(DEPTH, b"depth"), phone.verify(DEPTH, b"other")) == (200, 400)
    assert "checksum differs" in capture(lab)["message"]
    assert phone.verify(DEPTH, b"depth") == 404
    assert phone.upload(DEPTH, b"depth", CONTENT_LENGTH=str(17 * 1024**3)) == 413
    assert "FILE_NAME" in phone.put(f"{phone.base}/upload", b"depth").json()["message"]
    assert not [path for path in lab.files.rglob("*") if path.is_file()]


def test_a_body_that_breaks_off_is_not_held(lab, phone):
    broken = {"CONTENT_LENGTH": "99", "wsgi.input": io.BytesIO(b"depth")}
    assert (phone.upload(DEPTH, b"depth", **broken), phone.verify(DEPTH, b"depth")) == (400, 404)
    assert "after 5 of 99 bytes" in capture(lab)["message"]


@pytest.mark.parametrize("spelling", ["a%252B1.json", "a%2B1.json", "a+1.json"])
def test_a_plus_sign_is_the_same_however_it_is_escaped(lab, phone, spelling):
    phone.base += "/"
    assert phone.upload("../../a+1.json", b"{}") == 200
    assert phone.get(verify_address(phone.base, "NAME", b"{}").replace("NAME", spelling)).status_code == 200


def test_a_cut_off_capture_fails_and_sending_it_again_mends_it(lab, phone, files):
    assert phone.send(files | {DEPTH: files[DEPTH][:2000]}) == {200}
    assert capture(lab)["status"] == "failed"
    assert "cut short" in capture(lab)["message"]
    retried = lab.annotator.ok("post", f"captures/{capture(lab)['id']}/retry/")
    assert lab.annotator.ok("get", f"jobs/{retried['id']}/")["status"] == "failed"
    assert phone.send(files) == {200}
    assert (capture(lab)["status"], lab.project.jobs.count()) == ("done", 3)


def test_an_address_works_until_it_is_revoked_or_its_project_is_binned(lab, phone):
    other, listed = Phone(lab), f"projects/{lab.project.pk}/upload-addresses/"
    assert phone.get(phone.base).status_code == 200
    assert [bool(each["used_at"]) for each in lab.admin.ok("get", listed)["results"]] == [True, False]
    assert phone.base.split("/")[-1] not in str(lab.admin.ok("get", listed))
    lab.admin.ok("delete", f"upload-addresses/{phone.made['id']}/")
    assert (phone.upload(DEPTH, b"x"), phone.verify(DEPTH, b"x"), other.upload(DEPTH, b"x")) == (
        403,
        403,
        200,
    )
    lab.admin.ok("delete", f"projects/{lab.project.pk}/")
    assert other.upload(DEPTH, b"x") == 403
