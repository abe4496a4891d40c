"""What admins and verifiers do around the work changes only what it names."""

from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.test_team import MESH, VIEW, button, expect_badge, region, say
from tests.harness.browser import Workspace
from tests.harness.meshes import ply_bytes
from tests.harness.ops import label, mark_private, paint
from tests.harness.server import PASSWORD


@pytest.fixture
def scan_named(admin, project):
    def make(name):
        scan = admin.import_scan(project, {f"{name}.ply": ply_bytes(MESH), f"{name}.align.json": b"{}"})
        chair, cabinet = (f"{name} {kind}" for kind in ("chair", "cabinet"))
        made = label(chair, "chair"), label(cabinet, "cabinet"), label(f"{name} door", "door", parent=cabinet)
        admin.edit(scan, *made, paint(chair, 0, 50), paint(f"{name} door", 50, 50))
        return scan

    return make


@pytest.fixture
def visit(admin, project, open_page):
    page = open_page(admin)

    def go(where):
        page.goto(f"{admin.url}/projects/{project['id']}/{where}")
        return page

    return go


def review(admin, scan, action=None, *phases):
    path = f"documents/{scan['document']}/review/"
    body = {"action": action, "reason": "No."} | ({"phases": phases} if phases else {})
    return admin.post(path, body) if action else admin.get(path)


def dialog(page, title):
    return page.get_by_role("dialog", name=title)


def test_verdicts_survive_approving_all_and_comments_can_be_changed(admin, scan_named, visit):
    rejected, returned, _ = map(scan_named, ("rejected", "returned", "fine"))
    review(admin, rejected, "send_back", "quality")
    review(admin, returned, "approve")
    admin.edit(returned, paint(None, 0, 1))
    review(admin, returned, "send_back", "labels")

    page = visit("work/?page=7")  # a page past the end shows the last one
    page.get_by_label("Select all").check()
    button(page, "Approve").click()
    expect(page.locator(".toast")).to_contain_text("Done for 1 of 3.")
    expect(region(page, "Passed over").locator("p")).to_contain_text(
        ["rejected for its quality", "was sent back"]
    )

    for scan, said in (
        (rejected, "rejected for its quality"),
        (returned, "Sent back, and not submitted again"),
    ):
        Workspace(page, admin, scan).open(**VIEW).press("Control+Enter")
        expect(page.locator(".toast")).to_contain_text(said)
    assert [review(admin, each)["status"] for each in (rejected, returned)] == ["rejected", "returned"]

    page.keyboard.press("Shift+V")
    page.get_by_role("tab", name="Comments").click()
    page.get_by_role("textbox", name="Comment on the whole").fill("Is this a char?")
    page.get_by_role("tab", name="History").click()
    expect(page.locator(".history li", has_text="Approved")).to_contain_text("Made label")
    page.get_by_role("tab", name="Comments").click()
    button(page, "Comment").dblclick()
    button(page, "Edit the comment").click()
    say(page, "Your comment", "Is this a chair?")
    expect(page.locator(".remark")).to_have_text(["admin: Is this a chair?"])
    button(page, "Delete the comment").click()
    expect(page.locator(".remark")).to_have_count(0)
    button(page.locator(".toast", has_text="Deleted"), "Undo").click()
    expect(page.locator(".remark")).to_have_text(["admin: Is this a chair?"])


def test_a_move_keeps_an_open_page_working_and_names_only_the_new_scene(
    admin, project, scan_named, visit, open_page
):
    hall, study = scan_named("hall"), scan_named("study")
    painter = Workspace(open_page(admin), admin, hall).open(**VIEW)
    painter.select("chair.1")
    painter.page.context.set_offline(True)
    painter.press("r")
    painter.drag((-1.1, 0, 0.4), (1.1, 0, 1.1))
    painter.expect_status("offline")

    page = visit("")
    button(page, "Details of hall").click()
    page.get_by_label("Scene", exact=True).select_option("Move to study")
    button(page, "Save").dblclick()
    expect(page.locator(".toast")).to_contain_text("It is now scene_00001_01.")
    painter.page.context.set_offline(False)
    assert list(painter.saved()[[0, 50, 199]]) == ["chair.1", "cabinet.1:door.1", "chair.1"]
    expect(painter.page.locator(".toast")).to_contain_text("moved to another scene")
    expect(painter.row("chair.1")).to_have_count(1)
    painter.press("Control+z")
    assert painter.saved()[199] == ""

    button(page, "Details of hall").click()
    page.get_by_label("Scene", exact=True).select_option("Move to a new scene")
    page.get_by_label("Name of the new scene").fill("Landing")
    button(page, "Save").click()
    expect(page.locator(".toast").last).to_contain_text("It is now scene_00002_00.")
    scenes = admin.get(f"scenes/?project={project['id']}")["results"]
    assert [scene["name"] for scene in scenes] == [study["scene_name"], "Landing"]


def test_the_vocabulary_changes_only_what_was_asked(admin, project, scan_named, visit):
    def categories():
        return {each["name"]: each for each in admin.get(f"projects/{project['id']}/vocabulary/")}

    scan, before, page = scan_named("hall"), categories(), visit("vocabulary/")
    button(page, "Edit chair").click()
    page.get_by_label("Synonyms").fill("easy seat")
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    button(page, "New category").click()
    page.get_by_label("Name", exact=True).fill("Cabinet")
    button(page, "Save").click()
    expect(page.locator(".toast")).to_contain_text("There is a category cabinet already.")
    assert categories() == before | {"chair": before["chair"] | {"synonyms": ["easy_seat"]}}

    page.reload()
    button(page, "Edit chair").click()
    page.locator("[name=name]").fill("Table")
    button(page, "Save").click()
    expect(dialog(page, "Merge chair into table?")).to_contain_text("1 object in 1 scan")
    button(page, "Merge").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    button(page, "Rename a part").click()
    page.get_by_label("Present name").fill("door")
    page.get_by_label("New name").fill("leaf")
    button(page, "Rename").click()
    button(dialog(page, "Rename door to leaf?"), "Rename").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert list(admin.face_names(scan)[[0, 50]]) == ["table.1", "cabinet.1:leaf.1"]
    assert "door" in categories()


def test_exports_and_releases_are_recalled_and_the_bin_is_emptied(admin, project, scan_named, visit):
    scan, page = scan_named("home"), visit("export/")
    button(page, "Export").click()
    expect(region(page, "Exports")).to_contain_text("Approve some work, or include unapproved work.")
    review(admin, scan, "approve")
    page.reload()
    button(page, "Export").dblclick()
    page.get_by_label("Release name").fill("v1")
    button(page, "Export").click()
    expect(page.get_by_role("link", name="Download")).to_have_count(2)

    admin.edit(scan, *mark_private(0, 9))
    page.reload()
    expect(region(page, "Exports")).to_contain_text("Deleted. Faces of scene_00000_00 were marked private")
    expect(region(page, "Releases")).to_contain_text("Withheld.")
    expect(page.get_by_role("link", name="Download")).to_have_count(0)
    button(page, "Offer it as it is").click()
    expect(page.get_by_role("link", name="Download")).to_have_count(1)

    admin.call("DELETE", f"scans/{scan['id']}/")
    button(visit("settings/"), "Empty the bin").click()
    expect(dialog(page, "Erase home for good?")).to_contain_text("withheld until you decide on them: v1.")
    button(page, "Erase for good").click()
    expect(region(page, "Bin")).to_contain_text("wait here")
    button(visit("export/"), "Withdraw").click()
    button(dialog(page, "Withdraw v1?"), "Withdraw").click()
    expect(region(page, "Releases")).to_contain_text("Withdrawn. By admin.")

    button(visit("settings/"), "Move the project to the bin").click()
    button(page, f"Erase {project['name']}").click()
    button(page, "Erase for good").click()
    expect(page.get_by_text(project["name"])).to_have_count(0)


def test_invitations_people_and_second_opinions_can_be_taken_back(
    admin, project, scan_named, visit, open_page
):
    scan, student, page = scan_named("hall"), admin.invite(project, "annotator"), visit("people/")
    button(page, "Make a link").click()
    shared_computer, newcomer = open_page(admin.invite(project, "verifier")), f"new-{uuid4().hex[:6]}"
    shared_computer.goto(page.get_by_label("Invitation link").input_value())
    shared_computer.get_by_role("link", name="Make a new account").click()
    shared_computer.get_by_label("Username").fill(newcomer)
    for field in shared_computer.locator("[type=password]").all():
        field.fill(PASSWORD)
    button(shared_computer, "Join").click()
    expect(shared_computer.get_by_text(newcomer)).to_be_visible()
    page.reload()
    button(page, "Make a link").click()
    button(region(page, "Open invitations"), "Revoke").click()
    expect(region(page, "Open invitations")).to_have_count(0)

    for person in (student.username, newcomer):
        body = {"action": "copy", "documents": [scan["document"]], "assignee": person}
        admin.post(f"projects/{project['id']}/bulk/", body)
    button(page, f"Remove {newcomer}").click()
    expect(dialog(page, f"Remove {newcomer}?")).to_contain_text("It withdraws 1 unfinished second opinion.")
    button(page, "Remove").click()
    expect(page.locator(".toast")).to_contain_text("Removed")

    copy = student.get(student.get("work/?view=assigned")["results"][0]["path"])
    student.edit(copy, label("wall"), paint("wall", 0, 200))
    review(admin, copy, "skip", "boxes")
    painter = Workspace(open_page(student), student, copy).open(**VIEW)
    painter.press("Control+Enter")
    expect_badge(painter.page, "Submitted")
    expect(painter.page.get_by_role("status").filter(has_text="can no longer be edited")).to_be_visible()
    visit("work/?view=copies").get_by_label("Select hall").check()
    button(page, "Withdraw").click()
    expect(page.get_by_text("Nothing here")).to_be_visible()
