"""Least squares over a camera, which is a turn and a state.

A state is the shape's origin on the page, counted from its middle; the pixels to a unit there; and one over
the focal length. In those terms a near-parallel drawing is as easy to fit as any other. A system holds the
normal equations for three angles and a state, with their right side as its last column.
"""

import numpy as np
from numba import njit

FOCAL_RANGE = 300.0, 4000.0
NEAREST = 0.02  # of the origin's depth


@njit(cache=True, nogil=True, inline="always")
def dot(a: np.ndarray, b: np.ndarray) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True, nogil=True, inline="always")
def linearise(x: float, y: float, z: float, state: np.ndarray, u: float, v: float, row: np.ndarray) -> float:
    """How far along (u, v) a turned point is drawn. Fills `row` with how that follows each unknown."""
    zoom, nearness = state[2], state[3]
    shrink, along = 1 / max(1 + zoom * nearness * z, NEAREST), u * x + v * y
    at = (u * state[0] + v * state[1] + zoom * along) * shrink
    gx, gy, gz = u * zoom * shrink, v * zoom * shrink, -at * zoom * nearness * shrink
    row[0], row[1], row[2] = y * gz - z * gy, z * gx - x * gz, x * gy - y * gx
    row[3], row[4] = u * shrink, v * shrink
    row[5], row[6] = (along - at * nearness * z) * shrink, -at * zoom * z * shrink
    return at


@njit(cache=True, nogil=True, inline="always")
def add_row(system: np.ndarray, row: np.ndarray, weight: float) -> None:
    for i in range(7):
        for j in range(8):
            system[i, j] += weight * row[i] * row[j]


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def reproject(
    shape: np.ndarray, image: np.ndarray, turn: np.ndarray, state: np.ndarray, system: np.ndarray
) -> float:
    """The sum of squares of some pairs of points. Fills `system`."""
    system[:] = 0
    row, cost = np.empty(8), 0.0
    for n in range(len(shape)):
        x, y, z = dot(turn[0], shape[n]), dot(turn[1], shape[n]), dot(turn[2], shape[n])
        if 1 + state[2] * state[3] * z < NEAREST or state[2] <= 0:
            return np.inf
        for axis in range(2):
            row[7] = image[n, axis] - linearise(x, y, z, state, 1.0 - axis, 1.0 * axis, row)
            cost += row[7] ** 2
            add_row(system, row, 1.0)
    return cost


@njit(cache=True, nogil=True)
def _solve(system: np.ndarray, count: int, damping: float, work: np.ndarray, step: np.ndarray) -> None:
    """For the first `count` unknowns, with the rest of `step` as it is."""
    for i in range(count):
        for j in range(8):
            work[i, j] = system[i, j]
        work[i, i] += damping * system[i, i] + 1e-12
        for k in range(i):
            factor = work[i, k] / work[k, k]
            for j in range(k, 8):
                work[i, j] -= factor * work[k, j]
    for i in range(count - 1, -1, -1):
        total = work[i, 7]
        for j in range(i + 1, 7):
            total -= work[i, j] * step[j]
        step[i] = total / work[i, i]


@njit(cache=True, nogil=True)
def advance(
    system: np.ndarray,
    damping: float,
    turn: np.ndarray,
    state: np.ndarray,
    next_turn: np.ndarray,
    next_state: np.ndarray,
    work: np.ndarray,
) -> None:
    """One damped step, with the focal length kept in its range. `work` is 8 by 8."""
    step = work[7]
    _solve(system, 7, damping, work, step)
    allowed = min(max(state[3] + step[6], 1 / FOCAL_RANGE[1]), 1 / FOCAL_RANGE[0])
    if allowed != state[3] + step[6]:
        step[6] = allowed - state[3]
        _solve(system, 6, damping, work, step)
    move(step, turn, state, next_turn, next_state)


@njit(cache=True, nogil=True)
def move(
    step: np.ndarray, turn: np.ndarray, state: np.ndarray, next_turn: np.ndarray, next_state: np.ndarray
) -> None:
    a, b, c = step[0] / 2, step[1] / 2, step[2] / 2
    gain = 2 / (1 + a * a + b * b + c * c)  # Cayley's form of a rotation
    for k in range(3):
        x, y, z = turn[0, k], turn[1, k], turn[2, k]
        u, v, w = b * z - c * y, c * x - a * z, a * y - b * x
        next_turn[0, k] = x + gain * (u + b * w - c * v)
        next_turn[1, k] = y + gain * (v + c * u - a * w)
        next_turn[2, k] = z + gain * (w + a * v - b * u)
        next_state[k] = state[k] + step[3 + k]
    next_state[3] = min(max(state[3] + step[6], 1 / FOCAL_RANGE[1]), 1 / FOCAL_RANGE[0])
