"""An annotated object as a tree of links, which is what simulators and viewers want."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike

from annotator.geometry import Joint, Mesh
from annotator.geometry.boxes.fitting import upright_axes
from annotator.geometry.mesh.frames import FAR
from annotator.geometry.mesh.surface_sampling import sample
from annotator.geometry.mesh.triangles import unit
from annotator.geometry.physics.collision_boxes import CLEARANCE, THICKNESS, Boxes, collision_boxes

from ..annotation import REMOVE, Annotation
from ..surface import Surface

KILOGRAMS_PER_SQUARE_METRE = 6.0  # a board of 18 mm, shared between its two sides
LEAST_MASS = 0.02
MOST_POSES = 160  # of one joint, when its sweep is kept clear


@dataclass(eq=False)
class Link:
    """As it was scanned, in the scan's frame. Its own frame is that one, shifted to `origin`."""

    label: str
    name: str  # safe in a file name, and unique in the scan
    parent: "Link | None"
    joint: Joint | None
    surface: Surface | None

    @property
    def origin(self) -> np.ndarray:
        if self.joint:
            return self.joint.origin
        return self.parent.origin if self.parent else np.zeros(3)

    @property
    def offset(self) -> np.ndarray:
        return self.origin - self.parent.origin if self.parent else self.origin

    def own_surface(self) -> Surface:
        assert self.surface
        mesh = self.surface.mesh
        return replace(self.surface, mesh=Mesh(mesh.vertices - self.origin, mesh.faces, mesh.colors))

    def joints(self) -> list[Joint]:
        """Those that move it, from the root down."""
        return [*(self.parent.joints() if self.parent else []), *([self.joint] if self.joint else [])]

    def inertia(self) -> tuple[float, np.ndarray, np.ndarray]:
        """Its mass, its centre in its own frame, and its inertia about that, as a thin shell."""
        if self.surface is None:
            return LEAST_MASS, np.zeros(3), np.eye(3) * 1e-5
        points = sample(self.surface.mesh, 4000)[0]
        mass = max(float(self.surface.mesh.areas.sum()) * KILOGRAMS_PER_SQUARE_METRE, LEAST_MASS)
        spread = np.cov(points.T) + np.eye(3) * THICKNESS**2
        return mass, points.mean(axis=0) - self.origin, mass * (np.trace(spread) * np.eye(3) - spread)


@dataclass
class Rig:
    name: str
    links: list[Link]  # each after its parent

    def collision_shapes(self) -> dict[Link, Boxes]:
        """Each link's shapes keep clear of those made before, wherever one joint may take either."""
        solid = [(link, link.surface.mesh) for link in self.links if link.surface]
        # What moves stays whole, and what it moves through gives way.
        solid.sort(
            key=lambda each: [-(1 + (joint.kind == "translation")) for joint in each[0].joints()] + [0]
        )
        corners = np.concatenate([mesh.vertices for _, mesh in solid])
        reach = float(np.linalg.norm(np.ptp(corners, axis=0)))
        shapes: dict[Link, Boxes] = {}
        for link, mesh in solid:
            obstacles = [boxes.moved(_poses(link, other, boxes, reach)) for other, boxes in shapes.items()]
            shapes[link] = collision_boxes(mesh, upright_axes(mesh), Boxes.joined(obstacles))
        return shapes


def _poses(link: Link, other: Link, boxes: Boxes, reach: float) -> np.ndarray:
    """How `other` may lie, seen from `link`, while one joint moves and the rest are as scanned or closed."""
    own, theirs = link.joints(), other.joints()
    own, theirs = [each for each in own if each not in theirs], [each for each in theirs if each not in own]
    poses = []
    for joint in own + theirs if len(boxes) else []:
        arms = np.linalg.norm(boxes.centers - joint.origin, axis=1) + np.linalg.norm(boxes.halves, axis=1)
        arm = 1 if joint.kind == "translation" else min(arms.max(), reach)
        count = min(2 + int(np.ptp(joint.limits) * arm / (2 * CLEARANCE)), MOST_POSES)
        sweep = joint.motion(np.linspace(*joint.limits, count))
        is_ajar = any(each.state != each.closed for each in own + theirs if each is not joint)
        for closed in (False, True)[: 1 + is_ajar]:
            mine, its = np.eye(4), np.eye(4)
            for each in own + theirs:
                motion = sweep if each is joint else each.motion(each.closed if closed else each.state)
                mine, its = (mine @ motion, its) if each in own else (mine, its @ motion)
            poses.append(np.linalg.inv(mine) @ its)
    return np.concatenate([np.zeros((0, 4, 4)), *poses])


def rigs(surface: Surface, annotation: Annotation, only_articulated: bool) -> Iterator[Rig]:
    """One for each painted object. Parts whose base is in another object hang on their own."""
    labels, painted, bases = annotation.labels, annotation.face_counts() > 0, annotation.bases()
    taken: set[str] = set()

    def link(index: int, name: str, parent: Link | None) -> Link:
        label, faces = labels[index], np.flatnonzero(annotation.face_labels == index)
        joint = label.joint if painted[index] else None
        joint = joint and replace(
            joint, axis=unit(joint.axis), state=float(np.clip(joint.state, *joint.limits))
        )
        own = surface.subset(faces) if len(faces) else None
        if joint and own:
            joint = _near(joint, own.mesh.centroids.mean(axis=0))
        return Link(annotation.full_name(index), name, parent, joint, own)

    for owner, label in enumerate(labels):
        members = [i for i in annotation.members(owner) if painted[i]] if label.parent is None else []
        if (
            not members
            or label.category == REMOVE
            or (only_articulated and not any(labels[i].joint for i in members))
        ):
            continue
        name = _safe_name(label.name, taken)
        # An object that moves as a whole needs something to move against.
        anchor = (
            Link("anchor", _safe_name(f"{name}_anchor", taken), None, None, None) if label.joint else None
        )
        links = {owner: link(owner, name, anchor)}
        waiting = [i for i in members if i != owner]
        while waiting:
            index = next(i for i in waiting if bases.get(i) not in waiting)
            waiting.remove(index)
            parent = links.get(bases.get(index, owner), links[owner])
            links[index] = link(index, _safe_name(f"{name}-{labels[index].name}", taken), parent)
        yield Rig(name, [*([anchor] if anchor else []), *links.values()])


def _near(joint: Joint, point: np.ndarray) -> Joint:
    """The same motion about an origin near the part, as simulators hold meshes in single precision."""
    gap = point - joint.origin
    if np.linalg.norm(gap) < FAR:
        return joint
    step = gap if joint.kind == "translation" else joint.axis * (gap @ joint.axis)
    return replace(joint, origin=joint.origin + step)


def _safe_name(text: str, taken: set[str]) -> str:
    stem = re.sub(r"[^\w-]", "_", text)
    stem = stem if len(stem.encode()) <= 100 else f"{stem[:16]}_{stem[-8:]}"
    name = next(
        each
        for n in range(1, len(taken) + 2)
        if (each := stem if n == 1 else f"{stem}_{n}").lower() not in taken
    )
    taken.add(name.lower())
    return name


def element(parent: ElementTree.Element, tag: str, **attributes: str | ArrayLike) -> ElementTree.Element:
    """Adds an XML element. Numbers are written with spaces between them."""
    texts = {
        key: value if isinstance(value, str) else " ".join(f"{each:.12g}" for each in np.ravel(value) + 0.0)
        for key, value in attributes.items()
    }
    return ElementTree.SubElement(parent, tag, texts)


def xml_bytes(root: ElementTree.Element) -> bytes:
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
