from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from annotator.formats.bundle import Bundle
from annotator.formats.meshes.readers import read_mesh
from annotator.geometry import Joint, transfer_labels
from annotator.geometry.articulation.two_states import joint_from_states
from annotator.geometry.boxes.fitting import Z
from annotator.geometry.mesh.frames import frame_matrix
from annotator.geometry.mesh.triangles import transform_points
from annotator.geometry.registration.alignment import SampledScan, align, pose_from_pairs
from annotator.geometry.registration.icp import rotation_about, shift_by
from annotator.geometry.registration.transfer import LabelRelations, carry
from tests.harness.data import DATA, needs_data
from tests.harness.kitchens import coarse_kitchen, full_names, iou
from tests.harness.meshes import cuboid, join
from tests.harness.rescans import remeshed, rescan, split_until

ELSEWHERE = shift_by([40, -7, 1.5]) @ rotation_about(np.zeros(3), Z, 2.4)


@cache
def first_survey():
    mesh, _, annotation = coarse_kitchen()
    return SampledScan(mesh, annotation.face_labels + 1)


def number(name):
    return full_names(coarse_kitchen()[2]).index(name) + 1


def error(matrix, truth):
    points = coarse_kitchen()[0].vertices[::100]
    return np.abs(transform_points(matrix, points) - transform_points(truth, points)).max()


def test_labels_follow_what_moved_and_keep_their_own_numbers():
    (first, _, before), (second, names, after) = coarse_kitchen(), coarse_kitchen(rescan=True)
    found = transfer_labels(first, before.face_labels * 1000 - 500, second.transformed(ELSEWHERE))
    assert np.average(found == after.face_labels * 1000 - 500, weights=second.areas) > 0.93
    for name in ("chair.1", "trash_can.1", "kettle.1"):
        assert iou(second, found == (number(name) - 1) * 1000 - 500, names == name) > 0.8


def test_scans_that_overlap_in_part_are_aligned():
    first, second = coarse_kitchen()[0], coarse_kitchen(rescan=True)[0]
    left, right = first.subset(first.centroids[:, 0] < 2.7), second.subset(second.centroids[:, 0] > 1)
    fit = align(SampledScan(left), SampledScan(right.transformed(ELSEWHERE)))
    assert fit.same_room
    assert error(fit.matrix, ELSEWHERE) < 0.01
    assert 0.4 < fit.overlap < 0.7


def test_three_rough_pairs_align_a_scan_that_lies_on_its_side():
    pose = ELSEWHERE @ rotation_about(np.zeros(3), np.array([1.0, 0, 0]), 1.2)
    target = SampledScan(coarse_kitchen(rescan=True)[0].transformed(pose))
    points = np.array([[0, 0, 0], [3.7, 0.2, 0], [2, 3.2, 2]])
    picked = transform_points(pose, points) + np.random.default_rng(0).normal(0, 0.04, (3, 3))
    assert error(align(first_survey(), target, np.stack([points, picked], axis=1)).matrix, pose) < 0.01
    with pytest.raises(ValueError, match="not in a line"):
        pose_from_pairs(np.ones((3, 2, 3)) * np.arange(3)[:, None, None])


def test_another_room_of_the_same_size_gets_no_labels():
    first, _, annotation = coarse_kitchen()
    box = cuboid((0, 0, 0), (3.7, 3.2, 2.45))
    box.faces[:] = box.faces[:, ::-1]
    other = join(box, cuboid((0.2, 0.2, 0), (2.2, 1.8, 0.5)), cuboid((3, 1, 0), (3.6, 2.2, 2)))
    assert not transfer_labels(first, annotation.face_labels + 1, other).any()


@needs_data
def test_two_real_rooms_are_told_apart():
    meshes = [
        read_mesh(Bundle.of_folder(DATA / "scans"), name).mesh.transformed(frame_matrix("+y", 1))
        for name in ("quest_office_small.ply", "quest_living_room.ply")
    ]
    assert not align(*map(SampledScan, meshes)).same_room


def test_what_is_gone_is_listed_and_what_is_new_stays_unlabelled():
    mesh, names, annotation = coarse_kitchen()
    crate = split_until(cuboid((2.9, 0.8, 0), (3.3, 1.2, 0.4)), 0.05)
    kept = (names != "chair.3") & (mesh.centroids[:, 0] > 0.7)
    target = join(mesh.subset(kept), crate)
    result = carry(first_survey(), SampledScan(target), np.eye(4))
    statuses = {
        name: result.fates[number(name)].status for name in ("chair.3", "window.1", "chair.2", "wall.2")
    }
    assert statuses == {"chair.3": "missing", "window.1": "unseen", "chair.2": "still", "wall.2": "still"}
    assert not result.labels[kept.sum() :][crate.centroids[:, 2] > 0.05].any()
    assert np.mean(result.labels[: kept.sum()] == annotation.face_labels[kept] + 1) > 0.99


def test_an_object_that_was_carried_across_the_room_is_found():
    mesh, _, annotation = coarse_kitchen()
    chair = number("chair.2")
    move = shift_by([1.3, -0.9, 0]) @ rotation_about(np.array([1.55, 1.72, 0]), Z, 2.0)
    second = rescan(mesh, annotation.face_labels + 1, {chair: move}, seed=1, cell=0.03)
    result = carry(first_survey(), SampledScan(second.mesh), second.matrix)
    assert [label for label, fate in result.fates.items() if fate.status == "moved"] == [chair]
    assert iou(second.mesh, result.labels == chair, second.labels == chair) > 0.95


@pytest.mark.parametrize("joints_known", [True, False])
def test_an_opened_door_and_drawer_get_their_joints_and_both_states(joints_known):
    labels, truth = coarse_kitchen()[2].labels, coarse_kitchen(rescan=True)[2].labels
    parts = {i + 1: each for i, each in enumerate(labels) if each.parent is not None}
    relations = LabelRelations(
        {i: each.parent + 1 for i, each in parts.items()},
        {i: each.base + 1 for i, each in parts.items() if each.base is not None},
        {i: each.joint for i, each in parts.items() if each.joint and joints_known},
    )
    target = SampledScan(coarse_kitchen(rescan=True)[0].transformed(ELSEWHERE))
    fates = carry(first_survey(), target, ELSEWHERE, relations).fates
    opened = [number("cabinet.1:drawer.3"), number("wall_cabinet.1:door.1")]
    assert sorted(i for i in parts if fates[i].status == "moved") == opened
    for part in opened:
        fit, true = fates[part].joint, truth[part - 1].joint.transformed(ELSEWHERE)
        assert fit.joint.kind == true.kind
        assert fit.joint.axis @ true.axis > 0.995
        assert (fit.joint.state, fit.other_state) == pytest.approx((true.state, 0), abs=0.04)
        assert fit.residual < 0.012
    assert np.linalg.norm(np.cross(fit.joint.origin - true.origin, true.axis)) < 0.03


@pytest.mark.parametrize(
    "joint",
    [
        Joint("rotation", np.zeros(3), -Z, (0, 1.1)),
        Joint("rotation", np.zeros(3), np.array([1.0, 0, 0]), (0, 0.5)),
        Joint("translation", np.zeros(3), np.array([1.0, 0, 0]), (0, 0.3)),
    ],
)
def test_a_plain_panel_in_two_states_gives_its_joint(joint):
    random = np.random.default_rng(0)
    panel = split_until(cuboid((0, 0, 0), (0.45, 0.03, 0.7)), 0.015)
    body = cuboid((0, 0.04, 0), (0.45, 0.5, 0.7))
    closed, opened = (
        remeshed(panel.transformed(joint.motion(at)), 0.015, 0.003, random)[0] for at in joint.limits
    )
    for first, second, states in ((closed, opened, joint.limits), (opened, closed, joint.limits[::-1])):
        fit = joint_from_states(first, second, body)
        assert fit.joint.kind == joint.kind
        assert fit.joint.axis @ joint.axis > np.cos(np.radians(1))
        assert (fit.other_state, fit.joint.state) == pytest.approx(states, abs=0.01)
        placed = replace(fit.joint, state=0.0).motion(joint.limits[1])
        assert np.abs(placed - joint.motion(joint.limits[1])).max() < 0.012
    with pytest.raises(ValueError, match="same state"):
        joint_from_states(closed, remeshed(panel, 0.015, 0.003, random)[0])
