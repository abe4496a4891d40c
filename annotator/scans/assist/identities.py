"""Which of the scene's labels a proposed thing is, so that it has one name in every scan.

The labels of the scene's other scans are carried over to this one. A proposed thing takes the unused label
of its category that overlaps it most. Failing that, it takes one that could not be located, with a note to
check it, or else gets a new label.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from annotator.documents.patch import Set

from ..models import Scan
from .carried_labels import carried_labels
from .proposal import ProposedItem, ScanSnapshot

LEAST_OVERLAP = 0.3  # of the smaller of a proposed thing and a known one, if they are of one category
SAME_THING = 0.5  # the IoU from which a known thing is meant, whatever the proposed category
MOST_SOURCES = 3  # each is aligned with the scan, which takes seconds


@dataclass
class Identity:
    label: int
    records: list[Set] = field(default_factory=list)  # make the label, if it is new
    doubt: str | None = None

    def add_to(self, item: ProposedItem) -> None:
        item.records += self.records
        if self.doubt:
            item.standing = "unsure"
            item.notes.append(self.doubt)


class Identities:
    """Finds where the labels of the scene's other scans lie in this one, and hands each out once."""

    def __init__(self, snapshot: ScanSnapshot, others: list[Scan], report: Callable[[str], None]) -> None:
        """`others` has the most labelled first. They are read and aligned only if a label is needed."""
        self.snapshot, self.report = snapshot, report
        self._unread, self._sources = others[:MOST_SOURCES], list[ScanSnapshot]()
        self._carried: dict[int, np.ndarray | None] = {}
        self._taken = set(np.flatnonzero(snapshot.painted).tolist())
        self._taken |= {snapshot.relations.owners.get(each, each) for each in self._taken}

    def claim(
        self, category: str, faces: np.ndarray, owner: int | None = None, any_category: bool = False
    ) -> Identity:
        """The scene's label for these faces, if it is not painted here yet. Otherwise a new one."""
        snapshot = self.snapshot
        unused = [
            label
            for label in snapshot.labels
            if label not in self._taken and snapshot.relations.owners.get(label) == owner
        ]
        alike = [label for label in unused if snapshot.labels[label].category == category]
        found = self.match(faces, alike)
        if not found and any_category:
            found = self._best(faces, unused, SAME_THING, lambda own, known, shared: own + known - shared)
        if found:
            identity = Identity(found)
        elif lost := next((label for label in alike if self._is_lost(label)), None):
            doubt = f"Check that this is {snapshot.name_of(lost)} of the scene's other scans"
            identity = Identity(lost, doubt=doubt)
        else:
            label, made = snapshot.new_label(category, owner)
            identity = Identity(label, [made])
        self._taken.add(identity.label)
        return identity

    def match(self, faces: np.ndarray, labels: list[int]) -> int | None:
        """Of the labels, the one that lies on these faces, going by the other scans."""
        return self._best(faces, labels, LEAST_OVERLAP, lambda own, known, shared: min(own, known))

    def _best(
        self,
        faces: np.ndarray,
        labels: list[int],
        least: float,
        whole: Callable[[float, float, float], float],
    ) -> int | None:
        """The label that shares most area with the faces, if that is over `least` of the `whole`, which is
        a function of the faces' area, the label's and the shared one."""
        areas = self.snapshot.mesh.areas
        shared_areas = {}
        for label in labels:
            if (known := self._faces_of(label)) is not None:
                shared = float(areas[faces[known[faces]]].sum())
                if shared > least * whole(areas[faces].sum(), areas[known].sum(), shared):
                    shared_areas[label] = shared
        return max(shared_areas, key=lambda label: shared_areas[label], default=None)

    def _is_lost(self, label: int) -> bool:
        """Whether another scan has the label, but its place here is unknown. What is built in cannot move."""
        known, owners = self._faces_of(label), self.snapshot.relations.owners
        for source, members in self._painted_in(label):
            stays = label not in owners and members[0] in source.relations.fixed
            stays |= self.snapshot.labels[label].category == "wall"
            return known is None or not (known.any() or stays)
        return False

    def _faces_of(self, label: int) -> np.ndarray | None:
        """A bool for each face of this scan. None if no scan that has the label can be aligned with this."""
        for source, members in self._painted_in(label):
            if source.scan.pk not in self._carried:
                self.report(f"Comparing with {source.scan.name}")
                self._carried[source.scan.pk] = carried_labels(source, self.snapshot)
            if (carried := self._carried[source.scan.pk]) is not None:
                return np.isin(carried, members)
        return None

    def _painted_in(self, label: int) -> Iterator[tuple[ScanSnapshot, list[int]]]:
        """The scans that have the label, each with its own numbers for the label and its parts."""
        while self._unread:
            self._sources.append(ScanSnapshot(self._unread.pop(0)))
            self.snapshot.compared.append(self._sources[-1])
        key = self.snapshot.id_of(label)
        for source in (each for each in self._sources if key in each.ids):
            members = [index + 1 for index in source.annotation.members(source.ids.index(key))]
            if source.painted[members].any():
                yield source, members
