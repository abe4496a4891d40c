"""An annotated object as a tree of links, which is what simulators and viewers want."""

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import msgspec
import numpy as np

from annotator.geometry import Joint, Mesh
from annotator.geometry.articulation.contacts import chain
from annotator.geometry.mesh.frames import FAR
from annotator.geometry.mesh.triangles import joined, unit
from annotator.geometry.physics.bodies import Body
from annotator.geometry.physics.insides import Inside, inside_of
from annotator.geometry.physics.masses import LEAST_MASS, Inertia, Substance, joint_resistance
from annotator.geometry.physics.oriented_boxes import Boxes

from ..annotation import Annotation, InsideChoices, Physics
from ..surface import GREY, Surface
from .names import Names

MOVABLE = ("movable", "moveable")
PASSAGES = ("door", "doors", "window", "windows", "gate", "shower")  # a room lies behind these, not a cavity
COUNTERBALANCED = 0.3  # a part is, if its weight pulls with more than this share of its joint's friction
MADE_UP = "made_up"  # in the name of all geometry that was not scanned


@dataclass(eq=False, kw_only=True)
class Link(Body):
    """As it was scanned, in the scan's frame. Its own frame is that one, shifted to `origin`."""

    label: str
    name: str  # safe in a file name, and unique in the scan
    identifier: str  # the same in ASCII letters, digits and underscores
    index: int | None = None  # of its label in the annotation
    parent: Link | None = None
    surface: Surface | None = None
    children: list[Link] = field(default_factory=list)
    mass: float = LEAST_MASS
    substance: Substance = field(default_factory=Substance)
    typed: Physics = field(default_factory=Physics)

    def __post_init__(self) -> None:
        self.mesh = self.surface.mesh if self.surface else None
        if self.parent:
            self.parent.children.append(self)

    @cached_property
    def origin(self) -> np.ndarray:
        if self.joint:
            return self.joint.origin
        if self.is_free:
            return np.mean([each.mesh.centroids.mean(axis=0) for each in self.tree() if each.mesh], axis=0)
        return self.parent.origin if self.parent else np.zeros(3)

    @property
    def offset(self) -> np.ndarray:
        return self.origin - self.parent.origin if self.parent else self.origin

    def tree(self) -> list[Link]:
        """It and all that rides on it, depth first."""
        return [self, *(each for child in self.children for each in child.tree())]

    def own_surface(self) -> Surface:
        assert self.surface
        mesh = self.surface.mesh
        return replace(self.surface, mesh=Mesh(mesh.vertices - self.origin, mesh.faces, mesh.colors))

    @cached_property
    def color(self) -> tuple[int, ...]:
        """Its usual one, which what is made up for it takes."""
        if not self.surface:
            return next((each.color for each in self.tree() if each.surface), GREY)
        few = self.surface.subset(
            np.arange(0, len(self.surface.mesh.faces), 1 + len(self.surface.mesh.faces) // 2000)
        )
        colors = few.face_colors()
        return GREY if colors is None else tuple(np.median(colors, axis=0).astype(int).tolist())

    def made_up(self) -> Boxes:
        """The insides to show on it: its own back and tray, and the cavities of the parts that move on it."""
        own = [self.inside.back, self.inside.tray] if self.inside else []
        parts = (each for each in self.tree() if each.parent and each.parent.carrier is self)
        return Boxes.joined([*own, *(each.inside.cavity for each in parts if each.inside)])

    @cached_property
    def inertia(self) -> Inertia:
        """In the scan's frame."""
        return Inertia.of_shell(self.mesh, self.mass, self.origin)

    def moved_inertia(self) -> Inertia:
        return reduce(operator.add, (each.inertia for each in self.tree()))

    @property
    def friction(self) -> float:
        if self.typed.friction is not None:
            return self.typed.friction
        return (
            self.parent.friction if self.parent and self.parent.index is not None else self.substance.friction
        )

    def resistance(self) -> tuple[float, float]:
        """Its joint's damping and dry friction."""
        assert self.joint
        damping, friction = joint_resistance(self.joint, self.moved_inertia(), self.substance)
        typed = self.typed
        return (
            damping if typed.joint_damping is None else typed.joint_damping,
            friction if typed.joint_friction is None else typed.joint_friction,
        )

    @property
    def is_counterbalanced(self) -> bool:
        """Whether a spring carries its weight, as in an oven's door, so that it stays where it is put."""
        if (
            self.joint
            and self.moved_inertia().gravity_load(self.joint) > COUNTERBALANCED * self.resistance()[1] > 0
        ):
            return True
        return bool(self.parent and self.parent.is_counterbalanced)


@dataclass
class Rig:
    name: str
    identifier: str
    links: list[Link]  # depth first

    @property
    def is_articulated(self) -> bool:
        return any(link.joint for link in self.links)


def rigs(
    surface: Surface,
    annotation: Annotation,
    substances: Mapping[str, Substance],
    names: Names | None = None,
    owners: list[int] | None = None,
) -> Iterator[Rig]:
    """One for each of the `owners`, or each object. A part based in another object hangs on its own."""
    labels, painted, bases = annotation.labels, annotation.face_counts() > 0, annotation.bases()
    names = names or Names()

    def link(index: int, name: str, parent: Link | None) -> Link:
        label, faces = labels[index], annotation.own_faces(index)
        own, joint = surface.subset(faces) if len(faces) else None, None
        if own and label.joint:
            joint = _usable(label.joint, own.mesh.centroids.mean(axis=0))
        return Link(
            label=annotation.full_name(index),
            name=names.name(name),
            identifier=names.identifier(name),
            index=index,
            parent=parent,
            joint=joint,
            surface=own,
            substance=substances.get(labels[annotation.owner(index)].category, Substance()),
            typed=label.physics,
        )

    for owner in annotation.painted_objects() if owners is None else owners:
        label, anchor = labels[owner], None
        if label.joint and painted[owner]:  # an object that moves as a whole needs something to move against
            text = f"{label.name}_anchor"
            anchor = Link(label="anchor", name=names.name(text), identifier=names.identifier(text))
        whole = link(owner, label.name, anchor)
        links, waiting = {owner: whole}, [i for i in annotation.members(owner) if painted[i] and i != owner]
        while waiting:
            index = next(i for i in waiting if bases.get(i) not in waiting)
            waiting.remove(index)
            parent = links.get(bases.get(index, owner), whole)
            links[index] = link(index, f"{whole.name}-{labels[index].name}", parent)
        _weigh(whole, label.box.lengths if label.box else None)
        yield Rig(whole.name, whole.identifier, (anchor or whole).tree())


def _weigh(whole: Link, lengths: np.ndarray | None) -> None:
    """Shares the object's mass among its links by their areas."""
    areas = {link: float(link.mesh.areas.sum()) + 1e-9 for link in whole.tree() if link.mesh}
    if lengths is None:
        lengths = np.ptp(joined([link.mesh for link in areas if link.mesh]).vertices, axis=0)
    area, is_jointed = sum(areas.values()), any(link.joint for link in areas)
    mass = whole.typed.mass or whole.substance.mass(lengths, area * is_jointed)
    # The sides that were not scanned are the object's own, and not its doors'.
    unseen = max(2 * float(lengths @ np.roll(lengths, 1)) - area, area / 10)
    areas[whole] = areas.get(whole, 0) + unseen
    for link, own in areas.items():
        link.mass = max(mass * own / sum(areas.values()), 1e-5)


def _usable(joint: Joint, point: np.ndarray) -> Joint:
    """With an origin near the part's `point`, as simulators hold meshes in single precision."""
    joint = replace(joint, axis=unit(joint.axis), state=float(np.clip(joint.state, *joint.limits)))
    gap = point - joint.origin
    if np.linalg.norm(gap) < FAR:
        return joint
    step = gap if joint.kind == "translation" else joint.axis * (gap @ joint.axis)
    return replace(joint, origin=joint.origin + step)


def add_insides(rig: Rig, mesh: Mesh, annotation: Annotation) -> None:
    for link in rig.links:
        if (
            link.joint
            and link.index is not None
            and not (choices := annotation.labels[link.index].inside).off
        ):
            link.inside = inside_in(mesh, annotation, link.index, link.joint, choices)


def inside_in(
    mesh: Mesh, annotation: Annotation, part: int, joint: Joint, choices: InsideChoices
) -> Inside | None:
    """The made-up inside of a moving part, if it is a door, a lid or a drawer."""
    owner, bases = annotation.owner(part), annotation.bases()
    label, members = annotation.labels[owner], annotation.members(owner)
    riders = [i for i in members if part in chain(i, bases)]
    return inside_of(
        mesh,
        annotation.faces_of([part]),
        annotation.faces_of(riders),
        annotation.faces_of([i for i in members if i not in riders]),
        joint,
        {name: value for name, value in msgspec.to_builtins(choices).items() if name != "off"},
        is_passage=part == owner or label.mobility == "arch" or label.category.rpartition("_")[2] in PASSAGES,
        is_fixed=label.mobility not in MOVABLE,
    )
