"""One description of a whole room, from which the MJCF and the USD are both written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from annotator.geometry.physics.masses import Substance
from annotator.geometry.physics.shapes import add_shapes

from ..annotation import Annotation
from ..surface import Surface
from .names import Names
from .rig import MOVABLE, Link, Rig, add_insides, rigs

UNLABELLED, GROUND = "unlabelled", "ground"  # no label's name can be either, since each ends in a number
STEP_SECONDS = 0.005
OFFSET_FILE = "offset.json"  # says by how much a georeferenced scan was shifted


@dataclass
class Scene:
    """In metres with Z up. Besides the objects it has a rig for what has no label, and one for the ground."""

    name: str
    rigs: list[Rig]

    @property
    def links(self) -> list[Link]:
        return [link for rig in self.rigs for link in rig.links]

    @property
    def attached(self) -> list[Link]:
        return [link for link in self.links if link.is_free and link.is_attached]


def build_scene(
    name: str,
    surface: Surface,
    annotation: Annotation,
    substances: Mapping[str, Substance],
    report: Callable[[float], None] = lambda share: None,
) -> Scene:
    objects = list(rigs(surface, annotation, substances, Names()))
    for rig in objects:
        add_insides(rig, surface.mesh, annotation)
        root = rig.links[0]
        if root.index is not None and annotation.labels[root.index].mobility in MOVABLE:
            root.is_free = any(link.mesh.areas.any() for link in rig.links if link.mesh)
            root.is_attached, root.has_legs = root.typed.attached, root.substance.has_legs
    bare = np.flatnonzero(annotation.face_labels < 0)
    rest = Link(
        label=UNLABELLED,
        name=UNLABELLED,
        identifier=UNLABELLED,
        surface=surface.subset(bare) if len(bare) else None,
    )
    ground = Link(
        label="the floor", name=GROUND, identifier=GROUND, substance=substances.get("floor", Substance())
    )
    add_shapes([*(link for rig in objects for link in rig.links), rest], ground, report)
    _dress_ground(ground, [*(rig.links[0] for rig in objects), rest])
    extras = [
        Rig(link.name, link.identifier, [link]) for link in (rest, ground) if link.surface or len(link.shapes)
    ]
    return Scene(name, [*objects, *extras])


def _dress_ground(ground: Link, links: list[Link]) -> None:
    """It takes the colour and the friction of the floor that it stands for."""

    def faces_on(link: Link) -> np.ndarray:
        assert link.mesh
        faces = np.flatnonzero(link.mesh.normals[:, 2] > 0.9)
        return faces[ground.shapes.contains(link.mesh.centroids[faces], 0.02)]

    found = {link: faces_on(link) for link in links if link.mesh and link.is_static}
    floor = max(found, key=lambda link: len(found[link]), default=None)
    if floor and floor.surface and len(found[floor]):
        ground.color = Link(
            label="", name="", identifier="", surface=floor.surface.subset(found[floor])
        ).color
        ground.typed = floor.typed


def build_models(surface: Surface, annotation: Annotation, substances: Mapping[str, Substance]) -> list[Rig]:
    """Only the objects that have joints, each fixed where it stands."""
    articulated = [rig for rig in rigs(surface, annotation, substances) if rig.is_articulated]
    for rig in articulated:
        add_insides(rig, surface.mesh, annotation)
        add_shapes(list(rig.links), None)
    return articulated
