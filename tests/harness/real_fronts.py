"""Doors, drawers, lids and wall panels of three real scans, model-labelled from pictures of each front.

Places are in metres, seen from the front: across to the right, up, and out towards the viewer.
"""

from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

import numpy as np

from annotator.formats.bundle import Bundle
from annotator.formats.meshes.readers import read_mesh
from annotator.formats.surface import Surface
from annotator.geometry import Joint
from annotator.geometry.mesh.frames import frame_matrix
from tests.harness.data import DATA, ROOM

BEDROOM, POLYCAM, HOTEL = "multiscan_bedroom.glb", "polycam_room.glb", f"{ROOM.name}/{ROOM.name}.ply"
Span = tuple[float, float]
Region = tuple[Span, Span, Span]


@cache
def real_scan(name: str) -> Surface:
    surface = read_mesh(Bundle.of_folder(DATA / "scans"), name)
    return surface.transformed(frame_matrix("+z" if name == HOTEL else "+y", 1))


@dataclass
class RealPart:
    region: Region
    opens: str | None = None  # "left", "right", "lid" or "drawer", where the scan shows it
    is_open: bool = False
    hinge: tuple[float, float, float] | None = None  # of a door or a lid that stands open


@dataclass
class RealObject:
    name: str
    category: str
    scan: str
    heading: float  # of its front, in degrees
    region: Region
    parts: list[RealPart]
    excluded: list[Region] = field(default_factory=list)  # other things inside its region
    unclear: list[Region] = field(default_factory=list)  # such as glass, which may or may not be a door
    object_id: int | None = None  # in a scan that its authors labelled

    @property
    def surface(self) -> Surface:
        return real_scan(self.scan)

    @property
    def axes(self) -> np.ndarray:
        x, y = np.cos(np.radians(self.heading)), np.sin(np.radians(self.heading))
        return np.array([[-y, x, 0], [0, 0, 1], [x, y, 0]])

    def inside(self, region: Region) -> np.ndarray:
        places, (low, high) = self.surface.mesh.centroids @ self.axes.T, np.transpose(region)
        return ((places > low) & (places < high)).all(axis=1)

    def faces(self, region: Region | None = None) -> np.ndarray:
        faces = self.inside(self.region) & self.inside(region or self.region)
        for each in self.excluded:
            faces &= ~self.inside(each)
        if self.object_id:
            return faces & (self.surface.face_fields["objectId"] == self.object_id)
        wireframes = [i for i, name in enumerate(self.surface.group_names) if name.startswith("Cube")]
        return faces & ~np.isin(self.surface.face_groups, wireframes)

    def joint(self, part: RealPart) -> Joint:
        (left, right), (bottom, _), (back, front) = part.region
        if part.opens == "drawer":
            return Joint("translation", np.zeros(3), self.axes[2], (0, 1))
        origin = part.hinge or (left if part.opens == "left" else right, bottom, (back + front) / 2)
        return Joint("rotation", origin @ self.axes, self.axes[int(part.opens != "lid")], (0, 1))


def _row(edges: list[float], up: Span, out: Span) -> list[RealPart]:
    return [RealPart((across, up, out)) for across in pairwise(edges)]


def _drawers(across: Span, edges: list[float], out: Span) -> list[RealPart]:
    return [RealPart((across, up, out), "drawer") for up in pairwise(edges)]


ALL = (-9.0, 9.0)
WARDROBE_FRONT, CLOSET_FRONT = (-0.87, -0.77), (-1.8, -1.68)
REAL_OBJECTS = [
    RealObject(
        "wardrobe",
        "wardrobe",
        BEDROOM,
        90,
        ((0.0, 1.64), (-0.05, 1.93), (-1.45, -0.42)),
        [
            RealPart(((0.03, 0.42), (0.59, 1.86), WARDROBE_FRONT), "left"),
            RealPart(((0.82, 1.2), (0.0, 1.86), (-0.87, -0.79)), "left"),
            RealPart(((1.2, 1.6), (0.0, 1.86), WARDROBE_FRONT), "right"),
            RealPart(((0.02, 0.79), (0.38, 0.58), WARDROBE_FRONT), "drawer"),
            RealPart(((0.02, 0.79), (-0.01, 0.15), WARDROBE_FRONT), "drawer"),
            RealPart(((0.0, 0.82), (0.15, 0.37), (-0.81, -0.66)), "drawer", is_open=True),
            RealPart(((0.77, 0.95), (0.56, 1.87), (-0.79, -0.42)), "right", True, (0.81, 1, -0.81)),
        ],
        excluded=[((1.08, 1.7), (-0.1, 0.85), (-0.79, 0))],
    ),
    RealObject(
        "nightstand",
        "nightstand",
        BEDROOM,
        0,
        ((0.14, 0.78), (-0.05, 0.58), (-1.72, -1.25)),
        _drawers((0.18, 0.74), [-0.01, 0.12, 0.26, 0.4], (-1.38, -1.25)),
    ),
    RealObject(
        "low cabinet",
        "cabinet",
        BEDROOM,
        270,
        ((0.79, 1.55), (-0.03, 0.82), (-1.8, -1.25)),
        _drawers((0.79, 1.51), [0.06, 0.25, 0.43], (-1.38, -1.25)),
        unclear=[((0.79, 1.52), (0.44, 0.78), (-1.8, -1.25))],
    ),
    RealObject(
        "tall cabinet",
        "cabinet",
        BEDROOM,
        270,
        ((0.33, 0.79), (-0.03, 1.2), (-1.65, -1.235)),
        [RealPart(((0.37, 0.78), (0.07, 1.17), (-1.32, -1.235)))],
    ),
    RealObject(
        "closet",
        "wardrobe",
        BEDROOM,
        180,
        ((-1.68, 1.42), (-0.05, 2.43), CLOSET_FRONT),
        _row([-1.68, -1.46, -1.04, -0.62, -0.2, 0.21, 0.63, 1.04, 1.42], (1.94, 2.42), CLOSET_FRONT)
        + _row([-0.19, 0.21, 0.63, 1.04, 1.42], (-0.05, 1.93), CLOSET_FRONT),
        excluded=[((-1.7, -0.23), (-0.1, 1.89), CLOSET_FRONT)],
    ),
    RealObject(
        "door",
        "door",
        BEDROOM,
        180,
        ((-1.64, -0.69), (-0.07, 1.88), (-2.4, -2.24)),
        [RealPart(((-1.57, -0.79), (-0.07, 1.78), (-2.4, -2.24)), "left")],
    ),
    RealObject(
        "panelled wall",
        "wall",
        POLYCAM,
        271,
        ((-2.38, 3.35), (-1.12, 1.16), (-3.0, -2.68)),
        _row([-2.38, -1.23, -0.09, 1.1, 2.3, 3.33], (-1.12, 1.16), (-3.0, -2.68)),
    ),
    RealObject(
        "fridge",
        "refrigerator",
        HOTEL,
        270,
        (ALL, ALL, ALL),
        [RealPart((ALL, ALL, (-1.3, 0)), "right", True, (-1.61, 0, -1.32))],
        object_id=30,
    ),
    RealObject(
        "open wardrobe",
        "wardrobe",
        HOTEL,
        270,
        (ALL, ALL, ALL),
        [RealPart((ALL, (-2, -0.7), (-1.27, 0)), "right", True, (-1.52, 0, -1.29))],
        object_id=14,
    ),
    RealObject(
        "case",
        "suitcase",
        HOTEL,
        90,
        (ALL, ALL, ALL),
        [RealPart((ALL, (-1.09, 0), (-2, -1.44)), "lid", True, (0, -1.1, -1.46))],
        object_id=4,
    ),
]
