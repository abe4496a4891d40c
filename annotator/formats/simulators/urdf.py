"""Writes URDF. A joint's values are those of the editor, so at 0 a part may not be as it was scanned."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from annotator.geometry.mesh.triangles import transform_points
from annotator.geometry.physics.oriented_boxes import Boxes

from ..meshes.obj import write_materials, write_obj
from ..surface import Material
from .markup import element, xml_bytes
from .rig import MADE_UP, Link, Rig

LIBRARY = "materials"
EFFORT, VELOCITY = 100, 2


def write_urdfs(rigs: list[Rig], materials: list[Material]) -> Iterator[tuple[str, bytes]]:
    """The models of one scan, which share its textures."""
    for name, data in write_materials(LIBRARY, materials):
        yield f"meshes/{name}", data
    for rig in rigs:
        robot = Element("robot", name=rig.name)
        for link in rig.links:
            _link(robot, link)
            if link.parent:
                _joint(robot, link, link.parent)
            for name, data in write_obj(link.identifier, link.own_surface(), LIBRARY) if link.surface else ():
                yield f"meshes/{name}", data
        yield f"{rig.name}.urdf", xml_bytes(robot)


def _link(robot: Element, link: Link) -> None:
    node, inertia = element(robot, "link", name=link.name), link.inertia
    inertial = element(node, "inertial")
    element(inertial, "origin", xyz=inertia.center - link.origin, rpy="0 0 0")
    element(inertial, "mass", value=inertia.mass)
    moments = {f"i{'xyz'[a]}{'xyz'[b]}": inertia.tensor[a, b] for a in range(3) for b in range(a, 3)}
    element(inertial, "inertia", **moments)
    element(element(node, "contact"), "lateral_friction", value=link.friction)  # as PyBullet reads it
    if link.surface:
        element(
            element(element(node, "visual"), "geometry"), "mesh", filename=f"meshes/{link.identifier}.obj"
        )
    for visual in _boxes(node, "visual", link.made_up(), link):
        material = element(visual, "material", name=f"{link.identifier}_{MADE_UP}")
        element(material, "color", rgba=np.divide((*link.color, 255), 255).round(3))
    _boxes(node, "collision", link.shapes, link)


def _boxes(node: Element, tag: str, boxes: Boxes, link: Link) -> list[Element]:
    added = []
    for number, (center, axes, half) in enumerate(zip(boxes.centers, boxes.axes, boxes.halves, strict=True)):
        name = {"name": f"{link.identifier}_{MADE_UP}_{tag}{number}"} if boxes.made_up[number] else {}
        added.append(box := element(node, tag, **name))
        element(box, "origin", xyz=(center - link.origin).round(6), rpy=_roll_pitch_yaw(axes.T))
        element(element(box, "geometry"), "box", size=(2 * half).round(6))
    return added


def _joint(robot: Element, link: Link, parent: Link) -> None:
    joint = link.joint
    kind = {"rotation": "revolute", "translation": "prismatic"}[joint.kind] if joint else "fixed"
    kind = "continuous" if joint and joint.continuous else kind
    node = element(robot, "joint", name=f"{link.name}_joint", type=kind)
    element(node, "parent", link=parent.name)
    element(node, "child", link=link.name)
    to_zero = joint.motion(0) if joint else np.eye(4)
    place = transform_points(to_zero, link.origin) - parent.origin
    element(node, "origin", xyz=place, rpy=_roll_pitch_yaw(to_zero[:3, :3]))
    if joint:
        element(node, "axis", xyz=joint.axis)
        limits = {} if joint.continuous else {"lower": joint.limits[0], "upper": joint.limits[1]}
        element(node, "limit", **limits, effort=EFFORT, velocity=VELOCITY)
        damping, friction = link.resistance()
        # URDF cannot counterbalance a part, so friction holds its weight.
        weight = link.moved_inertia().gravity_load(joint) * link.is_counterbalanced
        element(
            node,
            "dynamics",
            damping=damping,
            friction=friction + weight * (link.typed.joint_friction is None),
        )


def _roll_pitch_yaw(rotation: np.ndarray) -> tuple[float, float, float]:
    """Roll is found from what yaw leaves, so the three stay right at a pitch of 90 degrees."""
    yaw = np.arctan2(rotation[1, 0], rotation[0, 0])
    first, second = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]]) @ rotation[:2]
    return np.arctan2(-second[2], second[1]), np.arctan2(-rotation[2, 0], first[0]), yaw
