"""Small rooms of blocks. Like scans, they lack undersides, and whatever lies under or behind things."""

import numpy as np

from annotator.formats.annotation import Annotation, Label
from annotator.geometry import Joint, Mesh
from annotator.geometry.boxes.fitting import Z

from .meshes import cuboid, join, sheet


class Room:
    def __init__(self):
        self.labels, self.meshes, self.owners, self.solids = [], [], [], []

    def thing(self, category, mobility):
        self.labels.append(Label(category, 1, mobility=mobility))
        return len(self.labels) - 1

    def part(self, owner, category, joint):
        self.labels.append(Label(category, 1, owner, joint=joint))
        return len(self.labels) - 1

    def named(self, category):
        return next(each for each in self.labels if each.category == category)

    def skin(self, label, corner, across, up):
        cells = [max(round(np.linalg.norm(side) / 0.05), 1) for side in (across, up)]
        self._add(label, sheet(corner, across, up, cells))

    def block(self, label, low, high, has_front=True):
        mesh = cuboid(low, high, 4)
        self._add(label, mesh.subset((mesh.normals[:, 2] > -0.5) & (has_front | (mesh.normals[:, 1] > -0.5))))
        self.solids.append((low, high))

    def _add(self, label, mesh):
        self.meshes.append(mesh)
        self.owners += [label] * len(mesh.faces)

    def build(self):
        mesh = join(*self.meshes)
        seen, before = np.ones(len(mesh.faces), bool), mesh.centroids + 0.005 * mesh.normals
        for low, high in self.solids:
            seen &= ~((before > low) & (before < high)).all(axis=1)
        colored = Mesh(mesh.vertices, mesh.faces, np.tile((150, 110, 60), (len(mesh.vertices), 1)))
        return colored.subset(seen), Annotation(self.labels, np.array(self.owners, np.int32)[seen])


def study():
    """The cabinet's door and drawer are bare skins. The chair's legs were not scanned."""
    room = Room()
    room.skin(room.thing("floor", "arch"), (0, 0, 0), (3, 0, 0), (0, 3, 0))
    room.skin(room.thing("wall", "arch"), (0, 3, 0), (3, 0, 0), (0, 0, 2.2))
    table = room.thing("table", "movable")
    room.block(table, (0.8, 0.8, 0.71), (1.8, 1.4, 0.75))
    for x in (0.82, 1.73):
        for y in (0.82, 1.33):
            room.block(table, (x, y, 0), (x + 0.05, y + 0.05, 0.71))
    room.block(room.thing("book", "movable"), (1.0, 1.0, 0.75), (1.3, 1.2, 0.78))
    chair = room.thing("chair", "movable")
    room.block(chair, (1.1, 0.55, 0.42), (1.5, 0.95, 0.46))
    room.block(chair, (1.1, 0.55, 0.46), (1.5, 0.59, 0.85))
    room.block(room.thing("box", "movable"), (2.4, 2.4, 0), (3, 3, 0.4))
    room.block(room.thing("clothes", "movable"), (1.5, 2.9, 0.9), (1.9, 3, 1.7))
    room.block(room.thing("remove", None), (2, 0.2, 1), (2.2, 0.4, 1.2))
    room.block(-1, (2.5, 0.2, 0), (2.7, 0.4, 0.4))

    cabinet, outward = room.thing("cabinet", "fixed"), np.array([0, -1.0, 0])
    room.block(cabinet, (0.1, 2.5, 0), (0.7, 3, 1.0), has_front=False)
    room.skin(cabinet, (0.1, 2.5, 0.85), (0.6, 0, 0), (0, 0, 0.15))
    hinge = Joint("rotation", np.array([0.1, 2.5, 0]), Z, (-1.5, 0), 0, "upper")
    room.skin(room.part(cabinet, "door", hinge), (0.1, 2.5, 0), (0.6, 0, 0), (0, 0, 0.65))
    slide = Joint("translation", np.array([0.4, 2.5, 0.75]), outward, (0, 0.35), 0.1)
    room.skin(room.part(cabinet, "drawer", slide), (0.1, 2.4, 0.65), (0.6, 0, 0), (0, 0, 0.2))
    spindle = Joint("rotation", np.array([0.4, 2.5, 0.93]), outward, (0, 2 * np.pi), continuous=True)
    room.block(room.part(cabinet, "knob", spindle), (0.38, 2.47, 0.91), (0.42, 2.5, 0.95))
    return room
