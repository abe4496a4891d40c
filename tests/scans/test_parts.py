"""Finding an object's doors and drawers, and outlining them in its front view, over REST."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from tests.harness.cabinets import DOORS, FRONT, UPRIGHT, faces_of, painting, row_of_doors
from tests.harness.exports import MultiScan, export
from tests.harness.kitchens import iou
from tests.harness.ops import label, mark_private, uid
from tests.harness.server import label_names
from tests.scans.test_proposals import accept, ask, ids_of, propose

CABINET = uid("cabinet")
NAMES = [f"cabinet.1:door.{number}" for number in (1, 2, 3)]


def painted_cabinet(lab, category="cabinet", **fields):
    scan = lab.admin.import_scan(row_of_doors(), **fields)
    lab.admin.edit(scan, UPRIGHT, *painting("cabinet", category, DOORS >= 0))
    return scan


@pytest.fixture
def cabinet(lab):
    return painted_cabinet(lab)


@pytest.fixture
def with_doors(lab, cabinet):
    accept(lab.annotator, cabinet, propose(lab.annotator, cabinet, task="parts")["items"])
    return cabinet


def joints(lab, scan):
    names = label_names(lab.admin.snapshot(scan))
    return {names[key]: fields for key, fields in lab.admin.records(scan, "joint").items()}


def front(lab, scan, **more):
    return lab.annotator.ok("post", f"scans/{scan['id']}/front/", {"label": CABINET, **more})


def outlining(lab, scan, view, **more):
    body = {"label": CABINET, "axes": view["axes"], "outlines": view["outlines"], **more}
    return lab.annotator.post(f"/api/scans/{scan['id']}/front-parts/", body)


def apply(lab, scan, view, **more):
    return lab.annotator.edit(scan, *outlining(lab, scan, view, **more).json()["ops"])


def test_each_door_is_an_item_with_its_hinge_away_from_its_handle(lab, cabinet):
    items = propose(lab.annotator, cabinet, task="parts", label=CABINET)["items"]
    assert [item["title"] for item in items] == NAMES
    assert all(iou(FRONT, faces_of(item, len(DOORS)), i == DOORS) > 0.95 for i, item in enumerate(items))
    entry = accept(lab.annotator, cabinet, items)
    found = joints(lab, cabinet)
    assert [found[name]["origin"][0] for name in NAMES] == pytest.approx([0, 1, 1.5], abs=0.03)
    assert [found[name]["axis"][2] for name in NAMES] == pytest.approx([-1, 1, 1])  # each opens outward
    MultiScan(export(lab.admin), cabinet["export_id"]).check_rules()
    assert propose(lab.annotator, cabinet, task="parts", label=CABINET)["items"] == []
    lab.annotator.undo(cabinet, entry)
    assert set(lab.admin.face_names(cabinet)) == {"cabinet.1"}


def test_a_wall_has_fixed_panels_and_is_looked_at_only_when_asked(lab):
    scan = painted_cabinet(lab, "wall")
    assert "Paint a cabinet" in propose(lab.annotator, scan, task="parts")["summary"]
    accept(lab.annotator, scan, propose(lab.annotator, scan, task="parts", label=CABINET)["items"])
    assert set(lab.admin.face_names(scan)) == {f"wall.1:panel.{number}" for number in (1, 2, 3)}
    assert joints(lab, scan) == {}


def test_locked_objects_and_painted_parts_are_left_alone(lab, cabinet):
    assert propose(lab.annotator, cabinet, task="parts", locked=[CABINET])["items"] == []
    _, paint = painting("mine", "door", DOORS == 1)
    lab.colleague.edit(cabinet, label("mine", "door", 1, "cabinet"), paint)
    items = propose(lab.annotator, cabinet, task="parts")["items"]
    assert [item["title"] for item in items] == NAMES[1:]
    assert not any(faces_of(item, len(DOORS))[DOORS == 1].any() for item in items)


def test_a_rescan_gives_a_door_the_name_that_it_has_in_the_first_scan(lab, cabinet):
    _, paint = painting("first", "door", DOORS == 2)
    lab.admin.edit(cabinet, label("first", "door", 1, "cabinet"), paint)
    again = painted_cabinet(lab, scene=cabinet["scene"], again=True)
    accept(lab.annotator, again, propose(lab.annotator, again, task="parts")["items"])
    names = lab.admin.face_names(again)
    assert len({name for name in names if "door" in name}) == 3
    assert NAMES[0] not in names[DOORS < 2]


def test_what_has_no_faces_is_refused(lab, cabinet):
    lab.admin.edit(cabinet, label("ghost", "wardrobe"))
    assert (
        "Paint wardrobe.1 first" in ask(lab.annotator, cabinet, task="parts", label=uid("ghost"))["message"]
    )
    assert lab.annotator.post(f"/api/scans/{cabinet['id']}/front/", {"label": uid("none")}).status_code == 400


def test_the_front_view_is_the_texture_with_proposed_outlines(lab, cabinet):
    view = front(lab, cabinet)
    assert np.array(view["axes"]) == pytest.approx(np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]))
    assert [each["opens"] for each in view["outlines"]] == ["left", "right", "right"]
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(view["picture"]))))
    left, _, right, _ = view["bounds"]
    row = pixels[len(pixels) // 2, :, 0]
    seam, door = (round((x - left) / (right - left) * len(row)) for x in (0.5, 0.3))
    assert row[seam] < 130 < 180 < row[door]
    for side in range(1, 5):  # a flat thing has little to show from its other sides
        assert front(lab, cabinet, side=side)["picture"]


def test_outlines_become_parts_and_are_shown_again(lab, cabinet):
    view = front(lab, cabinet)
    view["outlines"] = [
        {"bounds": [0, 0, 1, 0.8], "opens": "bottom"},
        {"bounds": [1, 0.6, 1.5, 0.8], "opens": "drawer"},
        {"bounds": [1.1, 0.1, 1.4, 0.4], "opens": "fixed", "is_round": True},
    ]
    apply(lab, cabinet, view)
    names, found = lab.admin.face_names(cabinet), joints(lab, cabinet)
    assert (names[DOORS < 2] == NAMES[0]).mean() > 0.97
    assert FRONT.areas[names == "cabinet.1:panel.1"].sum() == pytest.approx(np.pi * 0.15**2, rel=0.1)
    assert np.abs(found[NAMES[0]]["axis"]) == pytest.approx([1, 0, 0])
    assert found["cabinet.1:drawer.1"]["axis"] == pytest.approx([0, -1, 0])
    shown = front(lab, cabinet)["outlines"]
    assert [each["opens"] for each in shown if each["label"]] == ["bottom", "drawer", "fixed"]


def test_a_painted_door_is_hinged_anew_reshaped_or_removed_and_keeps_its_name(lab, with_doors):
    before, ids, view = (
        lab.admin.face_names(with_doors),
        ids_of(lab.admin, with_doors),
        front(lab, with_doors),
    )
    first, second, third = view["outlines"]
    first |= {"opens": "right", "edited": "opening"}
    second |= {"bounds": [0.5, 0, 1.2, 0.8], "edited": "shape"}
    entry = apply(lab, with_doors, view | {"outlines": [first, second]}, removed=[third["label"]])
    names, found, x = lab.admin.face_names(with_doors), joints(lab, with_doors), FRONT.centroids[:, 0]
    assert (names[DOORS == 0] == before[DOORS == 0]).all()
    assert set(names[(x > 1.1) & (x < 1.2)]) == {NAMES[1]}
    assert set(names[x > 1.2]) == {"cabinet.1"}
    assert {name: each["origin"][0] for name, each in found.items()} == pytest.approx(
        {NAMES[0]: 0.5, NAMES[1]: 1.2}, abs=0.03
    )
    assert ids_of(lab.admin, with_doors)[NAMES[1]] == ids[NAMES[1]]
    findings = lab.admin.ok("get", f"documents/{with_doors['document']}/checks/")["findings"]
    assert not [each for each in findings if "joint" in each["key"]]
    lab.annotator.undo(with_doors, entry)
    assert (lab.admin.face_names(with_doors) == before).all()


def test_removing_a_door_here_leaves_it_in_the_other_scan(lab, with_doors):
    again = painted_cabinet(lab, scene=with_doors["scene"], again=True)
    door = ids_of(lab.admin, with_doors)[NAMES[0]]
    lab.admin.edit(again, painting("door", "door", DOORS == 0)[1] | {"label": door})
    view = front(lab, with_doors)
    apply(lab, with_doors, view | {"outlines": view["outlines"][1:]}, removed=[door])
    assert NAMES[0] not in lab.admin.face_names(with_doors)
    assert set(lab.admin.face_names(again)[DOORS == 0]) == {NAMES[0]}


def test_private_marks_stay(lab, cabinet):
    lab.admin.edit(cabinet, *mark_private(0, 40))
    apply(lab, cabinet, front(lab, cabinet))
    assert [op["runs"] for op in lab.admin.snapshot(cabinet)["ops"] if op.get("array") == "private"] == [
        [0, 40]
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"locked": [CABINET]}, "is locked"),
        ({"removed": [CABINET]}, "not a part"),
        ({"axes": [[1, 0, 0]] * 3}, "right angles"),
        ({"outlines": [{"bounds": [1, 0, 0, 1], "opens": "left"}]}, "width and a height"),
    ],
)
def test_bad_outlines_are_refused(lab, cabinet, change, cause):
    response = outlining(lab, cabinet, front(lab, cabinet), **change)
    assert (response.status_code, cause in response.json()["detail"]) == (400, True)


def test_outlines_beside_the_object_make_nothing(lab, cabinet):
    outlines = [{"bounds": [1e6, -1e6, 2e6, 1e6], "opens": "drawer"}]
    assert outlining(lab, cabinet, front(lab, cabinet), outlines=outlines).json() == {"ops": [], "parts": 0}
