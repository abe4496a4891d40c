"""Small articulated objects, built from cuboids, with their annotations."""

from dataclasses import replace

import numpy as np

from annotator.formats.annotation import Alignment, Annotation, Label
from annotator.formats.datasets.multiscan import write_scan
from annotator.formats.surface import Surface
from annotator.geometry import Joint
from annotator.geometry.boxes.fitting import Z, box_around

from .meshes import cuboid, join

FRONT = np.array([0.0, -1.0, 0.0])
QUARTER = np.pi / 2


def turn(angle, axis=Z, origin=(0, 0, 0)):
    return Joint("rotation", np.array(origin, float), np.array(axis, float), (0, 0)).motion(angle)


class Furniture:
    """One object. Its carcass is open toward -Y, at y = 0."""

    def __init__(self, width=1.0, height=0.9, depth=0.5, category="cabinet"):
        self.labels, self.meshes, self.owners = [Label(category, 1, mobility="fixed")], [], []
        for low, high in (
            ((0, 0, 0), (0.02, depth, height)),
            ((width - 0.02, 0, 0), (width, depth, height)),
            ((0, 0, 0), (width, depth, 0.02)),
            ((0, 0, height - 0.02), (width, depth, height)),
            ((0, depth - 0.02, 0), (width, depth, height)),
        ):
            self.solid(0, low, high)

    def solid(self, label, low, high, pose=None):
        mesh = cuboid(low, high, 3)
        self.meshes.append(mesh if pose is None else mesh.transformed(pose))
        self.owners += [label] * len(mesh.faces)

    def part(self, category, joint=None, base=None):
        number = 1 + sum(each.category == category for each in self.labels[1:])
        self.labels.append(Label(category, number, 0, base, joint=joint))
        return len(self.labels) - 1

    def door(self, x, z, hinge, state=0.0, handle=True, base=None):
        (left, right), (bottom, top), (across, up) = x, z, (np.mean(x), np.mean(z))
        origin, axis, grip, half = {
            "left": ((left, up), -Z, (right - 0.05, up), (0.01, 0.06)),
            "right": ((right, up), Z, (left + 0.05, up), (0.01, 0.06)),
            "bottom": ((across, bottom), (1, 0, 0), (across, top - 0.05), (0.12, 0.01)),
            "top": ((across, top), (-1, 0, 0), (across, bottom + 0.05), (0.12, 0.01)),
        }[hinge]
        joint = Joint("rotation", np.insert(origin, 1, -0.022), np.array(axis, float), (0, QUARTER))
        door = self.part("door", replace(joint, state=state), base)
        self.solid(door, (left + 0.002, -0.022, bottom), (right - 0.002, -0.002, top), joint.motion(state))
        if handle:
            self._handle(door, grip, half, joint.motion(state))
        return door

    def drawer(self, x, z, state=0.0):
        (left, right), (bottom, top) = x, z
        joint = Joint("translation", np.array([np.mean(x), -0.022, np.mean(z)]), FRONT, (0, 0.35))
        drawer, pose = self.part("drawer", replace(joint, state=state)), joint.motion(state)
        self.solid(drawer, (left, -0.022, bottom + 0.002), (right, -0.002, top - 0.002), pose)
        self.solid(drawer, (left + 0.03, -0.002, bottom + 0.03), (right - 0.03, 0.44, top - 0.03), pose)
        self._handle(drawer, (np.mean(x), np.mean(z)), (0.08, 0.01), pose)
        return drawer

    def _handle(self, base, at, half, pose):
        low, high = np.insert(np.subtract(at, half), 1, -0.055), np.insert(np.add(at, half), 1, -0.022)
        self.solid(self.part("handle", base=base), low, high, pose)

    def build(self, pose=None):
        mesh = join(*self.meshes)
        labels = [replace(self.labels[0], box=box_around(mesh.vertices, FRONT, Z)), *self.labels[1:]]
        annotation = Annotation(labels, np.array(self.owners, np.int32))
        return (mesh, annotation) if pose is None else (mesh.transformed(pose), annotation.transformed(pose))


def sideboard(door_state=0.0, drawer_state=0.0):
    """A pair of doors under two drawers."""
    made = Furniture()
    made.door((0, 0.5), (0, 0.68), "left", door_state)
    made.door((0.5, 1), (0, 0.68), "right")
    made.drawer((0, 0.5), (0.68, 0.9), drawer_state)
    made.drawer((0.5, 1), (0.68, 0.9))
    return made


def multiscan_files(mesh, annotation, name="scene_00000_00"):
    files = write_scan(name, Surface(mesh), annotation, Alignment())
    return {path: data for path, data in files if "textured_mesh" not in path}


def painting_ops(annotation):
    """The operations that paint it and no more. A label's key is its index."""
    from annotator.documents.runs import to_runs

    from .ops import label, paint

    ops = []
    for i, each in enumerate(annotation.labels):
        ops.append(
            label(str(i), each.category, each.number, None if each.parent is None else str(each.parent))
        )
        ops.append(paint(str(i), *to_runs(np.flatnonzero(annotation.face_labels == i))))
    return ops
