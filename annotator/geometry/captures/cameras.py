"""A capture's cameras: which of them to trust, and which are worth using."""

from dataclasses import dataclass

import numpy as np

from ..mesh import transform_points

ARM = 1.5  # metres; a turn counts as the move that it causes this far away
DRIFT = 0.002  # metres that each frame counts as, so that a camera at rest is still used now and then


@dataclass(frozen=True)
class Camera:
    """With OpenCV's axes, and whole numbers at the pixels' centres."""

    pose: np.ndarray  # camera to world
    intrinsic: np.ndarray
    size: tuple[int, int]  # width, height

    def resized(self, size: tuple[int, int]) -> "Camera":
        x, y = np.divide(size, self.size)
        stretch = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
        return Camera(self.pose, stretch @ self.intrinsic, size)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Column and row, from the picture's top left corner, and depth."""
        matrix = np.linalg.inv(self.pose)
        matrix[:3] = self.intrinsic @ matrix[:3]
        seen = transform_points(matrix, points)
        seen[:, :2] = seen[:, :2] / np.maximum(seen[:, 2:], 1e-6) + 0.5
        return seen


def tracked(poses: np.ndarray) -> np.ndarray:
    """Which poses are real. A tracker that is lost gives infinities, zeros, or the identity."""
    is_finite = (np.abs(poses) < 1e8).all(axis=(1, 2))
    poses = np.where(is_finite[:, None, None], poses, 0)
    turns = poses[:, :3, :3]
    is_rigid = np.abs(turns @ turns.swapaxes(1, 2) - np.eye(3)).max(axis=(1, 2)) < 0.02
    is_rigid &= (np.linalg.det(turns) > 0) & (np.abs(poses[:, 3] - (0, 0, 0, 1)).max(axis=1) < 1e-3)
    # The identity is a real pose where the world starts at the first camera, and the others start there too.
    is_blank = (np.abs(poses[:, :3]) == np.eye(4)[:3]).all(axis=(1, 2))
    moved = np.flatnonzero(is_rigid & ~is_blank)
    if len(moved):
        starts_there = _steps(poses[[0, moved[0]]])[1] < 1
        is_blank[: moved[0]] &= not starts_there
        is_rigid &= ~is_blank
    return is_rigid


def key_frames(poses: np.ndarray, spacing: float, most: int) -> np.ndarray:
    """The steadiest frame of each stretch of the camera's path. Steady frames are sharp."""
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
