"""Regions, found poses, masks from poses and proposed steps, over REST."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from annotator.demo.stool import DRAWINGS, part
from annotator.documents.runs import from_runs
from annotator.geometry.drawings.step_numbers import step_boxes
from annotator.geometry.pose.projection import iou
from tests.harness.manuals import TETRAHEDRON, as_pose, outline, records_in, rotation_error, stool, svg_page
from tests.harness.ops import change, uid

# A board with a gap in its outline, a thin side and a screw hole; and a neighbour that shares a line.
BOARDS = "".join(
    map(outline, ("M44 10H100V80H10V10H38", "M10 80V84H100V80", "M50 40h8v8h-8Z", "M100 10H180V80H100"))
)


@pytest.fixture
def painter(lab, manual_of):
    """Imports a page of 200 by 100 pixels with pieces "a" and "b". Gives a function that paints and saves."""

    def make(page):
        manual = manual_of({"page": page, "a.obj": TETRAHEDRON})
        pieces = (change(name, "piece", step=uid("step"), parts=[], order=0) for name in "ab")
        lab.admin.edit(manual, change("step", "step", page=0, box=(0, 0, 200, 100), order=0), *pieces)
        labels = {"pixels": np.full(20_000, ""), "strokes": np.full(manual["pages"][0]["bits"], "")}

        def paint(name, *path, erase=False, spare_others=False):
            body = {"piece": uid(name), "path": path, "erase": erase, "spare_others": spare_others}
            answer = lab.annotator.ok("post", f"manuals/{manual['id']}/regions/", body)
            for array, values in labels.items():
                for label, runs in ((name, answer[array]), ("", answer[f"lost_{array}"])):
                    values[from_runs(runs, len(values))] = label
                    op = {"op": "paint", "array": f"{array}.0/{uid('step')}", "runs": runs}
                    lab.annotator.edit(manual, op | {"label": uid(label) if label else None})
            return labels["pixels"].reshape(100, 200), labels["strokes"]

        return paint

    return make


def test_a_click_takes_its_region_with_sliver_detail_and_strokes_despite_a_gap(painter):
    paint = painter(svg_page(BOARDS))
    pixels, strokes = paint("a", (30, 50))
    assert pixels[[50, 82, 44, 50, 4, 50], [30, 50, 54, 10, 41, 140]].tolist() == ["a", "a", "a", "a", "", ""]
    assert 0.6 < (strokes == "a").mean() < 0.75
    pixels, strokes = paint("b", (140, 50))
    assert pixels[50, [97, 103]].tolist() == ["a", "b"]
    assert (strokes != "").mean() > 0.97
    pixels, strokes = paint("a", (30, 50), erase=True)
    assert (pixels[:, :96] == "").all()
    assert (pixels[15:75, 103:178] == "b").all()
    assert (strokes == "a").mean() < 0.12


def test_a_drag_takes_what_it_crosses_but_never_the_paper(painter):
    paint = painter(svg_page(BOARDS))
    assert (paint("a", (190, 50), (-500, 9000))[0] == "").all()
    assert paint("a", (3, 30), (197, 30))[0][30, [3, 30, 140, 197]].tolist() == ["", "a", "a", ""]
    assert paint("b", (140, 50))[0][30, [30, 140]].tolist() == ["a", "b"]


def test_a_drag_that_spares_others_takes_none_of_their_pixels_or_strokes(painter):
    paint = painter(svg_page(BOARDS))
    had = [labels == "a" for labels in paint("a", (30, 50))]
    pixels, strokes = paint("b", (3, 30), (197, 30), spare_others=True)
    assert ((pixels == "a") == had[0]).all()
    assert ((strokes == "a") == had[1]).all()
    assert pixels[50, 140] == "b"
    assert "b" not in pixels[:, :90]


def test_a_tinted_scan_has_regions_too(painter):
    picture = Image.new("L", (400, 200), 190)
    ImageDraw.Draw(picture).rectangle((40, 40, 160, 160), outline=70, width=3)
    picture.save(scan := io.BytesIO(), "PDF", resolution=192)
    square = np.zeros((100, 200), bool)
    square[20:81, 20:81] = True
    assert iou(painter(scan.getvalue())("a", (50, 50))[0] == "a", square) > 0.93


@pytest.fixture
def annotated(lab, manual_of):
    manual = manual_of(stool(True))
    snapshot = lab.admin.snapshot(manual)
    poses = {pose.pop("id"): pose for pose in records_in(snapshot, "pose")}
    return manual, f"manuals/{manual['id']}", poses


def test_one_job_poses_the_pieces_that_lack_one_and_changes_nothing(lab, annotated):
    manual, path, poses = annotated
    assert "No piece has a mask but no pose" in lab.annotator.post(f"/api/{path}/poses/", {}).json()["detail"]
    wanted = list(poses)[:2]
    revision = lab.annotator.edit(manual, *({"op": "delete", "kind": "pose", "id": key} for key in wanted))[
        "revision"
    ]
    job = lab.annotator.ok("get", f"jobs/{lab.annotator.ok('post', f'{path}/poses/', {})['id']}/")
    found = {each["piece"]: each for each in job["result"]["pieces"]}
    assert found.keys() == set(wanted)
    for key, each in found.items():
        assert each["ious"][0] > 0.95
        assert each["poses"][0]["intrinsic"][0][2] == pytest.approx(559.371 / 2)
        assert np.abs(np.subtract(each["poses"][0]["extrinsic"], poses[key]["extrinsic"]))[:3, :3].max() < 0.1
    assert lab.admin.snapshot(manual)["revision"] == revision
    assert lab.outsider.post(f"/api/{path}/poses/", {}).status_code == 404
    assert lab.admin.post(f"/api/{path}/poses/", {"pieces": [uid("none")]}).status_code == 400


def test_without_a_mask_a_pose_snaps_to_the_regions_and_proposes_them(lab, annotated):
    manual, path, poses = annotated
    step = records_in(lab.admin.snapshot(manual), "step")[0]
    key = next(
        each["id"] for each in records_in(lab.admin.snapshot(manual), "piece") if each["step"] == step["id"]
    )
    clearing = {"op": "relabel", "source": key, "target": None}
    lab.admin.edit(
        manual, *(clearing | {"array": f"{array}.1/{step['id']}"} for array in ("pixels", "strokes"))
    )
    job = lab.admin.ok("post", f"{path}/poses/", {"pieces": [key]})
    assert "empty" in lab.admin.ok("get", f"jobs/{job['id']}/")["result"]["pieces"][0]["problem"]

    poses[key]["extrinsic"][0][3] += 0.008
    fit = lab.admin.ok("post", f"{path}/refine/", {"piece": key, "camera": poses[key]})
    camera = {name: fit[name] for name in ("intrinsic", "extrinsic")}
    answer = lab.admin.ok("post", f"{path}/mask-from-pose/", {"piece": key, "camera": camera})
    mask = np.zeros((794, 559), bool)
    mask.flat[from_runs(answer["pixels"], mask.size)] = True
    assert iou(mask, DRAWINGS[1].masks() == 1) > 0.85
    assert sum(answer["strokes"][1::2]) > 500


@pytest.mark.parametrize("tool", ["refine", "mask-from-pose"])
@pytest.mark.parametrize("value", [0, 1, -1e300])
def test_a_senseless_camera_is_no_fault_of_the_server(lab, annotated, tool, value):
    _, path, poses = annotated
    camera = {"intrinsic": [[value] * 3] * 3, "extrinsic": [[value] * 4] * 4}
    assert (
        lab.admin.post(f"/api/{path}/{tool}/", {"piece": next(iter(poses)), "camera": camera}).status_code
        == 400
    )


def test_review_puts_a_close_call_before_a_low_iou(lab, annotated):
    manual, _, poses = annotated
    poor, close, clear = list(poses)[:3]
    poses[poor]["extrinsic"][0][3] += 1
    changes = {poor: poses[poor], close: {"lead": 0.01}, clear: {"lead": 0.2}}
    lab.annotator.edit(
        manual,
        *({"op": "set", "kind": "pose", "id": key, "fields": fields} for key, fields in changes.items()),
    )
    walk = lab.verifier.ok("get", f"documents/{manual['document']}/checks/")["walk"]
    assert [stop["id"] for stop in walk[:2]] == [close, poor]
    assert walk[0]["reasons"] == ["Another pose fits about as well."]


def test_steps_are_proposed_from_their_numbers_and_not_from_a_title(lab, annotated):
    cover, boxes = (lab.admin.ok("get", f"{annotated[1]}/pages/{page}/steps/")["boxes"] for page in (0, 1))
    assert cover == []
    for (left, top, right, bottom), drawing in zip(boxes, DRAWINGS[1:], strict=True):
        assert drawing.masks()[top:bottom, left:right].sum() == drawing.masks().sum()
    assert boxes[0][3] < boxes[1][1]


@pytest.mark.parametrize("is_double", [False, True])
def test_boxes_stay_on_their_page_and_a_number_amid_a_page_is_no_step(is_double):
    sheet = Image.new("L", (560 * (1 + is_double), 790), 255)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(40)
    for corner, number in (((40, 30), "3"), ((500, 380), "4"), ((820, 300), "5")):
        pen.text(corner, number, 0, font, stroke_width=1)
    for drawn in ((90, 90, 400, 330), (70, 440, 440, 700), (640, 380, 1000, 700)):
        pen.rectangle(drawn, outline=0)
    first, second = step_boxes(np.array(sheet))
    assert first[3] < second[1]
    assert second[0] < 70 < 440 < second[2] < 560


def proposed(lab, path, **question):
    job = lab.annotator.ok("post", f"{path}/step-proposals/", question)
    assert lab.admin.get(f"/api/{path}/step-proposals/{job['id']}/").status_code == 404
    return lab.annotator.ok("get", f"{path}/step-proposals/{job['id']}/")["pieces"]


def test_a_posed_piece_proposes_the_others_masks_and_poses_and_keeps_its_own(lab, annotated):
    manual, path, poses = annotated
    snapshot = lab.admin.snapshot(manual)
    step = records_in(snapshot, "step")[0]["id"]
    _, *others = (each["id"] for each in records_in(snapshot, "piece") if each["step"] == step)
    lab.annotator.edit(
        manual,
        *({"op": "relabel", "array": f"pixels.1/{step}", "source": key, "target": None} for key in others),
        *({"op": "delete", "kind": kind, "id": key} for key in others for kind in ("mask", "pose")),
    )
    pieces = {piece["id"]: piece for piece in proposed(lab, path, step=step)}
    assert pieces.keys() == set(others)
    for number, key, index in zip((2, 3), others, (3, 2), strict=True):
        mask = np.zeros((794, 559), bool)
        mask.flat[from_runs(pieces[key]["pixels"], mask.size)] = True
        assert iou(mask, DRAWINGS[1].masks() == number) > 0.8
        assert rotation_error(part(index), as_pose(pieces[key]["pose"]), as_pose(poses[key])) < 0.02


def test_blank_paper_has_no_step_and_a_senseless_place_is_refused(lab, annotated):
    path, place = annotated[1], {"page": 1, "box": (0, 0, 9, 9)}
    assert proposed(lab, path, place=place) == []
    wrong = [{"page": 7}, {"box": (50, 50, 20, 20)}, {"after": uid("none")}]
    for question in ({}, {"step": uid("none")}, *({"place": place | each} for each in wrong)):
        assert lab.annotator.post(f"/api/{path}/step-proposals/", question).status_code == 400
    assert lab.outsider.post(f"/api/{path}/step-proposals/", {"place": place}).status_code == 404
