"""Writes URDF. A joint's values are those of the editor, so at 0 a part may not be as it was scanned."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from annotator.geometry.mesh.triangles import transform_points
from annotator.geometry.physics.collision_boxes import Boxes

from ..meshes.obj import write_materials, write_obj
from ..surface import Material
from .rig import Link, Rig, element, xml_bytes

LIBRARY = "materials"
EFFORT, VELOCITY, DAMPING = 100, 2, 0.5


def write_urdfs(rigs: list[Rig], materials: list[Material]) -> Iterator[tuple[str, bytes]]:
    """The models of one scan, which share its textures."""
    for name, data in write_materials(LIBRARY, materials):
        yield f"meshes/{name}", data
    for rig in rigs:
        robot, shapes = Element("robot", name=rig.name), rig.collision_shapes()
        for link in rig.links:
            _link(robot, link, shapes.get(link))
            if link.parent:
                _joint(robot, link, link.parent)
            for name, data in write_obj(link.name, link.own_surface(), LIBRARY) if link.surface else ():
                yield f"meshes/{name}", data
        yield f"{rig.name}.urdf", xml_bytes(robot)


def _link(robot: Element, link: Link, shapes: Boxes | None) -> None:
    node = element(robot, "link", name=link.name)
    mass, center, inertia = link.inertia()
    inertial = element(node, "inertial")
    element(inertial, "origin", xyz=center, rpy="0 0 0")
    element(inertial, "mass", value=mass)
    moments = {f"i{'xyz'[a]}{'xyz'[b]}": inertia[a, b] for a in range(3) for b in range(a, 3)}
    element(inertial, "inertia", **moments)
    if shapes is None:
        return
    element(element(element(node, "visual"), "geometry"), "mesh", filename=f"meshes/{link.name}.obj")
    for center, axes, half in zip(shapes.centers, shapes.axes, shapes.halves, strict=True):
        collision = element(node, "collision")
        element(collision, "origin", xyz=(center - link.origin).round(6), rpy=_roll_pitch_yaw(axes.T))
        element(element(collision, "geometry"), "box", size=(2 * half).round(6))


def _joint(robot: Element, link: Link, parent: Link) -> None:
    joint = link.joint
    kind = {"rotation": "revolute", "translation": "prismatic"}[joint.kind] if joint else "fixed"
    node = element(robot, "joint", name=f"{link.name}_joint", type=kind)
    element(node, "parent", link=parent.name)
    element(node, "child", link=link.name)
    to_zero = joint.motion(0) if joint else np.eye(4)
    place = transform_points(to_zero, link.origin) - parent.origin
    element(node, "origin", xyz=place, rpy=_roll_pitch_yaw(to_zero[:3, :3]))
    if joint:
        element(node, "axis", xyz=joint.axis)
        element(node, "limit", lower=joint.limits[0], upper=joint.limits[1], effort=EFFORT, velocity=VELOCITY)
        element(node, "dynamics", damping=DAMPING)


def _roll_pitch_yaw(rotation: np.ndarray) -> tuple[float, float, float]:
    """Roll is found from what yaw leaves, so the three stay right at a pitch of 90 degrees."""
    yaw = np.arctan2(rotation[1, 0], rotation[0, 0])
    first, second = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]]) @ rotation[:2]
    return np.arctan2(-second[2], second[1]), np.arctan2(-rotation[2, 0], first[0]), yaw
