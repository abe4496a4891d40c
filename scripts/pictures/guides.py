"""The pictures of the README and of the three guides, from the demo project with a small team."""

from collections.abc import Callable

from playwright.sync_api import Page, expect

from tests.harness.browser import Workspace
from tests.harness.server import Client
from tests.harness.waiting import until

from .actions import button, expect_status, region, take_picture

VIEW = {"eye": (1.3, -1.7, 2.9), "target": (1.75, 1.9, 0.95)}
KITCHEN = "Kitchen, annotated"


def take_pictures(admin: Client, open_page: Callable[[Client], Page]) -> None:
    until(lambda: admin.get("manuals/")["count"] == 2)  # the demo makes its stools last
    scan = next(scan for scan in admin.get("scans/")["results"] if scan["name"] == KITCHEN)
    project = f"projects/{scan['project']}"
    annotator, verifier = (
        Client(admin.url, admin.post(f"{project}/invitations/", {"role": role})["link"], role)
        for role in ("annotator", "verifier")
    )

    with open_page(admin) as page:
        page.goto(f"{admin.url}/{project}/work/")
        hand_out_work(page)
    with open_page(annotator) as page:
        paint_and_submit(Workspace(page, annotator, scan).open(**VIEW))
    with open_page(verifier) as page:
        review_and_send_back(Workspace(page, verifier, scan).open(**VIEW))
    with open_page(annotator) as page:
        page.goto(admin.url)
        expect(region(page, "Came back")).to_contain_text(KITCHEN)
        expect(page.get_by_text("4 documents")).to_be_visible()
        take_picture(page, "home", height=610)


def hand_out_work(page: Page) -> None:
    for name in (KITCHEN, "Kitchen, to annotate", "stool"):
        page.get_by_label(f"Select {name}", exact=True).check()
    page.get_by_label("Person").select_option("annotator")
    button(page, "Assign").click()
    expect(page.get_by_role("row").filter(has_text="annotator")).to_have_count(3)
    take_picture(page, "work", height=550)


def paint_and_submit(workspace: Workspace) -> None:
    workspace.select("cabinet.1")
    take_picture(workspace.page, "painter")
    workspace.press("Control+Enter")
    expect_status(workspace.page, "Submitted")


def review_and_send_back(workspace: Workspace) -> None:
    page = workspace.page
    page.goto(workspace.client.url)
    region(page, "To review").get_by_role("link", name=KITCHEN).click()
    expect(page.locator(".walk strong").first).to_be_visible()
    workspace.press("Alt+ArrowDown")
    expect(page.locator(".walk [aria-current=true]")).to_be_visible()
    take_picture(page, "review")
    page.get_by_role("tab", name="Phases").click()
    button(region(page, "Boxes"), "Send back").click()
    page.get_by_role("textbox", name="Why?").fill("Please check the fronts of the chairs.")
    workspace.press("Enter")
    expect_status(page, "Sent back")
