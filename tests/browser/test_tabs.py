from playwright.sync_api import expect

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
