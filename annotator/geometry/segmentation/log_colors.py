"""The colour space of segmentation.

A "log colour" is brightness, red against green, and yellow against blue, all of log RGB. In logs, a change of
lighting is nearly a constant offset. The last two channels are the chroma.
"""

import numpy as np

from ..mesh.triangles import Mesh

OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]], np.float32)
LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 24)  # the offset damps the noise of dark colours


def to_log_colors(colors: np.ndarray) -> np.ndarray:
    """From rows of 8-bit RGB."""
    return LOG_LEVELS[colors] @ OPPONENTS.T


def face_log_colors(mesh: Mesh, face_colors: np.ndarray | None = None) -> np.ndarray:
    """Each face's log colour, or zero without colours. `face_colors` (uint8 RGB) replaces the mesh's."""
    colors = mesh.face_colors if face_colors is None else face_colors
    return np.zeros(mesh.faces.shape, np.float32) if colors is None else to_log_colors(colors)
