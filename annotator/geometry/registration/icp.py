"""Point-to-plane ICP (iterative closest point), and measures of how well a pose fits.

The inputs are a "body", which is the samples to move, a grid of the target's samples, and a starting pose.
Each round:

1. Match each of the body's samples to the target's nearest in position, normal and colour.
2. Take one Gauss-Newton step on the distances to the matches' planes. Cauchy weights discount outliers.
   A sample that overhangs the target's edge adds a weak point-to-point term, so that a flat thing cannot
   slide within its plane.

It stops when the step is tiny. `IcpTarget.settle` runs it on a coarse grid and then on a fine one.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from ..boxes.fitting import Z
from ..mesh.triangles import transform_points
from .oriented_points import Grid, Samples

# The degrees of freedom of a fit. Each column is a rotation vector about the body's centre, then a shift.
ANY = np.eye(6)
UPRIGHT = ANY[:, 2:]  # rotation about Z, and any shift
SHIFTS = ANY[:, 3:]
FEWEST_MATCHES = 4
PROMISING = 0.75  # the share of the best start's score that another needs, to be refined
# These are shares of the grid's reach.
SAME_POSE = 0.3  # poses that lie closer than this would converge to one
CONVERGED = 0.003  # a step below this ends the search
CAUCHY_SCALE = 0.25  # the distance from its plane at which a sample's weight is halved
AGREEMENT_SIGMA = 0.35  # of the Gaussian that scores that distance
OVERHANG = 0.5  # a sample this far from its match, mostly along the surface, overhangs an edge


@dataclass(frozen=True)
class IcpTarget:
    """A surface to fit to, as a coarse grid that reaches far and a fine one that is precise."""

    coarse: Grid
    fine: Grid

    @staticmethod
    def of(dense: Samples, spacing: float = 0.02) -> IcpTarget:
        fine = dense.thinned(spacing)
        return IcpTarget(Grid(fine.thinned(2.5 * spacing), 6 * spacing), Grid(fine, 1.75 * spacing))

    def settle(
        self, body: Samples, pose: np.ndarray, freedom: np.ndarray = ANY, rounds: int = 10
    ) -> np.ndarray:
        pose = icp(body, self.coarse, pose, freedom, rounds)
        return icp(body, self.fine, pose, freedom, rounds)

    def settle_promising(
        self, body: Samples, starts: list[np.ndarray], freedom: np.ndarray = ANY
    ) -> list[np.ndarray]:
        """`settle` for many starts, without those that meet another or fit badly on the coarse grid."""
        few = body.few(200)
        poses = [icp(few, self.coarse, start, freedom, 8) for start in starts]
        poses = distinct(body, poses, SAME_POSE * self.fine.reach, len(poses))
        fits = [score(few, self.coarse, pose) for pose in poses]
        least = PROMISING * max(fits, default=0)
        return [
            icp(body, self.fine, pose, freedom) for pose, fit in zip(poses, fits, strict=True) if fit >= least
        ]


def rotation_about(point: np.ndarray, axis: np.ndarray, angle: float) -> np.ndarray:
    return _rotation(np.asarray(point, float), np.asarray(axis, float), float(angle))


@njit(cache=True, nogil=True)
def _rotation(point: np.ndarray, axis: np.ndarray, angle: float) -> np.ndarray:
    """Rodrigues' formula, compiled, since a search for a moved object makes thousands of poses."""
    length = max(np.sqrt(axis[0] ** 2 + axis[1] ** 2 + axis[2] ** 2), 1e-300)
    pose, sine, cosine = np.zeros((4, 4)), np.sin(angle), np.cos(angle)
    for i in range(3):
        for j in range(3):
            pose[i, j] = (1 - cosine) * (axis[i] / length) * (axis[j] / length)
        pose[i, i] += cosine
        pose[i, (i + 1) % 3] -= sine * axis[(i + 2) % 3] / length
        pose[i, (i + 2) % 3] += sine * axis[(i + 1) % 3] / length
        pose[i, 3] = point[i] - pose[i, 0] * point[0] - pose[i, 1] * point[1] - pose[i, 2] * point[2]
    pose[3, 3] = 1
    return pose


def shift_by(offset: np.ndarray) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, 3] = offset
    return pose


def levelled(pose: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The pose without its tilt, taking `centre` to the same place."""
    heading = np.arctan2(pose[1, 0] - pose[0, 1], pose[0, 0] + pose[1, 1])
    return shift_by(transform_points(pose, centre) - centre) @ rotation_about(centre, Z, heading)


def angle_of(pose: np.ndarray) -> float:
    """Its rotation, in radians."""
    return float(np.arccos(np.clip((np.trace(pose[:3, :3]) - 1) / 2, -1, 1)))


def displacement(body: Samples, pose: np.ndarray, other: np.ndarray | None = None) -> float:
    """The mean distance between the samples' places under two poses. The other is by default no motion."""
    return float(_displacements(body, pose, np.eye(4)[None] if other is None else other[None])[0])


travel = displacement


def _displacements(body: Samples, pose: np.ndarray, others: np.ndarray) -> np.ndarray:
    points, differences = body.points[:: max(1, len(body) // 50)], (others - pose)[:, :3]
    return np.linalg.norm(differences[..., :3] @ points.T + differences[..., 3:], axis=1).mean(axis=1)


def weighted_by_rarity(body: Samples) -> Samples:
    """With areas that sum to 1 and favour rare normals and colours, since a plain side fits anywhere."""
    kinds = np.column_stack(
        [(body.normals * 1.5).round(), ((body.colors - body.colors.mean(axis=0)) / 2).round(), body.labels]
    )
    groups = np.unique(kinds, axis=0, return_inverse=True)[1]
    weights = body.areas / np.sqrt(np.bincount(groups, body.areas)[groups] + 0.02 * body.area)
    return Samples(body.points, body.normals, body.colors, weights / weights.sum(), body.labels)


def agreement(body: Samples, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """From 0 to 1, how well each sample is matched in shape and colour; and its match."""
    found = grid.match(body)
    hit, agrees = np.flatnonzero(found >= 0), np.zeros(len(body))
    own, theirs = body[hit], grid.samples[found[hit]]
    shape = np.exp(-0.5 * (gaps_to(own, theirs) / (AGREEMENT_SIGMA * grid.reach)) ** 2)
    color_step = own.colors - theirs.colors
    agrees[hit] = shape / (1 + (np.einsum("ij,ij->i", color_step, color_step) / 2) ** 2)
    return agrees, found


def score(body: Samples, grid: Grid, pose: np.ndarray) -> float:
    """From 0 to 1, the body's mean `agreement` under the pose."""
    return float(np.average(agreement(body.moved(pose), grid)[0], weights=body.areas))


def scores(body: Samples, grid: Grid, poses: np.ndarray) -> np.ndarray:
    """`score` for many poses at once."""
    rotations, copies = poses[:, :3, :3].swapaxes(1, 2), np.tile(np.arange(len(body)), len(poses))
    points, normals = (body.points @ rotations + poses[:, None, :3, 3]), body.normals @ rotations
    everywhere = Samples(points.reshape(-1, 3), normals.reshape(-1, 3), body.colors[copies], copies, copies)
    return agreement(everywhere, grid)[0].reshape(len(poses), -1) @ body.areas / body.area


def gaps_to(body: Samples, matches: Samples) -> np.ndarray:
    """Each sample's signed distance from its match's plane."""
    return np.einsum("ij,ij->i", body.points - matches.points, matches.normals)


def residual(body: Samples, grid: Grid) -> float:
    """The RMS distance from the surface, in metres, of the samples that have a match."""
    found = grid.match(body)
    if not (hit := found >= 0).any():
        return grid.reach
    gaps = gaps_to(body[hit], grid.samples[found[hit]])
    return float(np.sqrt(np.average(gaps**2, weights=body.areas[hit])))


def icp(
    body: Samples, grid: Grid, pose: np.ndarray, freedom: np.ndarray = ANY, rounds: int = 10
) -> np.ndarray:
    """The pose after at most `rounds` rounds, changed only by the motions in `freedom`."""
    for _ in range(rounds):
        now = body.moved(pose)
        found = grid.match(now)
        if np.count_nonzero(found >= 0) < FEWEST_MATCHES:
            break
        centre, target = now.centre, grid.samples
        hessian, right_side = _normal_equations(
            now.points - centre, now.areas, found, target.points, target.normals, centre, grid.reach
        )
        reduced = freedom.T @ hessian @ freedom
        # A little damping keeps it solvable when the surface leaves some motion free.
        reduced += np.eye(len(reduced)) * (1e-7 * np.trace(reduced) + 1e-30)
        step = freedom @ np.linalg.solve(reduced, freedom.T @ right_side)
        angle = float(np.linalg.norm(step[:3]))
        pose = shift_by(step[3:]) @ rotation_about(centre, step[:3], angle) @ pose
        if np.abs(step).max() < CONVERGED * grid.reach:
            break
    return pose


@njit(cache=True, nogil=True, fastmath=True)
def _normal_equations(
    arms: np.ndarray,
    weights: np.ndarray,
    found: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    centre: np.ndarray,
    reach: float,
) -> tuple[np.ndarray, np.ndarray]:
    """J'WJ and J'Wr of the Gauss-Newton step. `arms` are the body's points less its centre."""
    hessian, right_side = np.zeros((6, 6)), np.zeros(6)
    row, miss = np.zeros(6), np.zeros(3)  # a row of the Jacobian, and the way from a sample to its match
    for i in np.flatnonzero(found >= 0):
        gap = length = 0.0
        for k in range(3):
            miss[k] = points[found[i], k] - centre[k] - arms[i, k]
            gap, length = gap + miss[k] * normals[found[i], k], length + miss[k] ** 2
        length = np.sqrt(length) + 1e-30
        # A sample that is far from its match along the surface hangs over an edge, and is drawn back.
        for overhang in range(1 + (length > OVERHANG * reach and abs(gap) < 0.5 * length)):
            for k in range(3):
                row[3 + k] = miss[k] / length if overhang else normals[found[i], k]
            for k in range(3):
                row[k] = (
                    arms[i, (k + 1) % 3] * row[3 + (k + 2) % 3] - arms[i, (k + 2) % 3] * row[3 + (k + 1) % 3]
                )
            weight = weights[i] * (0.1 if overhang else 1) / (1 + (gap / (CAUCHY_SCALE * reach)) ** 2)
            for j in range(6):
                right_side[j] += weight * row[j] * (length - 0.4 * reach if overhang else gap)
                for k in range(6):
                    hessian[j, k] += weight * row[j] * row[k]
    return hessian, right_side


def distinct(body: Samples, poses: list[np.ndarray], apart: float, most: int) -> list[np.ndarray]:
    """The first `most` poses that put the body over `apart` metres from where any kept before it does."""
    kept: list[np.ndarray] = []
    for pose in poses:
        if len(kept) < most and (_displacements(body, pose, np.reshape(kept, (-1, 4, 4))) > apart).all():
            kept.append(pose)
    return kept
