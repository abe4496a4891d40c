"""The steps of docs/first-manual.md, in their order."""

from pathlib import Path

from playwright.sync_api import Page, expect

from annotator.demo.stool import DRAWINGS
from annotator.geometry.pose.projection import iou
from tests.harness.manual_browser import ManualWorkspace
from tests.harness.manuals import main_data
from tests.harness.server import Client

from .actions import approve_all, button, choose_files, export, link, take_picture
from .first_scan import PROJECT

STEPS_PAGE = 1
# The pieces of each step, by their parts' numbers.
PIECES = (("1", "3", "2"), ("1,2,3", "0"))


def follow(page: Page, admin: Client, samples: Path) -> None:
    workspace = upload(page, admin, samples)
    confirm_parts(workspace)
    mark_steps(workspace)
    paint_masks(workspace)
    accept_poses(workspace)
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
    assert (len(workspace.records("connection")), len(workspace.records("twin"))) == (4, 1)


def mark_steps(workspace: ManualWorkspace) -> None:
    open_tab(workspace, "Steps")
    workspace.button("Find steps").click()
    expect(workspace.page.locator(".step-box.proposed")).to_have_count(len(PIECES))
    for pieces in PIECES:
        workspace.press("Enter")
        for piece in pieces:
            workspace.button(f"Add {piece}").click()
    assert len(workspace.records("piece")) == 5
    take_picture(workspace.page, "manual-steps")


def paint_masks(workspace: ManualWorkspace) -> None:
    open_tab(workspace, "Masks")
    for number, (step, drawing) in enumerate(zip(workspace.records("step"), DRAWINGS[1:], strict=True)):
        workspace.page.get_by_label("Step", exact=True).select_option(index=number)
        workspace.looking_at(step["box"], STEPS_PAGE)
        pieces = [piece for piece in workspace.records("piece") if piece["step"] == step["id"]]
        for index, piece in enumerate(pieces, 1):
            drawn = drawing.masks() == index
            workspace.paint_regions(piece, drawn, STEPS_PAGE)
            assert iou(workspace.mask(piece, STEPS_PAGE), drawn) > 0.8
            workspace.press("ArrowDown")
        if number == 0:
            take_picture(workspace.page, "manual-masks")


def accept_poses(workspace: ManualWorkspace) -> None:
    open_tab(workspace, "Pose")
    workspace.press("Control+g")
    for accepted in range(5):
        expect(workspace.button("Proposed pose 1")).to_contain_text("IoU")
        assert len(workspace.records("pose")) == accepted
        if accepted == 0:
            take_picture(workspace.page, "manual-pose")
        workspace.press("Enter")
    assert len(workspace.records("pose")) == 5


def review_and_export(workspace: ManualWorkspace) -> None:
    workspace.button("Review").click()
    approve_all(workspace.page)
    files = export(workspace.page, PROJECT, "IKEA-Manual")
    (stool,) = main_data(files)
    assert [len(step["masks"]) for step in stool["steps"]] == [3, 2]


def open_tab(workspace: ManualWorkspace, name: str) -> None:
    workspace.tab(name).button("Got it").click()
