"""Poses from masks, on the stool as its generator drew it."""

from functools import cache

import numpy as np
import pytest

from annotator.demo.stool import DRAWINGS, manual_pdf, part
from annotator.formats.datasets.ikea import indices_in
from annotator.formats.pages.pdf import Pdf
from annotator.geometry import Mesh, Pose, PoseError, poses_from_mask, refine_pose
from annotator.geometry.mesh.triangles import joined
from annotator.geometry.pose.projection import iou, silhouette
from annotator.geometry.pose.search import Search
from annotator.geometry.pose.whole_step import Member, pose_together
from tests.harness.manuals import rotation_error


@cache
def page():
    return Pdf("stool.pdf", manual_pdf()).grey(1)


def drawn(number, name):
    """A piece's mesh, mask and true pose."""
    drawing = DRAWINGS[number]
    mesh = joined([part(i) for i in indices_in(name)])
    return mesh, drawing.masks() == list(drawing.pieces).index(name) + 1, drawing.camera(name)


def shifted(pose, by):
    extrinsic = pose.extrinsic.copy()
    extrinsic[:3, 3] += by
    return Pose(pose.intrinsic, extrinsic, 0)


@pytest.mark.parametrize(("number", "name"), [(1, "1"), (1, "3"), (2, "1,2,3"), (2, "0")])
def test_the_first_pose_is_the_drawn_one_and_the_others_differ(number, name):
    mesh, mask, truth = drawn(number, name)
    first, *others = poses_from_mask(mesh, mask, page())
    assert iou(silhouette(mesh, first, mask.shape), mask) > 0.95
    assert rotation_error(mesh, first, truth) < 0.015
    assert all(rotation_error(mesh, first, other) > 0.008 for other in others)


def test_inner_lines_tell_a_pose_from_the_flipped_one_with_the_same_outline():
    """Upside down, the page shows the rail from below, against what is usual."""
    mesh, mask, truth = drawn(1, "3")
    below = Pose(truth.intrinsic, np.diag([-1, -1, 1, 1]) @ truth.extrinsic, 0)
    first = poses_from_mask(mesh, mask[::-1, ::-1], page()[::-1, ::-1])[0]
    assert rotation_error(mesh, first, below) < 0.015


def test_a_piece_runs_on_behind_another():
    mesh, mask, truth = drawn(1, "1")
    cover, left = np.zeros_like(mask), np.flatnonzero(mask.any(axis=0))[0]
    cover[:, left + 45 :] = True
    cover[: np.flatnonzero(mask.any(axis=1))[70]] = False
    first = poses_from_mask(mesh, mask & ~cover, np.where(cover, 255, page()), cover)[0]
    assert (mask & cover).sum() > 0.25 * mask.sum()
    assert iou(silhouette(mesh, first, mask.shape), mask) > 0.9
    assert rotation_error(mesh, first, truth) < 0.02


def test_a_known_pose_tells_the_others_which_of_their_symmetric_turns_is_meant():
    (side, side_mask, truth), (rail, rail_mask, _) = drawn(1, "1"), drawn(1, "3")
    guide = Search(side, side_mask, page())
    none, found = pose_together([Member(guide, guide.at(truth)), Member(Search(rail, rail_mask, page()))])
    assert none == []
    assert np.abs(found[0].extrinsic - truth.extrinsic)[:3, :3].max() < 0.1


def test_a_rough_pose_snaps_unless_keypoints_hold_it():
    mesh, mask, truth = drawn(2, "1,2,3")
    rough, points = shifted(truth, (0.04, -0.03, 0.3)), mesh.vertices[::9]
    assert iou(silhouette(mesh, rough, mask.shape), mask) < 0.5
    assert iou(silhouette(mesh, refine_pose(mesh, rough, mask, page()), mask.shape), mask) > 0.95
    pixels = rough.project(points)[:, :2]
    held = refine_pose(mesh, rough, mask, page(), keypoints=(points, pixels))
    assert np.sqrt(((held.project(points)[:, :2] - pixels) ** 2).sum(axis=1).mean()) < 1.2


def test_what_cannot_be_posed_is_explained():
    mesh, mask, truth = drawn(1, "3")
    for arguments, words in (
        ((mesh, np.zeros_like(mask), page()), "empty"),
        ((mesh, mask[1:], page()), "one size"),
        ((Mesh(np.zeros((3, 3)), [[0, 1, 2]]), mask, page()), "no surface"),
    ):
        with pytest.raises(PoseError, match=words):
            poses_from_mask(*arguments)
    with pytest.raises(PoseError, match="behind the camera"):
        refine_pose(mesh, shifted(truth, (0, 0, -99)), mask, page())


@pytest.mark.parametrize("where", [np.s_[:, :], np.s_[:1, :30], np.s_[-9:, -9:], np.s_[::7, ::5]])
def test_an_odd_mask_gives_finite_poses(where):
    mask = np.zeros((40, 50), bool)
    mask[where] = True
    for mesh in (part(3), Mesh(np.eye(3), [[0, 1, 2]])):
        for pose in poses_from_mask(mesh, mask, np.full(mask.shape, 255, np.uint8)):
            assert np.isfinite(pose.extrinsic).all()
