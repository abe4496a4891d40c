"""Writes MuJoCo's MJCF. A model loads as it was scanned, and a joint's values are those of the editor."""

import io
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from annotator.geometry import Joint, Mesh

from ..meshes.obj import write_obj
from ..meshes.textures import Texture
from ..surface import GREY, Material, Surface
from .rig import Link, Rig, element, xml_bytes

TEXTURE_SIDE = 4096
DAMPING, ARMATURE = 0.5, 0.01


def write_mjcfs(rigs: list[Rig], materials: list[Material]) -> Iterator[tuple[str, bytes]]:
    """The models of one scan, which share its textures."""
    used = dict.fromkeys(material.texture for material in materials if material.texture)
    textures = {texture: f"texture{number}" for number, texture in enumerate(used)}
    for texture, name in textures.items():
        picture = io.BytesIO()
        texture.image(TEXTURE_SIDE).save(picture, "PNG", compress_level=1)  # MuJoCo reads no JPEG
        yield f"assets/{name}.png", picture.getvalue()
    for rig in rigs:
        yield from _model(rig, textures)


def _model(rig: Rig, textures: dict[Texture, str]) -> Iterator[tuple[str, bytes]]:
    model = Element("mujoco", model=rig.name)
    element(model, "compiler", angle="radian", meshdir="assets", texturedir="assets", inertiafromgeom="false")
    assets, world = element(model, "asset"), element(model, "worldbody")
    bodies: dict[Link | None, Element] = {None: world}
    shapes, declared = rig.collision_shapes(), set()
    for link in rig.links:
        bodies[link] = body = _body(bodies[link.parent], link)
        if link.surface is None:
            continue
        for number, (piece, material) in enumerate(_pieces(link.own_surface())):
            name = f"{link.name}.{number}"
            for file, data in write_obj(name, piece, "unused"):
                yield f"assets/{file}", data.removeprefix(b"mtllib unused.mtl\n")
            # A scanned skin has no volume, from which MuJoCo would otherwise work out an inertia.
            element(assets, "mesh", name=name, file=f"{name}.obj", inertia="shell")
            geom = element(body, "geom", type="mesh", mesh=name, contype=0, conaffinity=0, group=2)
            geom.set("rgba", " ".join(f"{each / 255:.3f}" for each in (*material.color, 255)))
            if material.texture:
                geom.set("material", texture := textures[material.texture])
                if texture not in declared:
                    declared.add(texture)
                    element(assets, "texture", name=texture, type="2d", file=f"{texture}.png")
                    element(assets, "material", name=texture, texture=texture)
        boxes = shapes[link]
        for center, axes, half in zip(boxes.centers - link.origin, boxes.axes, boxes.halves, strict=True):
            element(
                body, "geom", type="box", pos=center.round(6), xyaxes=axes[:2], size=half.round(6), group=3
            )
    element(
        element(model, "keyframe"), "key", name="closed", qpos=[each.closed for each in _in_order(rig, None)]
    )
    yield f"{rig.name}.xml", xml_bytes(model)


def _in_order(rig: Rig, parent: Link | None) -> list[Joint]:
    """The joints, depth first, as MuJoCo numbers them."""
    below = [link for link in rig.links if link.parent is parent]
    return [joint for link in below for joint in (link.joint, *_in_order(rig, link)) if joint]


def _body(parent: Element, link: Link) -> Element:
    body = element(parent, "body", name=link.name, pos=link.offset)
    mass, center, inertia = link.inertia()
    element(
        body, "inertial", pos=center, mass=mass, fullinertia=inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
    )
    if joint := link.joint:
        lower, upper = joint.limits
        element(
            body,
            "joint",
            name=f"{link.name}_joint",
            type="hinge" if joint.kind == "rotation" else "slide",
            axis=joint.axis,
            limited="true",
            range=(lower, max(upper, lower + 1e-6)),  # MuJoCo refuses a range of no width
            ref=joint.state,
            damping=DAMPING,
            armature=ARMATURE,
        )
    return body


def _pieces(surface: Surface) -> Iterator[tuple[Surface, Material]]:
    """MuJoCo gives a mesh one material and no vertex colours, and wants four vertices and some area."""
    for piece, material in surface.by_material():
        mesh = piece.mesh
        if mesh.areas.sum() < 1e-8:
            continue
        if material.texture is None:
            colors = piece.face_colors()
            material = Material(
                GREY if colors is None else tuple(np.average(colors, axis=0, weights=mesh.areas))
            )
        padded = (
            np.concatenate([mesh.vertices, mesh.centroids[:1]]) if len(mesh.vertices) < 4 else mesh.vertices
        )
        yield replace(piece, mesh=Mesh(padded, mesh.faces)), material
