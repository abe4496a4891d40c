import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from annotator.demo.stool import part
from annotator.geometry import Mesh, Pose, PoseError, solve_pose
from annotator.geometry.assembly.relations import suggest_connections, suggest_twins
from annotator.geometry.mesh.triangles import joined
from annotator.geometry.pose.keypoints import likely_wrong_pair

SIZE = (794, 1123)


def scene(seed, count, thickness, focal):
    random = np.random.default_rng(seed)
    points = random.uniform(-0.5, 0.5, (count, 3)) * (1, 1, thickness) + (3, -2, 1)
    extrinsic = np.eye(4)
    extrinsic[:3, :3] = Rotation.random(rng=random).as_matrix()
    extrinsic[:3, 3] = [*random.uniform(-0.6, 0.6, 2), focal / 250] - extrinsic[:3, :3] @ (3, -2, 1)
    return (
        random,
        points,
        Pose(np.array([[focal, 0, SIZE[0] / 2], [0, focal, SIZE[1] / 2], [0, 0, 1]]), extrinsic, 0),
    )


def rms(pose, points, pixels):
    return np.sqrt(((pose.project(points)[:, :2] - pixels) ** 2).sum(axis=1).mean())


@given(st.integers(0, 10**6), st.integers(4, 18), st.sampled_from([0, 0.02, 1]), st.integers(400, 4000))
def test_it_fits_at_least_as_well_as_the_true_camera(seed, count, thickness, focal):
    random, points, truth = scene(seed, count, thickness, focal)
    pixels = truth.project(points)[:, :2] + random.normal(0, 1.5, (count, 2))
    pose = solve_pose(points, pixels, SIZE)
    assert pose.rms == pytest.approx(rms(pose, points, pixels), abs=1e-6)
    assert pose.rms <= rms(truth, points, pixels)
    assert np.linalg.det(pose.extrinsic[:3, :3]) == pytest.approx(1)
    assert 300 - 1e-6 <= pose.intrinsic[0, 0] <= 4000 + 1e-6
    assert pose.project(points)[:, 2].min() > 0


def test_a_far_flat_part_has_another_pose_and_a_solid_one_has_not():
    for thickness, has_other in ((0, True), (1, False)):
        random, points, truth = scene(3, 8, thickness, 4000)
        pose = solve_pose(points, truth.project(points)[:, :2] + random.normal(0, 1.5, (8, 2)), SIZE)
        assert (pose.other is not None) == has_other


def test_the_wrong_pair_is_found():
    _, points, truth = scene(1, 8, 1, 1500)
    pixels = truth.project(points)[:, :2]
    pixels[5] += 40
    assert likely_wrong_pair(points, pixels, SIZE, solve_pose(points, pixels, SIZE).rms) == 5


SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
DRAWN = [(10, 10), (90, 10), (90, 90), (10, 90)]


@pytest.mark.parametrize(
    ("points", "pixels", "words"),
    [
        (SQUARE[:3], DRAWN[:3], "Add 1 more"),
        ([*SQUARE[:3], SQUARE[0]], DRAWN, "piece are repeated"),
        (SQUARE, [*DRAWN[:3], DRAWN[1]], "page are repeated"),
        ([(i, i, i) for i in range(4)], DRAWN, "piece lie on one line"),
        (SQUARE, [(9 * i, 5 * i) for i in range(4)], "page lie on one line"),
        (SQUARE, [*DRAWN[:3], (np.nan, 0)], "finite"),
    ],
)
def test_pairs_that_fix_no_pose_are_explained(points, pixels, words):
    with pytest.raises(PoseError, match=words):
        solve_pose(points, pixels, SIZE)


def test_parts_that_touch_connect():
    assert suggest_connections([part(i) for i in range(4)]) == [(0, 1), (0, 2), (1, 3), (2, 3)]


def test_twins_are_found_however_they_are_turned_and_told_from_mirror_images():
    corner = joined(
        [part(1), Mesh(part(3).vertices + np.array([0, 0, 0.17]), part(3).faces)]
    )  # has a handedness
    turn = Rotation.from_rotvec([0.3, 1.1, -2]).as_matrix()
    square = Mesh(part(0).vertices * (38 / 50, 1, 1), part(0).faces)
    shapes = [
        corner,
        Mesh(corner.vertices @ turn + 2, corner.faces),
        Mesh(corner.vertices * (-1, 1, 1), corner.faces),
    ]
    shapes += [
        Mesh(corner.vertices * 1.2, corner.faces),
        square,
        Mesh(square.vertices @ turn, square.faces[::-1]),
    ]
    assert suggest_twins(shapes) == [(0, 1, False), (0, 2, True), (1, 2, True), (4, 5, False)]
