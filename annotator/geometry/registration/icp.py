"""Finds where one set of samples lies among others: by voting, then by iterated closest points."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from ..articulation.joints import Joint
from ..boxes.fitting import Z
from ..mesh.triangles import transform_points, unit
from .oriented_points import Grid, Samples

# The motions that a fit may use. A column holds a turn about the samples' centre, then a shift.
ANY = np.eye(6)
UPRIGHT = ANY[:, 2:]
SHIFTS = ANY[:, 3:]
MOST_CELLS = 6_000_000


@dataclass(frozen=True)
class Scenery:
    """What samples are fitted to: coarsely from afar, then finely."""

    coarse: Grid
    fine: Grid

    @staticmethod
    def of(dense: Samples, spacing: float = 0.02) -> "Scenery":
        fine = dense.thinned(spacing)
        return Scenery(Grid(fine.thinned(2.5 * spacing), 6 * spacing), Grid(fine, 1.75 * spacing))

    def settle(
        self, body: Samples, pose: np.ndarray, freedom: np.ndarray = ANY, rounds: int = 10
    ) -> np.ndarray:
        pose = closest_points(body, self.coarse, pose, freedom, rounds)
        return closest_points(body, self.fine, pose, freedom, rounds)


def turn_about(point: np.ndarray, axis: np.ndarray, angle: float) -> np.ndarray:
    return Joint("rotation", point, axis, (0, 0)).motion(angle)


def shift_by(offset: np.ndarray) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, 3] = offset
    return pose


def levelled(pose: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The pose without its tilt, taking `centre` to the same place."""
    heading = np.arctan2(pose[1, 0] - pose[0, 1], pose[0, 0] + pose[1, 1])
    return shift_by(transform_points(pose, centre) - centre) @ turn_about(centre, Z, heading)


def angle_of(pose: np.ndarray) -> float:
    return float(np.arccos(np.clip((np.trace(pose[:3, :3]) - 1) / 2, -1, 1)))


def travel(body: Samples, pose: np.ndarray, other: np.ndarray | None = None) -> float:
    """The mean distance between the samples' places under two poses."""
    points = body.points[:: max(1, len(body) // 50)]
    before = points if other is None else transform_points(other, points)
    return float(np.linalg.norm(transform_points(pose, points) - before, axis=1).mean())


def telling(body: Samples) -> Samples:
    """Reweighted so that rims, handles and patterns count: a plain flat side fits almost anywhere."""
    kinds = np.column_stack(
        [(body.normals * 1.5).round(), ((body.tones - body.tones.mean(axis=0)) / 2).round(), body.labels]
    )
    groups = np.unique(kinds, axis=0, return_inverse=True)[1]
    weights = body.areas / np.sqrt(np.bincount(groups, body.areas)[groups] + 0.02 * body.area)
    return Samples(body.points, body.normals, body.tones, weights / weights.sum(), body.labels)


def agreement(body: Samples, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """From 0 to 1, how well each sample is matched in shape and tone; and its match."""
    found = grid.match(body)
    if len(grid.samples) == 0:
        return np.zeros(len(body)), found
    gaps = gaps_to(body, grid.samples[found])
    tones = ((body.tones - grid.samples.tones[found]) ** 2).sum(axis=1)
    return (found >= 0) * np.exp(-0.5 * (gaps / (0.35 * grid.reach)) ** 2) / (1 + (tones / 2) ** 2), found


def score(body: Samples, grid: Grid, pose: np.ndarray) -> float:
    return float(np.average(agreement(body.moved(pose), grid)[0], weights=body.areas))


def scores(body: Samples, grid: Grid, poses: np.ndarray) -> np.ndarray:
    """`score` for many poses at once."""
    turns, copies = poses[:, :3, :3].swapaxes(1, 2), np.tile(np.arange(len(body)), len(poses))
    points, normals = (body.points @ turns + poses[:, None, :3, 3]), body.normals @ turns
    everywhere = Samples(points.reshape(-1, 3), normals.reshape(-1, 3), body.tones[copies], copies, copies)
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


def closest_points(
    body: Samples, grid: Grid, pose: np.ndarray, freedom: np.ndarray = ANY, rounds: int = 10
) -> np.ndarray:
    """Point to plane, with a little of point to point, so that a flat thing is held by its outline."""
    for _ in range(rounds):
        now = body.moved(pose)
        found = grid.match(now)
        if np.count_nonzero(found >= 0) < 4:
            break
        centre, target = now.centre, grid.samples
        normal, right = _equations(
            now.points - centre, now.areas, found, target.points, target.normals, centre, grid.reach
        )
        reduced = freedom.T @ normal @ freedom
        reduced += np.eye(len(reduced)) * (1e-7 * np.trace(reduced) + 1e-30)
        step = freedom @ np.linalg.solve(reduced, freedom.T @ right)
        angle = float(np.linalg.norm(step[:3]))
        pose = shift_by(step[3:]) @ turn_about(centre, step[:3], angle) @ pose
        if np.abs(step).max() < 0.003 * grid.reach:
            break
    return pose


@njit(cache=True, nogil=True, fastmath=True)
def _equations(
    arms: np.ndarray,
    weights: np.ndarray,
    found: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    centre: np.ndarray,
    reach: float,
) -> tuple[np.ndarray, np.ndarray]:
    normal, right, row, miss = np.zeros((6, 6)), np.zeros(6), np.zeros(6), np.zeros(3)
    for i in np.flatnonzero(found >= 0):
        gap = length = 0.0
        for k in range(3):
            miss[k] = points[found[i], k] - centre[k] - arms[i, k]
            gap, length = gap + miss[k] * normals[found[i], k], length + miss[k] ** 2
        length = np.sqrt(length) + 1e-30
        # A sample that is far from its match along the surface hangs over an edge, and is drawn back.
        for overhang in range(1 + (length > 0.5 * reach and abs(gap) < 0.5 * length)):
            for k in range(3):
                row[3 + k] = miss[k] / length if overhang else normals[found[i], k]
            for k in range(3):
                row[k] = (
                    arms[i, (k + 1) % 3] * row[3 + (k + 2) % 3] - arms[i, (k + 2) % 3] * row[3 + (k + 1) % 3]
                )
            weight = weights[i] * (0.1 if overhang else 1) / (1 + (gap / (0.25 * reach)) ** 2)
            for j in range(6):
                right[j] += weight * row[j] * (length - 0.4 * reach if overhang else gap)
                for k in range(6):
                    normal[j, k] += weight * row[j] * row[k]
    return normal, right


def distinct(body: Samples, poses: list[np.ndarray], apart: float, most: int) -> list[np.ndarray]:
    """The first few that differ from all before them."""
    kept: list[np.ndarray] = []
    for pose in poses:
        if len(kept) < most and all(travel(body, pose, other) > apart for other in kept):
            kept.append(pose)
    return kept


def vote(body: Samples, among: Samples, cell: float, turns: int, most: int) -> list[np.ndarray]:
    """Upright poses under which much of the body meets samples that face its way, likeliest first."""
    if len(among) == 0 or len(body) == 0:
        return []
    centre = body.centre
    margin = np.linalg.norm(body.points - centre, axis=1).max()
    extent = np.ptp(among.points, axis=0) + 2 * margin
    cell = max(cell, float(np.prod(extent) / MOST_CELLS) ** (1 / 3), float(extent.max()) / 2000)
    low, shape = among.points.min(axis=0) - margin - cell, (extent // cell).astype(np.int64) + 4
    facings, bins = np.unique((among.normals * 3).round(), axis=0, return_inverse=True)
    order = np.argsort(bins, kind="stable")
    starts = np.searchsorted(bins[order], np.arange(len(facings) + 1))
    places = ((among.points[order] - low) / cell).astype(np.float32)
    tones, facings = among.tones[order].astype(np.float32), unit(facings)
    tally, voter = np.zeros(np.prod(shape), np.float32), np.zeros(np.prod(shape), np.int32)

    peaks = []
    for angle in np.arange(turns) * 2 * np.pi / turns:
        turn = turn_about(np.zeros(3), Z, angle) @ shift_by(-centre)
        turned = body.moved(turn)
        cells, heights = _tally(
            turned.points / cell,
            turned.normals,
            body.tones,
            body.areas,
            facings,
            starts,
            places,
            tones,
            shape,
            tally,
            voter,
        )
        for at in np.argsort(-heights)[: 3 * most]:
            place = low + (np.array(np.unravel_index(cells[at], tuple(shape))) + 0.5) * cell
            peaks.append((heights[at], shift_by(place) @ turn))
    peaks.sort(key=lambda peak: -peak[0])
    return distinct(body, [pose for _, pose in peaks[: 25 * most]], 2.5 * cell, most)


@njit(cache=True, nogil=True, fastmath=True)
def _tally(
    arms: np.ndarray,
    normals: np.ndarray,
    own_tones: np.ndarray,
    weights: np.ndarray,
    facings: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    tones: np.ndarray,
    shape: np.ndarray,
    tally: np.ndarray,
    voter: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The cells for the body's centre whose votes beat their neighbours', and those votes."""
    touched, count = np.empty(len(tally), np.int32), 0
    for i in range(len(arms)):
        n, tone = normals[i], own_tones[i]
        for facing in range(len(facings)):
            if facings[facing, 0] * n[0] + facings[facing, 1] * n[1] + facings[facing, 2] * n[2] < 0.88:
                continue
            for j in range(starts[facing], starts[facing + 1]):
                if (tones[j, 0] - tone[0]) ** 2 + (tones[j, 1] - tone[1]) ** 2 + (
                    tones[j, 2] - tone[2]
                ) ** 2 > 4:
                    continue
                for side in (-0.35, 0.35):  # so that a surface on a cell's edge is not split between two
                    x = int(places[j, 0] - arms[i, 0] + side * n[0])
                    y = int(places[j, 1] - arms[i, 1] + side * n[1])
                    cell = (x * shape[1] + y) * shape[2] + int(places[j, 2] - arms[i, 2] + side * n[2])
                    if voter[cell] != i + 1:
                        if voter[cell] == 0:
                            touched[count] = cell
                            count += 1
                        voter[cell] = i + 1
                        tally[cell] += weights[i]
    cells = touched[:count]
    heights = tally[cells]
    is_peak = heights >= 0.4 * heights.max() if count else heights > 0
    for at in np.flatnonzero(is_peak):
        for step in (1, shape[2], shape[1] * shape[2]):
            below, above = max(cells[at] - step, 0), min(cells[at] + step, len(tally) - 1)
            is_peak[at] &= heights[at] >= max(tally[below], tally[above])
    tally[cells], voter[cells] = 0, 0
    return cells[is_peak], heights[is_peak]
