"""Scores posed pieces by how well they explain a drawing together, in pixels of line.

A scene earns the drawn lines that its visible contours lie on, each once. It pays for contours that lie on
no line, for lines inside its silhouette that it leaves unexplained, and for covering open paper. So a piece
that is not in the drawing lowers the score, and scenes with different pieces can be compared.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from threading import get_ident
from typing import NamedTuple

import numpy as np
from numba import njit

from ...mesh.raster import draw_over
from ...mesh.triangles import Mesh, joined, unit
from ..rendering import RenderMesh, project_point, render
from ..shape import simplified
from ..target import Target, blank_target
from .fitting import align, matches
from .lines import SCALE, SEGMENT, Lines

# Costs, where a pixel of explained line earns 1.
STRAY_OUTLINE, STRAY_EDGE = 0.5, 0.12  # a pixel of contour on no line
UNEXPLAINED = 0.2  # a pixel of line within the silhouette
ON_PAPER = 0.08  # a square pixel of open paper
HIDING = 0.004  # a contour is hidden by what is nearer by this share of its distance
CANVAS = 900  # pixels a side, at SCALE, in which a piece's contours are traced
BODY_FACES = 2500


@dataclass(eq=False)
class Body:
    """A part or a subassembly, about its own `centre`. Lengths are in diagonals of the whole model."""

    centre: np.ndarray
    size: float
    mesh: RenderMesh


@lru_cache(maxsize=256)
def body_of(parts: tuple[Mesh, ...], diagonal: float) -> Body:
    whole = joined(list(parts))
    low, high = whole.vertices.min(axis=0), whole.vertices.max(axis=0)
    centre, size = (low + high) / 2, max(float(np.linalg.norm(high - low)), 1e-9)
    simple = simplified(Mesh((whole.vertices - centre) / size, whole.faces), BODY_FACES)
    return Body(centre / diagonal, size / diagonal, _stretched(simple, np.full(3, size / diagonal)))


class Imprint(NamedTuple):
    """What a placed body leaves on the maps of `Lines`."""

    left: int
    top: int
    nearness: np.ndarray  # of each pixel from that corner on; 0 beside the body
    matches: np.ndarray  # of its contour points
    costs: np.ndarray  # of each, if it lies on no line


@dataclass(eq=False)
class Placed:
    """A body, stretched along its axes, under a camera as `levenberg_marquardt` defines it."""

    body: Body
    lines: Lines
    rotation: np.ndarray
    placement: np.ndarray
    stretch: np.ndarray

    @cached_property
    def mesh(self) -> RenderMesh:
        return _stretched(self.body.mesh, self.stretch)

    def aligned(
        self, widths: tuple[float, ...], damping: np.ndarray, points: np.ndarray | None = None
    ) -> Placed:
        """Moved onto the lines, by these of its contour points or else by all."""
        moved = Placed(
            self.body, self.lines, self.rotation.copy(), self.placement.copy(), self.stretch.copy()
        )
        points = self.contours(160)[0] if points is None else points
        if len(points):
            align(
                self.lines,
                points,
                np.array(widths, float),
                damping,
                moved.rotation,
                moved.placement,
                moved.stretch,
            )
        return moved

    def contours(self, samples: int) -> tuple[np.ndarray, np.ndarray]:
        return contours_of(self.mesh, self.rotation, self.placement, samples)

    def placements_at(self, centres: np.ndarray) -> np.ndarray:
        """Those of bodies that are centred on these points of the model, under the same camera."""
        x, y, zoom, inverse_focal = self.placement
        seen = (centres - self.body.centre) * self.stretch @ self.rotation.T
        magnification = 1 / np.maximum(1 + zoom * inverse_focal * seen[:, 2:], 0.3)
        moved = np.column_stack([(x, y) + zoom * seen[:, :2], np.full(len(seen), zoom)]) * magnification
        return np.column_stack([moved, np.full(len(seen), inverse_focal)])

    def beside(self, body: Body) -> Placed:
        """Another body of the model, in its assembled place."""
        return replace(self, body=body, placement=self.placements_at(body.centre[None])[0])

    @cached_property
    def imprint(self) -> Imprint:
        points, costs = self.contours(int(min(2.5 * self.placement[2] * self.body.size, 1200)) + 8)
        left, top, nearness = draw_nearness(self.mesh, self.lines, self.rotation, self.placement, SCALE)
        return Imprint(left, top, nearness, matches(self.lines, points, self.rotation, self.placement), costs)

    @property
    def fit(self) -> float:
        """The share of its contours that lie on lines, whatever hides them."""
        return float(self.imprint.matches[:, 4] @ self.imprint.costs / max(self.imprint.costs.sum(), 1e-9))


def contours_of(
    mesh: RenderMesh, rotation: np.ndarray, placement: np.ndarray, samples: int
) -> tuple[np.ndarray, np.ndarray]:
    """Visible contour points, up to `samples` of each kind; and what each costs if it is on no line."""
    scale = float(min(SCALE, 0.3 * CANVAS / max(placement[2] * np.abs(mesh.vertices).max() * 1.5, 1)))
    canvas = _canvas(get_ident())._replace(corner=placement[:2] - CANVAS / 2 / scale, scale=scale)
    _, outline, outline_length, edges, edges_length = render(mesh, canvas, rotation, placement, samples)
    edges = edges[:: max(round(len(edges) * outline_length / max(len(outline) * edges_length, 1)), 1)]
    costs = (
        STRAY_OUTLINE * outline_length / max(len(outline), 1),
        STRAY_EDGE * edges_length / max(len(edges), 1),
    )
    return np.concatenate([outline, edges]), np.repeat(costs, (len(outline), len(edges)))


def score(scene: list[Placed]) -> float:
    return explanation(scene)[0] if all(len(each.imprint.costs) for each in scene) else -np.inf


def explanation(scene: list[Placed]) -> tuple[float, np.ndarray]:
    """The score, and how well each drawn segment is explained."""
    imprints, lines = [each.imprint for each in scene], scene[0].lines
    nearest, owners, on_paper = composed([each[:3] for each in imprints], lines.paper)
    explained, stray = np.zeros(len(lines.points)), 0.0
    for number, each in enumerate(imprints, 1):
        stray += _explain(each.matches, each.costs, number, nearest, owners, explained)
    columns, rows = ((lines.points[:, :2] - lines.corner) * SCALE).astype(int).T
    unexplained = (1 - explained) @ (owners[rows, columns] > 0)
    earned = SEGMENT * (explained.sum() - UNEXPLAINED * unexplained)
    return float(earned - stray - ON_PAPER * on_paper / SCALE**2), explained


def composed(
    layers: list[tuple[int, int, np.ndarray]], paper: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int]:
    """The nearness of what is in front at each pixel, its layer counted from 1, and the paper covered."""
    nearest, owners = np.zeros(paper.shape, np.float32), np.zeros(paper.shape, np.int16)
    on_paper = sum(_paste(*layer, number, paper, nearest, owners) for number, layer in enumerate(layers, 1))
    return nearest, owners, on_paper


@lru_cache(maxsize=4)
def _canvas(thread: int) -> Target:
    """One a thread, since `render` draws into it."""
    return blank_target(CANVAS)


def _stretched(mesh: RenderMesh, stretch: np.ndarray) -> RenderMesh:
    vertices, normals = mesh.vertices * stretch, unit(mesh.planes[:, :3] / stretch).astype(float)
    offsets = np.einsum("ij,ij->i", normals, vertices[mesh.faces[:, 0]])
    return RenderMesh(vertices, mesh.faces, np.column_stack([normals, offsets]))


@njit(cache=True, nogil=True)
def draw_nearness(
    mesh: RenderMesh, lines: Lines, rotation: np.ndarray, placement: np.ndarray, scale: float
) -> tuple[int, int, np.ndarray]:
    """The left and top of the body within the maps at this scale, and its nearness from there on."""
    points = np.empty((len(mesh.vertices), 3))
    for i in range(len(points)):
        x, y, magnification = project_point(mesh.vertices[i], rotation, placement)
        points[i, 0], points[i, 1] = (x - lines.corner[0]) * scale, (y - lines.corner[1]) * scale
        points[i, 2] = -magnification * placement[2]
    height, width = lines.paper.shape[0] * scale / SCALE, lines.paper.shape[1] * scale / SCALE
    left, top = int(min(max(points[:, 0].min(), 0), width)), int(min(max(points[:, 1].min(), 0), height))
    right, bottom = (
        int(min(max(points[:, 0].max() + 1, left), width)),
        int(min(max(points[:, 1].max() + 1, top), height)),
    )
    points[:, 0] -= left
    points[:, 1] -= top
    depths, faces = np.zeros((bottom - top, right - left)), np.empty((bottom - top, right - left), np.int32)
    draw_over(points, mesh.faces, depths, faces, np.zeros((len(depths), 2), np.int32))
    return left, top, (-depths).astype(np.float32)


@njit(cache=True, nogil=True)
def _paste(
    left: int,
    top: int,
    nearness: np.ndarray,
    number: int,
    paper: np.ndarray,
    nearest: np.ndarray,
    owners: np.ndarray,
) -> int:
    on_paper = 0
    for row in range(top, top + nearness.shape[0]):
        for column in range(left, left + nearness.shape[1]):
            if nearness[row - top, column - left] > nearest[row, column]:
                on_paper += paper[row, column] and not owners[row, column]
                nearest[row, column], owners[row, column] = nearness[row - top, column - left], number
    return on_paper


@njit(cache=True, nogil=True)
def are_seen(found: np.ndarray, number: int, nearest: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Which of a layer's matched contour points no other layer hides."""
    seen = np.empty(len(found), np.bool_)
    for i in range(len(found)):
        column, row = (
            min(max(int(found[i, 0]), 0), owners.shape[1] - 1),
            min(max(int(found[i, 1]), 0), len(owners) - 1),
        )
        seen[i] = owners[row, column] == number or nearest[row, column] < found[i, 2] * (1 + HIDING)
    return seen


@njit(cache=True, nogil=True)
def _explain(
    found: np.ndarray,
    costs: np.ndarray,
    number: int,
    nearest: np.ndarray,
    owners: np.ndarray,
    explained: np.ndarray,
) -> float:
    """Raises `explained` for the segments that visible contours lie on. Returns the cost of the others."""
    stray = 0.0
    for i in np.flatnonzero(are_seen(found, number, nearest, owners)):
        explained[int(found[i, 3])] = max(explained[int(found[i, 3])], found[i, 4])
        stray += costs[i] * (1 - found[i, 4])
    return stray
