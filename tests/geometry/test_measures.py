"""Each measure, on cases that are small enough to work out on paper."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.geometry import Joint
from annotator.geometry.assembly.plans import geocluster, leaves, plan_hits
from annotator.geometry.metrics.instances import Detections, Hits, consistency, ious_by_key, overlap
from annotator.geometry.metrics.mobility import Mobility, MovingPart, axis_distance, endpoint_error
from tests.harness.furniture import turn
from tests.harness.meshes import cuboid

# Two chairs and a table of ten points each, then ten points of floor.
TRUTH, CLASSES = np.repeat([0, 1, 2, -1], 10), ["chair", "chair", "table"]
DOOR = np.array([[1.0, 0, 0], [1, 0, 2]])


def precision(*found):
    """Of (class, score, first point, end)."""
    detections = Detections()
    met = overlap([np.arange(*each[2:]) for each in found], TRUTH, 3)
    detections.add(met, [each[0] for each in found], [each[1] for each in found], CLASSES)
    return detections.by_class()


def joint(kind="rotation", origin=(0, 0, 0), axis=(0, 0, 1)):
    return Joint(kind, np.array(origin, float), np.array(axis, float), (0, 1))


def test_overlap_counts_weights_and_the_void():
    met = overlap([np.array([0, 1, 3])], np.array([0, 1, 1, -1]), 2, np.array([1.0, 2, 3, 4]))
    assert met.ious[0] == pytest.approx([1 / 7, 2 / 10])
    assert met.void == pytest.approx([4 / 7])


def test_a_missed_instance_costs_its_share_and_a_missed_class_scores_nothing():
    assert precision(("chair", 1, 0, 10)) == {"chair": [0.5] * 3, "table": [0] * 3}
    assert precision() == {"chair": [0] * 3, "table": [0] * 3}


def test_each_threshold_must_be_exceeded():
    # An IoU of 0.7 exceeds 0.5, 0.55, 0.6 and 0.65.
    assert precision(("table", 1, 20, 27))["table"] == pytest.approx([0.4, 1, 1])
    assert precision(("table", 1, 20, 25))["table"] == [0, 0, 1]


def test_a_wrong_prediction_costs_by_its_rank():
    chairs = ("chair", 0.9, 0, 10), ("chair", 0.7, 10, 20)
    assert precision(*chairs, ("chair", 0.1, 20, 30))["chair"][1] == 1
    # Recall 0.5 at precision 1, and then from precision 1/2 to 2/3.
    between = 0.5 + 0.5 * (1 / 2 + 2 / 3) / 2
    assert precision(*chairs, ("chair", 0.8, 20, 30))["chair"][1] == pytest.approx(between)
    assert precision(*chairs, ("chair", 0.8, 0, 10))["chair"][1] == pytest.approx(between)
    assert precision(*chairs, ("chair", 0.8, 30, 40))["chair"][1] == 1


def test_the_order_of_equal_scores_does_not_count():
    right, wrong = ("table", 1, 20, 30), ("table", 1, 0, 10)
    assert precision(right, wrong)["table"] == precision(wrong, right)["table"] == [0.75] * 3


def test_consistency_averages_pairs_of_scans_over_their_common_objects():
    scans = [{"a": True, "b": True}, {"a": True, "b": False, "c": False}, {"a": True, "c": False}]
    assert consistency(scans) == pytest.approx((1 / 2 + 1 + 1 / 2) / 3)
    assert consistency(scans[:1]) is None


def test_named_instances_that_one_side_lacks_score_nothing():
    found, truth = {"a": np.arange(4), "b": np.arange(2)}, {"a": np.arange(2, 6), "c": np.arange(3)}
    assert sorted(ious_by_key(found, truth)) == [0, 0, 2 / 6]


def test_joint_errors():
    hinged, sliding = MovingPart(joint(), DOOR, 2), MovingPart(joint("translation"), DOOR, 2)
    beside = joint(origin=(0.3, 0.4, 9), axis=(0, 0, -1))
    assert (axis_distance(beside, hinged), endpoint_error(beside, hinged)) == pytest.approx((0.5, 1))
    assert endpoint_error(joint("translation", axis=(1, 0, 0)), sliding) == pytest.approx(np.sqrt(2))
    assert endpoint_error(joint("translation", axis=(0, 0, -1)), sliding) == 0
    # This one crosses the true axis 100 m above the door.
    assert axis_distance(joint(origin=(1, 0, 0), axis=(-0.01, 0, 1)), hinged) == pytest.approx(0.98, abs=1e-3)


def test_each_level_of_mobility_asks_for_more():
    found = [
        joint(origin=(0.4, 0, 0)),
        joint(origin=(0.6, 0, 0)),  # further than a quarter of the diagonal
        joint(axis=(np.tan(np.radians(30)), 0, 1)),
        joint("translation"),
        joint(),  # it overlaps too little
    ]
    mobility = Mobility()
    mobility.add(np.eye(5, 6) * [1, 0.9, 0.8, 0.7, 0.5, 0], found, [MovingPart(joint(), DOOR, 2)] * 6)
    assert list(mobility.hits().values()) == [Hits(right, 5, 6) for right in (4, 3, 2, 1)]
    # Turned about the tilted axis, the points go to (-1/2, 0, √3/2) and (√3 - 1/2, 0, √3/2 + 1).
    tilted = (1 + np.sqrt(5)) / 2
    expected = {"IoU": 0.85, "EPE": (0.8 + 1.2 + tilted) / 3, "MD": 1 / 3, "OE": 10, "TA": 0.75}
    assert mobility.means() == pytest.approx(expected)
    assert (Hits(4, 5, 6).recall, Hits(4, 5, 6).precision, Hits(4, 5, 6).f1) == (4 / 6, 4 / 5, 8 / 11)


def test_plans_match_by_parts_or_by_pieces_and_twins_stand_in_for_each_other():
    truth = [[[0, 1], 2], 3]
    assert plan_hits([3, [2, [1, 0]]], truth) == (Hits(3, 3, 3), Hits(3, 3, 3))
    assert plan_hits([0, 1, 2, 3], truth) == (Hits(1, 1, 3), Hits(0, 1, 3))
    assert plan_hits([[[0, 2], 1], 3], truth) == (Hits(2, 3, 3), Hits(1, 3, 3))
    assert plan_hits([[[0, 2], 1], 3], truth, [[1, 2]]) == (Hits(3, 3, 3), Hits(3, 3, 3))


def test_geocluster_adds_like_parts_together_however_they_lie():
    legs = [cuboid((0, 0, 0), (0.05, 0.05, 0.7)).transformed(turn(angle, (1, 0, 0))) for angle in range(4)]
    boards = [cuboid((0, 0, 0), (1, width, 0.03)) for width in (0.8, 0.7)]
    tree = geocluster([*legs, *boards])
    assert plan_hits(tree, [0, 1, 2, 3, [4, 5]])[1].f1 == 1


@given(st.lists(st.tuples(*[st.sampled_from([0.1, 0.5, 1])] * 3), min_size=1, max_size=7))
def test_geocluster_uses_each_part_once(sizes):
    tree = geocluster([cuboid((0, 0, 0), size, 1) for size in sizes])
    assert sorted(leaves(tree)) == list(range(len(sizes)))
