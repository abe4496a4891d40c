"""No edit is lost or doubled, whatever happens to the network, the server or the sign-in."""

import pytest
from playwright.sync_api import expect

from tests.harness.browser import Workspace
from tests.harness.meshes import sheet
from tests.harness.server import PASSWORD, until

MESH = sheet((-1, 0, -1), (2, 0, 0), (0, 0, 2), (20, 20))
VIEW = {"eye": (0, -4, 0), "target": (0, 0, 0)}
X, _, Z = MESH.centroids.T


@pytest.fixture
def workspace(workspace_of):
    return workspace_of(MESH).open(**VIEW)


def paint_strip(workspace, name, left, right):
    workspace.name(name)
    workspace.press("r")
    workspace.drag((left, 0, -1.1), (right, 0, 1.1))
    return (left < X) & (right > X)


def log_length(workspace):
    return len(workspace.client.get(f"documents/{workspace.scan['document']}/log/")["entries"])


def test_work_goes_on_offline_and_outlives_the_tab(workspace):
    workspace.page.context.set_offline(True)
    kept = paint_strip(workspace, "wall", -1, 0)
    paint_strip(workspace, "door", 0, 1)
    workspace.press("Control+z")
    expect(workspace.row("door.1")).to_contain_text("empty")
    expect(workspace.page.locator(".save-status")).to_contain_text("Offline: 5 edits waiting")
    context = workspace.page.context
    workspace.page.close()

    context.set_offline(False)
    context.new_page().goto(workspace.client.url)  # any page sends what was left
    until(lambda: log_length(workspace) == 6)
    assert ((workspace.client.face_names(workspace.scan) != "") == kept).all()


def test_a_lost_answer_does_not_double_the_edit(workspace):
    workspace.page.route("**/patches/*", lambda route: (route.fetch(), route.abort()))
    painted = paint_strip(workspace, "wall", -1, 0)
    workspace.expect_status("offline")
    workspace.page.unroute_all(behavior="ignoreErrors")
    assert ((workspace.reload().saved() == "wall.1") == painted).all()
    assert log_length(workspace) == 3
    workspace.press("Control+z", "Control+z")
    assert not workspace.saved().any()
    expect(workspace.row("wall.1")).to_have_count(0)


def test_edits_wait_for_a_new_sign_in(workspace):
    context = workspace.page.context
    context.clear_cookies()
    painted = paint_strip(workspace, "wall", -1, 0)
    with context.expect_page() as opened:
        workspace.page.get_by_role("link", name="Sign in").click()
    opened.value.get_by_label("Username").fill("admin")
    opened.value.get_by_label("Password").fill(PASSWORD)
    opened.value.get_by_role("button").click()
    assert ((workspace.saved() == "wall.1") == painted).all()


def test_a_colleagues_edits_show_live_and_late_ones_are_offered_back(workspace, admin, project, open_page):
    student = admin.invite(project, "annotator")
    late = Workspace(open_page(student), student, workspace.scan).open(**VIEW)
    paint_strip(workspace, "floor", -1, -0.8)
    expect(late.row("floor.1")).to_contain_text("10%")

    late.page.context.set_offline(True)
    mine = paint_strip(late, "chair", -0.5, 0.5)
    theirs = paint_strip(workspace, "chair", 0, 1)
    workspace.saved()
    late.page.context.set_offline(False)
    names = late.saved()
    assert ((names == "chair.1") == theirs).all()
    assert ((names == "chair.2") == (mine & ~theirs)).all()

    expect(late.reload().page.get_by_role("alert")).to_contain_text("Someone else changed 200 faces")
    late.page.get_by_role("button", name="Use mine").click()
    assert ((late.saved() == "chair.2") == mine).all()
    expect(workspace.row("chair.2")).to_contain_text("50%")


def test_a_refused_edit_does_not_block_the_rest(workspace):
    workspace.name("wall")
    workspace.saved()
    workspace.page.route(
        "**/patches/*", lambda route: route.fulfill(status=400, json={"detail": "No."}), times=1
    )
    paint_strip(workspace, "wall 1", -1, 0)
    painted = paint_strip(workspace, "door", 0, 1)
    assert ((workspace.saved() != "") == painted).all()
    expect(workspace.page.get_by_role("alert")).to_contain_text("1 edit could not be saved. No.")
    expect(workspace.row("wall.1")).to_contain_text("empty")
