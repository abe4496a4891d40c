from playwright.sync_api import expect

from tests.harness.browser import Workspace
from tests.harness.kitchens import coarse_files, coarse_kitchen, iou

VIEW = {"eye": (2.6, -1.6, 3.2), "target": (2, 1.6, 0.6)}
ACROSS_TABLE, ON_BIN = [(1.3, 1.1, 0.755), (1.55, 1.05, 0.755), (1.8, 1.1, 0.755)], (3.4, 1.75, 0.52)
ON_FLOOR = (2.6, 0.9, 0)


def test_a_drag_counts_as_clicks_along_it_and_is_taken_back_whole(admin, project, open_page):
    mesh, names, _ = coarse_kitchen()
    workspace = Workspace(open_page(admin), admin, admin.import_scan(project, coarse_files(False, False)))
    page, pins = workspace.open(**VIEW).page, workspace.page.locator(".pins g")
    workspace.press("Shift+G")
    workspace.drag(*ACROSS_TABLE, release=False)
    workspace.press("Escape")
    page.mouse.up()
    expect(pins).to_have_count(0)

    workspace.drag(*ACROSS_TABLE)
    expect(page.get_by_text("faces chosen")).to_be_visible()
    count = pins.count()
    assert count > 1
    workspace.drag(ON_BIN)
    expect(pins).to_have_count(count + 1)
    workspace.press("Backspace")
    expect(pins).to_have_count(count)
    workspace.press("Backspace")
    expect(pins).to_have_count(0)

    workspace.drag(*ACROSS_TABLE)
    with page.expect_request(lambda sent: '"machine"' in (sent.post_data or "")):
        workspace.name("table")
    assert iou(mesh, workspace.saved() == "table.1", names == "table.1") > 0.6

    # What follows a choice that was named before the server had answered must wait for it, and not undo it.
    held = []
    page.route("**/smart-select/", lambda route: held.append(route))
    with page.expect_request("**/smart-select/"):
        workspace.drag(ON_BIN)
    workspace.name("trash_can")
    workspace.press("4", "b")
    workspace.expect_status("saving")
    page.unroute("**/smart-select/")
    expect(page.get_by_text("Nothing that is free to label looks like trash_can.1")).to_be_visible()
    assert iou(mesh, workspace.saved() == "trash_can.1", names == "trash_can.1") > 0.6

    # An undo takes back such a choice, and not the edit before it.
    before = workspace.saved()
    workspace.press("Escape", "Shift+G")
    page.route("**/smart-select/", lambda route: held.append(route))
    with page.expect_request("**/smart-select/"):
        workspace.drag(ON_FLOOR)
    workspace.press("Enter", "Control+z")
    page.unroute("**/smart-select/")
    assert (workspace.saved() == before).all()
