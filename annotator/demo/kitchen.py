"""A furnished kitchen with doors and drawers, in either of two states, with its true annotation."""

from dataclasses import replace
from math import pi
from typing import Any

import numpy as np

from annotator.formats.annotation import Annotation, Label
from annotator.geometry import Mesh
from annotator.geometry.articulation.joints import Joint
from annotator.geometry.boxes.fitting import Z, box_around

from .finishes import Rgb, panel, plain, stripes, tiled_wall, wood
from .scanner import Paint, Solid, scan

SIZE = np.array([3.7, 3.2, 2.45])
BACK = SIZE[1]
FRONT = np.array([0.0, -1.0, 0.0])
SAGE, CREAM, STEEL, DARK = (122, 152, 138), (238, 232, 216), (196, 201, 206), (52, 54, 58)
OAK, WALL = (201, 160, 110), (232, 226, 214)
THICKNESS = 0.036  # of doors; thinner ones would fall between the voxels
Span = tuple[float, float]
# In the second state: how far these parts are open, and how these objects are shifted and turned.
OPENED = {"wall_cabinet.1:door.1": 1.2, "cabinet.1:drawer.3": 0.28}
MOVED = {"chair.1": (-0.2, -0.15, 0.5), "trash_can.1": (-0.15, -0.55, 0.0), "kettle.1": (0.22, -0.1, 0.0)}


class Kitchen:
    """Furniture is described facing -Y, and then turned into place."""

    def __init__(self, rescan: bool) -> None:
        self.rescan = rescan
        self.labels: list[Label] = []
        self.solids: list[Solid] = []
        self.poses: list[np.ndarray] = []

    def thing(self, category: str, mobility: str, x: float = 0, y: float = 0, turn: float = 0) -> int:
        label = Label(category, self._next(category, None), mobility=mobility)
        dx, dy, more = MOVED.get(label.name, (0, 0, 0)) if self.rescan else (0, 0, 0)
        pose = Joint("rotation", np.zeros(3), Z, (0, 0)).motion(turn + more)
        pose[:2, 3] = x + dx, y + dy
        return self._add(label, pose)

    def part(self, owner: int, category: str, joint: Joint | None = None, base: int | None = None) -> int:
        label = Label(category, self._next(category, owner), owner, base)
        pose = self.poses[owner if base is None else base]
        if joint:
            state = OPENED.get(f"{self.labels[owner].name}:{label.name}", 0) * self.rescan
            label.joint = replace(joint, state=state).transformed(pose)
            pose = pose @ joint.motion(state)
        return self._add(label, pose)

    def solid(self, label: int, x: Span, y: Span, z: Span, paint: Paint | Rgb, **shape: Any) -> None:
        low, high = np.array([x, y, z], float).T
        paint = paint if callable(paint) else plain(paint)
        self.solids.append(Solid(label, low, high, paint, pose=self.poses[label], **shape))

    def front(self, part: int, x: Span, y: float, z: Span, color: Rgb) -> None:
        x, z = (x[0] + 0.003, x[1] - 0.003), (z[0] + 0.003, z[1] - 0.003)
        self.solid(
            part, x, (y - THICKNESS, y), z, panel(color, np.array([x[0], 0, z[0]]), np.array([x[1], 0, z[1]]))
        )

    def handle(self, owner: int, base: int, x: Span, y: float, z: Span) -> None:
        self.solid(
            self.part(owner, "handle", base=base), x, (y - THICKNESS - 0.035, y - THICKNESS + 0.004), z, DARK
        )

    def door(self, owner: int, x: Span, y: float, z: Span, color: Rgb, hinge: str) -> None:
        left = hinge == "left"
        axis = np.array([1.0, 0, 0]) if hinge == "bottom" else -Z if left else Z
        door = self.part(
            owner, "door", Joint("rotation", np.array([x[not left], y - THICKNESS, z[0]]), axis, (0, pi / 2))
        )
        self.front(door, x, y, z, color)
        if hinge == "bottom":
            self.solid(
                door, (x[0] + 0.08, x[1] - 0.08), (y - THICKNESS - 0.003, y), (z[0] + 0.1, z[1] - 0.14), DARK
            )
            self.handle(owner, door, (x[0] + 0.07, x[1] - 0.07), y, (z[1] - 0.085, z[1] - 0.055))
        else:
            across, up = x[1] - 0.08 if left else x[0] + 0.05, z[0] + 0.07 if z[0] > 0.7 else z[1] - 0.25
            self.handle(owner, door, (across, across + 0.03), y, (up, up + 0.18))

    def drawer(self, owner: int, x: Span, y: float, z: Span) -> None:
        middle = sum(x) / 2
        drawer = self.part(
            owner, "drawer", Joint("translation", np.array([middle, y, sum(z) / 2]), FRONT, (0, 0.4))
        )
        self.solid(drawer, (x[0] + 0.03, x[1] - 0.03), (y - 0.01, y + 0.45), (z[0] + 0.03, z[1] - 0.04), OAK)
        self.solid(
            drawer,
            (x[0] + 0.065, x[1] - 0.065),
            (y + 0.005, y + 0.41),
            (z[0] + 0.065, z[1] - 0.035),
            OAK,
            hollow=True,
        )
        self.front(drawer, x, y, z, SAGE)
        self.handle(owner, drawer, (middle - 0.1, middle + 0.1), y, (z[1] - 0.1, z[1] - 0.07))

    def legs(self, label: int, x: float, y: float, height: float) -> None:
        for a in (-x, x):
            for b in (-y, y):
                self.solid(label, (a - 0.024, a + 0.024), (b - 0.024, b + 0.024), (0, height), wood(OAK))

    def _next(self, category: str, parent: int | None) -> int:
        return 1 + sum(label.category == category and label.parent == parent for label in self.labels)

    def _add(self, label: Label, pose: np.ndarray) -> int:
        self.labels.append(label)
        self.poses.append(pose)
        return len(self.labels) - 1


def kitchen(rescan: bool = False, voxel: float = 0.02) -> tuple[Mesh, Annotation]:
    room = Kitchen(rescan)
    for furnish in (_shell, _units, _dining):
        furnish(room)
    mesh, face_labels = scan(room.solids, SIZE, voxel, seed=int(rescan))
    annotation = Annotation(room.labels, face_labels)
    for i, label in enumerate(room.labels):
        if label.parent is None and (faces := annotation.faces_of(annotation.members(i))).any():
            label.box = box_around(mesh.vertices[mesh.faces[faces].ravel()], room.poses[i][:3, :3] @ FRONT, Z)
    return mesh, annotation


def _shell(room: Kitchen) -> None:
    width, depth, height = SIZE
    wide, deep = (-0.3, width + 0.3), (-0.3, depth + 0.3)
    room.solid(room.thing("floor", "arch"), wide, deep, (-0.3, 0), wood((176, 136, 96), plank=0.16))
    room.solid(room.thing("ceiling", "arch"), wide, deep, (height, height + 0.3), (244, 242, 236))
    walls = ((width / 2, depth, 0), (0, depth / 2, pi / 2), (width / 2, 0, pi), (width, depth / 2, -pi / 2))
    for number, place in enumerate(walls):
        paint = tiled_wall(WALL, (198, 216, 222), 0.88, 1.48) if number == 0 else plain(WALL)
        room.solid(room.thing("wall", "arch", *place), (-2.2, 2.2), (0, 0.3), (-0.3, height + 0.3), paint)
    window = room.thing("window", "fixed", 0, 1.35, pi / 2)
    room.solid(window, (-0.6, 0.6), (-0.05, 0), (0.95, 2.1), (250, 250, 248))
    for x in ((-0.53, -0.03), (0.03, 0.53)):
        room.solid(window, x, (-0.1, -0.02), (1.02, 2.03), (176, 212, 240), hollow=True)
    door = room.thing("door", "fixed", 2.9, 0, pi)
    room.solid(door, (-0.48, 0.48), (-0.025, 0), (0, 2.08), (250, 250, 248))
    room.door(door, (-0.41, 0.41), -0.02, (0.01, 2.01), CREAM, "left")
    picture = room.thing("picture", "fixed", width, 1.4, -pi / 2)
    room.solid(
        picture, (-0.35, 0.35), (-0.035, 0), (1.3, 1.8), stripes((214, 110, 74), (240, 200, 120), 0.14)
    )


def _units(room: Kitchen) -> None:
    face = BACK - 0.56
    owners = {}
    for category, x in (
        ("cabinet", (0, 0.6)),
        ("sink_cabinet", (0.6, 1.5)),
        ("oven", (1.5, 2.1)),
        ("cabinet", (2.1, 2.9)),
    ):
        owners[x] = room.thing(category, "fixed")
        room.solid(owners[x], (x[0] - 0.004, x[1] + 0.004), (face + 0.06, BACK), (0, 0.12), DARK)
        room.solid(
            owners[x],
            (x[0] - 0.004, x[1] + 0.004),
            (face - 0.004, BACK),
            (0.1, 0.87),
            STEEL if category == "oven" else SAGE,
        )
    drawers, under_sink, oven, cupboard = owners.values()
    for z in ((0.11, 0.38), (0.38, 0.63), (0.63, 0.85)):
        room.drawer(drawers, (0.03, 0.6), face, z)
    room.door(oven, (1.51, 2.09), face, (0.13, 0.73), STEEL, "bottom")
    for owner, left, right in ((under_sink, 0.6, 1.5), (cupboard, 2.1, 2.9)):
        room.door(owner, (left, (left + right) / 2), face, (0.11, 0.85), SAGE, "left")
        room.door(owner, ((left + right) / 2, right), face, (0.11, 0.85), SAGE, "right")
    room.solid(room.thing("countertop", "fixed"), (0, 2.91), (face - 0.05, BACK), (0.86, 0.9), wood(OAK))
    sink = room.thing("sink", "fixed", 1.05, BACK - 0.32)
    room.solid(sink, (-0.3, 0.3), (-0.22, 0.2), (0.88, 0.91), STEEL)
    room.solid(sink, (-0.26, 0.26), (-0.18, 0.16), (0.73, 1), STEEL, hollow=True, rounding=0.05)
    faucet = room.thing("faucet", "fixed", 1.05, BACK - 0.08)
    room.solid(faucet, (-0.02, 0.02), (-0.02, 0.02), (0.9, 1.18), DARK)
    room.solid(faucet, (-0.02, 0.02), (-0.2, 0.02), (1.15, 1.19), DARK)
    room.solid(room.thing("stove", "fixed"), (1.53, 2.07), (face + 0.02, BACK - 0.08), (0.89, 0.915), DARK)
    kettle = room.thing("kettle", "movable", 2.4, BACK - 0.22)
    room.solid(
        kettle, (-0.085, 0.085), (-0.085, 0.085), (0.89, 1.1), (204, 78, 62), cylinder=True, rounding=0.03
    )

    for left, right in ((0.3, 1.3), (2.1, 2.9)):
        upper = room.thing("wall_cabinet", "fixed")
        room.solid(upper, (left, right), (BACK - 0.334, BACK), (1.48, 2.16), CREAM)
        for z in ((1.52, 1.8), (1.84, 2.12)) if room.rescan and left < 1 else ():
            room.solid(
                upper,
                (left + 0.04, (left + right) / 2 - 0.03),
                (BACK - 0.4, BACK - 0.04),
                z,
                CREAM,
                hollow=True,
            )
        room.door(upper, (left, (left + right) / 2), BACK - 0.33, (1.48, 2.16), CREAM, "left")
        room.door(upper, ((left + right) / 2, right), BACK - 0.33, (1.48, 2.16), CREAM, "right")
    hood = room.thing("range_hood", "fixed", 1.76, BACK)
    room.solid(hood, (-0.28, 0.28), (-0.45, 0), (1.6, 1.68), STEEL)
    room.solid(hood, (-0.13, 0.13), (-0.26, 0), (1.66, 2.46), STEEL)
    fridge = room.thing("refrigerator", "fixed", 3.32, BACK)
    room.solid(fridge, (-0.31, 0.31), (-0.604, 0), (0, 1.85), STEEL, rounding=0.015)
    for z in ((0.06, 0.72), (0.72, 1.84)):
        room.door(fridge, (-0.31, 0.31), -0.6, z, STEEL, "right")


def _dining(room: Kitchen) -> None:
    table = room.thing("table", "movable", 1.35, 1.15)
    room.solid(table, (-0.6, 0.6), (-0.38, 0.38), (0.71, 0.755), wood(OAK), rounding=0.015)
    room.legs(table, 0.52, 0.3, 0.72)
    for place in ((1.1, 0.58, pi), (1.55, 1.72, 0.1), (2.25, 1.12, -pi / 2)):
        chair = room.thing("chair", "movable", *place)
        room.legs(chair, 0.17, 0.17, 0.44)
        room.solid(chair, (-0.21, 0.21), (-0.21, 0.21), (0.42, 0.47), (70, 104, 150), rounding=0.02)
        room.solid(chair, (-0.21, 0.21), (0.17, 0.215), (0.44, 0.88), (70, 104, 150), rounding=0.02)
    bowl = room.thing("bowl", "movable", 1.25, 1.15)
    room.solid(bowl, (-0.13, 0.13), (-0.13, 0.13), (0.74, 0.84), (236, 190, 84), cylinder=True, rounding=0.04)
    room.solid(
        bowl,
        (-0.095, 0.095),
        (-0.095, 0.095),
        (0.785, 0.95),
        (236, 190, 84),
        cylinder=True,
        rounding=0.04,
        hollow=True,
    )
    bin_ = room.thing("trash_can", "movable", 3.4, 1.75)
    room.solid(
        bin_, (-0.15, 0.15), (-0.15, 0.15), (-0.02, 0.52), (96, 102, 110), cylinder=True, rounding=0.03
    )
