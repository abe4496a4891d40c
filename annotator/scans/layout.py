"""The boxes and bases that hold now: what people set, and for the rest what follows from the paint."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from annotator.documents.state import State
from annotator.formats.annotation import REMOVE, Annotation
from annotator.geometry import Box, Mesh, suggest_box
from annotator.geometry.articulation.contacts import Contacts, chain, choose_bases, find_contacts
from annotator.geometry.articulation.joints import Kind
from annotator.geometry.boxes.fitting import Fit, refit_box
from annotator.projects.models import Category, Project

from .annotations import annotation_in, frame_in, stamps_of

SAME_DIRECTION = np.cos(np.radians(5))
# The latest answer to each question about a mesh, with what it followed from.
_answers: WeakKeyDictionary[Mesh, dict[Hashable, tuple[object, Any]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Defaults:
    """What a project's vocabulary says about how things move."""

    categories: dict[str, Category]

    @classmethod
    def of(cls, project: Project) -> Defaults:
        return cls({each.name: each for each in project.categories.order_by("id")})

    def mobility(self, category: str) -> str:
        return self.categories[category].mobility if category in self.categories else "movable"

    def motion(self, owner: str, part: str) -> Kind | None:
        """As its object's category lists the part, or else as the first that does."""
        own = [self.categories[owner]] if owner in self.categories else []
        listing = (each for each in (*own, *self.categories.values()) if part in each.parts)
        return next((each.motions.get(part) for each in listing), None)


def boxed_in_exports(annotation: Annotation) -> list[int]:
    """The painted objects and parts, without debris. An imported part that came with no box gains none."""
    labels = annotation.labels
    painted = annotation.painted()
    owners = {i: i if (parent := labels[i].parent) is None else parent for i in painted}
    kept = [i for i in painted if labels[owners[i]].category != REMOVE]
    parts = (i for i in kept if labels[i].box or labels[i].source.part_id is None)
    return sorted({*(owners[i] for i in kept), *parts})


class Layout:
    """One state of a scan, in metres with Z up. Labels go by their place in `annotation.labels`."""

    def __init__(self, state: State, mesh: Mesh, defaults: Defaults) -> None:
        self.state, self.mesh, self.defaults = state, mesh, defaults
        self.frame = frame_in(state).matrix()
        self.annotation: Annotation = annotation_in(state).transformed(self.frame)
        self.labels, self.ids = self.annotation.labels, list(state.of_kind("label"))
        self.painted = self.annotation.face_counts() > 0
        self._boxes: dict[int, Box] = {}
        # Moving a part reaches every scan of the scene, but its base is stored in each of them.
        owners = [i if label.parent is None else label.parent for i, label in enumerate(self.labels)]
        for label, owner in zip(self.labels, owners, strict=True):
            if label.base is not None and owners[label.base] != owner:
                label.base = None

    @cached_property
    def _stamps(self) -> np.ndarray:
        return stamps_of(self.annotation, self.state.refinements.values())

    def members(self, index: int) -> list[int]:
        """A label and its parts, as far as they are painted."""
        return [each for each in self.annotation.members(index) if self.painted[each]]

    def objects(self) -> list[int]:
        """The painted ones, without debris."""
        wholes = (i for i, each in enumerate(self.labels) if each.parent is None and each.category != REMOVE)
        return [i for i in wholes if self.members(i)]

    def stamp(self, kind: str, index: int) -> int:
        """Of the faces that a label's box or joint is about."""
        return int(self._stamps[self.members(index) if kind == "box" else [index]].sum() % 2**32)

    def stamps(self, indices: list[int]) -> dict[int, int]:
        return {index: int(self._stamps[index]) for index in indices}

    def is_repainted(self, kind: str, index: int) -> bool:
        now = self.stamp(kind, index)
        return self.state.records.get((kind, self.ids[index]), {}).get("stamp", now) != now

    def is_fitted(self, index: int) -> bool:
        return self.state.records.get(("box", self.ids[index]), {}).get("fitted", False)

    def is_unchecked(self, index: int) -> bool:
        """Whether its joint is a prediction that nobody has looked at."""
        return self.state.records.get(("joint", self.ids[index]), {}).get("unchecked", False)

    def reorientation(self, index: int) -> str | None:
        """What has changed since a box was set that its front and up followed from, if anything has."""
        records, parent = self.state.records, self.labels[index].parent
        box, up = records.get(("box", self.ids[index]), {}), frame_in(self.state).up
        if box.get("scan_up", up) != up:
            return "the up axis"
        owner = None if parent is None else records.get(("box", self.ids[parent]))
        if owner and "object_facing" in box:
            cosines = np.multiply(box["object_facing"], [owner["front"], owner["up"]]).sum(axis=1)
            if cosines.min() < SAME_DIRECTION:
                return "its object's front or up"
        return None

    def usual_motion(self, index: int) -> Kind | None:
        label = self.labels[index]
        if label.parent is None:
            return None
        return self.defaults.motion(self.labels[label.parent].category, label.category)

    def is_moving(self, index: int) -> bool:
        label = self.labels[index]
        said = {"moving": True, "fixed": False}.get(label.mobility or "", bool(self.usual_motion(index)))
        return label.joint is not None or said

    def box(self, index: int) -> Box:
        """The stored one, refitted if it follows the paint. Otherwise a suggestion."""
        if index not in self._boxes:
            box = self.labels[index].box
            if box and self.is_fitted(index) and self.is_repainted("box", index):
                box = refit_box(self.mesh, self.annotation.faces_of(self.members(index)), box)
            self._boxes[index] = box or self.fit(index, "upright")
        return self._boxes[index]

    def fit(self, index: int, fit: Fit) -> Box:
        """A new box. It keeps to the stored front and up while they hold, and a part's to its object's."""
        label, members = self.labels[index], self.members(index)
        own = None if self.reorientation(index) else label.box
        like = own or (None if label.parent is None else self.box(label.parent))
        doors = [each for each in members if each != index and self.is_moving(each)]
        opening = self.annotation.faces_of(doors) if doors else None
        return suggest_box(self.mesh, self.annotation.faces_of(members), fit, opening=opening, like=like)

    def contacts(self, owner: int) -> Contacts:
        def find() -> Contacts:
            return find_contacts(
                self.mesh, {i: self.annotation.own_faces(i) for i in sorted(self.members(owner))}
            )

        return self.remembered(("contacts", owner), self.stamps(self.members(owner)), find)

    def remembered[T](self, question: Hashable, grounds: object, answer: Callable[[], T]) -> T:
        """Worked out again only when its grounds have changed, since an edit leaves most objects alone."""
        known = _answers.setdefault(self.mesh, {})
        latest = known.get(question)
        if latest is None or latest[0] != grounds:
            latest = known[question] = grounds, answer()
        return latest[1]

    def bases(self, owner: int) -> dict[int, int]:
        """What each of an object's parts rides on."""
        members, stored = self.members(owner), self._stored_bases
        chosen = {i: stored[i] for i in stored if self.labels[i].base is not None}
        if len(members) > 1:
            moving = [each for each in members if self.is_moving(each)]
            chosen = choose_bases(self.contacts(owner), owner, moving, chosen)
        # A part that was imported with no parent stays so, until it is given a joint.
        loose = [i for i in members if self.labels[i].source.unattached and i not in stored]
        return {i: chosen[i] for i in members if i in chosen and i not in loose}

    def group(self, index: int, bases: dict[int, int]) -> list[int]:
        """A part and the fixed ones that ride on it."""
        riders = (links for each in bases if index in (links := chain(each, bases))[1:])
        rigid = (links[0] for links in riders if not any(map(self.is_moving, links[: links.index(index)])))
        return [index, *rigid]

    @cached_property
    def _stored_bases(self) -> dict[int, int]:
        return self.annotation.bases()

    def completed(self, notices: list[str], scan_name: str) -> Annotation:
        """With a box, a mobility and a base wherever one belongs."""
        labels = [replace(each) for each in self.labels]
        for i in boxed_in_exports(self.annotation):
            labels[i].box = self.box(i)
        for owner in self.objects():
            if any(labels[i].base is None for i in self.members(owner) if i != owner):
                for i, base in self.bases(owner).items():
                    labels[i].base = base
        for label in labels:
            if label.parent is None:
                label.mobility = label.mobility or self.defaults.mobility(label.category)
        for doubt, labelled in self._doubts().items():
            if names := [self.full_name(i) for i in labelled]:
                notices.append(f"{scan_name}: {doubt}: {', '.join(names)}.")
        return replace(self.annotation, labels=labels)

    def _doubts(self) -> dict[str, list[int]]:
        painted = np.flatnonzero(self.painted).tolist()
        jointed = [i for i, label in enumerate(self.labels) if label.joint]
        boxed = [i for i, label in enumerate(self.labels) if label.box and self.members(i)]
        return {
            "moving parts that have no joint": [i for i in painted if self.is_moving(i) and i not in jointed],
            "joints whose part has been repainted since": [
                i for i in jointed if self.is_repainted("joint", i)
            ],
            "proposed joints that nobody has checked": [i for i in jointed if self.is_unchecked(i)],
            "boxes that were sized before a repaint": [
                i for i in boxed if not self.is_fitted(i) and self.is_repainted("box", i)
            ],
            "boxes that were set before the up axis or their object's front changed": [
                i for i in boxed if self.reorientation(i)
            ],
        }

    def full_name(self, index: int) -> str:
        label = self.labels[index]
        return label.name if label.parent is None else f"{self.labels[label.parent].name}:{label.name}"
