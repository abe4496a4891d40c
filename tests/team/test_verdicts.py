"""A verdict stands until someone overrules it on purpose."""

import json

from tests.harness.exports import export, unzipped
from tests.harness.manuals import TINY_MANUAL
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.ops import change, label, paint
from tests.team.conftest import BOX

MESH = sheet((0, 0, 0), (1, 0, 0), (0, 1, 0))


def queue(lab):
    return [row["name"] for row in lab.verifier.ok("get", "work/?view=queue")["results"]]


def dashboard(lab):
    return lab.admin.ok("get", f"projects/{lab.project.pk}/dashboard/")


def test_a_rejected_scan_leaves_the_queue_and_only_accepting_its_quality_brings_it_back(lab, scan, finished):
    finished.do(lab.annotator, "submit")
    finished.do(lab.verifier, "send_back", "quality", reason="Holes.")
    assert queue(lab) == []
    assert "rejected" in finished.act(lab.admin, "approve")
    assert "rejected" in finished.act(lab.admin, "approve", "labels")
    for action, phases in (
        ("approve", None),
        ("approve", ["quality"]),
        ("skip", ["quality"]),
        ("reopen", ["quality"]),
    ):
        outcome = lab.admin.bulk(action, scan, **({"phases": phases} if phases else {}))
        assert (outcome["done"], len(outcome["refusals"])) == (0, 1)
    assert finished.get("review")["status"] == "rejected"
    finished.do(lab.verifier, "approve", "quality")
    assert queue(lab) == ["sheet"]


def test_approving_all_passes_over_what_was_sent_back_and_says_so(lab, scan, finished):
    finished.do(lab.annotator, "submit")
    finished.do(lab.verifier, "send_back", "labels", reason="The rug is ragged.")
    answer = lab.verifier.ok("post", f"{finished.path}/review/", {"action": "approve"})
    assert answer["notices"] == ["Labels was sent back, and has not been submitted again."]
    assert finished.statuses == ["approved", "returned", "approved", "approved"]
    assert "sent back" in finished.act(lab.verifier, "approve")
    for action in ("approve", "skip"):
        assert "sent back" in lab.admin.bulk(action, scan, phases=["labels"])["refusals"][0]
    assert finished.get("review")["approved_revision"] is None
    finished.do(lab.verifier, "approve", "labels")
    assert finished.get("review")["status"] == "approved"


def test_the_same_holds_for_a_manual(lab, review_of):
    manual = lab.admin.ok("get", f"manuals/{lab.admin.upload(TINY_MANUAL)['result']['manuals'][0]}/")
    review_of(manual).do(lab.verifier, "send_back", "parts", reason="A leg is missing.")
    assert lab.admin.bulk("approve", manual)["refusals"][0].endswith("has not been submitted again.")
    assert review_of(manual).statuses == ["returned", "open", "open", "open"]
    review_of(manual).do(lab.admin, "approve")
    assert review_of(manual).statuses == ["returned", "approved", "approved", "approved"]


def test_work_that_comes_back_to_someone_who_has_left_is_free_and_counts_against_them(lab, scan, finished):
    finished.do(lab.annotator, "submit")
    membership = f"memberships/{lab.annotator.user.memberships.get().pk}/"
    assert lab.admin.ok("get", f"{membership}removal/")["assignments"] == 0
    lab.admin.ok("delete", membership)
    finished.do(lab.verifier, "approve", "quality")
    finished.do(lab.verifier, "send_back", "labels", reason="Ragged.")
    assert lab.colleague.ok("post", f"projects/{lab.project.pk}/next/")["name"] == "sheet"
    finished.do(lab.colleague, "submit")
    finished.do(lab.verifier, "approve", "labels")
    verdicts = {each["title"]: (each["passed"], each["sent_back"]) for each in dashboard(lab)["people"]}
    assert verdicts == {"annotator": (0, 1), "colleague": (1, 0)}


def test_assigning_nothing_is_not_done(lab, scan, finished):
    finished.do(lab.annotator, "submit")
    outcome = lab.admin.bulk("assign", scan, assignee="colleague")
    assert (outcome["done"], "Nothing is left to do" in outcome["refusals"][0]) == (0, True)


def test_an_annotator_takes_back_their_own_phases_by_default(lab, finished):
    finished.do(lab.admin, "approve", "quality")
    assert "no submission" in finished.act(lab.annotator, "reopen")
    finished.do(lab.annotator, "submit")
    finished.do(lab.annotator, "reopen")
    assert finished.statuses == ["approved", "open", "open", "open"]


def test_a_second_review_walks_only_what_was_added(lab, scan, finished):
    lab.annotator.edit(scan, paint(None, 190, 10))
    finished.do(lab.annotator, "submit")
    finished.do(lab.verifier, "send_back", "labels", reason="The lamp is missing.")
    lab.annotator.edit(scan, label("lamp"), paint("lamp", 190, 10), change("lamp", "box", **BOX))
    finished.do(lab.annotator, "submit")
    changed = {stop["name"]: stop["changed"] for stop in finished.get("checks")["walk"]}
    assert changed == {"floor.1": False, "rug.1": False, "lamp.1": True}


def test_the_dashboard_does_not_count_what_only_a_deleted_scan_shows(lab, scan, finished):
    rescan = lab.admin.import_scan({"b.ply": ply_bytes(MESH)}, scene=scan["scene"])
    lab.admin.edit(rescan, label("bed"), label("leg", parent="bed"), paint("leg", 0, 5), paint("rug", 5, 5))
    assert {each["name"] for each in dashboard(lab)["categories"]} == {"floor", "rug", "bed"}
    lab.admin.ok("delete", f"scans/{rescan['id']}/")
    assert {each["name"] for each in dashboard(lab)["categories"]} == {"floor", "rug"}


def test_boxes_that_nobody_accepted_count_as_machine_made(lab, scan, finished):
    lab.annotator.edit(scan, label("bed"), label("leg", parent="bed"), paint("leg", 0, 20))
    finished.do(lab.admin, "approve")
    job = lab.admin.job("releases", {"name": "v1", "format": "multiscan"})
    files = unzipped(b"".join(lab.admin.get(f"/api/jobs/{job['id']}/download/").streaming_content))
    written = json.loads(export(lab.admin)["scene_00000_00/scene_00000_00.annotations.json"])
    assert sum("obb" in each for each in written["objects"]) == 3
    stored = sum(op["op"] == "set" for op in lab.admin.snapshot(scan)["ops"])
    assert json.loads(files["manifest.json"])["machine_made"]["records"] == round(2 / (stored + 2), 4)


def test_a_comment_is_edited_by_its_author_and_deleted_without_losing_replies(lab, finished):
    def say(person, **more):
        return (
            f"/api/comments/{person.ok('post', f'{finished.path}/comments/', {'text': 'Hm.', **more})['id']}/"
        )

    thread = say(lab.annotator)
    reply = say(lab.colleague, parent=int(thread.split("/")[-2]))
    assert lab.admin.patch(thread, {"text": "Mine now."}).status_code == 403
    assert lab.annotator.patch(thread, {"text": "Is this a rug?"}).json()["text"] == "Is this a rug?"
    assert lab.annotator.delete(thread).status_code == 403
    assert [lab.colleague.delete(reply).status_code, lab.annotator.delete(thread).status_code] == [204, 204]
    assert finished.get("comments")["count"] == 0
