from collections import Counter

from playwright.sync_api import expect

from tests.harness.browser import Workspace
from tests.harness.installation import CABINET
from tests.harness.manual_browser import ManualWorkspace
from tests.harness.manuals import TINY_MANUAL
from tests.harness.meshes import sheet


def test_tabs_keep_camera_and_selection_and_only_labels_paints(workspace_of):
    workspace = workspace_of(sheet((0, 0, 0), (1, 0, 0), (0, 0, 1)))
    page = workspace.open(eye=(0.5, -2, 0.5), target=(0.5, 0, 0.5), brush_radius=10).page
    workspace.name("wall")
    workspace.press("b", "Shift+B")
    expect(page.get_by_role("tab", selected=True)).to_have_text("Boxes")
    expect(workspace.row("wall.1").locator("[aria-current=true]")).to_be_visible()
    workspace.drag((0.55, 0, 0.55))
    assert not workspace.saved().any()

    page.get_by_role("tab", name="Labels").click()
    workspace.drag((0.05, 0, 0.05))
    assert workspace.saved()[0] == "wall.1"

    workspace.press("Shift+J")
    workspace.reload()
    expect(page.get_by_role("tab", selected=True)).to_have_text("Motion")


def test_no_key_has_two_meanings_in_a_tab(admin, project, open_page):
    page, clashes = open_page(admin), []
    scan = admin.import_scan(project, CABINET)
    manual = admin.get(f"manuals/{admin.upload(project, TINY_MANUAL)['result']['manuals'][0]}/")
    for workspace in (Workspace(page, admin, scan), ManualWorkspace(page, admin, manual)):
        workspace.open()
        for tab in page.locator(".top-bar").get_by_role("tab").all():
            tab.click()
            page.get_by_role("button", name="Shortcuts").click()
            expect(page.locator(".sheet").get_by_text("Pin a comment")).to_be_visible()
            keys = Counter(page.locator(".sheet kbd").all_inner_texts())
            del keys["Escape"]  # a tab's own does the general one when it has nothing to cancel
            clashes += [(tab.inner_text(), key) for key in keys if keys[key] > 1]
            page.get_by_role("button", name="Close", exact=True).click()
            expect(page.locator(".sheet")).to_have_count(0)
    assert clashes == []
