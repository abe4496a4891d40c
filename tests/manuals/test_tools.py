"""Fill, pose and the part tools over REST, and the rules of a manual's document."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw

from annotator.demo.stool import DRAWINGS, part
from annotator.documents.runs import from_runs
from annotator.geometry.pose.projection import iou
from tests.harness.manuals import TETRAHEDRON, outline, painted, records_in, stool, svg_page
from tests.harness.ops import change, uid

PIXELS = f"pixels.0/{uid('step')}"


def paint(array, key, *runs):
    return {"op": "paint", "array": array, "label": uid(key), "runs": runs}


def delete(key, kind):
    return {"op": "delete", "kind": kind, "id": uid(key)}


@pytest.fixture
def stepped(lab, manual_of):
    """Imports a page of 200 by 100 pixels, with a step whose piece "a" has all its strokes."""

    def make(page, box=(0, 0, 200, 100)):
        manual = manual_of({"page": page, "a.obj": TETRAHEDRON})
        [only] = lab.admin.records(manual, "part")
        lab.admin.edit(
            manual,
            change("step", "step", page=0, box=box, order=0),
            change("a", "piece", step=uid("step"), parts=[only], order=0),
            paint(f"strokes.0/{uid('step')}", "a", 0, manual["pages"][0]["bits"]),
        )
        return manual

    return make


def filled(person, manual, step=None, shape=(100, 200)):
    masks = np.zeros(shape, np.uint8)
    answer = person.ok("post", f"manuals/{manual['id']}/fill/", {"step": step or uid("step")})
    for number, mask in enumerate(answer["masks"], 1):
        pixels = from_runs(mask["runs"], masks.size)
        assert not masks.flat[pixels].any()
        masks.flat[pixels] = number
    return masks


def test_a_small_gap_closes_and_a_seed_empties_a_hole(lab, stepped):
    manual = stepped(svg_page(outline("M60 10H190V90H10V10H48") + outline("M80 30H120V70H80Z")))
    assert filled(lab.admin, manual)[[5, 50, 50], [55, 40, 100]].tolist() == [0, 1, 1]
    lab.admin.edit(manual, change("hole", "seed", step=uid("step"), at=[100, 50]))
    assert filled(lab.admin, manual)[[5, 50, 50], [55, 40, 100]].tolist() == [0, 1, 0]


def test_fill_stays_inside_its_step(lab, stepped):
    manual = stepped(
        svg_page(outline("M10 10H60V90H10Z") + outline("M80 10H190V90H80Z")), box=(0, 0, 100, 100)
    )
    masks = filled(lab.admin, manual)
    assert masks[50, 30] == 1
    assert not masks[:, 100:].any()


def test_a_scanned_page_fills_up_to_its_ink(lab, stepped):
    picture = Image.new("L", (400, 200), 245)
    ImageDraw.Draw(picture).rectangle((40, 40, 160, 160), outline=20, width=3)
    picture.save(scan := io.BytesIO(), "PDF", resolution=192)
    manual = stepped(scan.getvalue())
    assert manual["pages"][0]["bits"] == 0
    lab.admin.edit(manual, change("in", "seed", step=uid("step"), at=[50, 50], piece=uid("a")))
    lab.admin.edit(manual, change("paper", "seed", step=uid("step"), at=[150, 50], piece=uid("a")))
    square = np.zeros((100, 200), bool)
    square[20:81, 20:81] = True
    assert iou(filled(lab.admin, manual) == 1, square) > 0.93


def test_the_stool_fills_as_it_was_drawn_and_its_poses_agree(lab, manual_of):
    manual = manual_of(stool(True))
    snapshot = lab.admin.snapshot(manual)
    step, rail = records_in(snapshot, "step")[0], records_in(snapshot, "piece")[2]
    assert iou(filled(lab.admin, manual, step["id"], (794, 559)) == 2, DRAWINGS[1].masks() == 2) > 0.85
    assert min(lab.admin.ok("get", f"manuals/{manual['id']}/scores/")["iou"].values()) > 0.99

    points = part(3).vertices
    pairs = [
        {"point": a, "pixel": b}
        for a, b in zip(points.tolist(), DRAWINGS[1].camera("3").project(points)[:, :2].tolist(), strict=True)
    ]

    def solve(pairs):
        return lab.admin.ok("post", f"manuals/{manual['id']}/pose/", {"piece": rail["id"], "pairs": pairs})

    pose = solve(pairs)["pose"]
    assert (pose["rms"], pose["iou"], pose["intrinsic"][0][0]) == pytest.approx((0, 1, 1500), abs=0.02)
    assert pose["overlay"].startswith("data:image/png")
    pairs[6]["pixel"] = [20, 700]
    answer = solve(pairs)
    assert (answer["pose"], answer["suspect"]) == (None, 6)
    assert "pair 7" in answer["problem"]
    assert solve(pairs[:2]) == {
        "pose": None,
        "other": None,
        "suspect": None,
        "problem": "A pose needs 4 pairs. Add 2 more.",
    }


def test_a_mirrored_copy_is_stored_right_side_out(lab, stepped):
    from annotator.manuals import store
    from annotator.manuals.models import Manual

    manual = stepped(svg_page(""))
    path, mirror = f"manuals/{manual['id']}/copies/", np.diag([-1.0, 1, 1, 1])
    assert lab.admin.ok("post", path, {"runs": [0, 4], "matrix": mirror.tolist()}) == {"runs": [4, 4]}
    mesh = store.load_mesh(Manual.objects.get())
    assert mesh.normals[4:] == pytest.approx(mesh.normals[:4] * (-1, 1, 1))
    assert (
        lab.admin.post(f"/api/{path}", {"runs": [0, 4], "matrix": (0 * mirror).tolist()}).status_code == 400
    )


def test_late_work_on_a_deleted_step_brings_it_back(lab, stepped):
    manual = stepped(svg_page(""))
    seen = lab.admin.snapshot(manual)["revision"]
    lab.admin.edit(manual, delete("a", "piece"), delete("step", "step"))
    assert lab.colleague.edit(manual, paint(PIXELS, "a", 5, 10), base=seen)["notices"]
    assert list(lab.admin.records(manual, "step")) == [uid("step")]
    lab.admin.edit(manual, delete("a", "piece"))
    assert len(painted(lab.admin.snapshot(manual), "pixels", uid("a"))) == 10
    assert not len(painted(lab.admin.snapshot(manual, revision=seen), "pixels", uid("a")))


@pytest.mark.parametrize(
    "op",
    [
        paint("faces", "a", 0, 1),
        paint("pixels.0/", "a", 0, 1),
        paint(f"pixels.1/{uid('step')}", "a", 0, 1),
        paint(PIXELS, "a", 20_000, 1),
        change("step", "step", page=1),
        change("step", "step", box=[9, 9, 9, 20]),
        change("b", "piece", step=uid("none"), parts=[], order=1),
        change("b", "mask", made="filled"),
    ],
)
def test_an_unsound_edit_is_refused(lab, stepped, op):
    assert lab.admin.send(stepped(svg_page("")), op).status_code == 400
