import numpy as np
import pytest
from playwright.sync_api import expect

from annotator.documents.runs import to_runs
from tests.harness.browser import Workspace
from tests.harness.furniture import multiscan_files, sideboard, turn
from tests.harness.meshes import cuboid, join
from tests.harness.ops import label, paint

# A chair whose backrest is at +Y, and a table.
MESH = join(
    cuboid((0, 0, 0), (0.6, 0.5, 0.45)),
    cuboid((0, 0.45, 0.45), (0.6, 0.5, 0.9)),
    cuboid((1.5, 0, 0), (2.5, 0.6, 0.7)),
)
BACKREST = to_runs(np.arange(192, 384))


@pytest.fixture
def boxes(workspace_of, admin):
    workspace = workspace_of(MESH)
    admin.edit(
        workspace.scan, label("chair"), label("table"), paint("chair", 0, 384), paint("table", 384, 192)
    )
    workspace.open(eye=(1.6, -2.4, 1.6), target=(0.5, 0.25, 0.45)).press("Shift+B")
    workspace.select("chair.1")
    expect(field(workspace, "Width")).to_have_value("60")
    return workspace


def field(workspace, name):
    return workspace.page.get_by_role("textbox", name=name, exact=True)


def chair(workspace):
    return workspace.records("box")["chair.1"]


def test_one_key_accepts_each_suggestion_and_undo_takes_it_back(boxes):
    with boxes.page.expect_request("**/patches/*") as sent:
        boxes.press("Enter")
    assert sent.value.post_data_json["origin"] == "machine"
    expect(field(boxes, "Width")).to_have_value("100")
    boxes.press("Enter")
    expect(boxes.page.get_by_text("Every box is accepted.")).to_be_visible()
    assert chair(boxes)["front"] == pytest.approx([0, -1, 0])
    boxes.press("Control+z")
    assert list(boxes.records("box")) == ["chair.1"]


def test_keys_and_a_click_choose_front_and_up(boxes):
    boxes.drag((0.6, 0.25, 0.3))
    assert chair(boxes)["front"] == pytest.approx([1, 0, 0])
    boxes.press("f")
    assert chair(boxes)["front"] == pytest.approx([0, 1, 0])
    ups = set()
    for _ in range(6):
        boxes.press("u")
        ups.add(tuple(np.round(chair(boxes)["up"])))
    assert len(ups) == 6
    boxes.drag((1.55, 0, 0.4))
    expect(boxes.page.get_by_role("heading", name="table.1")).to_be_visible()


def test_handles_resize_move_and_turn_and_escape_cancels(boxes):
    boxes.press("r")
    ring = (
        1.4
        * 80
        * 2
        * np.tan(np.radians(22.5))
        / boxes.frame["height"]
        * (np.subtract((0.3, 0.25, 0.45), boxes.eye) @ boxes.forward)
    )
    boxes.drag(*[(0.3 + ring * np.cos(a), 0.25 + ring * np.sin(a), 0.45) for a in np.radians([18, 33, 48])])
    expect(field(boxes, "Heading")).to_have_value("30")
    assert chair(boxes)["lengths"][0] == pytest.approx(0.6 * np.cos(np.pi / 6) + 0.25, abs=0.005)
    assert chair(boxes)["fitted"]
    boxes.type_in("Heading", "0")
    boxes.press("e")
    boxes.drag((0.6, 0.25, 0.45), (0.7, 0.25, 0.45), (0.8, 0.25, 0.45))
    assert chair(boxes)["lengths"] == pytest.approx([0.8, 0.9, 0.5], abs=0.005)
    boxes.press("g")
    boxes.drag((0.4, 0.25, 0.65), (0.4, 0.25, 0.9), release=False)
    expect(field(boxes, "Centre Z")).not_to_have_value("45")
    boxes.press("Escape")
    boxes.page.mouse.up()
    assert chair(boxes)["center"] == pytest.approx([0.4, 0.25, 0.45], abs=0.005)
    boxes.drag((0.4, 0.25, 0.7), (0.4, 0.25, 0.9))
    assert chair(boxes)["center"][2] == pytest.approx(0.65, abs=0.02)


def test_after_a_repaint_a_box_refits_with_its_front_unless_it_was_sized(boxes, admin):
    boxes.press("f")
    boxes.saved()
    admin.edit(boxes.scan, paint(None, *BACKREST))
    expect(field(boxes, "Height")).to_have_value("45")
    expect(field(boxes, "Heading")).to_have_value("90")
    boxes.type_in("Height", "50,5 cm")
    boxes.saved()
    admin.edit(boxes.scan, paint("chair", *BACKREST))
    expect(boxes.page.get_by_text("Repainted since this box was sized.")).to_be_visible()
    expect(field(boxes, "Height")).to_have_value("50.5")
    boxes.press("4")
    expect(field(boxes, "Height")).to_have_value("90")
    expect(field(boxes, "Heading")).to_have_value("90")
    for text, reason in (
        ("-3", "negative length"),
        ("0", "The least is 0.1 cm"),
        ("tall", "is not a number"),
    ):
        boxes.type_in("Height", text)
        expect(boxes.page.get_by_text(reason)).to_be_visible()
        expect(field(boxes, "Height")).to_have_value("90")


def test_an_imported_box_shows_as_it_was_made(admin, project, open_page):
    scan = admin.import_scan(project, multiscan_files(*sideboard().build(turn(np.radians(25)))))
    workspace = Workspace(open_page(admin), admin, scan).open()
    workspace.press("Shift+B")
    workspace.select("cabinet.1")
    expect(field(workspace, "Heading")).to_have_value("25")
    expect(workspace.row("cabinet.1").locator("[data-standing=done]")).to_be_visible()
    workspace.press("2")
    drawn = workspace.page.locator('[data-box="cabinet.1"]')
    expect(workspace.page.get_by_text("Showing only cabinet.1")).to_be_visible()
    width, height = drawn.evaluate("path => [path.getBBox().width, path.getBBox().height]")
    assert width / height == pytest.approx(1 / 0.9, abs=0.01)
