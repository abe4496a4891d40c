"""Logic that the browser has a copy of, since it must answer at once. browser.test.ts runs the same cases."""

import json
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest

from annotator.documents.state import State
from annotator.formats.annotation import Annotation, Label
from annotator.geometry.articulation.joints import Joint
from annotator.geometry.drawings.step_numbers import DOUBLE_SHEET
from annotator.geometry.mesh.frames import frame_matrix
from annotator.manuals.models import Manual
from annotator.manuals.plan import Plan, shape_of
from annotator.projects.models import Category, Field
from annotator.scans.annotations import stamps_of
from annotator.scans.layout import Defaults, Layout
from annotator.scans.records import ONLY, TYPED_KINDS

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())


def each(subject):
    return pytest.mark.parametrize("case", CASES[subject], ids=lambda case: case.get("name"))


def state_with(records, faces):
    """Slots follow the order of the records."""
    slots = {uuid: slot for slot, (_, uuid) in enumerate(records, 1)}
    return State(1, records, {"faces": np.array(faces, np.uint16)}, slots)


def test_constants():
    assert [list(TYPED_KINDS), DOUBLE_SHEET] == [CASES["typed_kinds"], CASES["double_sheet"]]


@each("stamps")
def test_stamps(case):
    annotation = Annotation(
        [Label("a", 1), Label("b", 1)], np.repeat(*np.transpose(case["labels_and_counts"]))
    )
    assert stamps_of(annotation).tolist() == case["stamps"]


@each("frames")
def test_frames(case):
    matrix = frame_matrix(case["up"], case["metres_per_unit"])
    assert (matrix @ [*case["stored"], 1]).tolist() == [*case["upright"], 1]


@each("values")
def test_values_that_fit_a_field(case):
    assert Field(type=case["type"], choices=CASES["choices"]).fits(case["value"]) == case["fits"]


@each("joints")
def test_joint_faults(case):
    joint = Joint(case["kind"], np.zeros(3), np.array(case["axis"]), case["limits"], case["state"], "lower")
    assert (joint.fault() is None) == case["usable"]


@each("moving")
def test_what_moves(case):
    whole, part = uuid4(), uuid4()
    records = {
        ("label", whole): {"category": case["object"], "number": 1},
        ("label", part): {"category": case["part"], "number": 1, "parent": str(whole)},
        ("traits", part): {"mobility": case["mobility"]},
        ("frame", ONLY): {"up": "+z", "metres_per_unit": 1},
    }
    defaults = Defaults({entry["name"]: Category(**entry) for entry in CASES["vocabulary"]})
    assert Layout(state_with(records, [1]), None, defaults).is_moving(1) == case["moves"]


def spelt(tree):
    return f"({tree if isinstance(tree, int) else ''.join(sorted(map(spelt, tree)))})"


@each("plans")
def test_plans(case):
    parts = [uuid4() for _ in range(case["parts"])]
    records = {("part", part): {"order": order} for order, part in enumerate(parts)}
    for number, given in enumerate(case["steps"]):
        step, pieces = uuid4(), [uuid4() for _ in given["pieces"]]
        records["step", step] = {"page": 0, "box": [0, 0, 1, 1], "order": number}
        for order, own in enumerate(given["pieces"]):
            ids = [str(parts[index]) for index in own]
            records["piece", pieces[order]] = {"step": str(step), "parts": ids, "order": order}
        for a, b in given["joins"]:
            records["join", uuid4()] = {"a": str(pieces[a]), "b": str(pieces[b])}
    manual = Manual(page_list=[{"pdf": None, "index": 0, "width": 1, "height": 1}], transform=np.eye(4))
    tree, faults = Plan(manual, state_with(records, range(1, len(parts) + 1))).tree()
    assert sorted(map(spelt, tree if len(case["left"]) > 1 else [tree])) == case["left"]
    assert (not faults) == case["sound"]


@each("shapes")
def test_shapes_of_pieces(case):
    assert shape_of(np.concatenate(case["faces"])) == case["shape"]
