"""The tools, with real pointer events, on a wall with a thin door just before it."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.harness.meshes import cuboid, join, sheet

WALL = sheet((-1, 0.5, -1), (2, 0, 0), (0, 0, 2), (40, 40))
DOOR = cuboid((-0.5, 0, -0.5), (0.5, 0.01, 0.5), cells=20)
MESH = join(WALL, DOOR)
X, Y, Z = MESH.centroids.T
IS_WALL, IS_FRONT = Y > 0.4, Y == 0
VIEW = {"eye": (0, -3, 0), "target": (0, 0, 0)}


@pytest.fixture
def workspace(workspace_of):
    return workspace_of(MESH).open(**VIEW, brush_radius=12, segment_level=4, see_in=False)


def on_door(*points):
    return [(x, 0, z) for x, z in points]


def test_a_fast_stroke_leaves_no_gap_and_does_not_reach_through_the_door(workspace):
    workspace.name("door")
    workspace.press("b")
    workspace.drag(*on_door((-0.4, 0), (0.4, 0)))
    painted = workspace.saved() == "door.1"
    assert painted[IS_FRONT & (abs(X) < 0.4) & (abs(Z) < 0.045)].all()
    assert not painted[~IS_FRONT | (abs(Z) > 0.1) | (abs(X) > 0.5)].any()

    workspace.press("e")
    workspace.drag(*on_door((0, -0.3), (0, 0.3)))
    left = workspace.saved() == "door.1"
    assert not left[abs(X) < 0.045].any()
    assert (left == painted)[abs(X) > 0.1].all()


def test_faces_smaller_than_a_pixel_are_painted_and_those_behind_are_not(workspace_of):
    front, back = (sheet((-0.15, y, -0.15), (0.3, 0, 0), (0, 0, 0.3), (100, 100)) for y in (0, 0.01))
    workspace = workspace_of(join(front, back)).open(**VIEW, brush_radius=90)
    workspace.name("picture")
    workspace.press("b")
    workspace.drag((0, 0, 0))
    painted = workspace.saved() == "picture.1"
    assert painted[:20_000].all()
    assert not painted[20_000:].any()


def test_lasso_and_rectangle_take_what_shows_or_all_behind_it(workspace):
    workspace.name("door")
    workspace.press("r")
    workspace.drag(*on_door((-0.201, -0.201), (0.201, 0.201)))
    assert ((workspace.saved() == "door.1") == (IS_FRONT & (abs(X) < 0.2) & (abs(Z) < 0.2))).all()

    workspace.name("wall")
    workspace.press("l", "t")
    workspace.drag(*on_door((0.25, -0.4), (0.45, -0.4), (0.45, 0.4)))
    painted = workspace.saved() == "wall.1"
    assert set(Y[painted].round(3)) == {0, 0.01, 0.5}
    assert not painted[(X < 0.25) | ((Z > 0.2) & (X < 0.38))].any()


def test_segments_fill_and_box_each_take_whole_surfaces(workspace):
    workspace.name("wall")
    workspace.press("f")
    workspace.drag((0.8, 0.5, 0.8))
    expect(workspace.row("wall.1")).not_to_contain_text("empty")
    assert ((workspace.saved() == "wall.1") == IS_WALL).all()

    workspace.name("door")
    workspace.press("g")
    workspace.drag((0.1, 0, 0.1))
    coarse = workspace.saved() == "door.1"
    workspace.press("Control+z", "1", "1", "1", "1")
    workspace.drag((0.1, 0, 0.1))
    fine = workspace.saved() == "door.1"
    assert 0 < fine.sum() < coarse.sum()
    assert coarse[fine].all()

    workspace.press("r", "t")
    workspace.drag(*on_door((-0.55, 0.4), (0.55, 0.55)))
    workspace.drag(*on_door((-0.55, -0.4), (0.55, -0.55)))
    workspace.name("wall 1")
    workspace.press("f")
    workspace.drag((0.8, 0.5, 0.8))
    expect(workspace.row("wall.1")).to_contain_text("66%")
    workspace.name("door 1")
    workspace.press("x")
    workspace.drag((0, 0, 0))
    expect(workspace.page.locator(".status-bar")).to_contain_text("100% labelled")
    assert (workspace.saved() == np.where(IS_WALL, "wall.1", "door.1")).all()


def test_locked_hidden_and_labelled_faces_can_be_protected(workspace):
    everything = on_door((-1, -1), (1, 1))
    workspace.name("door")
    workspace.press("r")
    workspace.drag(*on_door((-0.2, -0.2), (0.2, 0.2)))
    door = workspace.saved() == "door.1"
    for protect in ("k", "h", "u"):
        workspace.name("door 1")
        workspace.press(protect)
        workspace.name("wall 1")
        workspace.drag(*everything)
        names = workspace.saved()
        assert ((names == "door.1") == door).all()
        assert (names == "wall.1").sum() > 1000
        workspace.press("Control+z")
        workspace.name("door 1")
        workspace.press(protect)

    workspace.name(":handle")
    workspace.press("Shift+U")
    workspace.drag(*everything)
    assert ((workspace.saved() == "door.1:handle.1") == door).all()


def test_escape_cancels_a_stroke_and_moving_the_view_paints_nothing(workspace):
    workspace.name("door")
    workspace.press("b")
    workspace.drag(*on_door((0, 0), (0.3, 0.3)), release=False)
    workspace.press("Escape")
    workspace.page.mouse.up()
    workspace.page.keyboard.down("Space")
    workspace.drag(*on_door((0.3, 0.3), (0.6, 0.2)))
    workspace.page.keyboard.up("Space")
    workspace.page.mouse.move(*workspace.pixels((0.3, 0, 0.3)))
    workspace.page.mouse.wheel(0, -300)
    assert not workspace.saved().any()

    # The view turned and zoomed about the point under the pointer, so that point has not moved.
    workspace.drag((0.3, 0, 0.3))
    assert np.allclose(MESH.centroids[workspace.saved() == "door.1"].mean(axis=0), (0.3, 0, 0.3), atol=0.03)


def test_nothing_above_the_cut_is_painted(workspace):
    workspace.name("wall")
    workspace.press("y", "r", "t")
    workspace.drag(*on_door((-1, -1), (1, 1)))
    assert ((workspace.saved() == "wall.1") == (Z < 0.2)).all()


def test_painting_goes_on_after_the_webgl_context_is_lost(workspace):
    workspace.name("door")
    workspace.page.evaluate(
        """() => new Promise(done => {
            const canvas = document.querySelector("canvas");
            const control = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
            canvas.addEventListener("webglcontextlost", () => setTimeout(() => control.restoreContext()));
            canvas.addEventListener("webglcontextrestored", done);
            control.loseContext();
        })"""
    )
    workspace.drag((0, 0, 0))
    assert (workspace.saved() == "door.1")[IS_FRONT].any()
