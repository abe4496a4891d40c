"""Defining fields, filling them in, and naming a thing from its photo."""

import numpy as np
from playwright.sync_api import expect

from tests.harness.browser import Workspace
from tests.harness.captures import drawn_shots, folder_files
from tests.harness.meshes import cuboid, join, sheet
from tests.harness.ops import label, paint, uid

MARKUP = '<img src=x onerror="throw 1">'


def test_an_admin_defines_fields_and_an_annotator_fills_them_in_by_keyboard(admin, project, workspace_of):
    boxes = [cuboid((x, 0.8, 0), (x + 0.4, 1.2, 0.4), 1) for x in (0.3, 1.3)]
    workspace = workspace_of(join(*boxes, sheet((0, 0, 0), (2, 0, 0), (0, 2, 0))))
    labels = label("a", "box"), label("b", "box", 2), label("floor")
    admin.edit(workspace.scan, *labels, paint("a", 0, 12), paint("b", 12, 12), paint("floor", 24, 200))
    page = workspace.open().page
    expect(page.get_by_role("tab")).to_have_text(["Labels", "Boxes", "Motion", "Rescan"])

    page.goto(f"{admin.url}/projects/{project['id']}/fields/")
    for name in ("state", "stands on", "controls"):
        page.get_by_role("button", name=name, exact=True).dblclick()
        expect(page.get_by_role("button", name=f"Edit {name}")).to_be_visible()
    held = []
    page.route(f"**/api/projects/{project['id']}/", lambda route: held.append(route))
    page.get_by_label("Annotators write descriptions").check()
    page.get_by_role("button", name="New field").click()
    expect(page.get_by_label("Type")).to_be_visible()
    assert page.get_by_label("Annotators write descriptions").is_checked()  # though it is not saved yet
    with page.expect_response(f"**/api/projects/{project['id']}/"):
        page.unroute_all()
    page.get_by_label("Name").fill("weight")
    page.get_by_label("Type").select_option("number")
    page.get_by_label("Only these categories").fill("Box")
    page.get_by_role("checkbox", name="Required").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("button", name="Edit weight")).to_be_visible()

    workspace.open(eye=(1, -2, 2), target=(1, 1, 0), **{"details.follow": False, "guide.details": True})
    workspace.press("Shift+Q", "ArrowDown", "t", "3", "x")
    expect(page.get_by_role("textbox", name="weight")).to_be_visible()
    workspace.press("1", "0", "Enter")
    expect(page.get_by_role("heading", name="weight of box.1")).to_be_hidden()
    expect(page.get_by_role("button", name="1 to fill in")).to_be_visible()
    page.keyboard.type("2,5")
    workspace.press("Enter")
    filled = {"box.1": {"state": "closed", "weight": 10}, "box.2": {"state": "closed", "weight": 2.5}}
    assert workspace.records("attributes") == filled

    workspace.press("Escape", "r", "k")
    workspace.ready()
    for point in ((0.5, 1, 0.4), (1.5, 1, 0.4)):
        workspace.drag(point)
    expect(page.locator('[data-relation="box.1 controls box.2"]')).to_be_visible()
    workspace.press("Escape", "g")
    expect(page.get_by_role("heading", name="2 proposed relations")).to_be_visible()
    workspace.press("Shift+G", "t", "n")
    page.keyboard.type(MARKUP)
    workspace.press("Enter")
    expect(page.get_by_label("Description", exact=True)).to_have_value(MARKUP)
    workspace.saved()
    ops = admin.get(f"documents/{workspace.scan['document']}/")["ops"]
    assert [op["fields"] for op in ops if op.get("kind") == "description"] == [
        {"text": MARKUP, "labels": [uid("a"), uid("b")]}
    ]
    expect(page.locator("[data-relation]")).to_have_count(3)
    workspace.press("Control+z", "Control+z")
    expect(page.locator("[data-relation]")).to_have_count(1)


def test_a_thing_is_named_from_its_photo(admin, project, open_page):
    scan = admin.import_scan(project, folder_files(drawn_shots()))
    workspace = Workspace(page := open_page(admin), admin, scan).open(eye=(0, -0.01, 3), target=(0, 0, 0))
    page.mouse.move(*workspace.pixels((0, 0, 0.5)))
    workspace.press("'")
    photo = page.locator("canvas.photo[aria-busy=false]")
    photo.click()
    expect(page.locator(".hint")).to_contain_text("faces chosen")
    workspace.name("cabinet")
    expect(page.get_by_role("region", name="Photos").get_by_role("heading")).to_have_text("cabinet.1")
    expect(page.locator(".photo-status")).to_be_hidden()
    assert 0.02 < np.mean(workspace.saved() == "cabinet.1") < 0.6

    workspace.press("Escape")
    expect(page.get_by_role("region", name="Selected label")).to_be_hidden()
    photo.click()
    expect(page.get_by_role("region", name="Selected label")).to_contain_text("cabinet.1")
    workspace.press(";", "\\")
    expect(page.get_by_role("button", name="Walk inside")).to_have_attribute("aria-pressed", "true")
    page.locator("canvas").hover()
    expect(page.locator(".under-pointer")).to_have_text("cabinet.1")
