"""The steps of docs/first-manual.md, in their order."""

from pathlib import Path

from playwright.sync_api import Page, expect

from tests.harness.manual_browser import ManualWorkspace
from tests.harness.manuals import main_data
from tests.harness.server import Client

from .actions import approve_all, button, choose_files, export, link, take_picture
from .first_scan import PROJECT


def follow(page: Page, admin: Client, samples: Path) -> None:
    workspace = upload(page, admin, samples)
    confirm_parts(workspace)
    confirm_steps(workspace)
    check_masks(workspace)
    check_poses(workspace)
    add_fitting(workspace)
    review_and_export(workspace)


def upload(page: Page, admin: Client, samples: Path) -> ManualWorkspace:
    page.goto(admin.url)
    page.get_by_role("link", name=PROJECT).last.click()
    link(page, "Manuals").click()
    choose_files(page, "Import a manual", sorted((samples / "stool").iterdir()))
    page.get_by_label("Category").fill("Chair")
    expect(page.get_by_label("Name", exact=True)).to_have_value("stool")
    button(page, "Import").click()
    link(page, "stool").click()
    button(page, "Got it").click()
    return ManualWorkspace(page, admin, admin.get(f"manuals/{page.url.split('/')[4]}/"))


def confirm_parts(workspace: ManualWorkspace) -> None:
    expect(workspace.button("Confirm 5 suggestions")).to_be_visible()
    take_picture(workspace.page, "manual-parts")
    workspace.button("Confirm 5 suggestions").click()
    workspace.page.get_by_label("Width (X)").fill("500")
    workspace.press("Enter")
    expect(workspace.page.get_by_label("Height (Y)")).to_have_value("460")
    assert (len(workspace.records("connection")), len(workspace.records("twin"))) == (4, 1)


def confirm_steps(workspace: ManualWorkspace) -> None:
    open_tab(workspace, "Steps")
    workspace.button("Find steps").click()
    take_picture(workspace.proposed_step().page, "manual-steps")
    workspace.press("Enter")
    workspace.proposed_step().press("Enter")
    assert len(workspace.records("mask")) == len(workspace.records("pose")) == 5


def check_masks(workspace: ManualWorkspace) -> None:
    open_tab(workspace, "Masks")
    workspace.press("ArrowLeft")
    take_picture(workspace.page, "manual-masks")


def check_poses(workspace: ManualWorkspace) -> None:
    open_tab(workspace, "Poses")
    workspace.press("g")
    expect(workspace.button("Proposed pose 1")).to_contain_text("IoU")
    take_picture(workspace.page, "manual-pose")
    workspace.press("Enter")


def add_fitting(workspace: ManualWorkspace) -> None:
    workspace.tab("Steps").press("ArrowRight", "f")
    workspace.drag_pixels(workspace.model_corners(1)[0])
    workspace.page.get_by_label("Kind of fitting").select_option("dowel")
    assert [fitting["kind"] for fitting in workspace.records("fitting")] == ["dowel"]


def review_and_export(workspace: ManualWorkspace) -> None:
    workspace.button("Review").click()
    approve_all(workspace.page)
    files = export(workspace.page, PROJECT, "IKEA-Manual")
    (stool,) = main_data(files)
    assert [len(step["masks"]) for step in stool["steps"]] == [3, 2]


def open_tab(workspace: ManualWorkspace, name: str) -> None:
    workspace.tab(name).button("Got it").click()
