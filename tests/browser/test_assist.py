import numpy as np
import pytest
from playwright.sync_api import expect

from annotator.documents.runs import to_runs
from annotator.geometry.registration.icp import rotation_about, shift_by
from tests.harness.browser import Workspace
from tests.harness.kitchens import coarse_files, coarse_kitchen, iou
from tests.harness.meshes import ply_bytes
from tests.harness.ops import paint

VIEW = {"eye": (2.6, -1.6, 3.2), "target": (2, 1.6, 0.6)}
BIN, TABLE, SEAT = (3.4, 1.75, 0.52), (1.7, 1.1, 0.755), (2.25, 1.12, 0.47)


@pytest.fixture
def kitchen_of(admin, project, open_page):
    def make(rescan, annotated):
        return Workspace(open_page(admin), admin, admin.import_scan(project, coarse_files(rescan, annotated)))

    return make


def proposed(workspace, title):
    return workspace.page.locator(f'[data-proposed="{title}"]')


def test_clicks_choose_things_and_naming_paints_them(kitchen_of):
    mesh, names, _ = coarse_kitchen()
    workspace = kitchen_of(False, False).open(**VIEW)
    page = workspace.page
    workspace.press("Shift+G")
    expect(page.get_by_text("Click a thing to choose it")).to_be_visible()
    workspace.drag(TABLE)
    workspace.press("Escape")
    workspace.drag(BIN)
    workspace.drag(SEAT)
    expect(page.locator(".pins g")).to_have_count(2)
    workspace.press("Backspace")
    with page.expect_request(lambda sent: '"machine"' in (sent.post_data or "")):
        workspace.name("trash_can")
    now = workspace.saved()
    assert set(now) == {"", "trash_can.1"}
    assert iou(mesh, now == "trash_can.1", names == "trash_can.1") > 0.85

    workspace.press("3")
    proposed(workspace, "ceiling.1").hover()
    proposed(workspace, "ceiling.1").get_by_role("button", name="Drop this one").click()
    assert (workspace.saved() == now).all()
    workspace.press("Enter")
    after = workspace.saved()
    assert set(after) == {"", "trash_can.1", "floor.1", "wall.1", "wall.2", "wall.3", "wall.4"}
    assert iou(mesh, after == "floor.1", names == "floor.1") > 0.9
    workspace.press("Control+z")
    assert (workspace.saved() == now).all()


def test_a_rescan_is_annotated_by_accepting_and_a_match_by_hand_trades_identities(kitchen_of):
    mesh, names, truth = coarse_kitchen(rescan=True)
    kitchen_of(False, True)
    workspace = kitchen_of(True, False).open(**VIEW)
    page = workspace.page
    workspace.press("Shift+R")
    expect(proposed(workspace, "wall_cabinet.1")).to_contain_text("door.1: hinge, open")
    proposed(workspace, "wall_cabinet.1").get_by_role("button").first.click()
    workspace.press("Enter")
    assert {name.split(":")[0] for name in workspace.saved()} == {"", "wall_cabinet.1"}

    page.reload()
    expect(proposed(workspace, "chair.1")).to_contain_text("moved")
    expect(proposed(workspace, "wall_cabinet.1")).to_have_count(0)
    while page.locator("[data-proposed]").count():
        workspace.press("Enter")
    assert np.average(workspace.saved() == names, weights=mesh.areas) > 0.94
    door = truth.labels[truth.face_labels[names == "wall_cabinet.1:door.1"][0]]
    hinge = workspace.records("joint")["wall_cabinet.1:door.1"]
    assert hinge["state"] == pytest.approx(door.joint.state, abs=0.05)

    workspace.open(**VIEW).press("Shift+R")
    expect(page.locator("canvas")).to_have_count(2)
    expect(page.get_by_text("Nothing is left to accept")).to_be_visible()
    for view, point in ((".other-view canvas", SEAT), ("canvas >> nth=0", (1.55, 1.9, 0.85))):
        workspace.frame = page.locator(view).bounding_box()
        workspace.drag(point)
    expect(page.get_by_text("traded places")).to_be_visible()
    assert iou(mesh, workspace.saved() == "chair.3", names == "chair.2") > 0.85


def test_three_picked_pairs_mend_an_alignment(kitchen_of, admin, project, open_page):
    first = kitchen_of(False, True)
    upset = shift_by([0.3, 0, 0]) @ rotation_about(np.array([2, 1.6, 0]), np.array([0, 1.0, 0]), 0.6)
    files = {"upset.ply": ply_bytes(coarse_kitchen()[0].transformed(upset)), "upset.align.json": b"{}"}
    workspace = Workspace(first.page, admin, admin.import_scan(project, files, scene=first.scan["scene"]))
    page = workspace.open(**VIEW).page
    workspace.press("Shift+R")
    expect(page.get_by_text("This does not look like the room")).to_be_visible()
    expect(page.locator("canvas")).to_have_count(2)
    workspace.press("t")
    # The kettle, the bowl and the top drawer's handle, as the two views show them.
    for pair in (((463, 204), (357, 252)), ((265, 289), (194, 304)), ((158, 44), (209, 224))):
        for view, (x, y) in zip(("canvas >> nth=0", ".other-view canvas"), pair, strict=True):
            page.locator(view).click(position={"x": x, "y": y})
    expect(proposed(workspace, "Alignment")).to_be_visible()
    workspace.press("Enter")
    workspace.saved()
    ops = admin.get(f"documents/{workspace.scan['document']}/")["ops"]
    stored = next(op["fields"] for op in ops if op.get("kind") == "alignment")
    assert np.reshape(stored["to_reference"], (4, 4)) @ upset == pytest.approx(np.eye(4), abs=0.01)


def test_repeats_are_found_from_the_selected_label(kitchen_of, admin):
    mesh, names, _ = coarse_kitchen()
    workspace = kitchen_of(False, True)
    admin.edit(workspace.scan, paint(None, *to_runs(np.flatnonzero(names == "chair.3"))))
    workspace.open(**VIEW).select("chair.1")
    workspace.press("4")
    proposed(workspace, "chair.4").get_by_role("button").first.click()
    workspace.press("Enter")
    assert iou(mesh, workspace.saved() == "chair.4", names == "chair.3") > 0.85
    assert "chair.4" in workspace.records("box")
