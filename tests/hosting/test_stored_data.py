"""What was stored opens whole: after a backup, on other servers, and in later versions."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.harness.installation import STORED, account, fill, missing_from
from tests.harness.meshes import cuboid, ply_bytes
from tests.harness.ops import mark_private, paint
from tests.harness.server import Client, Server
from tests.harness.services import lab_servers


def takes_more_work(server):
    student = Client(server.url, None, "student")
    (scan,) = student.get("scans/")["results"]
    student.edit(scan, paint("door", 0, 1))
    assert student.face_names(scan)[0] == "cabinet.1:door.1"
    added = student.import_scan({"id": scan["project"]}, {"b.ply": ply_bytes(cuboid((0, 0, 0), (1, 1, 1)))})
    assert added["export_id"] == "scene_00001_00"


def test_a_running_installation_moves_from_sqlite_to_postgres_and_s3_and_back(tmp_path):
    first, second = tmp_path / "first.zip", tmp_path / "second.zip"
    with Server(tmp_path / "laptop", "--no-demo") as laptop:
        assert "no project" in laptop.run("backup", first, check=False).stderr
        before = account(fill(laptop))
        laptop.run("backup", first)
        assert first.stat().st_mode & 0o077 == 0
        assert "in use" in laptop.run("restore", first, check=False).stderr

    with lab_servers() as lab:
        server = Server(tmp_path / "lab", "--no-demo", **lab.environment)
        (tmp_path / "cut.zip").write_bytes(first.read_bytes()[:-100])
        assert "cut.zip is damaged" in server.run("restore", tmp_path / "cut.zip", check=False).stderr
        server.run("restore", first)
        server.run("backup", second)
        with server:
            assert account(Client(server.url, None, "admin")) == before
            takes_more_work(server)
        assert not (server.data / "files").exists()

    home = Server(tmp_path / "home")
    home.run("restore", second)
    home.run("backup", tmp_path / "third.zip")
    assert contents(tmp_path / "third.zip") == contents(first)


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {
            name: list(map(json.loads, archive.open(name)))
            if name.startswith("tables/")
            else archive.read(name)
            for name in archive.namelist()
        }


@pytest.mark.parametrize("source", ["data folder", "backup"])
@pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_what_a_released_version_stored_opens_whole(stored, source, tmp_path):
    shutil.unpack_archive(stored, tmp_path, filter="data")
    server = Server(tmp_path / ("restored" if source == "backup" else "data"))
    if source == "backup":
        server.run("restore", tmp_path / "backup.zip")
    with server:
        then = json.loads((tmp_path / "account.json").read_text())
        assert missing_from(account(Client(server.url, None, "admin")), then) == []
        takes_more_work(server)
        counted = Client(server.url, None, "admin").get("projects/1/dashboard/")["categories"]
        assert {"kind": "scan", "name": "cabinet", "count": 1} in counted


def test_with_an_https_address_the_deployment_checks_find_nothing(tmp_path):
    server = Server(tmp_path, JOINERY_URL="https://joinery.example.org")
    assert "no issues" in server.run("check", "--deploy", "--fail-level", "WARNING").stdout


def test_work_that_waited_for_review_in_0_1_0_still_does(tmp_path):
    shutil.unpack_archive(STORED / "0.1.0.tar.xz", tmp_path, filter="data")
    with closing(sqlite3.connect(tmp_path / "data/joinery.sqlite3")) as database, database:
        database.execute(
            "UPDATE team_phase SET status = 'submitted', submitted_at = '2027-01-01' WHERE name = 'masks'"
        )
    with Server(tmp_path / "data") as server:
        queue = Client(server.url, None, "admin").get("work/?view=queue")["results"]
    assert [each["kind"] for each in queue] == ["manual"]


def test_a_team_from_0_1_1_keeps_its_verdicts_and_its_exports_are_recalled(tmp_path):
    shutil.unpack_archive(STORED / "0.1.1.tar.xz", tmp_path, filter="data")
    with closing(sqlite3.connect(tmp_path / "data/joinery.sqlite3")) as database, database:
        # As if the release had held the scan that was marked private after it was built
        exported = """json_set(result, '$.exported', json('["scene_00001_00"]'))"""
        database.execute(
            f"UPDATE projects_job SET result = {exported}, project_id = 2 WHERE kind = 'release'"
        )
    with Server(tmp_path / "data") as server:
        admin, second = (Client(server.url, None, name) for name in ("admin", "second"))
        (release,), (export,) = (admin.get(f"jobs/?kind={kind}")["results"] for kind in ("release", "export"))
        assert (release["archive"]["status"], export["archive"]["status"]) == ("withheld", "available")
        people = {each["title"]: each["sent_back"] for each in admin.get("projects/2/dashboard/")["people"]}
        assert people["first"] == 1

        # The scan that a move left in the bin shares its files with the moved one.
        assert admin.finished(admin.post("projects/2/empty-bin/"))["message"] == "Erased 1 document for good."
        (moved,) = admin.get("scans/?search=moved")["results"]
        source = admin.http.get(f"/api/scans/{moved['id']}/files/0/").raise_for_status().content
        assert admin.upload({"id": 2}, {"again.ply": source})["result"]["passed_over"] == ["again.ply"]

        (copy,) = second.get("work/?view=assigned")["results"]
        second.edit(second.get(copy["path"]), *mark_private(0, 1))
        assert admin.get(f"jobs/{export['id']}/")["archive"]["status"] == "deleted"
