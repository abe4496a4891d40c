import json

from playwright.sync_api import expect

from tests.harness.browser import Workspace
from tests.harness.exports import unzipped
from tests.harness.furniture import multiscan_files, sideboard
from tests.harness.manual_browser import ManualWorkspace
from tests.harness.manuals import main_data, records_in, stool
from tests.harness.meshes import ply_bytes
from tests.harness.ops import label, paint


def exported(admin, project, format):
    wanted = {"format": format, "include_unapproved": True}
    job = admin.finished(admin.post(f"projects/{project['id']}/exports/", wanted))
    return unzipped(admin.http.get(f"/api/jobs/{job['id']}/download/").content)


def send(page, admin, project, name, data, button):
    page.goto(f"{admin.url}/projects/{project['id']}/models/")
    page.get_by_label("Files, or a zip").set_input_files(
        {"name": name, "mimeType": "text/json", "buffer": data}
    )
    page.get_by_label("Include unapproved work").check()
    page.get_by_role("button", name=button).click()


def test_a_scans_predictions_are_scored_and_then_offered_in_the_painter(admin, project, open_page):
    mesh, truth = sideboard().build()
    admin.import_scan(project, multiscan_files(mesh, truth))
    answer, page = exported(admin, project, "points")["answers/scene_00000_00.json"], open_page(admin)
    send(page, admin, project, "scene_00000_00.json", answer, "Score")
    doors = page.get_by_role("table", name="Part instances").get_by_role("row", name="door")
    expect(doors.get_by_role("cell")).to_have_text(["door", "1.000", "1.000", "1.000"])

    bare = admin.import_scan(project, {"bare.ply": ply_bytes(mesh), "bare.align.json": b"{}"})
    send(page, admin, project, f"{bare['export_id']}.json", answer, "Offer to annotators")
    expect(page.get_by_text("Kept predictions")).to_be_visible()
    admin.edit(bare, label("mat"), paint("mat", 0, 1))
    workspace = Workspace(page, admin, bare).open()
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.locator('[data-proposed="cabinet.1"]')).to_contain_text("door.1 with a hinge")
    workspace.press("Enter")
    assert workspace.saved().all()
    assert len(workspace.records("joint")) == 4
    workspace.press("Shift+J", "Enter")
    expect(page.get_by_text("Nobody has checked this joint.")).to_be_visible()
    expect(page.get_by_text("Joints: 0 of 4")).to_be_visible()
    workspace.press("Enter")
    expect(page.get_by_text("Joints: 1 of 4")).to_be_visible()


def test_a_manuals_predictions_are_accepted_a_step_at_a_time(admin, project, open_page):
    admin.upload(project, stool(True))
    (entry,), page = main_data(exported(admin, project, "ikea-manual")), open_page(admin)
    bare = admin.get(f"manuals/{admin.upload(project, stool(False))['result']['manuals'][0]}/")
    given = json.dumps([entry | {"category": bare["category"], "name": bare["name"]}]).encode()
    send(page, admin, project, "mine.json", given, "Offer to annotators")
    expect(page.get_by_text("Kept predictions")).to_be_visible()
    workspace = ManualWorkspace(page, admin, bare).open()
    page.get_by_role("button", name="Show", exact=True).click()
    for step in entry["steps"][:2]:
        expect(page.get_by_role("dialog")).to_contain_text(f"with the pieces {'; '.join(step['parts'])}")
        workspace.press("Enter")
    count = sum(len(step["parts"]) for step in entry["steps"][:2])
    expect(page.get_by_text(f"{count} pieces: {count} masked, {count} posed")).to_be_visible()
    workspace.expect_status("saved")
    assert len(records_in(admin.get(f"documents/{bare['document']}/"), "pose")) == count
