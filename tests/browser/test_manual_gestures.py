"""In a manual, a gesture changes what it is aimed at and no more, and what is out of date says so."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.ndimage import distance_transform_edt

from annotator.demo.stool import DRAWINGS
from tests.harness.fuzzing import EFFORT
from tests.harness.manual_browser import TABS, ManualWorkspace
from tests.harness.manuals import main_data, stool
from tests.harness.monkey import Monkey


def deepest_point(mask):
    return np.add(np.unravel_index(distance_transform_edt(mask).argmax(), mask.shape)[::-1], 0.5)


def with_key(desk, key, gesture):
    desk.page.keyboard.down(key)
    gesture()
    desk.page.keyboard.up(key)


def test_deleting_and_merging_say_what_went_and_select_a_neighbour(manual_of):
    desk = manual_of(stool(True)).open("Steps")
    toasts, start = desk.page.locator(".toasts"), desk.records("piece")
    desk.looking_at(page=1).drag((20, 760), (120, 790))
    desk.press("ArrowLeft")
    desk.page.keyboard.down("Delete")
    desk.page.keyboard.down("Delete")  # held
    desk.page.keyboard.up("Delete")
    expect(toasts).to_contain_text("Deleted step 2, with 2 masks and 2 poses.")
    expect(desk.row("Step 2")).to_have_attribute("aria-current", "true")
    assert (len(desk.records("step")), len(desk.records("pose"))) == (2, 3)
    toasts.get_by_role("button", name="Undo").click()
    assert desk.records("piece") == start

    desk.row("Step 1").click()
    desk.button("Take 1 out of the step").dblclick()
    expect(toasts).to_contain_text("Deleted part 1 from step 1, with 1 mask and 1 pose.")
    assert len(desk.records("piece")) == 4
    desk.press("Control+z")

    desk.tab("Parts").row("Part 1").click()
    desk.page.get_by_label("Name of the part").fill("side")
    desk.row("Part 3").click(modifiers=["Shift"])
    masks = [desk.mask(piece, 1) for piece in start[:4] if piece["step"] == start[0]["step"]]
    desk.press("j")
    expect(toasts).to_contain_text("Their pieces in step 1 became one")
    pieces = [piece for piece in desk.records("piece") if piece["step"] == start[0]["step"]]
    assert [len(piece["parts"]) for piece in pieces] == [1, 1]
    assert (desk.mask(pieces[0], 1) == masks[0] | masks[1]).all()
    assert (desk.records("part")[1]["name"], len(desk.records("join"))) == ("side", 2)
    desk.button("Delete").dblclick()
    expect(toasts).to_contain_text("Deleted part 1, used in steps 1, 2.")
    expect(desk.row("Part 1")).to_have_attribute("aria-current", "true")
    assert len(desk.records("part")) == 2


def test_pieces_are_joined_where_they_touch_before_relations_are_confirmed(manual_of):
    desk = manual_of(stool(False))
    desk.page.route("**/relations/", lambda route: route.abort())
    desk.open("Steps").looking_at().drag((20, 60), (540, 380))
    for name in ("1", "2", "3"):
        desk.button(f"Add {name}").click()
    desk.page.unroute_all()
    expect(desk.button("Join 1 and 3")).to_have_attribute("aria-pressed", "true")
    desk.button("Add 0").click()
    names = {piece["id"]: name for piece, name in zip(desk.records("piece"), "1230", strict=True)}
    assert sorted(names[join["a"]] + names[join["b"]] for join in desk.records("join")) == [
        "10",
        "13",
        "20",
        "23",
    ]


def test_mask_tools_leave_the_neighbours_alone(manual_of):
    desk = manual_of(stool(True)).open("Masks")
    step = desk.records("step")[0]
    pieces = [piece for piece in desk.records("piece") if piece["step"] == step["id"]]
    before = [desk.mask(piece, 1) for piece in pieces]
    own, theirs = deepest_point(before[0]), deepest_point(before[1])

    def changed():
        return [(desk.mask(piece, 1) != mask).any() for piece, mask in zip(pieces, before, strict=True)]

    desk.looking_at(step["box"], 1).click(theirs)
    expect(desk.page.get_by_text("That region belongs to part 3. Hold Ctrl to take it.")).to_be_visible()
    assert changed() == [False, False, False]
    with_key(desk, "Control", lambda: desk.click(theirs))
    assert changed()[:2] == [True, True]
    desk.press("Control+z", "b")
    with_key(desk, "Shift", lambda: desk.drag(own, theirs))
    assert changed() == [True, False, False]

    desk.press("Control+z", "v")
    desk.snapshot()
    desk.page.mouse.dblclick(*desk.pixels(theirs))
    assert changed() == [False, True, False]
    assert not desk.mask(pieces[1], 1)[int(theirs[1]), int(theirs[0])]
    assert not (desk.mask(pieces[1], 1) & ~before[1]).any()
    expect(desk.page.locator(".banner")).to_have_count(0)
    desk.press("r")
    expect(desk.page.locator(".banner")).to_contain_text("replaces the imported mask of part 1.")
    desk.press("Enter")
    assert changed() == [True, True, False]


def test_a_snapped_pose_outlives_its_keypoints_and_proposals_go_out_of_date(manual_of):
    desk = manual_of(stool(True)).open("Poses")
    step, piece = desk.records("step")[0], desk.records("piece")[0]
    banner, figures = desk.page.locator(".banner"), desk.page.locator(".pose-fit")
    expect(figures).to_contain_text("IoU")
    desk.looking_at(step["box"], 1).pair_up(piece, DRAWINGS[1].camera("1").project, 5)
    desk.press("t")
    with_key(desk, "Control", lambda: desk.drag((200, 200), (215, 210)))
    expect(figures).to_contain_text(re.compile(r"Proposed: IoU 0\.[0-5]"))
    desk.press("Escape", "r")
    expect(figures).to_contain_text(re.compile(r"Proposed: IoU (0\.9|1)"))

    desk.tab("Masks").press("b")
    desk.click((step["box"][0] + 9, step["box"][1] + 9))
    desk.tab("Poses")
    expect(banner).to_contain_text("out of date: its mask has changed")
    desk.press("Control+z")
    expect(banner).to_contain_text("A proposed pose")
    desk.press("Enter")
    poses = desk.records("pose")
    for number in range(5, 0, -1):
        desk.button(f"Delete pair {number}").click()
        assert desk.records("pose") == poses

    desk.press("k")
    expect(banner).to_contain_text("A proposed mask")
    with_key(desk, "Control", lambda: desk.drag((200, 200), (215, 210)))
    expect(banner).to_contain_text("The mask proposed for part 1 is out of date")


def test_a_prediction_is_fitted_again_when_the_manual_has_changed(manual_of, admin, project):
    desk = manual_of(stool(False))
    given = main_data(stool(True))[0] | {"category": desk.scan["category"]}
    admin.upload(project, {"mine.json": json.dumps([given]).encode()}, "predictions", action="propose")
    desk.open().button("Show").click()
    expect(desk.page.get_by_role("dialog")).to_contain_text("A new step")
    rail = desk.records("part")[3]["id"]
    ops = [{"op": "set", "kind": "part", "id": rail, "fields": {"order": -1, "name": "rail"}}]
    base = {"id": rail, "base": desk.scan["revision"]}
    admin.post(f"documents/{desk.scan['document']}/patches/", base | {"ops": ops})
    expect(desk.row("Part 0 · rail")).to_be_attached()
    desk.press("Enter")
    expect(desk.page.get_by_role("dialog")).to_contain_text("with the pieces 2; 0; 3")
    assert desk.records("step") == []


def test_a_page_and_a_fill_wait_for_the_server_and_say_so(manual_of):
    desk = manual_of(stool(True)).open("Masks")
    desk.looking_at(desk.records("step")[0]["box"], 1).page.context.set_offline(True)
    desk.press("l")
    desk.drag((200, 200), (240, 240))
    expect(desk.page.get_by_text("The fill will follow when the server is back.")).to_be_visible()
    desk.press(",")
    expect(desk.page.get_by_text("The page will follow")).to_be_visible()
    desk.page.context.set_offline(False)
    assert len(desk.records("closure")) == 1


@pytest.mark.parametrize("seed", range(EFFORT))
def test_random_presses_on_every_tab_of_a_manual_can_all_be_undone(
    manual_of, admin, project, open_page, seed
):
    manual, student = manual_of(stool(True)).scan, admin.invite(project, "annotator")
    monkey = Monkey(ManualWorkspace(open_page(student), student, manual).open(), seed)
    for tab in reversed(TABS):
        monkey.play(tab, 18)
    monkey.check()
