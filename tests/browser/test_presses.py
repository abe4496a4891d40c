"""One press has one effect, however it is repeated."""

from playwright.sync_api import expect

from tests.harness.meshes import cuboid, join
from tests.harness.ops import label, paint


def test_a_form_is_sent_once_whether_or_not_the_first_answer_has_come(admin, open_page):
    page, held = open_page(admin), []
    page.goto(f"{admin.url}/account/")
    field, button = (
        page.get_by_label("What the token is for"),
        page.get_by_role("button", name="Make a token"),
    )

    field.fill("answered between the clicks")
    button.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.get_by_role("button", name="Revoke answered")).to_be_visible()

    page.route("**/api/tokens/", lambda route: held.append(route))
    field.fill("slow to answer")
    field.press("Enter")
    field.press("Enter")
    field.fill("impatient")
    button.click()
    page.keyboard.down("Enter")
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    (request,) = held
    request.continue_()
    expect(page.get_by_role("button", name="Revoke slow")).to_be_visible()
    names = sorted(each["name"] for each in admin.get("tokens/")["results"])
    assert names == ["answered between the clicks", "slow to answer"]


def test_a_repeated_press_in_a_scan_changes_nothing_more(workspace_of, admin):
    cabinet = (cuboid((x, 0, 0), (x + 0.2, 0.5, 0.7)) for x in (-1, -0.8, -0.6))
    workspace = workspace_of(join(*cabinet, cuboid((0, 0, 0), (1, 0.6, 0.7))))
    keys = ("cabinet", "door", "drawer", "table")
    labels = [label(key, parent="cabinet" if key in ("door", "drawer") else None) for key in keys]
    admin.edit(workspace.scan, *labels, *(paint(key, 192 * i, 192) for i, key in enumerate(keys)))
    page = workspace.open(eye=(0.5, -2, 2.5), target=(0, 0.3, 0.4)).page
    selected, whole = page.get_by_label("Selected label", exact=True), set(workspace.saved())

    workspace.select("cabinet.1:door.1")
    page.keyboard.down("Delete")
    page.keyboard.down("Delete")
    page.keyboard.up("Delete")
    expect(selected).to_contain_text("cabinet.1:drawer.1")
    page.get_by_role("button", name="Delete", exact=True).dblclick()
    expect(selected).to_have_count(0)
    assert set(workspace.saved()) == {"", "cabinet.1", "table.1"}
    page.locator(".toast", has_text="Deleted cabinet.1:drawer.1.").get_by_text("Undo").dblclick()
    assert set(workspace.saved()) == {"", "cabinet.1", "cabinet.1:drawer.1", "table.1"}
    workspace.press("Control+z")

    workspace.select("cabinet.1")
    workspace.press("Shift+G", "Backspace")
    expect(page.get_by_text("There is no click left")).to_be_visible()
    assert set(workspace.saved()) == whole

    workspace.press("Shift+B", "Escape")
    expect(page.locator("[data-box]")).to_have_count(2)
    page.mouse.dblclick(*workspace.pixels((0.5, 0.3, 0.7)), delay=60)
    expect(selected).to_contain_text("table.1")
    assert workspace.records("box") == {}
