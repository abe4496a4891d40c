"""A piece's camera from keypoints: perspective-n-point with an unknown focal length.

The inputs are four or more points on the piece, their pixels on the page, and the page's size. Cameras are
OpenCV's, with the principal point in the page's middle.

1. Centre and scale the points, and refuse repeated or collinear ones.
2. Collect starting rotations. EPnP gives one for each of a few focal lengths. It can be wholly wrong for a
   flat piece, so the two weak-perspective poses of the points' plane are added. With few pairs, so are
   twelve fixed rotations.
3. Refine each start by Levenberg-Marquardt on the reprojection error, focal length included.
4. Refine the depth-reversed twin of the best one too, since a nearly parallel view hardly tells the two
   apart.
5. Return the pose with the least error. If another rotation fits about as well, it is that pose's `other`.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from .levenberg_marquardt import FOCAL_RANGE, damped_step, dot, reprojection_error

EPNP_FOCALS = 300.0, 700.0, 1700.0, 4000.0  # pixels; EPnP needs to be given a focal length
TETRAHEDRAL_ROTATIONS = [  # twelve rotations that are spread evenly over all orientations
    np.roll(np.diag([x, y, x * y]), shift, axis=0)
    for x in (1.0, -1.0)
    for y in (1.0, -1.0)
    for shift in range(3)
]
LEAST_PAIRS = 4
DISTINCT_ANGLE = np.radians(10)  # poses whose rotations differ by less count as one
FEW_PAIRS = 8  # with fewer, the error has many local minima, so more starts are tried
# A second pose is offered if its RMS error is below this factor times the best one's, plus this many pixels.
RIVAL_FACTOR, RIVAL_PIXELS = 1.5, 1.5
SUSPECT_RMS = 2  # pixels; a smaller error is ordinary imprecision in clicking
SUSPECT_SHARE = 0.5  # leaving out a wrong pair brings the RMS error below this share of what it was
MAX_ITERATIONS = 60


class PoseError(ValueError):
    """The pairs cannot fix a pose. The message says what to do about it."""


@dataclass
class Pose:
    """A camera: a 3x3 intrinsic matrix, and a 4x4 extrinsic one from the piece's axes to the camera's."""

    intrinsic: np.ndarray
    extrinsic: np.ndarray
    rms: float  # of the distances between the given and the projected points, in pixels
    other: Pose | None = None  # from keypoints: one with another rotation that fits about as well
    lead: float | None = None  # from a search: its score minus its best rival's, in units of IoU

    def project(self, points: ArrayLike) -> np.ndarray:
        """The column, row and depth of each point."""
        projected = (np.asarray(points) @ self.extrinsic[:3, :3].T + self.extrinsic[:3, 3]) @ self.intrinsic.T
        projected[:, :2] /= np.maximum(projected[:, 2:], 1e-12)
        return projected


def to_pose(
    rotation: np.ndarray,
    placement: np.ndarray,
    middle: np.ndarray,
    centre: np.ndarray,
    scale: float,
    rms: float,
) -> Pose:
    """The camera matrices for a rotation and a placement.

    Those are of the normalised shape, (points - centre) / scale. `middle` is the page's, in pixels.
    """
    x, y, zoom, inverse_focal = placement
    intrinsic = np.array([[1 / inverse_focal, 0, middle[0]], [0, 1 / inverse_focal, middle[1]], [0, 0, 1]])
    extrinsic = np.eye(4)
    extrinsic[:3, :3] = rotation
    extrinsic[:3, 3] = np.array([x, y, 1 / inverse_focal]) * (scale / zoom) - rotation @ centre
    return Pose(intrinsic, extrinsic, rms)


def to_camera(
    pose: Pose, middle: np.ndarray, centre: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray]:
    """The rotation and the placement of a pose. It is the inverse of `to_pose`."""
    column, row, depth = pose.project(centre[None])[0]
    if not depth > 0:
        raise PoseError("This pose has the piece behind the camera.")
    left, _, right = np.linalg.svd(pose.extrinsic[:3, :3])  # left @ right is the nearest rotation
    focal = pose.intrinsic[0, 0]
    return left @ right, np.array([column - middle[0], row - middle[1], focal * scale / depth, 1 / focal])


def solve_pose(points3d: ArrayLike, points2d: ArrayLike, size: tuple[float, float]) -> Pose:
    """The pose and focal length with the least reprojection error. `size` is the page's (width, height)."""
    import cv2

    points, pixels = _checked(points3d, points2d)
    middle, centre = np.divide(size, 2), points.mean(axis=0)
    scale = np.sqrt(((points - centre) ** 2).sum() / len(points))
    shape, image = (points - centre) / scale, pixels - middle
    _, singular_values, axes = np.linalg.svd(shape, full_matrices=False)
    if singular_values[1] < 0.01 * singular_values[0]:
        raise PoseError("The points on the piece lie on one line. Add one well away from that line.")
    across = np.linalg.svd(image - image.mean(axis=0), compute_uv=False) / np.sqrt(len(image))
    if across[1] < max(0.002 * across[0], 0.2):
        raise PoseError("The points on the page lie on one line. Add one well away from that line.")

    # A start is a rotation's nine entries, then an inverse focal length.
    starts = (
        [[*rotation.ravel(), 1 / 500] for rotation in TETRAHEDRAL_ROTATIONS]
        if len(points) < FEW_PAIRS
        else []
    )
    for focal in EPNP_FOCALS if singular_values[2] > 1e-3 * singular_values[0] else ():
        found, rotvec, _ = cv2.solvePnP(
            shape, image, np.diag([focal, focal, 1]), None, flags=cv2.SOLVEPNP_EPNP
        )
        if found and np.isfinite(rotvec).all():
            starts.append([*cv2.Rodrigues(rotvec)[0].ravel(), 1 / focal])
    rotations, placements, costs = _refine_starts(
        shape, image, np.ascontiguousarray(axes), np.array(starts).reshape(-1, 10)
    )

    def pose(i: int) -> Pose:
        return to_pose(
            rotations[i], placements[i], middle, centre, scale, float(np.sqrt(costs[i] / len(points)))
        )

    first = int(costs.argmin())
    if not np.isfinite(costs[first]):
        raise PoseError("No pose fits these pairs. Check that each pair marks the same point twice.")
    best = pose(first)
    # The sum is the trace of the relative rotation, which is 1 + 2 cos(angle).
    apart = (rotations * rotations[first]).sum(axis=(1, 2)) < 1 + 2 * np.cos(DISTINCT_ANGLE)
    rivals = np.where(apart, costs, np.inf)
    if np.sqrt(rivals.min() / len(points)) < RIVAL_FACTOR * best.rms + RIVAL_PIXELS:
        best.other = pose(int(rivals.argmin()))
    return best


def likely_wrong_pair(
    points3d: np.ndarray, points2d: np.ndarray, size: tuple[float, float], rms: float
) -> int | None:
    """The index of the pair without which the rest fit far better, by leaving out each one.

    Almost any four pairs fit some camera, so five must remain for the test to mean anything.
    """
    if len(points3d) < LEAST_PAIRS + 2 or rms < SUSPECT_RMS:
        return None
    fits = np.full(len(points3d), np.inf)
    for i in range(len(points3d)):
        try:
            fits[i] = solve_pose(np.delete(points3d, i, 0), np.delete(points2d, i, 0), size).rms
        except PoseError:
            continue
    return int(fits.argmin()) if fits.min() < SUSPECT_SHARE * rms else None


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
    """How many points lie more than `near` apart. It stops counting at `LEAST_PAIRS`."""
    kept = [0]
    for i in range(1, len(points)):
        if len(kept) < LEAST_PAIRS and min([np.abs(points[i] - points[k]).max() for k in kept]) > near:
            kept.append(i)
    return len(kept)


@njit(cache=True, nogil=True)
def _refine_starts(
    shape: np.ndarray, image: np.ndarray, axes: np.ndarray, given: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Refines the `given` starts and six more. Returns their rotations, placements and squared errors.

    `axes` are the points' principal axes, so the last is the normal of their plane.
    """
    count = len(given) + 6
    rotations, placements, costs = np.zeros((count, 3, 3)), np.zeros((count, 4)), np.full(count, np.inf)
    x, y = image[:, 0].mean(), image[:, 1].mean()
    for i in range(count):
        k = i - len(given)
        if k < 0:
            rotations[i], inverse_focal = given[i, :9].copy().reshape(3, 3), given[i, 9]
        elif k < 4:  # both planar solutions, each with a long and a short focal length
            rotations[i], inverse_focal = (
                _planar_rotation(shape, image, axes, 1 - 2 * (k % 2)),
                1 / (3000 if k < 2 else 600),
            )
        else:  # the best so far with near and far swapped (the Necker reversal)
            rotations[i], inverse_focal = (
                rotations[costs[: len(given) + 4].argmin()],
                1 / (3000 if k == 4 else 600),
            )
            for row in range(3):
                rotations[i, row] -= 2 * (rotations[i, row] * axes[2]).sum() * axes[2]
            rotations[i, 2] *= -1
        # The first zoom makes the projected points spread as widely as the marked ones.
        projected = drawn = 0.0
        for n in range(len(shape)):
            projected += dot(rotations[i, 0], shape[n]) ** 2 + dot(rotations[i, 1], shape[n]) ** 2
            drawn += (image[n, 0] - x) ** 2 + (image[n, 1] - y) ** 2
        zoom = np.sqrt(drawn / max(projected, 1e-9))
        inverse_focal = max(min(inverse_focal, 0.25 / zoom), 1 / FOCAL_RANGE[1])
        placements[i, 0], placements[i, 1], placements[i, 2], placements[i, 3] = x, y, zoom, inverse_focal
        costs[i] = _refine(shape, image, rotations[i], placements[i])
    return rotations, placements, costs


@njit(cache=True, nogil=True)
def _planar_rotation(shape: np.ndarray, image: np.ndarray, axes: np.ndarray, side: int) -> np.ndarray:
    """The rotation under which a weak-perspective camera maps the points' plane onto the page.

    The plane may tilt towards the camera or away, and `side` (1 or -1) chooses.
    """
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
def _refine(shape: np.ndarray, image: np.ndarray, rotation: np.ndarray, placement: np.ndarray) -> float:
    """Levenberg-Marquardt on the reprojection error, in place. Returns the sum of squared errors."""
    system, tried_system, work = np.empty((7, 8)), np.empty((7, 8)), np.empty((8, 8))
    tried_rotation, tried_placement = np.empty((3, 3)), np.empty(4)
    cost, damping = reprojection_error(shape, image, rotation, placement, system), 1e-3
    for _ in range(MAX_ITERATIONS if np.isfinite(cost) else 0):
        damped_step(system, damping, rotation, placement, tried_rotation, tried_placement, work)
        tried = reprojection_error(shape, image, tried_rotation, tried_placement, tried_system)
        settled = abs(cost - tried) <= 1e-7 * cost + 1e-18
        if tried < cost:
            rotation[:], placement[:], cost = tried_rotation, tried_placement, tried
            system, tried_system, damping = tried_system, system, max(damping / 6, 1e-10)
        else:
            damping *= 8
        if settled or damping > 1e8:
            break
    return cost
