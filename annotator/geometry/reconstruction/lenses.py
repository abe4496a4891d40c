"""Redraws a picture as an ideal lens would have taken it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Distortion:
    """OpenCV's models: k1, k2, p1, p2, k3, or for a fisheye k1 to k4."""

    coefficients: tuple[float, ...]
    is_fisheye: bool = False


def pinhole(
    fx: np.ndarray | float, fy: np.ndarray | float, cx: np.ndarray | float, cy: np.ndarray | float
) -> np.ndarray:
    """The intrinsic matrix, or one for each entry of the arrays."""
    matrices = np.tile(np.eye(3), (*np.shape(fx), 1, 1))
    matrices[..., 0, 0], matrices[..., 1, 1], matrices[..., 0, 2], matrices[..., 1, 2] = fx, fy, cx, cy
    return matrices


def resampled(
    picture: np.ndarray, intrinsic: np.ndarray, wanted: np.ndarray, distortion: Distortion | None = None
) -> np.ndarray:
    """A photo is interpolated. Depth is not, since that would put points between a thing and the wall."""
    if distortion is None and np.allclose(intrinsic, wanted):
        return picture
    import cv2

    model = cv2.fisheye if distortion and distortion.is_fisheye else cv2
    coefficients = np.array(distortion.coefficients if distortion else (0.0,) * 4)
    size = picture.shape[1::-1]
    columns, rows = model.initUndistortRectifyMap(
        intrinsic, coefficients, np.eye(3), wanted, size, cv2.CV_32F
    )
    return cv2.remap(picture, columns, rows, cv2.INTER_LINEAR if picture.ndim == 3 else cv2.INTER_NEAREST)
