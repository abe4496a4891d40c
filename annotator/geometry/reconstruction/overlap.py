"""How well two depth frames describe the same surface, given how the camera moved between them.

This is projective data association: points of one frame are projected into the other, and their depths are
compared with what it measured at those pixels.
"""

import numpy as np

from .cameras import Camera

WIDTH = 160  # pixels; about as many are kept of a frame's longer side
TOLERANCE = 0.03  # of the depth; a point that is closer to the other frame's surface lies on it


class DepthSample:
    """A small copy of a depth frame, and some of its points in the camera's own frame."""

    def __init__(self, depth: np.ndarray, camera: Camera, point_count: int) -> None:
        stride = max(1, max(depth.shape) // WIDTH)
        depth = depth[::stride, ::stride]
        # Unlike the depth, its inverse is linear across a plane, and so can be interpolated.
        self.inverse_depth = 1 / np.where(depth > 0, depth, np.nan).astype(np.float32)
        self.intrinsic = camera.intrinsic / [[stride], [stride], [1]]
        known = np.flatnonzero(depth > 0)
        chosen = np.random.default_rng(0).choice(known, min(point_count, len(known)), replace=False)
        rows, columns = np.unravel_index(chosen, depth.shape)
        rays = np.linalg.solve(self.intrinsic, [columns, rows, np.ones(len(chosen))])
        self.points = np.vstack([rays * depth[rows, columns], np.ones(len(chosen))])

    def errors_in(self, other: DepthSample, motions: np.ndarray) -> np.ndarray:
        """For each motion and point: how far behind the other frame's surface it is, as a share of depth.

        A motion is a 4x4 matrix from this camera to the other. The error is NaN where the other has no depth.
        """
        import cv2

        x, y, z = np.moveaxis(other.intrinsic @ motions[..., :3, :] @ self.points, -2, 0)
        if z.size == 0:
            return z
        pixels = np.where(z > 1e-3, [x, y] / np.maximum(z, 1e-3), -9).clip(-9, 9999)
        columns, rows = pixels.reshape(2, -1, z.shape[-1]).astype(np.float32)
        inverse_depth = cv2.remap(other.inverse_depth, columns, rows, cv2.INTER_LINEAR, borderValue=(np.nan,))
        return z * inverse_depth.reshape(z.shape) - 1


def agreement(errors: np.ndarray) -> np.ndarray:
    """The number of points that lie on the surface. Each counts for less as it nears the tolerance."""
    return np.nansum((1 - np.abs(errors) / TOLERANCE).clip(0), axis=-1)
