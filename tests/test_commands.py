import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import sysconfig
from contextlib import closing

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.harness.data import ROOT
from tests.harness.exports import MultiScan, unzipped
from tests.harness.meshes import cuboid, ply_bytes
from tests.harness.ops import label
from tests.harness.server import Server, until
from tests.harness.services import is_alive

CUBE = ply_bytes(cuboid((0, 0, 0), (1, 1, 1)))


def test_import_and_export_work_on_an_empty_data_folder(tmp_path):
    joinery = Server(tmp_path / "data").run
    (tmp_path / "good.ply").write_bytes(CUBE)
    (tmp_path / "cut.ply").write_bytes(CUBE[:-5])
    failed = joinery("import", tmp_path / "cut.ply", "--project", "Rooms", check=False)
    assert (failed.returncode, failed.stderr.split(":")[0]) == (1, "cut.ply")
    exporting = ("export", "--project", "Rooms", "--format", "multiscan", "--out", tmp_path / "out")
    assert 'no project "Rooms"' in joinery(*exporting, check=False).stderr

    assert (
        "scene_00000_00  good: 192 faces"
        in joinery("import", tmp_path / "good.ply", "--project", "Rooms").stdout
    )
    assert "Nothing is approved" in joinery(*exporting, check=False).stderr
    assert not list((tmp_path / "out").iterdir())
    joinery(*exporting, "--include-unapproved")
    assert (tmp_path / "out/scene_00000_00/scene_00000_00.annotations.json").exists()


def test_the_worker_is_replaced_when_it_dies_and_ends_with_the_server(tmp_path):
    with Server(tmp_path, "--no-demo") as server:
        admin = server.first_admin()
        until(lambda: server.children("run_jobs"))[0].kill()
        assert admin.import_scan(admin.new_project(), {"a.ply": CUBE})["face_count"] == 192
        workers = server.children()
        assert len(workers) == 2  # the second is kept free for proposals
        assert httpx.get(server.url, headers={"Host": "elsewhere.test"}, trust_env=False).status_code == 400
    until(lambda: not any(map(is_alive, workers)))


def test_a_socket_announces_revisions_to_members_only(tmp_path):
    with Server(tmp_path, "--no-demo") as server:
        admin = server.first_admin()
        project = admin.new_project()
        scan = admin.import_scan(project, {"a.ply": CUBE})
        member, outsider = admin.invite(project, "annotator"), admin.invite(admin.new_project(), "admin")

        def socket(person, origin=server.url):
            cookie = {"Cookie": f"joinery_session={person.http.cookies['joinery_session']}"} if person else {}
            address = f"ws://127.0.0.1:{server.port}/ws/documents/{scan['document']}/"
            return connect(address, origin=origin, additional_headers=cookie, proxy=None)

        for refused in ((None,), (outsider,), (member, "http://elsewhere.test")):
            with pytest.raises(InvalidStatus), socket(*refused):
                pass
        with socket(member) as listening:
            admin.edit(scan, label("a"))
            until(lambda: re.search(r'"revision": 2\b', listening.recv(60)))
            (membership,) = (
                each
                for each in admin.get(f"projects/{project['id']}/members/")["results"]
                if each["role"] != "admin"
            )
            admin.call("DELETE", f"memberships/{membership['id']}/")
            with pytest.raises(ConnectionClosed):
                until(lambda: not listening.recv(60))


def test_the_wheel_serves_the_whole_product_from_elsewhere(tmp_path):
    source, home = tmp_path / "source", tmp_path / "home"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "node_modules", "__pycache__"))
    shutil.rmtree(source / "annotator/static")
    (source / "node_modules").symlink_to(ROOT / "node_modules")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python", "install", "--no-deps", "--no-index"]
    subprocess.run([*pip, *source.glob("dist/*.whl")], check=True)
    shutil.rmtree(source)
    # It borrows the libraries, but not the checkout, which only a .pth file beside them would bring in.
    (next(home.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    server = Server(tmp_path / "data", command=[home / "bin/joinery"])
    server.environment |= {"PATH": os.devnull, "PYTHONPATH": ""}
    with server:
        admin = server.first_admin()
        for job in admin.get("jobs/")["results"]:
            assert admin.finished(job)["status"] == "done"
        scans = admin.get("scans/")["results"]
        assert [(scan["export_id"], scan["progress"]) for scan in scans] == [
            ("scene_00000_00", 1),
            ("scene_00000_01", 0),
        ]
        page = admin.http.get(f"/scans/{scans[0]['id']}/").text
        assert {admin.http.get(path).status_code for path in re.findall(r'"(/static/[^"]+)"', page)} == {200}


def test_the_worked_script_in_the_docs_runs(tmp_path):
    script = re.search(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)[1]
    (tmp_path / "room.ply").write_bytes(CUBE)
    with Server(tmp_path / "data", "--no-demo") as server:
        admin = server.first_admin()
        token, project = admin.post("tokens/", {"name": "docs"})["token"], admin.new_project()
        arguments = [server.url, token, str(project["id"]), "room.ply"]
        subprocess.run([sys.executable, "-c", script, *arguments], cwd=tmp_path, check=True)
    names = MultiScan(unzipped((tmp_path / "dataset.zip").read_bytes()), "scene_00000_00").face_names()
    assert names.tolist() == ["floor.1"] * 32 + [""] * 160


@pytest.mark.parametrize(("interruption", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_an_interrupted_export_leaves_nothing_and_prints_no_traceback(tmp_path, interruption, code):
    server, out = Server(tmp_path / "data"), tmp_path / "out"
    (tmp_path / "a.ply").write_bytes(CUBE)
    server.run("import", tmp_path / "a.ply", "--project", "P")
    # The export waits for the database's write lock, with its scratch folder made.
    with closing(sqlite3.connect(server.data / "joinery.sqlite3", isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        words = ["export", "--project", "P", "--format", "multiscan", "--out", out, "--include-unapproved"]
        export = subprocess.Popen(
            [*server.command, *words], env=server.environment, stderr=subprocess.PIPE, text=True
        )
        until(lambda: out.exists() and any(out.iterdir()))
        export.send_signal(interruption)
    assert "Traceback" not in export.communicate()[1]
    assert (export.returncode, list(out.iterdir())) == (code, [])


def test_ctrl_c_stops_a_server_with_open_pages_without_a_traceback(tmp_path):
    with Server(tmp_path, "--no-demo") as server:
        admin = server.first_admin()
        with admin.socket(admin.import_scan(admin.new_project(), {"a.ply": CUBE})) as socket:
            socket.recv()
            server.process.send_signal(signal.SIGINT)
            server.process.wait()
        assert "Traceback" not in server.log.read_text()
