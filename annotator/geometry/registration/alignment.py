"""Lays two scans of one room over each other, whatever their headings, or tells that they are two rooms."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..mesh.triangles import Mesh
from ..segmentation.structure import shell_of
from ..segmentation.superpixels import Superpixels, face_log_colors
from .icp import ANY, UPRIGHT, Scenery, closest_points, distinct, gaps_to, residual, shift_by, vote
from .oriented_points import Grid, Samples, spread_over

SPACING = 0.015
CLOSE = 0.025  # metres between surfaces that count as one
SAME_ROOM = 0.4  # the share of the furnishings that must agree, where both scans looked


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
    def shapes(self) -> Scenery:
        """Without tones, which cannot be compared until the scans are aligned."""
        return Scenery.of(replace(self.dense, tones=np.zeros(self.dense.tones.shape)))

    @property
    def sparse(self) -> Samples:
        return self.shapes.coarse.samples

    @cached_property
    def on_shell(self) -> np.ndarray:
        """For each sparse sample, whether it is floor, ceiling or wall."""
        each = self.sparse
        return (
            shell_of(Superpixels(each.labels, each.areas, each.points, each.normals, each.tones)).numbers >= 0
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
    body = replace(source.sparse, areas=source.sparse.areas * np.where(source.on_shell, 0.3, 1)).few(2500)
    far = Grid(target.sparse.thinned(spacing), 3 * spacing)
    if pairs is None:
        voters, among = (_landmarks(each).thinned(spacing) for each in (source, target))
        starts = vote(voters.few(900), among, 1.6 * spacing, 72, 24) or [np.eye(4)]
        starts = [closest_points(body.few(800), far, pose, UPRIGHT, 6) for pose in starts]
    else:
        picked = pose_from_pairs(pairs)
        starts = [picked, closest_points(body, far, picked)]
    poses = [target.shapes.settle(body, pose, ANY, 6) for pose in starts]
    fits = [measure_fit(source, target, pose) for pose in distinct(body, poses, 0.1, len(poses))]
    best = max(fits, key=lambda fit: fit.agreement * fit.overlap**0.25).matrix
    return measure_fit(source, target, closest_points(source.sparse.few(20_000), target.shapes.fine, best))


def measure_fit(source: SampledScan, target: SampledScan, matrix: np.ndarray) -> Fit:
    there, back = source.sparse.moved(matrix), target.sparse.moved(np.linalg.inv(matrix))
    found, looked, smallest = 0.0, 0.0, np.inf
    for own, samples, other in ((source, there, target), (target, back, source)):
        matched = _is_matched(samples, other)
        # Any two rooms share a floor and a corner, so it is what stands in them that tells.
        telling = ~own.on_shell if samples.areas[~own.on_shell].sum() > 0.03 * samples.area else own.on_shell
        found += samples.areas[telling & matched].sum()
        looked += samples.areas[telling & (matched | other.covers(samples.points))].sum()
        smallest = min(smallest, samples.areas[telling].sum())
    overlap = float(np.average(matched, weights=back.areas))
    agreement = float(found / max(looked, 0.5 * smallest, 1e-30))
    return Fit(matrix, overlap, agreement, residual(there, target.shapes.fine))


def _plan_cells(points: np.ndarray) -> np.ndarray:
    return (points[:, :2] // 0.2) @ (1, 2**26)


def pose_from_pairs(pairs: np.ndarray) -> np.ndarray:
    source, target = (pairs[:, side] - pairs[:, side].mean(axis=0) for side in (0, 1))
    if len(pairs) < 3 or min(np.linalg.svd(each)[1][1] for each in (source, target)) < 0.02:
        raise ValueError("three pairs are needed, well apart and not in a line")
    left, _, right = np.linalg.svd(target.T @ source)
    turn = np.eye(4)
    turn[:3, :3] = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    return shift_by(pairs[:, 1].mean(axis=0)) @ turn @ shift_by(-pairs[:, 0].mean(axis=0))


def _landmarks(sampled: SampledScan) -> Samples:
    """Floors and ceilings would vote for everywhere."""
    each = sampled.sparse
    useful = ~sampled.on_shell | (np.abs(each.normals[:, 2]) < 0.5)
    return replace(each, labels=np.zeros_like(each.labels))[useful if useful.any() else ~useful]


def _is_matched(samples: Samples, other: SampledScan) -> np.ndarray:
    grid = other.shapes.fine
    found = grid.match(samples, 0.8)
    return (found >= 0) & (np.abs(gaps_to(samples, grid.samples[found])) < CLOSE)
