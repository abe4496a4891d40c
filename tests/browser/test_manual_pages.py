"""Importing a manual on its page, and pages that keep themselves up to date."""

import pytest
from playwright.sync_api import expect

from tests.harness.manuals import TINY_MANUAL


@pytest.mark.parametrize("order", [("tiny.svg", "tiny.obj"), ("tiny.obj", "tiny.svg")])
def test_pages_and_model_are_taken_in_either_order_and_named(open_page, admin, project, order):
    page = open_page(admin)
    page.goto(f"{admin.url}/projects/{project['id']}/manuals/")
    importing = page.get_by_role("button", name="Import", exact=True)
    for button, name in zip(("Import a manual", "Add files"), order, strict=True):
        expect(page.locator("dialog [type=submit]:enabled")).to_have_count(0)
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name=button).click()
        chooser.value.set_files(
            {"name": name, "mimeType": "text/plain", "buffer": TINY_MANUAL[name].encode()}
        )
    expect(page.get_by_label("Name", exact=True)).to_have_value("tiny")
    page.get_by_label("Category").fill("Chair")
    page.get_by_label("Name", exact=True).fill("kyrre")
    importing.dblclick()
    expect(page.get_by_text("Imported 1 manual.")).to_have_count(1)
    assert admin.get(f"manuals/?project={project['id']}&search=chair/kyrre")["count"] == 1
    assert admin.get(f"scans/?project={project['id']}")["count"] == 0

    files = [{"name": name, "mimeType": "text/plain", "buffer": TINY_MANUAL[name].encode()} for name in order]
    page.locator("input[type=file]:not([webkitdirectory])").set_input_files(files)
    importing.click()
    expect(page.get_by_text("here already, as Chair/kyrre")).to_be_visible()
    page.get_by_role("button", name="Import anyway").click()
    expect(page.get_by_role("link", name="tiny", exact=True)).to_be_visible()


def test_the_captures_page_outlasts_a_failed_request_and_shows_each_apps_address(open_page, admin, project):
    page = open_page(admin)
    page.route("**/api/captures/*", lambda route: route.abort(), times=1)
    page.goto(f"{admin.url}/projects/{project['id']}/captures/")
    expect(page.get_by_text("Drop captures here")).to_be_visible()
    expect(page.get_by_text("may be out of date")).to_have_count(0)

    page.get_by_role("textbox", name="Whose phone").fill("Lab iPad")
    page.keyboard.press("Enter")
    android, ios = (page.get_by_label(f"for the {app} app").input_value() for app in ("Android", "iOS"))
    assert android == f"http://{ios}"
