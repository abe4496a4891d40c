"""The camera model, and Levenberg-Marquardt steps on its seven parameters.

A camera is a 3x3 `rotation`, from the shape's axes to OpenCV's (x right, y down, z forward), and a
`placement` of four numbers:

- `x`, `y`: where the shape's origin is drawn, in pixels from the page's middle
- `zoom`: pixels per unit of the shape at the origin's depth, which is focal length / depth
- `inverse_focal`: 1 / focal length, in 1 / pixels

With p = rotation @ point, a point is drawn at ((x, y) + zoom * p[:2]) / (1 + zoom * inverse_focal * p[2]).
Manuals use nearly parallel projections, where depth and focal length grow without bound together. In these
parameters that is merely `inverse_focal` near 0, so the fit stays well conditioned.

A step has seven entries: a small rotation about the camera's axes (3), then the change of placement (4). A
`system` is the 7x8 matrix of the normal equations, [J'WJ | J'Wr], for Jacobian J, weights W and residuals
r. Callers add rows to it, and `damped_step` solves it. Results go into arrays that the caller passes, so
that the inner loops allocate little.
"""

import numpy as np
from numba import njit

FOCAL_RANGE = 300.0, 4000.0  # pixels
MIN_DEPTH = 0.02  # as a share of the origin's depth; a nearer point counts as behind the camera


@njit(cache=True, nogil=True, inline="always")
def dot(a: np.ndarray, b: np.ndarray) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True, nogil=True, inline="always")
def jacobian_row(
    x: float, y: float, z: float, placement: np.ndarray, u: float, v: float, row: np.ndarray
) -> float:
    """The image coordinate of the rotated point (x, y, z) along the direction (u, v).

    Fills `row[:7]` with that coordinate's derivatives by the seven parameters.
    """
    zoom, inverse_focal = placement[2], placement[3]
    magnification, along = 1 / max(1 + zoom * inverse_focal * z, MIN_DEPTH), u * x + v * y
    at = (u * placement[0] + v * placement[1] + zoom * along) * magnification
    gx, gy, gz = (
        u * zoom * magnification,
        v * zoom * magnification,
        -at * zoom * inverse_focal * magnification,
    )
    row[0], row[1], row[2] = y * gz - z * gy, z * gx - x * gz, x * gy - y * gx
    row[3], row[4] = u * magnification, v * magnification
    row[5], row[6] = (along - at * inverse_focal * z) * magnification, -at * zoom * z * magnification
    return at


@njit(cache=True, nogil=True, inline="always")
def add_row(system: np.ndarray, row: np.ndarray, weight: float) -> None:
    """Adds one weighted equation: seven derivatives, then the residual."""
    for i in range(7):
        for j in range(8):
            system[i, j] += weight * row[i] * row[j]


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def reprojection_error(
    points: np.ndarray, pixels: np.ndarray, rotation: np.ndarray, placement: np.ndarray, system: np.ndarray
) -> float:
    """The sum of squared errors in pixels, or infinity if a point is behind the camera.

    Overwrites `system` with the normal equations.
    """
    system[:] = 0
    row, cost = np.empty(8), 0.0
    for n in range(len(points)):
        x, y, z = dot(rotation[0], points[n]), dot(rotation[1], points[n]), dot(rotation[2], points[n])
        if 1 + placement[2] * placement[3] * z < MIN_DEPTH or placement[2] <= 0:
            return np.inf
        for axis in range(2):
            row[7] = pixels[n, axis] - jacobian_row(x, y, z, placement, 1.0 - axis, 1.0 * axis, row)
            cost += row[7] ** 2
            add_row(system, row, 1.0)
    return cost


@njit(cache=True, nogil=True)
def _solve(system: np.ndarray, count: int, damping: float, work: np.ndarray, step: np.ndarray) -> None:
    """Solves the damped system by Gaussian elimination, for the first `count` entries of `step`.

    The other entries are held at the values that they have.
    """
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
def damped_step(
    system: np.ndarray,
    damping: float,
    rotation: np.ndarray,
    placement: np.ndarray,
    next_rotation: np.ndarray,
    next_placement: np.ndarray,
    work: np.ndarray,
) -> None:
    """Takes one Levenberg-Marquardt step. `work` is 8x8 scratch space.

    If the focal length would leave its range, it is held at the bound and the other six parameters are
    solved again.
    """
    step = work[7]
    _solve(system, 7, damping, work, step)
    allowed = min(max(placement[3] + step[6], 1 / FOCAL_RANGE[1]), 1 / FOCAL_RANGE[0])
    if allowed != placement[3] + step[6]:
        step[6] = allowed - placement[3]
        _solve(system, 6, damping, work, step)
    apply_step(step, rotation, placement, next_rotation, next_placement)


@njit(cache=True, nogil=True)
def apply_step(
    step: np.ndarray,
    rotation: np.ndarray,
    placement: np.ndarray,
    next_rotation: np.ndarray,
    next_placement: np.ndarray,
) -> None:
    """Adds a step to a camera. The Cayley transform keeps the rotation orthonormal."""
    a, b, c = step[0] / 2, step[1] / 2, step[2] / 2
    gain = 2 / (1 + a * a + b * b + c * c)
    for k in range(3):
        x, y, z = rotation[0, k], rotation[1, k], rotation[2, k]
        u, v, w = b * z - c * y, c * x - a * z, a * y - b * x
        next_rotation[0, k] = x + gain * (u + b * w - c * v)
        next_rotation[1, k] = y + gain * (v + c * u - a * w)
        next_rotation[2, k] = z + gain * (w + a * v - b * u)
        next_placement[k] = placement[k] + step[3 + k]
    next_placement[3] = min(max(placement[3] + step[6], 1 / FOCAL_RANGE[1]), 1 / FOCAL_RANGE[0])
