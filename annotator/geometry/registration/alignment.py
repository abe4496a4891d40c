"""Global rigid registration of two scans of one room, by Hough voting and then ICP.

The inputs are two meshes in metres with Z up, at any heading. The output is the pose from the source to the
target, with measures that tell whether they are the same room.

1. Find starting poses by voting over 72 headings. If the user has picked pairs of points, start from those.
2. Refine each by coarse ICP. The shell (floor, ceiling and walls) counts less than furniture.
3. Refine further the few under which the furniture agrees best, and the best of those with more samples.

Only shape is used, since two scans' colours cannot be compared before they are aligned.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..mesh.triangles import Mesh
from ..segmentation.log_colors import face_log_colors
from ..segmentation.structure import shell_of
from ..segmentation.superpixels import Superpixels
from .hough import hough_vote
from .icp import ANY, UPRIGHT, IcpTarget, distinct, gaps_to, icp, residual, shift_by
from .oriented_points import Grid, Samples, some_indices, spread_over

SPACING = 0.015  # metres between samples on large faces
SHELL_WEIGHT = 0.3  # in ICP, against 1 for furniture
PLAN_CELL = 0.2  # metres; the step of the floor plan that says where a scan looked
LEAST_PAIR_SPREAD = 0.02  # metres that picked points must stray from a line
FINALISTS = 4  # the starting poses that are refined to the end
SAME_SURFACE = 0.025  # metres between surfaces that count as one
# The share of the furnishings that must agree, where both scans looked. Real rooms that differ reach 0.17,
# and two laser scans of one room only 0.35, since each has its own shadows.
SAME_ROOM = 0.28


class SampledScan:
    """A scan, sampled for comparing with another. `face_colors` replaces the mesh's colours."""

    def __init__(
        self, mesh: Mesh, labels: np.ndarray | None = None, face_colors: np.ndarray | None = None
    ) -> None:
        if not mesh.areas.sum() > 0:
            raise ValueError("the mesh has no surface")
        self.mesh = mesh
        self.dense, self.faces = spread_over(mesh, SPACING, face_log_colors(mesh, face_colors), labels)

    @cached_property
    def shapes(self) -> IcpTarget:
        """Without colours, which cannot be compared until the scans are aligned."""
        return IcpTarget.of(replace(self.dense, colors=np.zeros(self.dense.colors.shape)))

    @property
    def sparse(self) -> Samples:
        return self.shapes.coarse.samples

    @cached_property
    def on_shell(self) -> np.ndarray:
        """For each sparse sample, whether it is floor, ceiling or wall."""
        each = self.sparse
        return (
            shell_of(Superpixels(each.labels, each.areas, each.points, each.normals, each.colors)).numbers
            >= 0
        )

    @cached_property
    def _floor_plan(self) -> np.ndarray:
        return np.unique(_plan_cells(self.sparse.points))

    def covers(self, points: np.ndarray) -> np.ndarray:
        """Whether each lies within the floor plan of what was scanned."""
        return np.isin(_plan_cells(points), self._floor_plan)


@dataclass(frozen=True)
class Fit:
    matrix: np.ndarray  # from the source to the target
    overlap: float  # the share of the target's area that the source has too
    agreement: float  # the share of the furnishings that both have, where both looked
    residual: float  # metres, RMS

    @property
    def same_room(self) -> bool:
        return self.agreement >= SAME_ROOM


def align(source: SampledScan, target: SampledScan, pairs: np.ndarray | None = None) -> Fit:
    """Both must be upright. `pairs` (n, 2, 3) holds three or more source points, each with its target."""
    spacing = max(0.1, np.sqrt(max(source.sparse.area, target.sparse.area) / 20_000))
    body = replace(source.sparse, areas=source.sparse.areas * np.where(source.on_shell, SHELL_WEIGHT, 1)).few(
        2500
    )
    few = body.few(600)
    far = Grid(target.sparse.thinned(spacing), 3 * spacing)
    if pairs is None:
        voters, among = (_voters(each, 1.6 * spacing) for each in (source, target))
        starts = hough_vote(voters.few(600), among, 1.6 * spacing, 72, 24) or [np.eye(4)]
        starts = [icp(few, far, pose, UPRIGHT, 6) for pose in starts]
    else:
        picked = pose_from_pairs(pairs)
        starts = [picked, icp(body, far, picked)]
    poses = [icp(few, target.shapes.coarse, pose, ANY, 6) for pose in starts]
    poses = sorted(distinct(body, poses, 0.1, len(poses)), key=partial(_merit, source, target, 1500))
    poses = [target.shapes.settle(body, pose, ANY, 6) for pose in poses[-FINALISTS:]]
    best = max(poses, key=partial(_merit, source, target, 8000))
    return _measure_fit(source, target, icp(source.sparse.few(20_000), target.shapes.fine, best), 60_000)


def _merit(source: SampledScan, target: SampledScan, most: int, matrix: np.ndarray) -> float:
    fit = _measure_fit(source, target, matrix, most)
    return fit.agreement * fit.overlap**0.25


def _measure_fit(source: SampledScan, target: SampledScan, matrix: np.ndarray, most: int) -> Fit:
    """Estimated from at most `most` samples of each scan."""
    found, looked, smallest, moved = 0.0, 0.0, np.inf, []
    for own, pose, other in ((source, matrix, target), (target, np.linalg.inv(matrix), source)):
        chosen = some_indices(len(own.sparse), most)
        moved.append(samples := own.sparse[chosen].moved(pose))
        areas, on_shell = samples.areas * own.sparse.area / samples.area, own.on_shell[chosen]
        matched = _is_matched(samples, other)
        # Any two rooms share a floor and a corner, so only furniture counts, if there is any.
        counted = ~on_shell if areas[~on_shell].sum() > 0.03 * areas.sum() else on_shell
        found += areas[counted & matched].sum()
        looked += areas[counted & (matched | other.covers(samples.points))].sum()
        smallest = min(smallest, areas[counted].sum())
    there, back = moved
    overlap = float(np.average(matched, weights=back.areas))
    agreement = float(found / max(looked, 0.5 * smallest, 1e-30))
    return Fit(matrix, overlap, agreement, residual(there, target.shapes.fine))


def _plan_cells(points: np.ndarray) -> np.ndarray:
    return (points[:, :2] // PLAN_CELL) @ (1, 2**26)


def pose_from_pairs(pairs: np.ndarray) -> np.ndarray:
    """The least-squares rigid pose between matched points, by the Kabsch algorithm."""
    source, target = (pairs[:, side] - pairs[:, side].mean(axis=0) for side in (0, 1))
    if len(pairs) < 3 or min(np.linalg.svd(each)[1][1] for each in (source, target)) < LEAST_PAIR_SPREAD:
        raise ValueError("three pairs are needed, well apart and not in a line")
    left, _, right = np.linalg.svd(target.T @ source)
    rotation = np.eye(4)
    rotation[:3, :3] = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    return shift_by(pairs[:, 1].mean(axis=0)) @ rotation @ shift_by(-pairs[:, 0].mean(axis=0))


def _voters(sampled: SampledScan, spacing: float) -> Samples:
    """Without floor and ceiling, which would vote for every position alike, or samples of little area."""
    each = sampled.sparse
    useful = ~sampled.on_shell | (np.abs(each.normals[:, 2]) < 0.5)
    voters = replace(each, labels=np.zeros_like(each.labels))[useful if useful.any() else ~useful].thinned(
        spacing
    )
    return voters[voters.areas >= min(0.2 * spacing**2, float(np.median(voters.areas)))]


def _is_matched(samples: Samples, other: SampledScan) -> np.ndarray:
    grid = other.shapes.fine
    found = grid.match(samples, 0.8)
    return (found >= 0) & (np.abs(gaps_to(samples, grid.samples[found])) < SAME_SURFACE)
