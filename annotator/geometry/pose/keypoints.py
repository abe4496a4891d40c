"""A piece's camera from keypoints. Cameras are OpenCV's, with the principal point in the page's middle."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from .levenberg_marquardt import FOCAL_RANGE, advance, dot, reproject

EPNP_FOCALS = 300.0, 700.0, 1700.0, 4000.0
TURNS = [  # a tetrahedron's twelve
    np.roll(np.diag([x, y, x * y]), shift, axis=0)
    for x in (1.0, -1.0)
    for y in (1.0, -1.0)
    for shift in range(3)
]
LEAST_PAIRS = 4
DISTINCT = np.radians(10)  # poses that are turned less than this count as one


class PoseError(ValueError):
    """The pairs cannot fix a pose. The message says what to do about it."""


@dataclass
class Pose:
    intrinsic: np.ndarray
    extrinsic: np.ndarray
    rms: float  # of the distances between the given and the projected points, in pixels
    other: "Pose | None" = None  # a differently turned one that fits about as well
    lead: float | None = None  # from a search: by how much IoU it beats the best that is turned differently

    def project(self, points: ArrayLike) -> np.ndarray:
        """Columns, rows and depths."""
        seen = (np.asarray(points) @ self.extrinsic[:3, :3].T + self.extrinsic[:3, 3]) @ self.intrinsic.T
        seen[:, :2] /= np.maximum(seen[:, 2:], 1e-12)
        return seen


def pose_of(
    turn: np.ndarray, state: np.ndarray, middle: np.ndarray, centre: np.ndarray, scale: float, rms: float
) -> Pose:
    """From a state of a shape that was moved by -`centre` and then shrunk by `scale`."""
    x, y, zoom, nearness = state
    intrinsic = np.array([[1 / nearness, 0, middle[0]], [0, 1 / nearness, middle[1]], [0, 0, 1]])
    extrinsic = np.eye(4)
    extrinsic[:3, :3] = turn
    extrinsic[:3, 3] = np.array([x, y, 1 / nearness]) * (scale / zoom) - turn @ centre
    return Pose(intrinsic, extrinsic, rms)


def solve_pose(points3d: ArrayLike, points2d: ArrayLike, size: tuple[float, float]) -> Pose:
    """The pose and focal length with the least reprojection error.

    EPnP at a few focal lengths gives starts. It can be wholly wrong for a flat piece, so the two poses that
    a parallel view of the points' plane allows are starts too. Each is refined with its focal length.
    """
    import cv2

    points, pixels = _checked(points3d, points2d)
    middle, centre = np.divide(size, 2), points.mean(axis=0)
    scale = np.sqrt(((points - centre) ** 2).sum() / len(points))
    shape, image = (points - centre) / scale, pixels - middle
    _, spreads, axes = np.linalg.svd(shape, full_matrices=False)
    if spreads[1] < 0.01 * spreads[0]:
        raise PoseError("The points on the piece lie on one line. Add one well away from that line.")
    across = np.linalg.svd(image - image.mean(axis=0), compute_uv=False) / np.sqrt(len(image))
    if across[1] < max(0.002 * across[0], 0.2):
        raise PoseError("The points on the page lie on one line. Add one well away from that line.")

    starts = (
        [[*turn.ravel(), 1 / 500] for turn in TURNS] if len(points) < 8 else []
    )  # few points have many minima
    for focal in EPNP_FOCALS if spreads[2] > 1e-3 * spreads[0] else ():
        found, turn, _ = cv2.solvePnP(shape, image, np.diag([focal, focal, 1]), None, flags=cv2.SOLVEPNP_EPNP)
        if found and np.isfinite(turn).all():
            starts.append([*cv2.Rodrigues(turn)[0].ravel(), 1 / focal])
    turns, states, costs = _search(shape, image, np.ascontiguousarray(axes), np.array(starts).reshape(-1, 10))

    def pose(i: int) -> Pose:
        return pose_of(turns[i], states[i], middle, centre, scale, float(np.sqrt(costs[i] / len(points))))

    first = int(costs.argmin())
    if not np.isfinite(costs[first]):
        raise PoseError("No pose fits these pairs. Check that each pair marks the same point twice.")
    best = pose(first)
    apart = (turns * turns[first]).sum(axis=(1, 2)) < 1 + 2 * np.cos(DISTINCT)
    rivals = np.where(apart, costs, np.inf)
    if np.sqrt(rivals.min() / len(points)) < 1.5 * best.rms + 1.5:
        best.other = pose(int(rivals.argmin()))
    return best


def likely_wrong_pair(
    points3d: np.ndarray, points2d: np.ndarray, size: tuple[float, float], rms: float
) -> int | None:
    """The pair without which the rest fit far better. Any four fit, so it takes six to tell."""
    if len(points3d) < LEAST_PAIRS + 2 or rms < 2:
        return None
    fits = np.full(len(points3d), np.inf)
    for i in range(len(points3d)):
        try:
            fits[i] = solve_pose(np.delete(points3d, i, 0), np.delete(points2d, i, 0), size).rms
        except PoseError:
            continue
    return int(fits.argmin()) if fits.min() < 0.5 * rms else None


def _checked(points3d: ArrayLike, points2d: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    points, pixels = np.asarray(points3d, np.float64), np.asarray(points2d, np.float64)
    if len(points) != len(pixels):
        raise PoseError("Each point on the piece needs one on the page.")
    if len(points) < LEAST_PAIRS:
        raise PoseError(f"A pose needs {LEAST_PAIRS} pairs. Add {LEAST_PAIRS - len(points)} more.")
    if points.shape[1:] != (3,) or pixels.shape[1:] != (2,) or not np.isfinite(points.sum() + pixels.sum()):
        raise PoseError("Points need three finite coordinates on the piece, and two on the page.")
    for each, near, where in ((points, 1e-4 * np.ptp(points), "piece"), (pixels, 0.5, "page")):
        if _count_distinct(np.ascontiguousarray(each), near) < LEAST_PAIRS:
            raise PoseError(
                f"Some points on the {where} are repeated. A pose needs {LEAST_PAIRS} different ones."
            )
    return points, pixels


@njit(cache=True, nogil=True)
def _count_distinct(points: np.ndarray, near: float) -> int:
    """Up to as many as a pose needs."""
    kept = [0]
    for i in range(1, len(points)):
        if len(kept) < LEAST_PAIRS and min([np.abs(points[i] - points[k]).max() for k in kept]) > near:
            kept.append(i)
    return len(kept)


@njit(cache=True, nogil=True)
def _search(
    shape: np.ndarray, image: np.ndarray, axes: np.ndarray, given: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each start's refined rotation, state and sum of squares."""
    count = len(given) + 6
    turns, states, costs = np.zeros((count, 3, 3)), np.zeros((count, 4)), np.full(count, np.inf)
    x, y = image[:, 0].mean(), image[:, 1].mean()
    for i in range(count):
        k = i - len(given)
        if k < 0:
            turns[i], nearness = given[i, :9].copy().reshape(3, 3), given[i, 9]
        elif k < 4:
            turns[i], nearness = _flat_view(shape, image, axes, 1 - 2 * (k % 2)), 1 / (3000 if k < 2 else 600)
        else:  # the best so far, with near and far swapped
            turns[i], nearness = turns[costs[: len(given) + 4].argmin()], 1 / (3000 if k == 4 else 600)
            for row in range(3):
                turns[i, row] -= 2 * (turns[i, row] * axes[2]).sum() * axes[2]
            turns[i, 2] *= -1
        seen = drawn = 0.0
        for n in range(len(shape)):
            seen += dot(turns[i, 0], shape[n]) ** 2 + dot(turns[i, 1], shape[n]) ** 2
            drawn += (image[n, 0] - x) ** 2 + (image[n, 1] - y) ** 2
        zoom = np.sqrt(drawn / max(seen, 1e-9))
        nearness = max(min(nearness, 0.25 / zoom), 1 / FOCAL_RANGE[1])
        states[i, 0], states[i, 1], states[i, 2], states[i, 3] = x, y, zoom, nearness
        costs[i] = _refine(shape, image, turns[i], states[i])
    return turns, states, costs


@njit(cache=True, nogil=True)
def _flat_view(shape: np.ndarray, image: np.ndarray, axes: np.ndarray, side: int) -> np.ndarray:
    """One of the two rotations under which a parallel view maps the points' plane onto the page."""
    frame = np.zeros((3, 3))  # each of the plane's axes as the camera sees it
    for axis in range(2):
        along = shape[:, 0] * axes[axis, 0] + shape[:, 1] * axes[axis, 1] + shape[:, 2] * axes[axis, 2]
        for k in range(2):
            frame[axis, k] = (along * image[:, k]).sum() / (along * along).sum()
    a, b, c = dot(frame[0], frame[0]), dot(frame[1], frame[1]), dot(frame[0], frame[1])
    squared = (a + b) / 2 + np.hypot((a - b) / 2, c) + 1e-12
    frame[0, 2] = side * np.sqrt(max(squared - a, 0))
    frame[1, 2] = side * np.sqrt(max(squared - b, 0)) * (-1 if c > 0 else 1)
    frame /= np.sqrt(squared)
    frame[2], normal = np.cross(frame[0], frame[1]), np.cross(axes[0], axes[1])
    return np.outer(frame[0], axes[0]) + np.outer(frame[1], axes[1]) + np.outer(frame[2], normal)


@njit(cache=True, nogil=True)
def _refine(shape: np.ndarray, image: np.ndarray, turn: np.ndarray, state: np.ndarray) -> float:
    """Levenberg-Marquardt, in place, with the focal length kept in its range."""
    system, tried_system, work = np.empty((7, 8)), np.empty((7, 8)), np.empty((8, 8))
    tried_turn, tried_state = np.empty((3, 3)), np.empty(4)
    cost, damping = reproject(shape, image, turn, state, system), 1e-3
    for _ in range(60 if np.isfinite(cost) else 0):
        advance(system, damping, turn, state, tried_turn, tried_state, work)
        tried = reproject(shape, image, tried_turn, tried_state, tried_system)
        settled = abs(cost - tried) <= 1e-7 * cost + 1e-18
        if tried < cost:
            turn[:], state[:], cost = tried_turn, tried_state, tried
            system, tried_system, damping = tried_system, system, max(damping / 6, 1e-10)
        else:
            damping *= 8
        if settled or damping > 1e8:
            break
    return cost
