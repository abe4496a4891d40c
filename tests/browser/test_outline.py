import numpy as np
import pytest
from playwright.sync_api import expect

from tests.harness.browser import Workspace
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.ops import label, paint

MESH = sheet((-1, 0, -1), (2, 0, 0), (0, 0, 2))
VIEW = {"eye": (0, -4, 0), "target": (0, 0, 0)}
KEYS = ("one", "left", "two", "right", "chair")


@pytest.fixture
def workspace(workspace_of, admin):
    """Each of five labels has one row of the sheet."""
    workspace = workspace_of(MESH)
    labels = [label("one", "cabinet"), label("two", "cabinet", 2), label("chair")]
    labels += [label("left", "door", parent="one"), label("right", "door", parent="two")]
    admin.edit(workspace.scan, *labels, *(paint(key, 20 * row, 20) for row, key in enumerate(KEYS)))
    return workspace.open(**VIEW)


def rows(workspace):
    return workspace.saved()[:100:20].tolist()


def test_rename_move_merge_and_delete_are_each_one_undo_step(workspace):
    page, states = workspace.page, [rows(workspace)]

    def now(*names):
        assert rows(workspace) == list(names)
        states.append(list(names))

    workspace.row("chair.1").click()
    workspace.name("Stool", key="F2")
    now("cabinet.1", "cabinet.1:door.1", "cabinet.2", "cabinet.2:door.1", "stool.1")

    workspace.row("cabinet.2").click()
    workspace.row("cabinet.2:door.1").drag_to(workspace.row("stool.1"))
    now("cabinet.1", "cabinet.1:door.1", "cabinet.2", "stool.1:door.1", "stool.1")

    workspace.row("stool.1").click()
    workspace.press("m")
    page.get_by_label("Target").select_option(label="cabinet.1")
    page.get_by_role("button", name="Merge", exact=True).click()
    now("cabinet.1", "cabinet.1:door.1", "cabinet.2", "cabinet.1:door.2", "cabinet.1")

    workspace.press("Delete")
    assert rows(workspace) == ["", "", "cabinet.2", "", ""]
    workspace.reload()
    for expected in reversed(states):
        workspace.press("Control+z")
        assert rows(workspace) == expected
    workspace.reload().press("Control+Shift+z")
    assert rows(workspace) == states[1]
    expect(workspace.row("stool.1")).to_be_visible()


def test_picking_searching_and_jumping_to_what_is_left(workspace):
    page = workspace.page
    workspace.press("i")
    workspace.drag((0, 0, -0.7))
    expect(page.get_by_label("Selected label", exact=True)).to_contain_text("cabinet.1:door.1")
    workspace.press("/")
    page.keyboard.type("Cabinet 2")
    expect(page.locator("[data-label]")).to_have_count(2)
    workspace.press("Enter")
    expect(page.get_by_label("Selected label", exact=True)).to_contain_text("40 faces")
    expect(page.locator(".status-bar")).to_contain_text("50% labelled")

    workspace.press("j")
    expect(page.get_by_text("The largest unlabelled patch: 2.0 m²")).to_be_visible()
    workspace.name("remove")
    workspace.press("b")
    workspace.drag((0, 0, 0))  # the middle of the view
    assert np.allclose(MESH.centroids[workspace.saved() == "remove.1"].mean(axis=0), (0, 0, 0.5), atol=0.2)


def test_a_rescan_completes_from_its_scene_and_can_rename_for_itself(workspace, admin, project):
    files = {"b.ply": ply_bytes(MESH), "b.align.json": b"{}"}
    rescan = Workspace(
        workspace.page, admin, admin.import_scan(project, files, scene=workspace.scan["scene"])
    )
    rescan.open(**VIEW).name("chair")
    rescan.drag((0, 0, 0))
    assert set(rescan.saved()) == {"", "chair.1"}
    rescan.press("F2")
    rescan.page.get_by_role("switch").click()
    rescan.page.keyboard.type("<img src=x>")
    rescan.press("Enter")
    assert set(rescan.saved()) == {"", "<img_src=x>.1"}
    expect(rescan.row("<img_src=x>.1")).to_contain_text("<img_src=x>.1")
    assert rows(workspace)[4] == "chair.1"


def test_the_frame_can_be_corrected_without_losing_labels(workspace):
    before = rows(workspace)
    workspace.page.get_by_role("button", name="Z up, metres").click()
    workspace.page.get_by_label("Unit", exact=True).select_option(label="feet")
    workspace.page.get_by_label("Up axis", exact=True).select_option(label="+X")
    expect(workspace.page.get_by_role("dialog")).to_contain_text("0.61 m high")
    assert rows(workspace) == before
    expect(workspace.reload().page.get_by_role("button", name="X up, feet")).to_be_visible()


def test_every_way_of_seeing_looks_different(workspace):
    canvas = workspace.page.locator("canvas")
    seen = [canvas.screenshot()]
    for keys in (["q"], ["q"], ["q"], ["q", "c"], ["c"], ["c"], ["-"], ["ArrowDown", "o"], ["Shift+H", "p"]):
        workspace.press(*keys)
        seen.append(canvas.screenshot())
    assert len(set(seen)) == len(seen)
