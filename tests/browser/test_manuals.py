"""Each tab of the manual workspace."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.ndimage import binary_fill_holes

from annotator.demo.stool import DRAWINGS
from annotator.formats.datasets import ikea
from annotator.geometry import Pose
from annotator.geometry.mesh.triangles import transform_points
from annotator.geometry.pose.projection import iou
from tests.harness.data import DATA, needs_data
from tests.harness.exports import unzipped
from tests.harness.manuals import (
    TETRAHEDRON,
    decoded,
    main_data,
    outline,
    painted,
    records_in,
    stool,
    svg_page,
)


def face_counts(desk):
    snapshot = desk.snapshot()
    return [len(painted(snapshot, "faces", part["id"])) for part in records_in(snapshot, "part")]


def test_parts_are_related_merged_split_and_reshaped(manual_of):
    desk = manual_of(stool(False)).open()
    desk.button("Confirm 5 suggestions").click()
    assert (len(desk.records("connection")), len(desk.records("twin"))) == (4, 1)
    desk.button("0 and 1 connect").press("Enter")
    assert len(desk.records("connection")) == 3

    desk.row("Part 0").click()
    desk.row("Part 3").click(modifiers=["Shift"])
    desk.press("j")
    assert face_counts(desk) == [24, 48, 48]
    desk.press("k")
    expect(desk.row("Part 3")).to_be_visible()
    assert face_counts(desk) == [12, 48, 48, 12]

    desk.press("m")
    desk.page.get_by_label("move X").fill("40")
    desk.button("Duplicate").click()
    expect(desk.page.get_by_label("move X")).to_have_value("0")
    desk.page.get_by_label("move Y").fill("-15")
    desk.button("Add the copy").click()
    expect(desk.row("Part 4")).to_be_visible()
    with desk.page.expect_file_chooser() as chooser:
        desk.button("Replace with a file").click()
    chooser.value.set_files({"name": "foot.obj", "mimeType": "text/plain", "buffer": TETRAHEDRON.encode()})
    expect(desk.row("Part 4")).to_contain_text("4 faces")
    desk.button("Delete").click()
    assert face_counts(desk) == [12, 48, 48, 12]

    desk.press("n")
    box = desk.page.locator(".model-pane").bounding_box()
    desk.drag_pixels(
        (box["x"] + 3, box["y"] + 3), (box["x"] + box["width"] / 2, box["y"] + box["height"] - 3)
    )
    counts = face_counts(desk)
    assert 30 < counts[4] < 90
    assert sum(counts) == 120
    desk.press("Control+z", "Control+z")
    assert face_counts(desk) == [12, 48, 48, 12]


def test_steps_build_the_tree_and_point_out_faults(manual_of):
    desk = manual_of(stool(False)).open("Steps")
    desk.press(".")
    desk.looking_at(page=1).drag((60, 400), (500, 780))
    desk.drag((20, 60), (540, 380))
    assert [step["box"][1] < 100 for step in desk.records("step")] == [True, False]
    for name in ("1", "3"):
        desk.button(f"Add {name}").click()
    expect(desk.page.get_by_text("Parts in no step yet: 0, 2.")).to_be_visible()
    desk.press("ArrowRight")
    for name in ("1,3", "0"):
        desk.button(f"Add {name}").click()
    expect(desk.button("Go to step 2")).to_be_visible()

    desk.press("ArrowLeft")
    desk.button("Add 2").click()
    for joined in ("false", "true"):
        desk.button("Join 3 and 2").press("Enter")
        expect(desk.button("Join 3 and 2")).to_have_attribute("aria-pressed", joined)
    desk.press("ArrowRight")
    expect(desk.page.get_by_text("1,3 is used twice: step 1 built it into 1,2,3.").first).to_be_visible()
    desk.page.get_by_label("Parts of piece 1,3").select_option(label="Change to parts 1,2,3")
    expect(desk.page.locator(".sidebar .notice")).to_have_count(0)
    assert len(desk.records("join")) == 3

    desk.press("p")
    expect(desk.page.get_by_text("Playing step")).to_be_visible()
    desk.press("p", "Delete")
    assert (len(desk.records("step")), len(desk.records("piece"))) == (1, 3)


def test_one_length_sets_the_size_and_fittings_are_clicked_onto_the_model(manual_of):
    desk = manual_of(stool(True)).open()
    desk.row("Part 0").click()
    desk.page.get_by_label("Width (X)").fill("1000")
    desk.press("Enter")
    expect(desk.page.get_by_label("Depth (Z)")).to_have_value("760")

    desk.tab("Steps").press("ArrowRight", "f")
    corner = desk.model_corners(1)[0]
    desk.drag_pixels(corner)
    desk.page.get_by_label("Kind of fitting").select_option(label="Another kind…")
    desk.page.get_by_label("Name of the kind").fill("wing <nut>")
    desk.press("Enter")
    desk.page.get_by_label("Count").fill("4")
    desk.press("Enter")
    [fitting] = desk.records("fitting")
    assert (fitting["kind"], fitting["count"], len(fitting["places"])) == ("wing <nut>", 4, 1)
    assert desk.client.get(f"documents/{desk.scan['document']}/checks/")["findings"] == []
    desk.press("v", "Delete")
    assert desk.records("fitting") == []
    desk.press("Control+z")
    assert desk.records("fitting") == [fitting]


def test_changing_a_part_or_the_order_keeps_later_work_and_flags_it(manual_of):
    desk = manual_of(stool(True)).open()
    desk.row("Part 3").click()
    desk.press("m")
    desk.page.get_by_label("scale Z").fill("150")
    desk.button("Apply").click()
    expect(desk.button("Apply")).to_have_count(0)
    desk.tab("Steps")
    expect(desk.page.get_by_label("Parts 1,2,3 changed after it was annotated.")).to_be_visible()
    desk.button("They are right").click()
    expect(desk.page.get_by_label("Part 3 changed after it was annotated.")).to_have_count(0)
    desk.press("Control+ArrowDown")
    expect(desk.page.get_by_label("No earlier step builds 1,2,3.")).to_be_visible()
    assert len(desk.records("mask")) == len(desk.records("pose")) == 5


@pytest.fixture
def squares(manual_of):
    """A frame with a hole, and an open box whose base line runs on under a third, with a piece for each."""
    body = (
        outline("M10 10H70V70H10Z")
        + outline("M30 30H50V50H30Z")
        + outline("M100 70H390")
        + outline("M100 70V10H260")
        + outline("M260 10V70")
    )
    desk = manual_of(
        {"page.svg": svg_page(body, (400, 100)), "a.obj": TETRAHEDRON, "b.obj": TETRAHEDRON}
    ).open("Steps")
    desk.looking_at().drag((2, 2), (398, 98))
    for name in ("0", "1"):
        desk.button(f"Add {name}").click()
    return desk.tab("Strokes").looking_at(desk.records("step")[0]["box"])


def test_strokes_are_given_cut_and_undone_with_their_fill(squares):
    desk, (frame, box) = squares, squares.records("piece")
    desk.drag((5, 5), (80, 80))
    assert desk.mask(frame, 0)[[20, 40, 80], 40].tolist() == [True, True, False]
    desk.press("Control+z")
    assert not desk.mask(frame, 0).any()
    assert not len(painted(desk.snapshot(), "strokes", frame["id"]))
    desk.press("Control+Shift+z")
    assert desk.mask(frame, 0)[20, 40]

    desk.press("ArrowDown", "x")
    desk.click((260, 71))
    desk.press("v")
    desk.click((180, 71))
    desk.press("b")
    desk.drag((180, 12), (258, 30))
    assert desk.mask(box, 0)[[40, 70, 70], [180, 180, 330]].tolist() == [True, True, False]
    desk.press("l")
    desk.page.keyboard.down("Shift")
    desk.drag((90, 4), (280, 4), (280, 90), (90, 90))
    assert not desk.mask(box, 0).any()
    assert [mask["id"] for mask in desk.records("mask")] == [frame["id"]]


def test_masks_take_seeds_lines_and_the_brush(squares):
    desk, (frame, box) = squares, squares.records("piece")
    desk.drag((5, 5), (80, 80))
    desk.press("ArrowDown")
    desk.click((180, 10))
    desk.tab("Masks").press("v")
    desk.click((40, 40))
    assert desk.mask(frame, 0)[[20, 40], 40].tolist() == [True, False]
    assert not desk.mask(box, 0)[30, 130]
    desk.press("l")
    desk.drag((100, 70), (260, 10))
    assert desk.mask(box, 0)[30, 130]

    desk.press("ArrowUp", "b")
    desk.drag((40, 85), (130, 30))
    assert desk.mask(frame, 0)[[85, 30], [40, 130]].all()
    assert not (desk.mask(frame, 0) & desk.mask(box, 0)).any()
    retouched = desk.mask(frame, 0)
    desk.press("v")
    desk.click((40, 40))
    expect(desk.page.get_by_text("Masks filled from the strokes")).to_be_visible()
    assert (desk.mask(frame, 0) == retouched).all()
    desk.press("Enter")
    assert desk.mask(frame, 0)[[40, 85], 40].tolist() == [True, False]


def test_keypoints_give_a_pose_and_a_wrong_one_is_named(manual_of):
    desk = manual_of(stool(True)).open("Poses")
    expect(desk.page.locator("image.overlay")).to_be_visible()
    step, piece = desk.records("step")[0], desk.records("piece")[0]
    truth = DRAWINGS[1].camera("1")
    pose = desk.looking_at(step["box"], 1).pair_up(piece, truth.project, 7)
    assert pose["rms"] < 1
    assert np.abs(np.array(pose["extrinsic"]) - truth.extrinsic)[:3, :3].max() < 0.05
    expect(desk.page.locator(".pose-fit")).to_contain_text(re.compile(r"IoU (0.9|1.0)"))

    pixel = desk.records("keypoint")[2]["pixel"]
    desk.drag(pixel, np.add(pixel, (30, 10)))
    expect(desk.row("Pair 3")).to_contain_text("likely wrong")
    desk.press("Control+z")
    assert next(each for each in desk.records("pose") if each["id"] == piece["id"]) == pose
    for number in (7, 6, 5, 4):
        desk.button(f"Delete pair {number}").click()
    expect(desk.page.get_by_text("A pose needs 4 pairs. Add 1 more.")).to_be_visible()
    assert piece["id"] not in [each["id"] for each in desk.records("pose")]


@needs_data
def test_a_real_bench_is_annotated_from_its_bare_files_through_to_export(manual_of, admin, project):
    root = DATA / "ikea-manual"
    paths = [root / "pdfs/Bench/applaro/0.pdf", *(root / "parts/Bench/applaro").iterdir()]
    truth = main_data({ikea.INDEX: (root / ikea.INDEX).read_bytes()})[0]
    desk = manual_of({str(path.relative_to(root)): path.read_bytes() for path in paths}).open()
    assert desk.scan["export_id"] == "Bench/applaro"
    to_original = np.linalg.inv(desk.scan["transform"])
    desk.button("Confirm 5 suggestions").click()
    desk.tab("Steps").press(".", ".", ".")
    for step in truth["steps"]:
        drawn = np.argwhere(np.any([decoded(mask) for mask in step["masks"]], axis=0))[:, ::-1]
        desk.looking_at(page=3).drag(drawn.min(axis=0) - 20, drawn.max(axis=0) + 20)
        for name in step["parts"]:
            desk.button(f"Add {name}").click()

    for number, (step, ours) in enumerate(zip(truth["steps"], desk.records("step"), strict=True), 1):
        pieces = [piece for piece in desk.records("piece") if piece["step"] == ours["id"]]
        masks = [decoded(mask) for mask in step["masks"]]
        desk.tab("Strokes").page.get_by_label("Step", exact=True).select_option(index=number - 1)
        desk.looking_at(ours["box"], 3).press("l")
        order = np.argsort([-mask.sum() for mask in masks])
        # A lasso around a frame also takes what shows through it, so that is given back.
        through = masks[order[0]] & binary_fill_holes(masks[order[-1]])
        for i, area in (*((i, masks[i]) for i in order), (order[0], through)):
            desk.page.locator("[aria-label=Pieces] .row-name").nth(i).click()
            desk.lasso(area)
        desk.tab("Masks").press("v")
        desk.click_holes(pieces, np.any(masks, axis=0), 3)
        desk.press("g")  # a hand and an arrow hide some of the outlines
        for i, piece in enumerate(pieces):
            desk.page.locator("[aria-label=Pieces] .row-name").nth(i).click()
            desk.click_missing(piece, masks[i], 3)
        desk.tab("Poses")
        for i, piece in enumerate(pieces):
            desk.page.locator("[aria-label=Pieces] .row-name").nth(i).click()
            camera = Pose(np.array(step["intrinsics"][i]), np.array(step["extrinsics"][i]), 0)
            desk.pair_up(
                piece, lambda points, camera=camera: camera.project(transform_points(to_original, points)), 7
            )

    admin.post(f"documents/{desk.scan['document']}/review/", {"action": "approve"})
    job = admin.finished(admin.post(f"projects/{project['id']}/exports/", {"format": "ikea-manual"}))
    assert job["result"]["notices"] == []
    files = unzipped(admin.http.get(f"/api/jobs/{job['id']}/download/").content)
    [exported] = main_data(files)
    assert exported["connection_relation"] == truth["connection_relation"]
    assert [sorted(exported["assembly_tree"][0]), *exported["assembly_tree"][1:]] == truth["assembly_tree"]
    for ours, theirs in zip(exported["steps"], truth["steps"], strict=True):
        assert (ours["parts"], ours["page_id"]) == (theirs["parts"], theirs["page_id"])
        overlaps = [iou(decoded(a), decoded(b)) for a, b in zip(ours["masks"], theirs["masks"], strict=True)]
        turns = np.abs(np.subtract(ours["extrinsics"], theirs["extrinsics"]))[:, :3, :3].max(axis=(1, 2))
        assert min(overlaps) > 0.85
        assert turns.max() < 0.06
