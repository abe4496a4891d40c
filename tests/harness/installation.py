"""A small installation with some of everything, and all that its people can read from it.

`python -m tests.harness.installation` stores one for this version, for later versions to open.
"""

import hashlib
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from uuid import UUID, uuid4

import numpy as np

from annotator.geometry.mesh.surface_sampling import sample

from .clouds import las
from .data import ROOT
from .manuals import records_in, stool
from .meshes import cuboid, join, ply_bytes
from .ops import change, description, label, mark_private, paint, relation, set_joint
from .server import Client, Server

STORED = ROOT / "tests/hosting/stored"
DOOR = {"kind": "rotation", "origin": [0, 0, 0], "axis": [0, 0, -1], "limits": [0, 1.5], "state": 0}
DOOR["closed_at"] = "lower"
MESH = join(cuboid((0, 0, 0), (1, 1, 1)), cuboid((0, -0.02, 0), (1, 0, 1)))
CABINET = {"cabinet.ply": ply_bytes(MESH), "cabinet.align.json": b"{}"}


def annotate(person, scan):
    person.edit(scan, label("cabinet"), label("door", parent="cabinet"), paint("cabinet", 0, 192))
    person.edit(scan, paint("door", 192, 192), set_joint("door", DOOR))


def fill(server):
    admin = server.first_admin()
    project = admin.post("projects/", {"name": "Küche", "guidelines": "Label handles too."})
    pages = f"projects/{project['id']}"
    student = Client(
        server.url, admin.post(f"{pages}/invitations/", {"role": "annotator"})["link"], "student"
    )
    scan = student.import_scan(project, CABINET)
    annotate(student, scan)
    slip = student.edit(scan, paint(None, 0, 50))["entry"]
    path = f"documents/{scan['document']}"
    student.post(f"{path}/patches/", {"id": str(uuid4()), "base": slip["revision"], "undoes": slip["id"]})
    admin.post(f"{path}/comments/", {"text": "Does it open that far?", "spot": {"face": 200}})
    admin.post(f"{path}/review/", {"action": "approve"})
    assert admin.upload(project, stool(True))["status"] == "done"
    release = admin.finished(admin.post(f"{pages}/releases/", {"name": "First", "format": "multiscan"}))
    assert release["status"] == "done", release
    student.edit(scan, paint(None, 0, 4))
    fill_team_project(server, admin)
    fill_detailed_project(admin)
    return admin


def fill_team_project(server, admin):
    """Verdicts, a moved scan, a second opinion, a private mark, an export, and a link that is still open."""
    project = admin.post("projects/", {"name": "Team"})
    pages = f"projects/{project['id']}"
    first, second = (
        Client(server.url, admin.post(f"{pages}/invitations/", {"role": "annotator"})["link"], name)
        for name in ("first", "second")
    )
    admin.post(f"{pages}/invitations/", {"role": "verifier"})
    approved, returned, rejected, moved = (
        first.import_scan(project, {f"{name}.ply": ply_bytes(join(MESH, cuboid((2, 0, 0), (3, 1, height))))})
        for height, name in enumerate(("approved", "returned", "rejected", "moved"), 1)
    )
    for scan in (approved, returned, moved):
        annotate(first, scan)
        first.edit(scan, label("table"), paint("table", 384, 192))

    def review(person, scan, action, *phases):
        body = {"action": action, "reason": "Look again."} | ({"phases": phases} if phases else {})
        person.post(f"documents/{scan['document']}/review/", body)

    review(admin, approved, "approve")
    review(first, returned, "submit", "labels")
    review(admin, returned, "send_back")
    review(admin, rejected, "send_back", "quality")
    admin.post(f"scans/{moved['id']}/move/", {"scene": returned["scene"]})
    admin.post(
        f"{pages}/bulk/", {"action": "copy", "documents": [approved["document"]], "assignee": "second"}
    )
    assert admin.finished(admin.post(f"{pages}/exports/", {"format": "multiscan"}))["status"] == "done"
    (copy,) = second.get("work/?view=assigned")["results"]
    second.edit(second.get(copy["path"]), label("shelf"), paint("shelf", 0, 100))
    first.edit(returned, *mark_private(0, 10))


def fill_detailed_project(admin):
    """Details, typed physics, finer triangles, a renaming, a cloud, and a manual's size and fittings."""
    project = admin.post("projects/", {"name": "Details"})
    pages = f"projects/{project['id']}"
    admin.post(f"{pages}/fields/", {"name": "Material", "type": "choice", "choices": [{"name": "Wood"}]})
    admin.post(f"{pages}/relation-kinds/", {"name": "hangs on"})
    admin.call("PATCH", f"{pages}/", {"has_descriptions": True})
    scan = admin.import_scan(project, CABINET)
    annotate(admin, scan)
    details = change("cabinet", "attributes", material="wood"), relation("door", "hangs_on", "cabinet")
    typed = change("cabinet", "physics", mass=30), change("door", "inside", shelves=2)
    admin.edit(scan, *details, description("Open it", "door"), *typed)
    renaming = {"old": "cabinet", "new": "locker"}
    for path, body in (
        (f"scans/{scan['id']}/refinement/", {"edge": 0.2}),
        (f"{pages}/rename-category/", renaming),
    ):
        assert admin.finished(admin.post(path, body))["status"] == "done"

    points = sample(MESH, 3000)[0]
    cloud = admin.import_scan(
        project, {"cloud.laz": las(points, np.zeros(points.shape, "u1"), compress=True)}
    )
    admin.edit(cloud, label("crate"), paint("crate", 0, 100))

    manual = admin.get(f"manuals/{admin.upload(project, stool(True))['result']['manuals'][0]}/")
    snapshot = admin.get(f"documents/{manual['document']}/")
    (step, _), parts = ([each["id"] for each in records_in(snapshot, kind)] for kind in ("step", "part"))
    dowel = {"step": step, "a": parts[3], "b": parts[1], "kind": "dowel", "count": 2, "order": 0}
    ops = [
        change("size", "size", metres_per_unit=2) | {"id": str(UUID(int=0))},
        change("dowel", "fitting") | {"fields": dowel | {"places": [(-0.2, -0.1, 0)]}},
        change("cover", "skip", page=0, box=[0, 0, 50, 50]),
    ]
    patch = {"id": str(uuid4()), "base": snapshot["revision"], "ops": ops}
    admin.post(f"documents/{manual['document']}/patches/", patch)


def account(admin):
    """Answers by address, with files as their digests."""
    projects = admin.get("projects/")["results"]
    paths = [
        f"projects/{it['id']}/{what}"
        for it in projects
        for what in ("", "members/", "vocabulary/", "definitions/")
    ]
    files = [f"jobs/{job['id']}/download/" for job in admin.get("jobs/?kind=release")["results"]]
    for work in (*admin.get("work/")["results"], *admin.get("work/?view=copies")["results"]):
        document = f"documents/{work['id']}/"
        paths += [work["path"], *(document + what for what in ("", "log/", "review/", "comments/"))]
        paths += [f"{document}?revision={min(2, admin.get(document)['revision'])}"]
        files += [work["path"] + what for what in ["mesh/", "files/0/"][: 1 + (work["kind"] == "scan")]]
    digests = {path: admin.http.get(f"/api/{path}").raise_for_status().content for path in files}
    return {path: admin.get(path) for path in paths} | {
        path: hashlib.sha256(data).hexdigest() for path, data in digests.items()
    }


def missing_from(now, then, place=""):
    """Where something of then is gone or different. A later version may add keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [it for key in then for it in missing_from(now.get(key), then[key], f"{place} {key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [it for i, each in enumerate(then) for it in missing_from(now[i], each, f"{place} {i}")]
    return [] if now == then else [f"{place}: {then!r} became {now!r}"]


def store():
    with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as out:
        with Server(data, "--no-demo") as server:
            Path(out, "account.json").write_text(json.dumps(account(fill(server))))
            server.run("backup", Path(out, "backup.zip"))
        shutil.copytree(Path(data, "files"), Path(out, "data/files"))
        with closing(sqlite3.connect(Path(data, "joinery.sqlite3"), isolation_level=None)) as database:
            database.execute("DELETE FROM django_session")
            database.execute("VACUUM INTO ?", [str(Path(out, "data/joinery.sqlite3"))])
        print(
            shutil.make_archive(
                STORED / version("joinery-annotator"), "xztar", out, owner="root", group="root"
            )
        )


if __name__ == "__main__":
    store()
