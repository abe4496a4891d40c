"""How the algorithms read a texture without knowing about files."""

from collections.abc import Callable

import numpy as np

from .triangles import Mesh

# From face indices (n,) and barycentric weights (n, 3) to 8-bit RGB (n, 3).
ColorsAt = Callable[[np.ndarray, np.ndarray], np.ndarray]


def vertex_colors_at(mesh: Mesh) -> ColorsAt | None:
    if (colors := mesh.colors) is None:
        return None
    return lambda faces, weights: (interpolate(colors[mesh.faces[faces]], weights) + 0.5).astype(np.uint8)


def interpolate(corners: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(n, k) values inside triangles, from (n, 3, k) values at their corners."""
    return np.einsum("nc,nck->nk", weights, corners)
