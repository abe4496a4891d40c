"""Finer triangles, and all that must stay as it was."""

import io
import json
from itertools import pairwise

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from annotator.documents.models import Document
from annotator.scans import refining
from annotator.scans.models import Scan
from annotator.team.second_opinions import hand_out_copy
from tests.harness.cabinets import DOORS, FRONT, UPRIGHT, painting, row_of_doors
from tests.harness.exports import MultiScan, export
from tests.harness.furniture import multiscan_files, sideboard
from tests.harness.ops import label, mark_private, paint, uid
from tests.harness.predictions import scores, send
from tests.scans.test_proposals import ask, propose

SIDEBOARD = "scene_00000_00"


@pytest.fixture
def doors(lab):
    scan = lab.admin.import_scan(row_of_doors())
    lab.annotator.edit(scan, UPRIGHT, *painting("left", "cabinet", DOORS == 0))
    return scan


def refine(person, scan, edge=0.03, **more):
    """For each face, the imported one that it lies in."""
    job = person.ok("post", f"scans/{scan['id']}/refinement/", {"edge": edge, **more})
    assert (job := person.ok("get", f"jobs/{job['id']}/"))["status"] == "done", job
    return np.frombuffer(person.get(f"/api/scans/{scan['id']}/source-faces/").content, "<i4")


def download(person, path):
    return b"".join(person.get(f"/api/{path}"))


def test_labels_shape_and_texture_carry_over_and_the_export_names_the_faces_of_the_file(lab, doors):
    name, names = doors["export_id"], lab.admin.face_names(doors)
    texture = download(lab.admin, f"scans/{doors['id']}/textures/0/")
    offered = lab.annotator.ok("get", f"scans/{doors['id']}/refinement/")["choices"]
    refine(lab.annotator, doors, 0.04)
    sources = refine(lab.annotator, doors, 0.02)
    assert len(sources) == pytest.approx(offered[1]["faces"], rel=0.5)
    assert (lab.admin.face_names(doors) == names[sources]).all()
    assert download(lab.admin, f"scans/{doors['id']}/textures/0/") == texture
    files = export(lab.admin)
    exported = MultiScan(files, name)
    assert (exported.face_names() == names[sources]).all()
    assert json.loads(files[f"{name}/{name}.source_faces.json"])["sourceFaces"] == sources.tolist()
    assert exported.mesh.edges_unique_length.max() <= 0.0201
    assert np.bincount(sources, exported.mesh.area_faces) == pytest.approx(FRONT.areas, rel=1e-3)
    assert np.abs(exported.mesh.triangles_center - FRONT.centroids[sources]).max() < 0.05
    assert len(refine(lab.annotator, doors, 0.02)) == len(sources)


def test_one_object_is_refined_with_its_rim_alone(lab, doors):
    pieces = np.bincount(refine(lab.annotator, doors, label=uid("left")))
    assert (pieces[DOORS == 0] > 1).all()
    assert (pieces[FRONT.centroids[:, 0] > 0.65] == 1).all()


def test_history_undo_and_edits_that_were_on_their_way_mean_the_same_surface(lab, doors):
    before, revision = lab.admin.face_names(doors), lab.admin.snapshot(doors)["revision"]
    entry = lab.annotator.edit(doors, *painting("middle", "wardrobe", DOORS == 1))
    sources = refine(lab.colleague, doors)
    assert (lab.admin.face_names(doors, revision=revision) == before[sources]).all()
    lab.colleague.edit(doors, *painting("right", "shelf", DOORS == 2), base=revision)
    lab.annotator.undo(doors, entry)
    assert (lab.admin.face_names(doors) == np.array(["cabinet.1", "", "shelf.1"])[DOORS[sources]]).all()
    history = lab.admin.ok("get", f"documents/{doors['document']}/history/")["results"]
    assert "Made the triangles finer" in [each["summary"] for each in history]


def test_an_edit_on_its_way_still_conflicts_with_a_colleagues(lab, doors):
    revision = lab.admin.snapshot(doors)["revision"]
    lab.annotator.edit(doors, *painting("middle", "wardrobe", DOORS == 1))
    sources = refine(lab.annotator, doors)
    assert lab.colleague.edit(doors, *painting("rest", "shelf", DOORS > 0), base=revision)["held"]
    assert set(lab.admin.face_names(doors)[DOORS[sources] == 1]) == {"wardrobe.1"}


def test_an_approved_scan_needs_a_verifier_and_stays_approved_with_its_joints_unmarked(lab):
    scan = lab.admin.import_scan(multiscan_files(*sideboard().build(), SIDEBOARD))
    lab.admin.ok("post", f"projects/{lab.project.pk}/approve-imported/")
    path = f"documents/{scan['document']}"

    def standing():
        findings = lab.admin.ok("get", f"{path}/checks/")["findings"]
        return lab.admin.ok("get", f"scans/{scan['id']}/")["status"], [each["key"] for each in findings]

    before, names = standing(), lab.admin.face_names(scan)
    refusal = lab.annotator.post(f"/api/scans/{scan['id']}/refinement/", {"edge": 0.03}).json()["detail"]
    assert "ask a verifier" in refusal
    sources = refine(lab.verifier, scan)
    assert standing() == before
    assert before[0] == "approved"
    assert (
        MultiScan(export(lab.admin, include_unapproved=False), SIDEBOARD).face_names() == names[sources]
    ).all()


def test_private_marks_comments_and_a_second_opinion_go_along(lab, doors):
    lab.admin.edit(doors, *mark_private(100, 10))
    path = f"documents/{doors['document']}"
    lab.verifier.ok("post", f"{path}/comments/", {"text": "Here.", "spot": {"face": 500}})
    hand_out_copy(Document.objects.get(pk=doors["document"]), lab.admin.user, lab.colleague.user)
    other = Scan.objects.get(document__original=doors["document"])
    copy = {"id": other.pk, "document": str(other.document_id)}
    lab.colleague.edit(copy, label("theirs", "shelf"), paint("theirs", 7, 3))
    assert lab.colleague.post(f"/api/scans/{other.pk}/refinement/", {"edge": 0.03}).status_code == 400
    sources = refine(lab.annotator, doors)
    (marked,) = (op["runs"] for op in lab.admin.snapshot(doors)["ops"] if op.get("array") == "private")
    first, end = sources.searchsorted([100, 110])
    assert marked == [first, end - first]
    assert sources[lab.admin.ok("get", f"{path}/comments/")["results"][0]["spot"]["face"]] == 500
    assert set(sources[lab.colleague.face_names(copy) == "shelf.1"]) == {7, 8, 9}


def test_an_open_page_is_told_to_reload_and_old_proposals_go(lab, doors):
    job, shown = ask(lab.annotator, doors, task="tidy"), {"Joinery-Faces": f"{doors['id']} {len(DOORS)}"}
    flood = f"/api/scans/{doors['id']}/flood/"
    assert lab.annotator.post(flood, {"face": 0}, headers=shown).status_code == 200
    refine(lab.colleague, doors)
    assert lab.annotator.post(flood, {"face": 0}, headers=shown).status_code == 409
    assert lab.annotator.get(f"/api/proposals/{job['id']}/").status_code == 404


def test_predictions_for_the_coarse_mesh_are_still_scored_and_offered(lab):
    scan = lab.admin.import_scan(multiscan_files(*sideboard().build(), SIDEBOARD))
    answers = {f"{SIDEBOARD}.json": export(lab.admin, "points")[f"answers/{SIDEBOARD}.json"]}
    before = scores(lab.admin, answers)
    assert send(lab.admin, answers, "propose")["status"] == "done"
    sources = refine(lab.admin, scan)
    assert scores(lab.admin, answers)["Part instances"] == before["Part instances"]
    cloud = np.load(io.BytesIO(export(lab.admin, "points")[f"objects/{SIDEBOARD}.npz"]))
    assert len(cloud["source_faces"]) == len(cloud["points"])
    lab.admin.edit(scan, paint(None, 0, len(sources)))
    items = propose(lab.annotator, scan, task="predictions")["items"]
    assert sum(sum(each["runs"][1::2]) for item in items for each in item["paints"]) > 0.95 * len(sources)


def test_too_many_faces_are_refused_and_an_import_then_keeps_the_file(lab, doors, monkeypatch):
    monkeypatch.setattr(refining, "MAX_FACES", 5000)
    job = lab.annotator.ok("post", f"scans/{doors['id']}/refinement/", {"edge": 0.005})
    assert "limit of 5,000 faces" in lab.annotator.ok("get", f"jobs/{job['id']}/")["message"]
    assert not list(lab.files.rglob("finer-*"))
    counts = [lab.admin.import_scan(row_of_doors(), again=True, edge=edge) for edge in (0.005, 0.05)]
    assert counts[0]["face_count"] == len(DOORS) < counts[1]["face_count"]
    assert "keeps the file's triangles" in counts[0]["notices"][-1]
    with pytest.raises(CommandError, match="in metres"):
        call_command("import", "scan.ply", "--project", "Lab", "--edge", "20")


def test_erasing_leaves_no_file_of_either_mesh(lab, doors):
    counts = [len(DOORS), len(refine(lab.admin, doors, 0.05)), len(refine(lab.admin, doors, 0.03))]
    assert all(coarse < fine for coarse, fine in pairwise(counts))
    lab.admin.ok("delete", f"scans/{doors['id']}/")
    lab.admin.job("empty-bin")
    assert not [path for path in (lab.files / "scans").rglob("*") if path.is_file()]
