"""Finds a capture's camera convention and depth unit, by testing under which its frames agree.

The inputs are the poses as written, and the depth frames. A `Reading` is one hypothesis about them.

1. Choose pairs of frames from all along the capture that are near enough to overlap.
2. For each convention of axes, direction of pose and depth unit, reproject one frame's points into the
   other, and count those that land on its surface (`overlap`).
3. Keep the declared reading unless another scores clearly better.
4. Raise `Disagreement` if even the best one fits badly, needs an unusual unit, or ties with another.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .cameras import ARM, Depths, tracked
from .overlap import TOLERANCE, DepthSample, agreement

# The columns are OpenCV's right, down and forward, in each convention's own axes.
AXES = {
    "OpenCV": np.eye(3),
    "OpenGL": np.diag([1.0, -1, -1]),
    "PyTorch3D": np.diag([-1.0, -1, 1]),
    "ROS": np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]),
    "Unity": np.diag([1.0, -1, 1]),
    "Unreal": np.array([[0.0, 0, 1], [1, 0, 0], [0, -1, 0]]),
}
ANCHORS, POINTS = 10, 200
BASELINES = (0.2, 0.7)  # metres of motion between the frames that are compared
PLAUSIBLE_SHARE = 0.8  # of the best score; a reading that reaches it cannot be ruled out
# Of the points that two frames both see, most must agree. With noisy depth fewer do, but then only its
# outliers may float where the other frame saw through.
MOSTLY, LEAST_AGREEING = 0.65, 0.15
FLOATING = 0.15  # of the depth; more than a sensor's noise
OUTLIERS = 0.04  # the share of a sensor's depths that may be wrong, as with people walking by
LEAST_SHARED = 0.02  # of all points
ANY_SCALE = np.geomspace(1 / 20, 20, 101)


class Disagreement(Exception):
    """The message gives the cause."""


@dataclass(frozen=True)
class Reading:
    """How a capture's numbers are meant, against what its layout says."""

    axes: str = "OpenCV"
    world_to_camera: bool = False
    transposed: bool = False
    depth_scale: float = 1.0

    def poses(self, given: np.ndarray) -> np.ndarray:
        """Camera to world, with OpenCV's axes. What is no pose becomes NaN."""
        poses = (given.swapaxes(1, 2) if self.transposed else given).copy()
        is_real = tracked(poses)
        real = np.linalg.inv(poses[is_real]) if self.world_to_camera else poses[is_real]
        real[:, :3, :3] = real[:, :3, :3] @ AXES[self.axes]
        real[:, 2] *= np.linalg.det(AXES[self.axes]).round()  # a left-handed world is mirrored back
        poses[is_real], poses[~is_real] = real, np.nan
        return poses

    def describe_poses(self) -> str:
        facts = ["run from world to camera"] * self.world_to_camera
        handedness = "left-handed" if np.linalg.det(AXES[self.axes]) < 0 else "camera"
        facts += [f"have {self.axes}'s {handedness} axes"] * (self.axes != "OpenCV")
        return " and ".join(facts + ["are transposed"] * self.transposed)


def find_reading(
    poses: np.ndarray, depths: Depths, depth_scales: Sequence[float], outliers: float = OUTLIERS
) -> Reading:
    """The layout's own, unless another is clearly better.

    `depth_scales` lead to the other units that may be meant. `outliers` is the share of wrong depths.
    """
    transposed = bool(tracked(poses.swapaxes(1, 2)).sum() > tracked(poses).sum())
    declared = Reading(transposed=transposed)
    comparison = _Comparison(declared.poses(poses), depths)
    if not comparison.pairs:
        return declared
    conventions = [
        replace(declared, axes=axes, world_to_camera=way) for way in (False, True) for axes in AXES
    ]
    scales = np.array([1, *depth_scales])
    scores = np.array([agreement(comparison.errors(each, scales)) for each in conventions])

    is_plausible = scores >= PLAUSIBLE_SHARE * scores.max()
    if is_plausible[:, 0].any():
        is_plausible[:, 1:] = False
    rivals = np.flatnonzero(is_plausible.any(axis=1))
    convention = rivals[0] if rivals[0] == 0 else scores.max(axis=1, where=is_plausible, initial=0).argmax()
    scale = np.where(is_plausible[convention], scores[convention], -1).argmax()
    reading = replace(conventions[convention], depth_scale=float(scales[scale]))

    errors = comparison.errors(reading, np.array([reading.depth_scale, *ANY_SCALE]))
    agreeing, shared = (np.abs(errors) < TOLERANCE).sum(axis=1), np.isfinite(errors).sum(axis=1)
    is_sound = (agreeing >= LEAST_AGREEING * shared) & (agreeing >= LEAST_SHARED * errors.shape[1])
    is_sound &= (agreeing >= MOSTLY * shared) | ((errors < -FLOATING).sum(axis=1) <= outliers * shared)
    by_scale = agreement(errors)
    if by_scale[0] < PLAUSIBLE_SHARE * by_scale.max() and is_sound[best := by_scale.argmax()]:
        raise Disagreement(
            f"its frames agree only if its depth is multiplied by about {ANY_SCALE[best - 1]:.2g}, which "
            "gives no usual unit. Check the unit of the depth, and that the poses are in metres."
        )
    if not is_sound[0]:
        raise Disagreement(
            "its frames do not agree with each other under any usual camera convention or depth unit. Check "
            "that each pose belongs to its frame and is in metres, and that the intrinsics are right."
        )
    if convention and len(rivals) > 1:
        ways = ", or ".join(conventions[each].describe_poses() for each in rivals)
        raise Disagreement(
            f"its frames agree only if its poses {ways}, and the camera moves too simply to tell which. "
            "Write the poses from camera to world, with OpenCV's axes."
        )
    return reading


class _Comparison:
    """Pairs of frames from all along the capture, near enough to overlap."""

    def __init__(self, poses: np.ndarray, depths: Depths) -> None:
        self._poses = poses
        real = np.flatnonzero(tracked(poses))
        pairs = [real[[*pair]].tolist() for pair in _pairs(poses[real])]
        numbers = sorted({number for pair in pairs for number in pair})
        frames = zip(numbers, depths(numbers), strict=True) if numbers else ()
        self._samples = {number: DepthSample(*frame, POINTS) for number, frame in frames}
        has_depth = {number for number, sample in self._samples.items() if sample.points.shape[1] > 20}
        self.pairs = [(a, b) for a, b in pairs if {a, b} <= has_depth]

    def errors(self, reading: Reading, scales: np.ndarray) -> np.ndarray:
        """A row for each scale of the depth, which is the same as its inverse for the camera's path."""
        axes, errors = np.eye(4), []
        axes[:3, :3] = AXES[reading.axes]
        for a, b in self.pairs:
            pair = self._poses[[a, b]]
            first, second = (np.linalg.inv(pair) if reading.world_to_camera else pair) @ axes
            motions = np.tile(np.linalg.solve(second, first), (len(scales), 1, 1))
            motions[:, :3, 3] /= scales[:, None]
            errors.append(self._samples[a].errors_in(self._samples[b], motions))
        return np.hstack(errors)


def _pairs(poses: np.ndarray) -> set[tuple[int, int]]:
    """Each anchor with the frames, nearest to it in time, that have moved by the baselines."""
    positions = poses[:, :3, 3], np.linalg.inv(poses)[:, :3, 3]  # which way the poses run is not known yet
    pairs = set()
    for anchor in np.linspace(0, len(poses) - 1, min(ANCHORS, len(poses))).astype(int).tolist():
        motion = np.min([np.linalg.norm(each - each[anchor], axis=1) for each in positions], axis=0)
        motion += ARM * np.linalg.norm(poses[:, :3, :3] - poses[anchor, :3, :3], axis=(1, 2)) / np.sqrt(2)
        waits = np.abs(np.arange(len(poses)) - anchor)
        for baseline in BASELINES:
            # Where the poses claim that the camera stayed, the frame furthest in time puts that to the test.
            moved = np.flatnonzero(motion >= baseline)
            partner = int(moved[waits[moved].argmin()] if len(moved) else (motion + 1e-6 * waits).argmax())
            pairs |= {(anchor, partner), (partner, anchor)} - {(anchor, anchor)}
    return pairs
