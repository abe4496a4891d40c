"""Orients a reconstructed room, on the Manhattan-world assumption that its surfaces meet at right angles.

The inputs are the mesh, the cameras' poses, and the up that the capture declares, if any.

1. Score directions all over the sphere as up, by the surface normals and by how the camera was held.
2. Refine the best by least squares on the normals of floors and walls.
3. Take the walls' dominant heading, modulo 90 degrees, as X.
4. Put the origin in the middle of the floor.
"""

import numpy as np

from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh, unit

DIRECTIONS = 1500  # candidates for up, on a Fibonacci sphere


def upright_transform(mesh: Mesh, poses: np.ndarray, declared_up: np.ndarray | None) -> np.ndarray:
    """From the capture's world to one with Z up, the walls along X and Y, and the floor's middle at 0."""
    points, normals = sample(mesh, 30_000)
    up = _levelled(_rough_up(normals[::15], poses, declared_up), normals)
    along = _wall_direction(up, normals)
    frame = np.eye(4)
    frame[:3, :3] = along, np.cross(up, along), up
    points, facing = points @ frame[:3, :3].T, normals @ up
    low, high = np.quantile(points, (0.005, 0.995), axis=0)
    floor = points[(facing > 0.9) & (points[:, 2] < low[2] + 0.15), 2]
    frame[:3, 3] = -np.append((low + high)[:2] / 2, np.median(floor) if len(floor) else low[2])
    return frame


def _rough_up(normals: np.ndarray, poses: np.ndarray, declared: np.ndarray | None) -> np.ndarray:
    """The likeliest up. Cameras are held level, and surfaces are mostly vertical or seen from above."""
    heights = np.linspace(-1, 1, DIRECTIONS)
    azimuths = np.arange(DIRECTIONS) * np.pi * (3 - np.sqrt(5))
    radii = np.sqrt(1 - heights**2)
    ups = np.column_stack([radii * np.cos(azimuths), radii * np.sin(azimuths), heights])
    ups = ups if declared is None else np.vstack([declared, ups])
    facing = (ups @ normals.T).astype(np.float32)
    horizontal, vertical = np.exp((np.abs(facing) - 1) / 0.03), np.exp(-(facing**2) / 0.03)
    rights, downs = (ups @ poses[:: 1 + len(poses) // 500, :3, k].T for k in (0, 1))
    landscape = 0.5 * -downs.mean(axis=1) - 4 * (rights**2).mean(axis=1)
    portrait = -4 * (downs**2).mean(axis=1)
    scores = (horizontal + vertical + 0.5 * horizontal * np.sign(facing)).mean(axis=1) + np.maximum(
        landscape, portrait
    )
    # A phone measures gravity, so the declared up gets a bonus that only strong evidence overcomes.
    scores[0] += declared is not None
    return ups[scores.argmax()]


def _levelled(up: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """The direction near `up` that is most parallel to the floors' normals and square to the walls'."""
    for tolerance in (0.25, 0.25, 0.15, 0.15, 0.1, 0.1, 0.1):
        facing = normals @ up
        floors, walls = normals[facing**2 > 1 - tolerance**2], normals[np.abs(facing) < tolerance]
        misfit = walls.T @ walls - floors.T @ floors - 0.01 * len(normals) * np.outer(up, up)
        best = np.linalg.eigh(misfit)[1][:, 0]
        up = best * np.sign(best @ up)
    return up


def _wall_direction(up: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """The horizontal direction that most walls are square to, by their normals."""
    x = unit(np.cross(np.eye(3)[np.abs(up).argmin()], up))
    y, walls = np.cross(up, x), normals[np.abs(normals @ up) < 0.25]
    headings = np.exp(4j * np.arctan2(walls @ y, walls @ x))  # the same for all four walls
    tried = np.exp(2j * np.pi * np.arange(90) / 90)
    weights = np.exp(8 * (np.outer(tried.conj(), headings).real - 1))
    heading = np.angle(weights[weights.sum(axis=1).argmax()] @ headings) / 4
    return np.cos(heading) * x + np.sin(heading) * y
