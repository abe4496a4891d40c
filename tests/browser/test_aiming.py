"""A gesture in a scan changes what it was aimed at, and the page says what else is so."""

import numpy as np
import pytest
from playwright.sync_api import expect

from annotator.documents.runs import to_runs
from tests.harness.browser import Workspace
from tests.harness.furniture import multiscan_files, sideboard
from tests.harness.meshes import cuboid, join, ply_bytes, sheet
from tests.harness.ops import label, paint

VIEW = {"eye": (1.3, -2.2, 1.7), "target": (0.5, 0, 0.45)}
LEFT, RIGHT, DRAWER = (f"cabinet.1:{name}" for name in ("door.1", "door.2", "drawer.1"))
ON_LEFT_DOOR = (0.25, -0.022, 0.2)
MESH, TRUTH = sideboard().build()

OVERLAPS = """() => [...document.querySelectorAll(".options, .top-bar")].flatMap(bar => {
    const parts = [...bar.querySelectorAll("button, select, input, output, strong, .slider span")];
    const boxes = parts.map(part => part.getBoundingClientRect()), { right } = bar.getBoundingClientRect();
    const meet = (a, b) =>
        a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom && b.top < a.bottom;
    const overlaps = (own, i) => own.right > right || boxes.slice(0, i).some(box => meet(box, own));
    return parts.filter((_, i) => overlaps(boxes[i], i)).map(part => part.outerHTML);
})"""


@pytest.fixture
def cabinet(admin, project, open_page):
    """A sideboard with its joints, whose first side panel is a wardrobe."""
    scan = admin.import_scan(project, multiscan_files(MESH, TRUTH))
    admin.edit(scan, label("wardrobe"), paint("wardrobe", 0, 108))
    return Workspace(open_page(admin), admin, scan).open(**VIEW)


def shows(workspace, text):
    expect(workspace.page.get_by_text(text)).to_be_visible()


def choose_target(workspace, key, name):
    workspace.press(key)
    workspace.page.get_by_label("Target").select_option(label=name)
    workspace.press("Enter")


def test_a_door_comes_to_rest_when_motion_is_left_and_an_axis_is_typed_as_a_whole(cabinet):
    page = cabinet.page
    cabinet.press("Shift+J")
    cabinet.select(DRAWER)
    page.get_by_label("Axis X").focus()
    page.keyboard.type("0\t0\t1\n")
    assert cabinet.records("joint")[DRAWER]["axis"] == pytest.approx([0, 0, 1])
    for field, text in (("Axis Z", "0"), ("Axis X", "3"), ("Axis Y", "4")):
        cabinet.type_in(field, text)
    assert cabinet.records("joint")[DRAWER]["axis"] == pytest.approx([0.6, 0.8, 0])
    page.get_by_label("Axis Y").fill("0, -1, 0")
    cabinet.row("wardrobe.1").locator(".row-name").click()
    assert cabinet.records("joint")[DRAWER]["axis"] == pytest.approx([0, -1, 0])

    cabinet.select(LEFT)
    page.get_by_role("slider", name="Pose").fill("100")
    cabinet.press("Shift+L", "e")
    cabinet.drag(ON_LEFT_DOOR)
    assert set(TRUTH.face_labels[cabinet.saved() == ""]) == {1}


def test_renaming_moving_and_merging_take_along_what_belongs_and_say_what_is_lost(cabinet):
    cabinet.select(DRAWER)
    cabinet.name("door", key="F2")
    assert "cabinet.1:door.3" in cabinet.records("joint")

    cabinet.select(LEFT)
    choose_target(cabinet, "Shift+M", "wardrobe.1")
    shows(cabinet, "Moved door.1 to wardrobe.1, with handle.1.")
    assert {"wardrobe.1:door.1", "wardrobe.1:handle.1"} <= set(cabinet.saved())
    assert "base" not in cabinet.records("traits").get("wardrobe.1:door.1", {})

    cabinet.press("k")
    cabinet.select("wardrobe.1")
    choose_target(cabinet, "m", "cabinet.1")
    shows(cabinet, "wardrobe.1:door.1 is locked.")

    cabinet.name("remove")
    choose_target(cabinet, "Shift+M", "cabinet.1")
    shows(cabinet, "Debris has no parts, and is no part.")

    cabinet.select(RIGHT)
    cabinet.press("F2")
    cabinet.page.keyboard.type("door 3")
    shows(cabinet, "cabinet.1:door.3 exists, so Enter merges the two.")
    cabinet.press("Enter")
    shows(cabinet, "The joint of door.2 is gone.")
    traits = cabinet.records("traits")
    assert traits["cabinet.1:handle.2"]["base"] == traits["cabinet.1:handle.3"]["base"]


def test_an_accepted_box_is_marked_when_its_objects_front_or_the_up_axis_changes(cabinet):
    cabinet.press("Shift+B")
    cabinet.select(LEFT)
    cabinet.press("Enter")
    expect(cabinet.row(LEFT).locator("[data-standing=done]")).to_be_visible()
    cabinet.select("cabinet.1")
    cabinet.press("f")
    expect(cabinet.row("cabinet.1")).to_contain_text("check 1 part")
    cabinet.select(LEFT)
    cabinet.press("4")
    expect(cabinet.row("cabinet.1").locator("[data-standing=done]")).to_be_visible()

    cabinet.press("Shift+F")
    cabinet.page.get_by_label("Up axis", exact=True).select_option(label="+Y")
    expect(cabinet.row("cabinet.1")).to_contain_text("up axis changed")


def test_a_tool_that_can_do_nothing_says_why(cabinet):
    cabinet.name("wardrobe: door")
    cabinet.press("Shift+U")
    cabinet.drag(ON_LEFT_DOOR)
    shows(cabinet, "“Inside its object” is on, and these faces are not wardrobe.1's.")

    cabinet.saved()
    cabinet.page.context.set_offline(True)
    cabinet.press("Shift+G")
    cabinet.drag(ON_LEFT_DOOR)
    expect(cabinet.page.locator(".toast", has_text="Smart select needs the server")).to_be_visible()
    expect(cabinet.page.locator(".pins g")).to_have_count(0)
    cabinet.press("Control+z", "Control+z")
    shows(cabinet, "Your undo is waiting too")


def test_no_bar_overlaps_itself_on_a_small_screen(cabinet):
    cabinet.page.set_viewport_size({"width": 1024, "height": 700})
    cabinet.select(LEFT)
    for key in ("g", "b", "f", "Shift+G", "Shift+B", "Shift+J", "Shift+V", "Shift+L", "g"):
        cabinet.press(key)
        assert cabinet.page.evaluate(OVERLAPS) == [], key


def test_flying_to_a_part_avoids_what_stands_before_it(workspace_of, admin):
    door = sheet((0, 0, 0.2), (0.4, 0, 0), (0, 0, 0.4))
    leg, floor = cuboid((0.15, -0.6, 0), (0.3, -0.5, 1.2)), sheet((-2, -2, 0), (4, 0, 0), (0, 4, 0))
    workspace = workspace_of(join(door, leg, floor))
    admin.edit(workspace.scan, label("door"), paint("door", 0, len(door.faces)))
    workspace.open(eye=(0.2, -3, 0.4), target=(0.2, 0, 0.4)).select("door.1")
    workspace.press("z", "r")
    workspace.name("seen")
    x, y, width, height = workspace.frame.values()
    workspace.drag_pixels((x + 5, y + 5), (x + width - 5, y + height - 5))
    assert "door.1" not in workspace.saved()


def test_a_rescans_proposal_follows_the_other_scan(cabinet, admin, project):
    first, files = cabinet.scan, {"b.ply": ply_bytes(MESH), "b.align.json": b"{}"}
    rescan = Workspace(cabinet.page, admin, admin.import_scan(project, files, scene=first["scene"])).open()
    drawer = to_runs(np.flatnonzero(TRUTH.face_labels == 5))
    rescan.press("Shift+R")
    expect(rescan.page.locator('[data-proposed="cabinet.1"]')).to_be_visible()

    admin.edit(first, label("box"), paint("box", *drawer))
    shows(rescan, "The other scan has changed since this was proposed.")
    rescan.press("Enter")
    expect(rescan.page.locator('[data-proposed="box.1"]')).to_be_visible()
    assert not rescan.saved().any()

    rescan.press("Shift+L")
    admin.edit(first, label("bag"), paint("bag", *drawer))
    rescan.reload().press("Shift+R")
    expect(rescan.page.locator('[data-proposed="bag.1"]')).to_be_visible()
