import pytest

from annotator.demo.project import kitchen_files
from tests.harness.exports import MultiScan, export
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.ops import change, label, merge, paint, uid

SHEET = ply_bytes(sheet((0, 0, 0), (1, 0, 0), (0, 1, 0)))


def approved_names(lab):
    return set(MultiScan(export(lab.admin, include_unapproved=False), "scene_00000_00").face_names())


def test_an_edit_reopens_only_its_phase_and_exports_keep_the_approved_revision(lab, scan, finished):
    finished.do(lab.annotator, "submit")
    assert finished.statuses == ["open", "submitted", "submitted", "submitted"]
    finished.do(lab.verifier, "approve")
    lab.annotator.edit(scan, change("rug", "box", lengths=[1, 2, 0]))
    assert finished.statuses == ["approved", "approved", "open", "approved"]
    lab.annotator.edit(scan, change("rug", category="bed"))
    assert finished.get("review")["status"] == "changed"
    assert approved_names(lab) == {"floor.1", "rug.1"}
    finished.do(lab.verifier, "approve")
    assert approved_names(lab) == {"floor.1", "bed.1"}


def test_work_that_is_sent_back_after_its_approval_leaves_the_export(lab, finished):
    finished.do(lab.verifier, "approve")
    assert "why" in finished.act(lab.verifier, "send_back", "labels")
    finished.do(lab.verifier, "send_back", "labels", reason="The rug is a mat.")
    assert finished.get("review")["approved_revision"] is None


def test_a_rename_in_a_rescan_reopens_the_scans_that_use_the_name(lab, scan, finished):
    finished.do(lab.verifier, "approve")
    rescan = lab.admin.import_scan({"b.ply": SHEET}, scene=scan["scene"])
    lab.colleague.edit(rescan, label("chair"), paint("chair", 0, 5), paint("rug", 5, 5))
    lab.colleague.edit(rescan, change("chair", category="stool"))
    assert set(finished.statuses) == {"approved"}
    lab.colleague.edit(rescan, change("rug", category="bed"))
    assert finished.statuses == ["approved", "open", "approved", "approved"]


def test_nobody_but_an_admin_approves_their_own_work_but_mending_is_allowed(lab, scan, finished):
    assert "role of verifier" in finished.act(lab.annotator, "approve")
    lab.verifier.edit(scan, paint("floor", 100, 1))
    finished.do(lab.annotator, "submit")
    lab.verifier.edit(scan, change("rug", "box", lengths=[1, 2, 0]))
    assert "your own work" in finished.act(lab.verifier, "approve", "labels")
    assert "your own work" in finished.act(lab.verifier, "skip", "labels")
    finished.do(lab.verifier, "approve", "boxes")
    lab.admin.edit(scan, paint("floor", 101, 1))
    finished.do(lab.admin, "approve")


def test_an_approval_names_the_revision_that_was_seen(lab, scan, finished):
    seen = lab.verifier.snapshot(scan)["revision"]
    lab.annotator.edit(scan, paint("floor", 100, 1))
    assert "changed since you looked" in finished.act(lab.verifier, "approve", revision=seen)
    assert set(finished.statuses) == {"open"}
    finished.do(lab.verifier, "approve", "boxes", revision=seen)


def test_a_second_review_walks_only_what_changed(lab, scan, finished):
    lab.annotator.edit(
        scan,
        paint(None, 0, 1),
        paint("floor", 0, 1),
        change("floor", "box", lengths=[2, 1, 0]),
        origin="machine",
    )
    finished.do(lab.annotator, "submit")
    assert [(stop["name"], stop["changed"]) for stop in finished.get("checks")["walk"]] == [
        ("floor.1", None),
        ("rug.1", None),
    ]
    finished.do(lab.verifier, "send_back", reason="Look again.")
    lab.annotator.edit(scan, paint(None, 199, 1))
    finished.do(lab.annotator, "submit")
    assert {stop["name"]: stop["changed"] for stop in finished.get("checks")["walk"]} == {
        "floor.1": False,
        "rug.1": True,
    }


def test_findings_must_be_mended_or_waived_and_some_cannot_be_waived(lab, review_of):
    scan = lab.admin.import_scan({"a.ply": ply_bytes(sheet((0, 0, 0), (4, 0, 0), (0, 4, 0), (20, 20)))})
    review = review_of(scan)
    assert "Nothing is labelled. Mend it first" in review.act(lab.annotator, "submit")
    assert (
        lab.annotator.post(
            f"/api/{review.path}/waivers/", {"finding": "nothing:", "reason": "No."}
        ).status_code
        == 400
    )

    labels = label("gizmo"), label("chair"), label("cabinet"), label("door", parent="cabinet")
    lab.annotator.edit(
        scan, *labels, paint("gizmo", 0, 80, 799, 1), paint("cabinet", 200, 40), paint("door", 240, 40)
    )
    findings = review.findings
    assert set(findings) == {"coverage", "empty", "vocabulary", "stray", "front", "joint"}
    assert (findings["stray"]["face"], findings["empty"]["target"]) == (799, uid("chair"))

    lab.admin.ok("patch", f"projects/{lab.project.pk}/", {"thresholds": {"coverage": 0.1, "stray_gap": 5}})
    lab.annotator.edit(scan, *merge("chair", None))
    assert "gizmo.1 is not in the vocabulary" in review.act(lab.annotator, "submit", "labels")
    lab.annotator.ok(
        "post", f"{review.path}/waivers/", {"finding": findings["vocabulary"]["key"], "reason": "It is one."}
    )
    review.do(lab.annotator, "submit", "labels")
    assert review.findings["vocabulary"]["waiver"] == "annotator: It is one."


def test_a_door_that_opens_inward_is_found(lab, review_of):
    scan = lab.admin.import_scan(kitchen_files(rescan=False, voxel=0.03))
    names = lab.admin.records(scan, "label")
    door = next(
        key
        for key, each in names.items()
        if each["category"] == "door" and names.get(each.get("parent"), {}).get("category") == "refrigerator"
    )
    joint = lab.admin.records(scan, "joint")[door]

    def collides():
        return f"collision:{door}" in [
            finding["key"] for finding in review_of(scan).get("checks")["findings"]
        ]

    assert not collides()
    lab.admin.edit(
        scan,
        {"op": "set", "kind": "joint", "id": door, "fields": {"axis": [-value for value in joint["axis"]]}},
    )
    assert collides()


def test_comments_have_replies_and_are_resolved(lab, finished):
    first = lab.verifier.ok("post", f"{finished.path}/comments/", {"text": "Here.", "spot": {"face": 3}})
    lab.annotator.ok("post", f"{finished.path}/comments/", {"text": "Mended.", "parent": first["id"]})
    lab.annotator.ok("patch", f"comments/{first['id']}/", {"resolved": True})
    listed = [
        (each["author"], each["parent"], each["resolved"]) for each in finished.get("comments")["results"]
    ]
    assert listed == [("verifier", None, True), ("annotator", first["id"], False)]
    assert (
        lab.annotator.post(f"/api/{finished.path}/comments/", {"text": "?", "parent": 999}).status_code == 400
    )


@pytest.mark.parametrize("revision", [1, 2, 3])
def test_the_history_tells_who_did_what_and_any_revision_can_be_restored(lab, scan, finished, revision):
    lab.colleague.edit(scan, *merge("rug", "floor"))
    lines = [(line["author"], line["summary"]) for line in finished.get("history")["results"]]
    assert lines[0] == ("colleague", "Painted floor.1 on 100 faces, deleted label rug.1")
    assert lines[-1] == ("admin", "Imported")
    ops = lab.annotator.ok("get", f"{finished.path}/restoring/", {"revision": revision})["ops"]
    lab.annotator.edit(scan, *ops)
    assert lab.annotator.snapshot(scan)["ops"] == lab.annotator.snapshot(scan, revision=revision)["ops"]
