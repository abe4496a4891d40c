"""Moves a shape so that its lines fall on a target's. Costs are shares of the mask's area."""

from typing import NamedTuple

import numpy as np
from numba import njit

from .levenberg_marquardt import add_row, advance, dot, linearise, move, reproject
from .rendering import Solid, look, place
from .target import Target

USUAL_NEARNESS = 1 / 1700
FOCAL_PULL = 3e3  # with a focal length of 600, this costs 0.4% of the area
LINE_PULL = 0.3  # of an inner line, where the outline's is 1
INDEX_BITS = 10  # a match's cost and its index share one integer, so that a plain minimum finds both


class Ties(NamedTuple):
    """What holds a pose besides the drawing."""

    points: np.ndarray = np.zeros((0, 3))  # keypoints
    pixels: np.ndarray = np.zeros((0, 2))
    allowed: float = 1.0  # their sum of squares is free up to this, and soon outweighs all else beyond
    turn: np.ndarray = np.zeros((3, 3))
    firmness: np.ndarray = np.zeros((3, 3))  # with which each of the turn's entries is held
    nearness: float = USUAL_NEARNESS  # one over the focal length
    focal: float = FOCAL_PULL  # the firmness with which that is held


@njit(cache=True, nogil=True, fastmath=True)
def _nearest(ours: np.ndarray, theirs: np.ndarray, stiffness: float, flip: float, unit: float) -> np.ndarray:
    """For each of our points and then each of theirs, the other side's nearest in place and direction."""
    count, low = ours.shape[1], np.int32(2**INDEX_BITS - 1)
    found = np.full(count + theirs.shape[1], 2**31 - 1, np.int32)
    back, tx, ty, tu, tv = found[count:], theirs[0], theirs[1], theirs[2], theirs[3]
    bend, mirror, fine = np.float32(stiffness**2), np.float32(flip), np.float32(1 / unit**2)
    for i in range(count):
        x, y, u, v, least = ours[0, i], ours[1, i], ours[2, i], ours[3, i], np.int32(2**31 - 1)
        for j in range(len(tx)):
            cosine = u * tu[j] + v * tv[j]
            cost = (x - tx[j]) * (x - tx[j]) + (y - ty[j]) * (y - ty[j])
            cost += bend * (np.float32(1) - max(cosine, mirror * cosine))
            packed = np.int32(np.int32(min(cost * fine, np.float32(2**20))) << INDEX_BITS)
            least = min(least, np.int32(packed | j))
            back[j] = min(back[j], np.int32(packed | i))
        found[i] = least
    for i in range(len(found)):
        found[i] &= low
    return found


@njit(cache=True, nogil=True, fastmath=True)
def match(
    points: np.ndarray,
    length: float,
    target: Target,
    is_rim: bool,
    reach: float,
    turn: np.ndarray,
    state: np.ndarray,
    system: np.ndarray,
) -> tuple[float, float]:
    """Pairs lines both ways and adds their pull to `system`. Gives the share of each side that is matched."""
    theirs = target.rim if is_rim else target.lines
    their_length = target.rim_length if is_rim else target.lines_length
    count, their_count = len(points), theirs.shape[1]
    if not count or not their_count:
        return 0.0, 0.0
    ours = np.empty((4, count), np.float32)
    for i in range(count):
        ours[0, i], ours[1, i], _ = place(points[i], turn, state)
        ours[2, i], ours[3, i] = dot(turn[0], points[i, 3:]), dot(turn[1], points[i, 3:])
    spacings = length / count, their_length / their_count
    stiffness = 2 * reach + max(spacings)
    found = _nearest(ours, theirs, stiffness, 1.0 if is_rim else -1.0, target.radius / 300)

    pulls, shares, totals = np.zeros((count, 5)), np.zeros(2), np.full(2, 1e-9)
    strength = (1.0 if is_rim else LINE_PULL) / (2 * target.area)
    for k in range(count + their_count):
        side = int(k >= count)
        i, j = (int(found[k]), k - count) if side else (k, int(found[k]))
        x, y, u, v = theirs[0, j] - ours[0, i], theirs[1, j] - ours[1, i], theirs[2, j], theirs[3, j]
        gap, slip = x * u + y * v, max(abs(x * v - y * u) - 0.8 * spacings[1 - side], 0.0)
        cosine = u * ours[2, i] + v * ours[3, i]
        askew = max(0.9 - (cosine if is_rim else abs(cosine)), 0.0)
        fit = 1 / (1 + (gap * gap + slip * slip) / (reach * reach) + 6 * askew)
        trust = 1.0
        if is_rim and gap < 0:  # the shape runs on beyond the mask, perhaps behind something
            trust = theirs[4, j] if side else points[i, 6]
        shares[side] += trust * (fit if is_rim else fit * fit)
        totals[side] += trust
        weight = strength * spacings[side] * trust * (fit if is_rim else fit * fit)
        weight /= np.sqrt(gap * gap + slip * slip + 0.02 * reach * reach + 0.3 / target.scale**2)
        sliding = weight * slip / (slip + spacings[1 - side] + reach)
        xx, xy, yy = (
            weight * u * u + sliding * v * v,
            (weight - sliding) * u * v,
            weight * v * v + sliding * u * u,
        )
        pulls[i, 0] += xx
        pulls[i, 1] += xy
        pulls[i, 2] += yy
        pulls[i, 3] += xx * x + xy * y
        pulls[i, 4] += xy * x + yy * y

    across, down = np.zeros(8), np.zeros(8)
    for i in range(count):
        x, y, z = dot(turn[0], points[i]), dot(turn[1], points[i]), dot(turn[2], points[i])
        linearise(x, y, z, state, 1.0, 0.0, across)
        linearise(x, y, z, state, 0.0, 1.0, down)
        for a in range(7):
            first = pulls[i, 0] * across[a] + pulls[i, 1] * down[a]
            second = pulls[i, 1] * across[a] + pulls[i, 2] * down[a]
            for b in range(8):
                system[a, b] += first * across[b] + second * down[b]
            system[a, 7] += pulls[i, 3] * across[a] + pulls[i, 4] * down[a]
    return shares[0] / totals[0], shares[1] / totals[1]


@njit(cache=True, nogil=True)
def _strain(ties: Ties, turn: np.ndarray, state: np.ndarray, system: np.ndarray) -> float:
    """What the ties cost. Adds their pull to `system`."""
    row = np.zeros(8)
    row[6], row[7] = 1, ties.nearness - state[3]
    add_row(system, row, ties.focal)
    cost = ties.focal * row[7] ** 2 / 2
    for i in range(3):
        system[i, i] += ties.focal * 3e-5  # so that no step turns the shape far
        for k in range(3):
            if ties.firmness[i, k]:
                row[:] = 0
                row[(i + 1) % 3], row[(i + 2) % 3] = turn[(i + 2) % 3, k], -turn[(i + 1) % 3, k]
                row[7] = ties.turn[i, k] - turn[i, k]
                add_row(system, row, ties.firmness[i, k])
                cost += ties.firmness[i, k] * row[7] ** 2 / 2
    if len(ties.points):
        own = np.empty((7, 8))
        used = reproject(ties.points, ties.pixels, turn, state, own) / ties.allowed
        if np.isfinite(used):
            system += own * (0.1 * max(used, 0.1) ** 2 / ties.allowed)
        cost += max(used - 1, 0.0)
    return cost


@njit(cache=True, nogil=True)
def align_outlines(
    rims: np.ndarray, lengths: np.ndarray, target: Target, ties: Ties, turns: np.ndarray, states: np.ndarray
) -> np.ndarray:
    """Moves each start in place, with no drawing, and gives its fit. Each outline has equally many."""
    fits, system, work = np.empty(len(turns)), np.empty((7, 8)), np.empty((8, 8))
    for i in range(len(turns)):
        view = i * len(rims) // len(turns)
        for reach in (0.3, 0.2, 0.12, 0.08, 0.05):
            system[:] = 0
            length = lengths[view] * states[i, 2]
            ours, theirs = match(
                rims[view], length, target, True, reach * target.radius, turns[i], states[i], system
            )
            fits[i] = ours + theirs
            if reach > 0.05:
                _strain(ties, turns[i], states[i], system)
                advance(system, 0.01, turns[i], states[i], turns[i], states[i], work)
    return fits


@njit(cache=True, nogil=True)
def snap(
    solid: Solid, target: Target, ties: Ties, reaches: np.ndarray, turn: np.ndarray, state: np.ndarray
) -> tuple[float, float]:
    """Draws and moves the shape once for each reach, and leaves it where it was best.

    Gives its IoU there, and the share of the inner lines that agree.
    """
    system, work, samples = np.empty((7, 8)), np.empty((8, 8)), target.rim.shape[1]
    now_turn, now_state, best, result = turn.copy(), state.copy(), -np.inf, (0.0, 0.0)
    tolerance = 1.5 + 0.012 * target.radius + 0.5 / target.scale
    for i in range(len(reaches) + 1):
        iou, rim, rim_length, edges, edges_length = look(solid, target, now_turn, now_state, samples)
        ours, theirs = match(edges, edges_length, target, False, 1.5 * tolerance, now_turn, now_state, system)
        agreement = (ours * edges_length + theirs * target.lines_length) / (
            edges_length + target.lines_length + 0.1 * target.rim_length
        )
        merit = iou + 0.1 * agreement - _strain(ties, now_turn, now_state, system)
        if merit > best:
            best, result, turn[:], state[:] = merit, (iou, agreement), now_turn, now_state
        if i == len(reaches) or not len(rim):
            break
        for _ in range(3):
            system[:] = 0
            match(rim, rim_length, target, True, reaches[i], now_turn, now_state, system)
            match(
                edges,
                edges_length,
                target,
                False,
                max(reaches[i] / 2, tolerance),
                now_turn,
                now_state,
                system,
            )
            _strain(ties, now_turn, now_state, system)
            advance(system, 1e-4, now_turn, now_state, now_turn, now_state, work)
    return result


@njit(cache=True, nogil=True)
def polish(
    solid: Solid, target: Target, ties: Ties, tries: np.ndarray, turn: np.ndarray, state: np.ndarray
) -> None:
    """Climbs the IoU itself by trial steps, each as long as the outline is slack in its direction."""
    system, scrap = np.zeros((7, 8)), np.zeros((7, 8))
    best, rim, rim_length, _, _ = look(solid, target, turn, state, target.rim.shape[1])
    if not len(rim):
        return
    best -= _strain(ties, turn, state, system)
    match(rim, rim_length, target, True, target.thickness, turn, state, system)
    slack = np.linalg.cholesky(np.linalg.inv(system[:, :7] + 1e-9 * np.diag(np.diag(system[:, :7]) + 1e-3)))
    tried_turn, tried_state, stride, drift = turn.copy(), state.copy(), 0.06, np.zeros(7)
    for direction in tries:
        step = (slack * direction).sum(axis=1) * stride
        for sign in (1.0, -1.0):
            move(sign * step + drift, turn, state, tried_turn, tried_state)
            merit = look(solid, target, tried_turn, tried_state, 0)[0]
            merit -= _strain(ties, tried_turn, tried_state, scrap)
            if merit > best:
                best, turn[:], state[:] = merit, tried_turn, tried_state
                drift, stride = 0.7 * drift + 0.4 * sign * step, stride * 1.35
                break
            drift *= 0.6
        stride = min(max(stride * 0.9, 0.008), 0.2)
