"""Fits a joint to a part that was scanned in two states, by rigid registration with ICP from many starts.

The inputs are the part's mesh in each scan, in one frame, and optionally its base.

1. Sample both as oriented points. The one with clearly less area is registered onto the other.
2. Collect starts: no motion, swings about the edges of the part's box, slides along its sides, and
   rotations about its centre.
3. Refine each by ICP, and reduce the motion to the nearest hinge or slide.
4. Keep the joint that fits best, less a penalty for an implausible hinge, and refine it on more points.
5. Decide which of the two states is the closed one.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..boxes.fitting import Z, main_normal
from ..mesh.triangles import Mesh, transform_points, unit
from ..registration.icp import (
    SHIFTS,
    IcpTarget,
    angle_of,
    distinct,
    icp,
    residual,
    rotation_about,
    score,
    scores,
    shift_by,
    travel,
    weighted_by_rarity,
)
from ..registration.oriented_points import Grid, Samples, spread_over
from .joints import Joint

MIN_ROTATION = np.radians(4)  # a motion that rotates less is a slide
LEAST_TRAVEL = 0.01  # metres; a part that moved less is in the same state
ANGLES = np.radians([*range(-180, 0, 9), *range(9, 180, 9)])


@dataclass(frozen=True)
class JointFit:
    joint: Joint  # its state is the second one
    other_state: float
    residual: float  # metres, RMS, between the two scans of the part once the joint has moved one
    match: float  # the share of the part that agrees then


def joint_from_states(first: Mesh, second: Mesh, base: Mesh | None = None) -> JointFit:
    """The meshes hold only the part, in one frame. With `base`, closed is the state that hugs it most."""
    spacing = float(np.clip(np.linalg.norm(np.ptp(first.vertices, axis=0)) / 70, 0.004, 0.02))
    before, after = (spread_over(mesh, 0.6 * spacing)[0] for mesh in (first, second))
    # A closed door shows less of itself than an open one, so the smaller is sought in the larger.
    swapped = before.area > 1.1 * after.area
    dense, icp_target = (
        (after, IcpTarget.of(before, spacing)) if swapped else (before, IcpTarget.of(after, spacing))
    )
    whole = dense.thinned(spacing).few(4000)
    body = weighted_by_rarity(whole.few(500))

    centring = shift_by(icp_target.fine.samples.centre - whole.centre)
    rotated = [
        centring @ rotation_about(whole.centre, axis, angle) for axis in _sides(whole) for angle in ANGLES
    ]
    starts = [np.eye(4), centring, *likely_motions(body, icp_target.coarse, 8)]
    starts += _best(body, icp_target.coarse, np.array(rotated), 8)
    settled = [icp_target.settle(body, start) for start in starts]
    settled += [icp_target.settle(body, start, SHIFTS) for start in (np.eye(4), centring)]
    joints = [joint_of(pose, whole) for pose in settled]
    joint = max(joints, key=lambda each: score(body, icp_target.fine, pose_of(each)) - oddness(each, whole))
    freedom = SHIFTS if joint.kind == "translation" else np.eye(6)
    joint = joint_of(icp(weighted_by_rarity(whole), icp_target.fine, pose_of(joint), freedom, 30), whole)
    pose = pose_of(joint)
    if travel(whole, pose) < LEAST_TRAVEL:
        raise ValueError("the part is in the same state in both scans")
    fit_quality = residual(whole.moved(pose), icp_target.fine), score(whole, icp_target.fine, pose)
    if swapped:
        joint = replace(joint, axis=-joint.axis)
    around = None if base is None else spread_over(base, 0.02)[0]
    return JointFit(*opened(joint, before.thinned(0.03), around), *fit_quality)


def joint_of(pose: np.ndarray, part: Samples) -> Joint:
    """The hinge or slide nearest to a rigid motion: its screw axis, without the shift along that.

    The joint is in state 0, and the motion ends at its upper limit.
    """
    centre, angle = part.centre, angle_of(pose)
    shift = transform_points(pose, centre) - centre
    if angle < MIN_ROTATION:
        length = float(np.linalg.norm(shift))
        return Joint("translation", centre, unit(shift) if length else Z, (0, length))
    rotation = pose[:3, :3]
    axis = np.linalg.svd(rotation - np.eye(3))[2][2]
    axis = axis if axis @ (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]] >= 0 else -axis
    shift -= axis * (axis @ shift)
    return Joint(
        "rotation", centre + (shift + np.cross(axis, shift) / np.tan(angle / 2)) / 2, axis, (0, angle)
    )


def pose_of(joint: Joint) -> np.ndarray:
    """The rigid motion of a joint from `joint_of`."""
    return joint.motion(joint.limits[1])


def oddness(joint: Joint, part: Samples) -> float:
    """A penalty for a hinge that lies far from the part or rotates far.

    A symmetric part fits under several motions, and this prior chooses among them.
    """
    if joint.kind == "translation":
        return 0.0
    nearest = np.linalg.norm(np.cross(part.points - joint.origin, joint.axis), axis=1).min()
    return float(min(0.6 * nearest / (part.diagonal + 1e-9), 0.3) + 0.015 * joint.limits[1])


def opened(joint: Joint, part: Samples, base: Samples | None) -> tuple[Joint, float]:
    """A joint from `joint_of`, now in its second state and counted from closed; and its first state."""
    amount = joint.limits[1]
    if base is not None and len(base):
        around = Grid(base, 0.06)
        first, second = (
            part.areas @ (around.match(each, -1, 0) >= 0) for each in (part, part.moved(pose_of(joint)))
        )
        if second > first:
            return replace(joint, axis=-joint.axis), amount
    return replace(joint, state=amount), 0.0


def likely_motions(part: Samples, grid: Grid, most: int) -> list[np.ndarray]:
    """Of all the swings about the edges of the part's box and slides along its sides, those that fit."""
    axes = _sides(part)
    local = part.points @ axes.T
    bounds = np.stack([local.min(axis=0), local.max(axis=0)], axis=1)
    poses = []
    for k, axis in enumerate(axes):
        others = [other for other in range(3) if other != k]
        for corner in product(*bounds[others]):
            poses += [rotation_about(np.array(corner) @ axes[others], axis, angle) for angle in ANGLES]
        reach = max(0.7, float(np.ptp(bounds[k])))
        poses += [
            shift_by(axis * offset) for offset in np.arange(-reach, reach, max(grid.reach / 3, reach / 40))
        ]
    return _best(part, grid, np.array(poses), most)


def _best(part: Samples, grid: Grid, poses: np.ndarray, most: int) -> list[np.ndarray]:
    order = np.argsort(-scores(part.few(100), grid, poses))[: 10 * most]
    return distinct(part, list(poses[order]), 0.7 * grid.reach, most)


def _sides(part: Samples) -> np.ndarray:
    """Three axes at right angles, the first across the part's broadest side."""
    across = main_normal(part.normals)
    first = unit(np.cross(across, Z if abs(across[2]) < 0.9 else np.array([1.0, 0, 0])))
    angles = np.radians(np.arange(0, 90, 2))[:, None]
    along = np.cos(angles) * first + np.sin(angles) * np.cross(across, first)
    areas = np.ptp(part.points @ along.T, axis=0) * np.ptp(part.points @ np.cross(across, along).T, axis=0)
    second = along[np.argmin(areas * (1 + 0.03 * (angles[:, 0] > 0)))]
    return np.array([across, second, np.cross(across, second)])
