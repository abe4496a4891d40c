"""The steps of docs/first-scan.md, in their order."""

import re
from functools import cache
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, expect

from annotator.demo.kitchen import kitchen
from tests.harness.browser import Workspace
from tests.harness.exports import MultiScan
from tests.harness.server import Client

from .actions import approve_all, button, choose_files, export, link, region, take_picture

PROJECT = "Practice"
# Places in the kitchen, in metres.
VIEW = {"eye": (2.9, -1.3, 3.1), "target": (2, 1.8, 0.75)}
CHAIR_SEAT = (2.25, 1.12, 0.47)
FRIDGE_UPPER_DOOR = (3.35, 2.564, 1.3)
DOOR = "refrigerator.1:door.1"
OBJECTS = 10  # the floor, the ceiling, four walls, three chairs and the fridge
MIN_IOU = 0.75

true_kitchen = cache(kitchen)


def follow(page: Page, admin: Client, samples: Path) -> None:
    workspace = upload(page, admin, samples)
    label_floor_and_walls(workspace)
    label_chairs(workspace)
    label_fridge_and_door(workspace)
    confirm_boxes(workspace)
    add_a_joint(workspace)
    review(workspace)
    export_scan(workspace)


def upload(page: Page, admin: Client, samples: Path) -> Workspace:
    page.goto(admin.url)
    button(page, "New project").click()
    page.get_by_label("Name").fill(PROJECT)
    button(page, "Create project").click()
    choose_files(page, "Import scans", [samples / "kitchen.ply"])
    link(page, "kitchen").click()
    button(page, "Got it").click()
    expect(page.locator(".top-bar")).to_contain_text("Z up, metres")
    scan = admin.get(f"scans/{page.url.split('/')[4]}/")
    return Workspace(page, admin, scan).open(**VIEW)


def label_floor_and_walls(workspace: Workspace) -> None:
    workspace.press("3")
    expect(workspace.page.locator("[data-proposed]")).to_have_count(6)
    take_picture(workspace.page, "scan-walls")
    workspace.press("Enter")
    assert set(workspace.saved()) == {"", "floor.1", "ceiling.1", "wall.1", "wall.2", "wall.3", "wall.4"}


def label_chairs(workspace: Workspace) -> None:
    workspace.press("Shift+G")
    smart_select(workspace, CHAIR_SEAT)
    name_selection(workspace, "chair")
    workspace.press("4")
    expect(workspace.page.locator("[data-proposed]")).to_have_count(2)
    workspace.press("Enter")
    for chair in ("chair.1", "chair.2", "chair.3"):
        check_painted(workspace, chair, category="chair")


def label_fridge_and_door(workspace: Workspace) -> None:
    smart_select(workspace, FRIDGE_UPPER_DOOR)
    name_selection(workspace, "fridge")
    check_painted(workspace, "refrigerator.1", category="refrigerator")
    smart_select(workspace, FRIDGE_UPPER_DOOR)
    take_picture(workspace.page, "scan-select")
    name_selection(workspace, "door", key="Shift+N")
    check_painted(workspace, DOOR, category="door")


def confirm_boxes(workspace: Workspace) -> None:
    page = workspace.page
    page.get_by_role("tab", name="Boxes").click()
    workspace.press("Enter")  # the door is still selected, so its box comes first
    for accepted in range(OBJECTS):
        expect(page.get_by_text(f"Accepted: {accepted} of {OBJECTS} objects, 1 of 1 part")).to_be_visible()
        expect(page.get_by_text("Suggested.", exact=True)).to_be_visible()
        if page.get_by_role("heading", name="chair.2").is_visible():
            take_picture(page, "scan-box")
        workspace.press("Enter")
    assert len(workspace.records("box")) == OBJECTS + 1


def add_a_joint(workspace: Workspace) -> None:
    page = workspace.page
    page.get_by_role("tab", name="Motion").click()
    workspace.press("Enter")
    page.get_by_role("group", name="Suggestions").get_by_text("Hinged at the right").click()
    take_picture(page, "scan-joint")
    workspace.press("Enter")
    joint = workspace.records("joint")[DOOR]
    assert joint["kind"] == "rotation"
    assert joint["origin"][0] > FRIDGE_UPPER_DOOR[0]


def review(workspace: Workspace) -> None:
    page = workspace.page
    button(page, "Review").click()
    labels = region(page, "Labels")
    expect(labels).to_contain_text("the project wants 90%")
    expect(page.locator(".finding")).to_have_count(1)
    take_picture(page, "scan-checks")
    button(labels, "Waive").click()
    page.get_by_role("textbox", name="Why is this fine?").fill("This is only practice.")
    workspace.press("Enter")
    expect(labels).to_contain_text("Waived")
    approve_all(page)


def export_scan(workspace: Workspace) -> None:
    painted = workspace.saved()
    files = export(workspace.page, PROJECT, "MultiScan")
    assert np.array_equal(MultiScan(files, workspace.scan["export_id"]).face_names(), painted)


def smart_select(workspace: Workspace, point: tuple[float, float, float]) -> None:
    workspace.drag(point)
    expect(workspace.page.get_by_text(re.compile(r"^[1-9][\d,]* faces chosen"))).to_be_visible()


def name_selection(workspace: Workspace, name: str, key: str = "n") -> None:
    workspace.name(name, key)
    expect(workspace.page.get_by_text("Click a thing to choose it")).to_be_visible()
    expect(workspace.page.get_by_label("Selected label", exact=True)).not_to_contain_text("0 faces · 0.00")
    workspace.saved()


def check_painted(workspace: Workspace, name: str, category: str) -> None:
    """The label must cover one of the generator's things of that category, as the text promises."""
    painted, (mesh, truth) = workspace.saved() == name, true_kitchen()
    things = (
        truth.faces_of(truth.members(i)) for i, label in enumerate(truth.labels) if label.category == category
    )
    best = max(mesh.areas[painted & thing].sum() / mesh.areas[painted | thing].sum() for thing in things)
    assert best > MIN_IOU, f"{name} has an IoU of only {best:.2f}"
