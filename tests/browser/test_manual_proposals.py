"""A manual annotated with the machine's help."""

import re

import numpy as np
from playwright.sync_api import expect

from annotator.demo.stool import DRAWINGS
from annotator.formats.bundle import Bundle
from annotator.formats.datasets import ikea
from annotator.formats.meshes.readers import read_mesh
from annotator.geometry import Pose
from annotator.geometry.mesh.triangles import joined
from annotator.geometry.pose.projection import iou, silhouette
from tests.harness.data import DATA, needs_data
from tests.harness.exports import unzipped
from tests.harness.manual_browser import ManualWorkspace
from tests.harness.manuals import as_pose, decoded, main_data, painted, stool


def test_a_step_is_proposed_whole_corrected_and_skipped_for_good(manual_of, open_page, admin):
    desk = manual_of(stool(False)).open("Steps")
    desk.press("g")
    expect(desk.proposed_step().page.locator(".banner")).to_contain_text("joins 3 pieces")
    assert desk.records("step") == []
    desk.row("Part 3").click()
    desk.button("Accept Enter").dblclick()
    assert [len(desk.records(kind)) for kind in ("step", "piece", "join", "mask", "pose")] == [1, 3, 2, 2, 2]
    desk.press("Control+z")
    assert desk.records("step") == desk.records("mask") == []

    desk.proposed_step().button("Take 2 out of the step").click()
    expect(desk.page.locator(".banner")).to_contain_text("Proposed for 2 pieces")
    desk.press("Enter", "x")
    assert [len(desk.records(kind)) for kind in ("step", "piece", "pose", "skip")] == [1, 2, 2, 1]
    other = ManualWorkspace(open_page(admin), admin, desk.scan).open("Steps")
    other.press("g")
    expect(other.page.get_by_text("Skipped. Click to make it a step.")).to_be_visible()
    expect(other.page.locator(".banner")).to_have_count(0)


def test_regions_and_poses_arrive_as_proposals(manual_of):
    desk = manual_of(stool(False)).open("Steps")
    desk.press(".")
    desk.looking_at(page=1).drag((20, 60), (540, 380))
    desk.button("Add 3").click()
    [step], [rail], truth = desk.records("step"), desk.records("piece"), DRAWINGS[1].masks() == 2

    rows, columns = np.nonzero(truth)
    desk.tab("Masks").looking_at(step["box"], 1)
    desk.drag((columns.min() + 20, rows.min() - 5), (columns.max() - 3, rows.max() - 12))
    assert iou(desk.mask(rail, 1), truth) > 0.85
    assert len(painted(desk.snapshot(), "strokes", rail["id"])) > 150
    desk.press("Control+z")
    assert not desk.mask(rail, 1).any()
    desk.press("Control+Shift+z")

    desk.tab("Poses").press("g")
    expect(desk.button("Proposed pose 2")).to_contain_text("IoU")
    assert desk.records("pose") == []
    desk.reload().press("j", "Enter")
    [second] = desk.records("pose")
    desk.press("Control+z")
    desk.button("Proposed pose 1").click()
    desk.press("Enter")
    [first] = desk.records("pose")
    assert first["lead"] > second["lead"]
    expect(desk.page.locator(".pose-fit")).to_contain_text(re.compile(r"IoU (0.9|1.0)"))


def test_a_pose_is_dragged_snapped_and_predicts_keypoints_and_a_mask(manual_of):
    desk = manual_of(stool(True)).open("Poses")
    step, piece = desk.records("step")[0], desk.records("piece")[0]
    truth, banner = DRAWINGS[1].camera("1"), desk.page.locator(".banner")
    expect(desk.page.locator("image.overlay")).to_be_visible()
    desk.looking_at(step["box"], 1).press("t")

    def offset():
        pose = next(each for each in desk.records("pose") if each["id"] == piece["id"])
        return np.subtract(*(each.project([(-0.25, 0, 0)])[0, :2] for each in (as_pose(pose), truth)))

    desk.page.keyboard.down("Control")
    desk.drag((200, 200), (212, 208))
    desk.page.keyboard.up("Control")
    desk.press("Enter")
    assert np.abs(offset() - (12, 8)).max() < 1
    for key in ("r", "u"):
        desk.press(key)
        expect(banner).to_contain_text("A proposed pose")
        desk.snapshot()
        desk.press("Enter")
        assert np.abs(offset()).max() < 1

    desk.press("v")
    desk.drag_pixels(desk.model_corners(1)[0])
    expect(desk.page.locator(".aim.predicted")).to_have_count(1)
    desk.press("Enter")
    [keypoint] = desk.records("keypoint")
    assert np.abs(truth.project([keypoint["point"]])[0, :2] - keypoint["pixel"]).max() < 2

    before = desk.mask(piece, 1)
    desk.press("k")
    expect(banner).to_contain_text("A proposed mask")
    assert (desk.mask(piece, 1) == before).all()
    desk.press("Enter")
    assert 0.85 < iou(desk.mask(piece, 1), before) < 1


@needs_data
def test_a_real_table_is_annotated_by_confirming_proposed_steps(manual_of, admin, project, tmp_path):
    root, name = DATA / "ikea-manual", "gladom"
    paths = [root / f"pdfs/Table/{name}/0.pdf", *(root / f"parts/Table/{name}").iterdir()]
    truth = next(
        each for each in main_data({ikea.INDEX: (root / ikea.INDEX).read_bytes()}) if each["name"] == name
    )
    desk = manual_of({str(path.relative_to(root)): path.read_bytes() for path in paths}).open()
    desk.page.get_by_role("button", name="suggestions").click()
    desk.tab("Steps").press("g")
    for _ in truth["steps"]:  # the second drawing only adds a screw, and is passed over
        desk.proposed_step().press("Enter")
    expect(desk.page.locator(".banner")).to_have_count(0)

    wanted = {"format": "ikea-manual", "include_unapproved": True}
    job = admin.finished(admin.post(f"projects/{project['id']}/exports/", wanted))
    assert job["result"]["notices"] == []
    files = unzipped(admin.http.get(f"/api/jobs/{job['id']}/download/").content)
    for path in paths[1:]:
        (tmp_path / path.name).write_bytes(files[str(path.relative_to(root))])
    [exported], parts = main_data(files), Bundle.of_folder(tmp_path)
    for ours, theirs in zip(exported["steps"], truth["steps"], strict=True):
        assert (ours["page_id"], len(ours["parts"])) == (theirs["page_id"], len(theirs["parts"]))
        drawn, posed = np.any([decoded(mask) for mask in theirs["masks"]], axis=0), []
        for piece, *camera in zip(ours["parts"], ours["intrinsics"], ours["extrinsics"], strict=True):
            mesh = joined([read_mesh(parts, f"{i:02d}.obj").mesh for i in ikea.indices_in(piece)])
            posed.append(silhouette(mesh, Pose(*map(np.array, camera), 0), drawn.shape))
        assert iou(np.any([decoded(mask) for mask in ours["masks"]], axis=0), drawn) > 0.8
        assert iou(np.any(posed, axis=0), drawn) > 0.5
