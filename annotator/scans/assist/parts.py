"""The proposal of an object's doors, drawers, lids and panels. `geometry.parts.finding` has the method."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property
from uuid import UUID

import numpy as np

from annotator.core.errors import Refused
from annotator.core.text import counted
from annotator.formats.annotation import REMOVE
from annotator.geometry.articulation.joints import Kind
from annotator.geometry.parts.finding import PartFinder
from annotator.geometry.parts.fronts import FoundPart

from ..layout import Defaults
from .identities import Identities, Identity
from .proposal import Proposal, ProposedItem, ScanSnapshot

SURE = 0.4  # the certainty from which a part needs no look
LEAST_FREE = 0.6  # the share of a found part's area that must not be another part's already
TURNING = ("knob", "handle")  # they rotate, but are no doors


class ObjectParts:
    """One painted object, and what its project's vocabulary says of its parts."""

    def __init__(self, snapshot: ScanSnapshot, owner: int) -> None:
        self.snapshot, self.owner = snapshot, snapshot.relations.owners.get(owner, owner)
        self.members = [index + 1 for index in snapshot.annotation.members(self.owner - 1)]
        self.label = snapshot.labels[self.owner]
        if self.label.category == REMOVE:
            raise Refused("Debris has no parts.")
        if not snapshot.painted[self.members].any():
            raise Refused(f"Paint {self.label.name} first, so that there is something to look at.")
        self.motions = usual_motions(snapshot.defaults, self.label.category)

    @cached_property
    def finder(self) -> PartFinder:
        snapshot, hinged = self.snapshot, self._named("rotation")
        return PartFinder(
            snapshot.mesh,
            snapshot.annotation.faces_of(snapshot.annotation.members(self.owner - 1)),
            snapshot.surface.colors_at,
            self.label.box.front if self.label.box else None,
            set(self.motions.values()),
            opens_on_top=hinged[:1] == ["lid"],
        )

    def _named(self, kind: Kind) -> list[str]:
        return [name for name, each in self.motions.items() if each == kind]

    def category_of(self, part: FoundPart) -> str:
        if part.joint is None:
            return "panel"
        names = self._named(part.joint.kind)
        if part.joint.kind == "translation":
            return names[0] if names else "drawer"
        return "lid" if part.is_lid or names[:1] == ["lid"] else names[0] if names else "door"

    def item(self, part: FoundPart, identity: Identity, handle: Identity | None) -> ProposedItem:
        """What paints a part and its handle, and sets its joint."""
        snapshot = self.snapshot
        item = ProposedItem(snapshot.name_of(identity.label), label=snapshot.id_of(identity.label))
        item.standing = "sure" if part.certainty >= SURE else "unsure"
        item.notes.append(_description(part))
        identity.add_to(item)
        item.records += snapshot.records(identity.label, None, part.joint, unchecked=not part.is_joint_sure)
        faces, labels = (
            np.union1d(part.faces, part.handle),
            np.full(len(part.faces) + len(part.handle), identity.label),
        )
        if handle:
            handle.add_to(item)
            item.records += snapshot.records(handle.label, None, None, base=item.label)
            labels[np.isin(faces, part.handle)] = handle.label
        item.paints, item.place = snapshot.paints(faces, labels), snapshot.place(faces)
        return item

    def new_item(self, part: FoundPart, identities: Identities) -> ProposedItem:
        identity = identities.claim(self.category_of(part), part.faces, self.owner)
        handle = identities.claim("handle", part.handle, self.owner) if len(part.handle) else None
        return self.item(part, identity, handle)

    def proposed(self, identities: Identities) -> list[ProposedItem]:
        """Parts that someone has painted stay as they are."""
        areas, is_free, items = (
            self.snapshot.mesh.areas,
            self.snapshot.annotation.faces_of([self.owner - 1]),
            [],
        )
        for part in (*self.finder.open_parts(), *self.finder.closed_parts()):
            free = replace(
                part, faces=part.faces[is_free[part.faces]], handle=part.handle[is_free[part.handle]]
            )
            if areas[free.faces].sum() > LEAST_FREE * areas[part.faces].sum():
                items.append(self.new_item(free, identities))
        return items


def usual_motions(defaults: Defaults, category: str) -> dict[str, Kind]:
    """By the names of its doors, drawers and lids. A category that is not in the vocabulary may have any."""
    if (known := defaults.categories.get(category)) is None:
        return {"door": "rotation", "drawer": "translation"}
    return {
        name: known.motions[name] for name in known.parts if name in known.motions and name not in TURNING
    }


def _description(part: FoundPart) -> str:
    if (joint := part.joint) is None:
        return "Fixed"
    if joint.kind == "translation":
        said = f"Pulls out, {100 * joint.state:.0f} cm open" if joint.state else "Pulls out"
    else:
        said = (
            f"Hinged, {np.degrees(joint.state):.0f}° open" if joint.state else f"Hinged at the {part.opens}"
        )
    return said + ", with a handle" * (len(part.handle) > 0) + " (a guess)" * (not part.is_joint_sure)


def parts(
    snapshot: ScanSnapshot,
    identities: Identities,
    label: UUID | None,
    locked: Collection[UUID],
    report: Callable[[float, str], None],
) -> Proposal:
    """Of one object, or else of each that is not locked and whose category has moving parts."""
    owners = [snapshot.number_of(label)] if label else _likely_owners(snapshot, locked)
    found: list[list[ProposedItem]] = []
    for i, owner in enumerate(owners):
        report(0.1 + 0.9 * i / len(owners), f"Looking at {snapshot.name_of(owner)}")
        found.append(ObjectParts(snapshot, owner).proposed(identities))
    if items := [item for some in found for item in some]:
        where = "" if label else f" of {counted(sum(map(bool, found)), 'object')}"
        return snapshot.proposal(f"Found {counted(len(items), 'part')}{where}.", items)
    if not owners:
        return snapshot.proposal("Paint a cabinet, a wardrobe or another thing that opens first.", [])
    return snapshot.proposal("No new door or drawer was found. You can draw them in the front view.", [])


def _likely_owners(snapshot: ScanSnapshot, locked: Collection[UUID]) -> list[int]:
    return [
        number
        for number, each in snapshot.labels.items()
        if each.parent is None
        and each.category != REMOVE
        and snapshot.painted[number]
        and snapshot.id_of(number) not in locked
        and each.category in snapshot.defaults.categories
        and usual_motions(snapshot.defaults, each.category)
    ]
