import numpy as np
import pytest
from playwright.sync_api import expect

from tests.harness.browser import Workspace
from tests.harness.cabinets import DOORS, FRONT, UPRIGHT, FrontView, painting, row_of_doors

VIEW = {"eye": (0.75, -2.5, 0.4), "target": (0.75, 0, 0.4)}
DOOR_NAMES = {f"cabinet.1:door.{number}" for number in (1, 2, 3)}


@pytest.fixture
def cabinet(admin, project, open_page):
    scan = admin.import_scan(project, row_of_doors())
    admin.edit(scan, UPRIGHT, *painting("cabinet", "cabinet", DOORS >= 0))
    workspace = Workspace(open_page(admin), admin, scan).open(**VIEW)
    workspace.select("cabinet.1")
    return workspace


def test_one_key_accepts_a_whole_cabinet_and_one_undoes_it(cabinet):
    cabinet.press("7")
    expect(cabinet.page.locator('[data-proposed="cabinet.1:door.1"]')).to_contain_text("Hinged at the left")
    cabinet.press("Shift+Enter", "Shift+Enter")
    assert set(cabinet.records("joint")) == DOOR_NAMES
    cabinet.press("Control+z")
    assert set(cabinet.saved()) == {"cabinet.1"}


def test_seams_and_hinges_are_corrected_in_the_front_view(cabinet):
    view = FrontView(cabinet).open()
    view.press_at((0.25, 0.6), "h")
    view.press_at((0.25, 0.7), "d")
    view.drag((1, 0.4), (1.2, 0.4))
    view.press_at((0.8, 0.4), "ArrowDown")
    view.press_at((1.4, 0.4), "Delete")
    cabinet.press("Control+z", "Control+Shift+z", "Escape")
    assert set(cabinet.saved()) == {"cabinet.1"}

    expect(view.open().outlines).to_have_count(3)
    cabinet.press("Enter", "Enter")
    expect(view.canvas).to_be_hidden()
    names, joints, (x, _, z) = cabinet.saved(), cabinet.records("joint"), FRONT.centroids.T
    assert set(names[(x < 0.4) & (z > 0.6)]) == {"cabinet.1:drawer.1"}
    assert set(names[x > 1.2]) == {"cabinet.1"}
    (flap,) = set(names[(x > 0.65) & (x < 1)]) | set(names[(x > 1.1) & (x < 1.2)])
    assert np.abs(joints[flap]["axis"]) == pytest.approx([1, 0, 0])
    assert len(joints) == 3

    view.open().press_at((0.8, 0.4), "ArrowLeft")
    cabinet.press("Enter")
    expect(view.canvas).to_be_hidden()
    assert cabinet.records("joint")[flap]["axis"] == pytest.approx([0, 0, -1])
    assert (cabinet.saved() == names).all()


def test_finer_triangles_keep_the_labels_and_a_colleagues_open_page_loses_no_stroke(
    cabinet, admin, project, open_page
):
    colleague = admin.invite(project, "annotator")
    theirs = Workspace(open_page(colleague), colleague, cabinet.scan).open(**VIEW)
    cabinet.press("Shift+Z")
    cabinet.page.get_by_role("radio", name="The whole scan").check()
    with cabinet.page.expect_navigation():
        cabinet.page.get_by_role("button", name="Make them finer").dblclick()
    assert set(names := cabinet.ready().saved()) == {"cabinet.1"}
    assert len(names) > 4 * len(DOORS)

    expect(theirs.page.get_by_role("alert")).to_contain_text("finer triangles now")
    theirs.name("shelf")
    theirs.press("r", "t")
    theirs.drag((1, 0, -0.05), (1.3, 0, 0.4), (1.55, 0, 0.85))
    painted = theirs.saved() == "shelf.1"
    sources = np.frombuffer(admin.http.get(f"/api/scans/{cabinet.scan['id']}/source-faces/").content, "<i4")
    assert (painted == (DOORS[sources] == 2)).all()
    theirs.page.get_by_role("button", name="Reload").click()
    expect(theirs.ready().page.get_by_role("alert")).to_have_count(0)
    theirs.press("Control+z")
    assert set(theirs.saved()) == {"cabinet.1"}
