"""The pixels of a photo that may show private faces, though its pose is a little off.

The faces are drawn small, on a canvas that reaches past the photo's edges. One counts as seen unless all
that lies around it in the picture is well before it. What is seen is then widened by the pose's error.
"""

from itertools import pairwise

import numpy as np

from ..mesh.triangles import Mesh
from ..reconstruction.cameras import Camera
from .rendering import NEAR, render, reprojected

TURN_ERROR, SHIFT_ERROR = np.radians(2), 0.03  # of a pose; the shift is in metres
FOCAL = 200  # pixels, of the small picture
DEPTH_BANDS = (0, 0.2, 0.35, 0.6, 1, 2, 4, np.inf)  # metres; each is widened as its near end needs
LEAST_DEPTH = 0.1
COVER = 0.1  # metres; anything that is less far before a private face does not hide it


def _margin(depth: float) -> int:
    return int(np.ceil(FOCAL * (TURN_ERROR + SHIFT_ERROR / max(depth, LEAST_DEPTH)))) + 1


class Blanker:
    def __init__(self, mesh: Mesh, private: np.ndarray) -> None:
        self._mesh, self._private = mesh, mesh.subset(private)

    def blanked(self, camera: Camera, *pictures: tuple[np.ndarray, Camera]) -> list[np.ndarray]:
        """Each picture with 0 where it may show a private face. All have `camera`'s pose, and see no more."""
        if not len(self._private.faces):
            return [picture for picture, _ in pictures]
        small, covered = self._covered(camera)
        masks = (reprojected(covered, small, own, 1) > 0 for _, own in pictures)
        results = [picture.copy() for picture, _ in pictures]
        for result, mask in zip(results, masks, strict=True):
            result[mask] = 0
        return results

    def _covered(self, camera: Camera) -> tuple[Camera, np.ndarray]:
        import cv2

        width, height = np.ceil(np.divide(camera.size, camera.intrinsic[0, 0] / FOCAL)).astype(int).tolist()
        border, intrinsic = _margin(0), camera.resized((width, height)).intrinsic
        intrinsic[:2, 2] += border
        small = Camera(camera.pose, intrinsic, (width + 2 * border, height + 2 * border))
        private = self._private_depth(small)
        covered = np.zeros(private.shape, np.uint8)
        if np.isfinite(private).any():
            scene = render(self._mesh, small).depth
            for near, far in pairwise(DEPTH_BANDS):
                if (band := (private >= near) & (private < far)).any():
                    side = 2 * _margin(near) + 1
                    is_seen = band & (private < cv2.dilate(scene, np.ones((side, side), np.uint8)) + COVER)
                    distances = cv2.distanceTransform(
                        (~is_seen).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
                    )
                    covered |= distances <= _margin(near)
        return small, covered

    def _private_depth(self, camera: Camera) -> np.ndarray:
        """Corners are drawn too, since a small face may hold no pixel's centre."""
        depth, corners = render(self._private, camera).depth, camera.project(self._private.vertices)
        corners = corners[((corners > (0, 0, NEAR)) & (corners < (*camera.size, np.inf))).all(axis=1)]
        np.minimum.at(depth, (corners[:, 1].astype(int), corners[:, 0].astype(int)), corners[:, 2])
        return depth
