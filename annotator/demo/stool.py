"""A stool in four parts, with a vector manual that is drawn from them."""

import json
from dataclasses import dataclass
from itertools import combinations, product

import msgspec
import numpy as np

from annotator.formats.datasets import ikea
from annotator.formats.pages.pdf import PIXELS_PER_POINT, pixels, write_pdf
from annotator.geometry import Mesh, Pose
from annotator.geometry.drawings.strokes import LINE, MOVE, flatten
from annotator.geometry.mesh.raster import draw_faces
from annotator.geometry.mesh.triangles import joined, unit

SIZE = 559.371, 793.701  # A5
FOCAL = 1500.0
NAMES = "seat", "left side", "right side", "rail"
_SIDE = [
    ((-2, 0, -17), (2, 42, -11)),
    ((-2, 0, 11), (2, 42, 17)),
    ((-2, 36, -11), (2, 42, 11)),
    ((-2, 12, -11), (2, 19, 11)),
]
# Each part's boards, by two opposite corners, in centimetres with Y up.
BOARDS = [
    np.array([((-25, 42, -19), (25, 46, 19))]),
    np.add(_SIDE, (-19, 0, 0)),
    np.add(_SIDE, (19, 0, 0)),
    np.array([((-17, 12, -3), (17, 19, 3))]),
]
CUBE_FACES = [
    [0, 1, 3],
    [0, 3, 2],
    [4, 6, 7],
    [4, 7, 5],
    [0, 4, 5],
    [0, 5, 1],
    [2, 3, 7],
    [2, 7, 6],
    [0, 2, 6],
    [0, 6, 4],
    [1, 5, 7],
    [1, 7, 3],
]
CUBE_EDGES = [(a, b) for a, b in combinations(range(8), 2) if a ^ b in (1, 2, 4)]


@dataclass
class Drawing:
    page: int
    title: str
    centre: tuple[float, float]  # where the stool's middle is on the page
    distance: float
    pieces: dict[str, tuple[float, float, float]]  # each is drawn so far out of its place
    joins: list[tuple[str, str]]

    def camera(self, piece: str) -> Pose:
        forward = unit([-0.55, -0.42, -0.72])
        right = unit(np.cross(forward, (0, 1, 0)))
        intrinsic = np.array([[FOCAL, 0, SIZE[0] / 2], [0, FOCAL, SIZE[1] / 2], [0, 0, 1]])
        extrinsic = np.eye(4)
        extrinsic[:3, :3] = right, np.cross(forward, right), forward
        middle = np.linalg.solve(intrinsic, (*self.centre, 1)) * self.distance
        extrinsic[:3, 3] = middle + extrinsic[:3, :3] @ self.pieces[piece]
        return Pose(intrinsic, extrinsic, 0)

    def masks(self) -> np.ndarray:
        """Each pixel's piece, counting from 1."""
        return self._seen()[0]

    def lines(self) -> list[tuple[int, np.ndarray]]:
        """The stretches of the boards' edges that show, each with its piece."""
        found, (_, faces, corners) = [], self._seen()
        for number, piece in enumerate(self.pieces, 1):
            for board, edge in product(
                (each for part in ikea.indices_in(piece) for each in boards(part)), CUBE_EDGES
            ):
                points = self.camera(piece).project(
                    np.linspace(board.vertices[edge[0]], board.vertices[edge[1]], 300)
                )
                hidden = _is_behind(points, corners[np.unique(faces[faces >= 0])])
                ends = np.flatnonzero(np.diff(~hidden, prepend=False, append=False)).reshape(-1, 2)
                found += [(number, points[[first, end - 1], :2]) for first, end in ends if end - first > 4]
        return found

    def _seen(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        meshes = [joined([part(i) for i in ikea.indices_in(piece)]) for piece in self.pieces]
        seen = joined(
            [
                Mesh(self.camera(piece).project(mesh.vertices), mesh.faces)
                for piece, mesh in zip(self.pieces, meshes, strict=True)
            ]
        )
        points = np.column_stack([seen.vertices[:, :2], -1 / seen.vertices[:, 2]])
        faces = draw_faces(points, seen.faces, *map(pixels, SIZE))
        owners = np.repeat(np.arange(len(meshes)) + 1, [len(mesh.faces) for mesh in meshes])
        return np.append(owners, 0)[faces].astype(np.uint8), faces, seen.vertices[seen.faces]


DRAWINGS = [
    Drawing(0, "STOOL", (280, 430), 3.4, {"0,1,2,3": (0, 0, 0)}, []),
    Drawing(
        1,
        "1",
        (280, 190),
        5.2,
        {"1": (-0.3, 0, 0), "3": (0, 0, 0), "2": (0.42, 0, 0)},
        [("1", "3"), ("3", "2")],
    ),
    Drawing(1, "2", (280, 640), 5.2, {"1,2,3": (0, 0, 0), "0": (0, 0.36, 0)}, [("1,2,3", "0")]),
]


def _is_behind(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Both are columns, rows and depths."""
    flat = np.dstack([triangles[..., :2], np.ones(triangles.shape[:2])])
    weights = np.einsum(
        "pk,tkj->ptj", np.column_stack([points[:, :2], np.ones(len(points))]), np.linalg.inv(flat)
    )
    nearness = (weights / triangles[..., 2]).sum(axis=2)
    return ((weights > -1e-9).all(axis=2) & (nearness * points[:, 2:] > 1 + 1e-6)).any(axis=1)


def boards(index: int) -> list[Mesh]:
    """The whole is centred and has a unit diagonal, so an import leaves it where it is."""
    every = np.concatenate(BOARDS).reshape(-1, 3)
    placed = (BOARDS[index] - (every.min(axis=0) + every.max(axis=0)) / 2) / np.linalg.norm(
        np.ptp(every, axis=0)
    )
    return [Mesh(list(product(*corners.T)), CUBE_FACES) for corners in placed]


def part(index: int) -> Mesh:
    return joined(boards(index))


def manual_pdf() -> bytes:
    point = 1 / PIXELS_PER_POINT
    pages = [[f"{point} 0 0 {-point} 0 {SIZE[1] * point} cm 1 J 1 j 1.3 w"] for _ in range(2)]
    for drawing in DRAWINGS:
        top = 70 if drawing.centre[1] < 600 else 450
        pages[drawing.page].append(f"BT /F 44 Tf 1 0 0 -1 36 {top} Tm ({drawing.title}) Tj ET")
        pages[drawing.page] += [
            "{:.3f} {:.3f} m {:.3f} {:.3f} l S".format(*ends.ravel()) for _, ends in drawing.lines()
        ]
    pages[1] += ["30 390 m 530 390 l S", "3 w 440 500 m 440 570 l S 429 554 m 440 570 l 451 554 l S"]
    return write_pdf([(SIZE[0] * point, SIZE[1] * point, "\n".join(page)) for page in pages])


def stool_files() -> dict[str, bytes]:
    """The manual, and a file a part."""
    return {"stool.pdf": manual_pdf()} | {
        f"{i} {name}.obj": ikea.write_part(part(i)) for i, name in enumerate(NAMES)
    }


def stool_dataset(name: str = "stool") -> dict[str, bytes]:
    """The same as an IKEA-Manual folder, annotated by the generator."""
    files = {f"parts/Chair/{name}/{i:02d}.obj": ikea.write_part(part(i)) for i in range(len(NAMES))}
    files[f"pdfs/Chair/{name}/0.pdf"] = manual_pdf()
    steps = []
    for number, drawing in enumerate(DRAWINGS[1:]):
        owners, ends = map(np.array, zip(*drawing.lines(), strict=True))
        strokes = flatten(
            np.tile([MOVE, LINE], len(ends)), ends, np.arange(len(ends)).repeat(2), np.full(len(ends), 1.3)
        )
        files[f"line_seg/Chair/{name}/step_{number}.svg"] = ikea.write_line_seg(
            SIZE, strokes, owners[strokes.owners], []
        )
        masks, cameras = drawing.masks(), [drawing.camera(piece) for piece in drawing.pieces]
        encoded = [ikea.encode_mask(masks == i + 1) for i in range(len(cameras))]
        matrices = (
            [each.intrinsic.tolist() for each in cameras],
            [each.extrinsic.tolist() for each in cameras],
        )
        steps.append(
            ikea.Step(
                list(drawing.pieces),
                drawing.joins,
                drawing.page + 1,
                number,
                encoded,
                *matrices,
                "train",
                number,
            )
        )
    twins = {"0": ["0"], "1": ["1", "2"], "2": ["1", "2"], "3": ["3"]}
    entry = ikea.Entry(
        "Chair", name, steps, [(0, 1), (0, 2), (1, 3), (2, 3)], twins, [[1, 3, 2], 0], len(NAMES)
    )
    return files | {ikea.INDEX: json.dumps(msgspec.to_builtins([entry]), indent=4).encode()}
