"""A capture's cameras: which of them to trust, and which are worth using."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..mesh.triangles import transform_points

ARM = 1.5  # metres; a rotation counts as the movement that it causes this far away
DRIFT = 0.002  # metres that each frame counts as, so that a camera at rest is still used now and then
RIGID_TOLERANCE = 0.02  # by how much an entry of R @ R.T may differ from the identity's in a real pose


@dataclass(frozen=True)
class Camera:
    """With OpenCV's axes, and whole numbers at the pixels' centres."""

    pose: np.ndarray  # camera to world
    intrinsic: np.ndarray
    size: tuple[int, int]  # width, height

    def resized(self, size: tuple[int, int]) -> Camera:
        x, y = np.divide(size, self.size)
        stretch = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
        return Camera(self.pose, stretch @ self.intrinsic, size)

    def cropped(self, size: tuple[int, int]) -> Camera:
        """For a picture that spans this one's longer side, with square pixels, about the same middle."""
        scale = max(size) / max(self.size)
        x, y = (np.subtract(size, 1) - scale * np.subtract(self.size, 1)) / 2
        return Camera(self.pose, np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]]) @ self.intrinsic, size)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Column and row, from the picture's top left corner, and depth."""
        matrix = np.linalg.inv(self.pose)
        matrix[:3] = self.intrinsic @ matrix[:3]
        seen = transform_points(matrix, points)
        seen[:, :2] = seen[:, :2] / np.maximum(seen[:, 2:], 1e-6) + 0.5
        return seen


# Gives the depth frames of some numbers, in metres, each with its camera.
Depths = Callable[[Sequence[int]], Iterable[tuple[np.ndarray, Camera]]]


def tracked(poses: np.ndarray) -> np.ndarray:
    """Which poses are real. A tracker that is lost gives infinities, zeros, or the identity."""
    is_finite = (np.abs(poses) < 1e8).all(axis=(1, 2))
    poses = np.where(is_finite[:, None, None], poses, 0)
    rotations = poses[:, :3, :3]
    is_rigid = np.abs(rotations @ rotations.swapaxes(1, 2) - np.eye(3)).max(axis=(1, 2)) < RIGID_TOLERANCE
    is_rigid &= (np.linalg.det(rotations) > 0) & (np.abs(poses[:, 3] - (0, 0, 0, 1)).max(axis=1) < 1e-3)
    is_blank = is_rigid & (np.abs(poses[:, :3]) == np.eye(4)[:3]).all(axis=(1, 2))
    moved = np.flatnonzero(is_rigid & ~is_blank)
    if len(moved) == 0:
        return is_rigid
    # The identity is a real pose where the poses are relative to that camera, and so lead to and from it.
    is_rigid[moved[0] :] &= ~is_blank[moved[0] :]
    is_rigid[: moved[0]] &= _steps(poses[[is_blank.argmax(), moved[0]]])[1] < 1
    if is_blank.sum() == 1:
        is_rigid[is_blank] |= _is_on_path(poses, int(is_blank.argmax()), moved)
    return is_rigid


def _is_on_path(poses: np.ndarray, frame: int, others: np.ndarray) -> bool:
    """Whether it is as near to the frames before and after it as those around are to each other."""
    place = int(np.searchsorted(others, frame))
    around, neighbours = others[max(place - 5, 0) : place + 5], others[max(place - 1, 0) : place + 1]
    usual = (_steps(poses[around])[1:] / np.diff(around)).max(initial=0)
    return all(_steps(poses[[frame, each]])[1] <= 2 * usual for each in neighbours)


def key_frames(poses: np.ndarray, spacing: float, most: int) -> np.ndarray:
    """Cuts the camera's path into stretches of `spacing` metres, and takes the slowest frame of each.

    Slow frames have the least motion blur. Stretches are lengthened so that there are at most `most`.
    """
    steps = _steps(poses)
    path = np.cumsum(steps.clip(max=10 * spacing) + DRIFT)
    stretches = (path / max(spacing, path[-1] / (most - 1))).astype(int)
    order = np.lexsort((steps + np.roll(steps, -1), stretches))
    return order[np.unique(stretches[order], return_index=True)[1]]


def _steps(poses: np.ndarray) -> np.ndarray:
    """How far each camera has moved since the one before."""
    change = np.diff(poses, axis=0, prepend=poses[:1])
    angles = np.linalg.norm(change[:, :3, :3], axis=(1, 2)) / np.sqrt(2)
    return np.linalg.norm(change[:, :3, 3], axis=1) + ARM * angles
