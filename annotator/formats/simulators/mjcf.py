"""Writes MuJoCo's MJCF. A model loads as it was scanned, and a joint's values are those of the editor."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from annotator.geometry.physics.oriented_boxes import Boxes

from ..meshes.obj import write_obj
from ..meshes.textures import Texture
from .looks import TEXTURE_SIDE, Look, looks_of, png_bytes, textures_of
from .markup import element, xml_bytes
from .rig import MADE_UP, Link, Rig
from .scene import STEP_SECONDS, Scene

ARMATURE = 0.01  # keeps the limits of light parts firm
STIFF = (
    2 * STEP_SECONDS,
    1,
)  # a constraint's time constant and damping ratio; a fall goes through softer ones
Looks = dict[Link, list[Look]]


def write_mjcf(scene: Scene) -> Iterator[tuple[str, bytes]]:
    """`scene.xml`, a model for each object that has a joint, and the assets that they share."""
    textures, looks = textures_of(scene.links), {link: list(looks_of(link)) for link in scene.links}
    for texture, name in textures.items():
        yield f"assets/{name}.png", png_bytes(texture.image(TEXTURE_SIDE))  # MuJoCo reads no JPEG
    for look in (look for own in looks.values() for look in own):
        for file, data in write_obj(look.name, look.surface, "unused"):
            yield f"assets/{file}", data.removeprefix(b"mtllib unused.mtl\n")
    yield "scene.xml", scene_xml(scene, looks, textures)
    for rig in (each for each in scene.rigs if each.is_articulated):
        model = _model(rig.name, [rig], looks, textures, is_scene=False)
        closed = [link.joint.closed for link in rig.links if link.joint]
        element(element(model, "keyframe"), "key", name="closed", qpos=closed)
        yield f"{rig.name}.xml", xml_bytes(model)


def scene_xml(scene: Scene, looks: Looks, textures: dict[Texture, str]) -> bytes:
    """With no looks it needs no other file."""
    model = _model(scene.name, scene.rigs, looks, textures, is_scene=True)
    low, high = Boxes.joined(link.shapes for link in scene.links if link.mesh).bounds()
    if np.isfinite(low).all():
        element(
            model,
            "statistic",
            center=((low + high) / 2).round(3),
            extent=round(max(np.linalg.norm(high - low) * 0.6, 0.1), 3),
        )
    equality = element(model, "equality")
    for link in scene.attached:
        # A weld acts at its second body's origin, and gives if that lies far off.
        holder = link.holder.name if isinstance(link.holder, Link) else "world"
        element(equality, "weld", name=f"{link.name}_attachment", body1=holder, body2=link.name, solref=STIFF)
    return xml_bytes(model)


def _model(name: str, rigs: list[Rig], looks: Looks, textures: dict[Texture, str], is_scene: bool) -> Element:
    model = Element("mujoco", model=name)
    element(model, "compiler", angle="radian")
    element(model, "option", timestep=STEP_SECONDS, integrator="implicitfast")
    visual = element(model, "visual")
    element(
        visual, "headlight", ambient=(0.75,) * 3, diffuse=(0.3,) * 3, specular=(0,) * 3
    )  # scans hold their light
    element(visual, "global", offwidth=1920, offheight=1080)
    defaults = element(model, "default")
    for kind, group in (("scanned", 2), (MADE_UP, 1)):
        element(
            element(defaults, "default", **{"class": kind}), "geom", contype=0, conaffinity=0, group=group
        )
    element(element(defaults, "default", **{"class": "collider"}), "geom", type="box", group=3, solref=STIFF)

    assets, declared = element(model, "asset"), set()
    bodies: dict[Link | None, Element] = {None: element(model, "worldbody")}
    for link in (link for rig in rigs for link in rig.links):
        bodies[link] = body = _body(bodies[link.parent], link, is_scene)
        for look in looks.get(link, ()):
            if look.is_made_up and not is_scene:
                continue
            # A scanned skin has no volume, from which MuJoCo would otherwise work out an inertia.
            element(assets, "mesh", name=look.name, file=f"assets/{look.name}.obj", inertia="shell")
            geom = _geom(
                body, MADE_UP if look.is_made_up else "scanned", name=look.name, type="mesh", mesh=look.name
            )
            geom.set("rgba", _rgba(look.material.color))
            if look.material.texture:
                geom.set("material", texture := textures[look.material.texture])
                if texture not in declared:
                    declared.add(texture)
                    element(assets, "texture", name=texture, type="2d", file=f"assets/{texture}.png")
                    element(assets, "material", name=texture, texture=texture, specular=0)
        for number, place in enumerate(_places(link.made_up(), link) if looks else ()):
            _geom(
                body,
                MADE_UP,
                name=f"{link.name}_{MADE_UP}{number}",
                type="box",
                rgba=_rgba(link.color),
                **place,
            )
        _colliders(body, link, is_scene)
    return model


def _body(parent: Element, link: Link, is_scene: bool) -> Element:
    body = element(parent, "body", name=link.name, pos=link.offset)
    if link.is_counterbalanced:
        body.set("gravcomp", "1")
    inertia = link.inertia
    moments = {"fullinertia": inertia.tensor[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]}
    if link.is_static:
        # MuJoCo bounds a body's geoms along its axes of inertia, which is tightest along its own sides.
        moments = {"xyaxes": link.axes[:2], "diaginertia": np.diag(link.axes @ inertia.tensor @ link.axes.T)}
    element(body, "inertial", pos=inertia.center - link.origin, mass=inertia.mass, **moments)
    if link.is_free and is_scene:
        element(body, "freejoint", name=f"{link.name}_free")
    if joint := link.joint:
        (lower, upper), (damping, friction) = joint.limits, link.resistance()
        # MuJoCo refuses a range of no width.
        limits = (
            {} if joint.continuous else {"range": (lower, max(upper, lower + 1e-6)), "solreflimit": STIFF}
        )
        element(
            body,
            "joint",
            name=f"{link.name}_joint",
            type="hinge" if joint.kind == "rotation" else "slide",
            axis=joint.axis,
            limited="true" if limits else "false",
            **limits,
            ref=joint.state,
            damping=damping,
            frictionloss=friction,
            solimpfriction=(0.999, 0.999, 0.001),  # or else it creeps
            armature=ARMATURE,
        )
    return body


def _colliders(body: Element, link: Link, is_scene: bool) -> None:
    # Of two geoms the greater friction holds, unless one has priority. So a slippery thing does slide.
    contact = {"friction": link.friction, **({"priority": 1} if link.root.is_free else {})}
    for number, (place, is_made_up) in enumerate(
        zip(_places(link.shapes, link), link.shapes.made_up, strict=True)
    ):
        _geom(
            body,
            "collider",
            name=f"{link.name}{f'_{MADE_UP}' * int(is_made_up)}_collider{number}",
            **place,
            **contact,
        )
    for number, foot in enumerate(link.feet if is_scene else ()):
        center = (foot[:3] - link.origin).round(6)
        _geom(
            body,
            "collider",
            name=f"{link.name}_{MADE_UP}_foot{number}",
            type="sphere",
            pos=center,
            size=foot[3],
            **contact,
        )


def _geom(body: Element, kind: str, **attributes: Any) -> Element:
    return element(body, "geom", **{"class": kind}, **attributes)


def _places(boxes: Boxes, link: Link) -> Iterator[dict[str, np.ndarray]]:
    for center, axes, half in zip(boxes.centers - link.origin, boxes.axes, boxes.halves, strict=True):
        yield {"pos": center.round(6), "xyaxes": axes[:2].round(7), "size": half.round(6).clip(1e-5)}


def _rgba(color: tuple[int, ...]) -> str:
    return " ".join(f"{each / 255:.3f}" for each in (*color, 255))
