"""A move changes a scan's scene and export id, and nothing else."""

import pytest

from annotator.documents.authorship import machine_made
from annotator.documents.models import Document
from annotator.documents.reading import read_state
from tests.harness.exports import MultiScan, export
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.ops import change, label, paint, uid
from tests.harness.server import face_names, replayed
from tests.team.conftest import BOX

MESH = sheet((0, 0, 0), (1, 0, 0), (0, 1, 0))


@pytest.fixture
def other(lab):
    """A scan in another scene, which has a rug.1 too, and has a longer log."""
    other = lab.admin.import_scan({"other.ply": ply_bytes(MESH)})
    lab.admin.edit(other, label("bed"), label("their rug", "rug"), paint("bed", 0, 5))
    for face in range(10, 20):
        lab.admin.edit(other, paint("their rug", face, 1))
    return other


def move(lab, scan, scene, **more):
    return lab.admin.ok("post", f"scans/{scan['id']}/move/", {"scene": scene, **more})


def scenes(lab):
    return [scene["name"] for scene in lab.admin.ok("get", "scenes/")["results"]]


def by_machine(scan):
    document = Document.objects.get(pk=scan["document"])
    return machine_made(document, read_state(document)).counts["machine elements"]


def test_verdicts_comments_history_and_machine_marks_follow(lab, scan, finished, other):
    lab.annotator.edit(scan, paint("rug", 90, 10), origin="machine")
    finished.do(lab.annotator, "submit")
    finished.do(lab.verifier, "approve")
    approved = lab.admin.face_names(scan)
    lab.annotator.edit(scan, paint(None, 0, 5), change("floor", category="carpet"))
    lab.admin.ok("post", f"{finished.path}/comments/", {"text": "Why?"})
    before = {what: finished.get(what) for what in ("review", "comments", "history")}
    names, theirs = lab.admin.face_names(scan), lab.admin.snapshot(other)

    for scene, export_id in ((other["scene"], "00001_01"), (None, "00002_00"), (scan["scene"], "00000_01")):
        moved = move(lab, scan, scene)
        assert (moved["id"], moved["document"], moved["export_id"][6:]) == (
            scan["id"],
            scan["document"],
            export_id,
        )
        assert finished.get("review") | {"moved_revision": 0} == before["review"]
        assert finished.get("comments") == before["comments"]
        assert (
            finished.get("history")["results"][-before["history"]["count"] :] == before["history"]["results"]
        )
        assert (lab.admin.face_names(scan) == names).all()
        assert by_machine(scan) == 10
        exported = MultiScan(export(lab.admin, include_unapproved=False), moved["export_id"])
        assert (exported.face_names() == approved).all()
        assert exported.objects["rug.1"]["obb"]["front"] == BOX["front"]
    assert lab.admin.snapshot(other)["ops"] == theirs["ops"]
    assert lab.admin.snapshot(other, revision=theirs["revision"])["ops"] == theirs["ops"]


def test_unsent_edits_land_and_earlier_ones_can_be_undone_and_restored(lab, scan, finished, other):
    start, last = lab.admin.snapshot(scan), lab.annotator.edit(scan, paint("floor", 150, 10))
    base = lab.colleague.edit(scan, paint(None, 0, 5))["revision"]
    lab.colleague.edit(scan, paint("floor", 199, 1))
    move(lab, scan, other["scene"])

    wider = change("rug", "box", lengths=[2, 2, 0])
    late = lab.annotator.edit(
        scan, label("fringe", parent="rug"), paint("fringe", 0, 2), paint("rug", 2, 2), wider, base=base
    )
    assert late["held"] == []
    assert lab.annotator.edit(scan, paint(None, 199, 1), base=base)["held"] != []
    lab.annotator.undo(scan, last)
    names = lab.admin.face_names(scan)
    assert [names[face] for face in (0, 2, 150, 199)] == ["rug.1:fringe.1", "rug.1", "rug.1", "floor.1"]
    assert lab.admin.records(scan, "box")[uid("their rug")]["lengths"] == [2, 2, 0]

    # A page that was open all along ends with what a new one shows.
    entries = lab.admin.ok("get", f"{finished.path}/log/", {"after": start["revision"]})["entries"]
    assert replayed(start, entries) == replayed(lab.admin.snapshot(scan), [])

    lab.admin.edit(
        scan, *lab.admin.ok("get", f"{finished.path}/restoring/", {"revision": start["revision"]})["ops"]
    )
    assert (lab.admin.face_names(scan) == face_names(start)).all()
    assert set(lab.admin.face_names(other)) == {"", "bed.1", "rug.1"}


def test_the_old_scene_keeps_its_name_and_only_the_labels_that_it_still_shows(lab, scan, finished):
    rescan = lab.admin.import_scan({"b.ply": ply_bytes(MESH)}, scene=scan["scene"])
    lab.admin.edit(rescan, paint("rug", 0, 5))
    move(lab, scan, None, name="Hall")
    assert list(lab.admin.records(rescan, "label")) == [uid("rug")]
    assert scenes(lab) == ["sheet", "Hall"]
    move(lab, rescan, None)
    lab.admin.ok("post", "scenes/", {"project": lab.project.pk, "name": "Not scanned yet"})
    assert scenes(lab) == ["Hall", "b", "Not scanned yet"]


def test_a_rejection_and_a_second_opinion_follow(lab, scan, finished, other):
    lab.admin.bulk("copy", scan, assignee="colleague")
    finished.do(lab.verifier, "send_back", "quality", reason="Holes.")
    move(lab, scan, other["scene"])
    assert [path for path in export(lab.admin) if path.startswith("scene_00001_01")] == []
    assert lab.colleague.get(f"/api/scans/{scan['id']}/").status_code == 404
    (copy,) = lab.colleague.ok("get", "work/?view=assigned")["results"]
    assert copy["export_id"] == "scene_00001_01"
    assert lab.admin.post(f"/api/{copy['path']}move/", {"scene": None}).status_code == 400
