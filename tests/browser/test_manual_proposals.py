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
from tests.harness.manuals import as_pose, decoded, main_data, painted, stool


def test_steps_regions_and_poses_arrive_as_proposals(manual_of):
    desk = manual_of(stool(False)).open("Steps")
    desk.press("g")
    expect(desk.page.locator(".step-box.proposed")).to_have_count(2)
    assert desk.records("step") == []
    desk.press("Enter", "x")
    [step] = desk.records("step")
    desk.button("Add 3").click()
    [rail], truth = desk.records("piece"), DRAWINGS[1].masks() == 2

    rows, columns = np.nonzero(truth)
    desk.tab("Masks").looking_at(step["box"], 1)
    desk.drag((columns.min() + 20, rows.min() - 5), (columns.max() - 3, rows.max() - 12))
    assert iou(desk.mask(rail, 1), truth) > 0.85
    assert len(painted(desk.snapshot(), "strokes", rail["id"])) > 150
    desk.press("Control+z")
    assert not desk.mask(rail, 1).any()
    desk.press("Control+Shift+z")

    desk.tab("Pose").press("g")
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
    desk = manual_of(stool(True)).open("Pose")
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
def test_a_real_chair_is_annotated_with_region_clicks_and_accepted_poses_alone(
    manual_of, admin, project, tmp_path
):
    root, name = DATA / "ikea-manual", "stefan"
    paths = [root / f"pdfs/Chair/{name}/0.pdf", *(root / f"parts/Chair/{name}").iterdir()]
    truth = next(
        each for each in main_data({ikea.INDEX: (root / ikea.INDEX).read_bytes()}) if each["name"] == name
    )
    desk = manual_of({str(path.relative_to(root)): path.read_bytes() for path in paths}).open()
    desk.page.get_by_role("button", name="suggestions").click()
    desk.tab("Steps").press("g")
    desk.snapshot()
    for step in truth["steps"]:
        desk.page.get_by_role("combobox", name="Page").select_option(index=step["page_id"] - 1)
        desk.looking_at(page=step["page_id"] - 1).click(np.argwhere(decoded(step["masks"][0]))[0, ::-1])
        for piece in step["parts"]:
            desk.button(f"Add {','.join(map(str, sorted(ikea.indices_in(piece))))}").click()

    desk.tab("Masks")
    for number, (step, ours) in enumerate(zip(truth["steps"], desk.records("step"), strict=True)):
        desk.page.get_by_label("Step", exact=True).select_option(index=number)
        desk.looking_at(ours["box"], ours["page"])
        for piece, mask in zip(
            (each for each in desk.records("piece") if each["step"] == ours["id"]), step["masks"], strict=True
        ):
            desk.paint_regions(piece, decoded(mask), ours["page"])
            desk.press("ArrowDown")
    desk.tab("Pose").press("Control+g")
    expect(desk.button("Proposed pose 1")).to_contain_text("IoU")
    desk.press("Shift+Enter")
    assert desk.records("keypoint") == []

    wanted = {"format": "ikea-manual", "include_unapproved": True}
    job = admin.finished(admin.post(f"projects/{project['id']}/exports/", wanted))
    assert job["result"]["notices"] == []
    files = unzipped(admin.http.get(f"/api/jobs/{job['id']}/download/").content)
    for path in paths[1:]:
        (tmp_path / path.name).write_bytes(files[str(path.relative_to(root))])

    def overlap(entry, folder):
        """Of an entry's poses with the dataset's masks."""
        parts, ious = Bundle.of_folder(folder), []
        for ours, theirs in zip(entry["steps"], truth["steps"], strict=True):
            for piece, *camera, mask in zip(
                ours["parts"],
                ours["intrinsics"],
                ours["extrinsics"],
                map(decoded, theirs["masks"]),
                strict=True,
            ):
                mesh = joined([read_mesh(parts, f"{i:02d}.obj").mesh for i in ikea.indices_in(piece)])
                ious.append(iou(silhouette(mesh, Pose(*map(np.array, camera), 0), mask.shape), mask))
        return np.mean(ious)

    assert overlap(main_data(files)[0], tmp_path) >= overlap(truth, paths[1].parent)
