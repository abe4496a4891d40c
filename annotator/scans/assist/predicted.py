"""A model's predictions for a scan, as a proposal."""

from dataclasses import replace

import numpy as np

from annotator.core.text import counted
from annotator.formats.annotation import REMOVE, parse_name
from annotator.formats.datasets.predictions import Instance, ScanPrediction
from annotator.geometry import Joint
from annotator.projects.predictions import kept

from ..exports.points import STATIC, Classes
from .identities import Identities
from .proposal import Proposal, ProposedItem, ScanSnapshot, area_text

SURE_SCORE = 0.5  # a prediction with a lower score is marked unsure
LEAST_FREE = 0.5  # of an instance's area; with less, it repeats a better prediction or someone's work


def predicted(snapshot: ScanSnapshot, identities: Identities) -> Proposal:
    given, project = kept(snapshot.scan, ScanPrediction), snapshot.scan.scene.project
    draft = _Draft(snapshot, identities)
    objects, parts = Classes.of_objects(project), Classes.of_parts(project)
    for each in sorted(given.objects or [], key=lambda each: -each.score):
        if (category := _category(each, objects)) != REMOVE:
            draft.add_object(each, category)
    for each in sorted(given.parts or [], key=lambda each: -each.score):
        if (category := _category(each, parts)) not in (STATIC, REMOVE):
            draft.add_part(each, category)
    items = draft.finished()
    summary = f"The model proposes {counted(len(items), 'object')}."
    return snapshot.proposal(summary if items else "The model has nothing to add to what is labelled.", items)


def _category(instance: Instance, classes: Classes) -> str:
    """A class that is not itself a category, such as tv_monitor, stands for the first that belongs to it."""
    if instance.kind is None:
        return "door" if instance.joint and instance.joint.type == "rotation" else "drawer"
    own = parse_name(instance.kind.lower())[0] if isinstance(instance.kind, str) else None
    name = classes.meant_by(instance.kind) or own or "unknown"
    members = [category for category, each in classes.of_category.items() if each == name]
    return own if own and own in members else name if name in members or not members else members[0]


def _closed_nearest_zero(joint: Joint) -> Joint:
    """A prediction does not say which end is closed. By convention it is 0, as in [-1.57, 0]."""
    lower, upper = joint.limits
    return replace(joint, closed_at="upper" if abs(upper) < abs(lower) else "lower")


class _Draft:
    """The scan's labels as they would be, with an item for each object that changes."""

    def __init__(self, snapshot: ScanSnapshot, identities: Identities) -> None:
        self.snapshot, self.identities, self.labels = snapshot, identities, snapshot.face_labels.copy()
        self.items: dict[int, ProposedItem] = {}

    def add_object(self, instance: Instance, category: str) -> None:
        if len(faces := self._free(self._faces(instance), 0)):
            identity = self.identities.claim(category, faces, any_category=True)
            self.labels[faces] = identity.label
            area = self.snapshot.mesh.areas[faces].sum()
            identity.add_to(self._note(identity.label, instance, area_text(area)))

    def add_part(self, instance: Instance, category: str) -> None:
        """It is cut from the object that it mostly lies on."""
        snapshot, faces = self.snapshot, self._faces(instance)
        owner = int(np.bincount(self.labels[faces], snapshot.mesh.areas[faces], 1).argmax())
        if not owner or owner in snapshot.relations.owners or snapshot.labels[owner].category == REMOVE:
            return
        if len(faces := self._free(faces, owner)):
            identity = self.identities.claim(category, faces, owner, any_category=True)
            self.labels[faces] = label = identity.label
            middle = snapshot.mesh.centroids[faces].mean(axis=0)
            joint = _closed_nearest_zero(instance.joint.joint(middle)) if instance.joint else None
            moves = f" with a {'hinge' if joint.kind == 'rotation' else 'slide'}" if joint else ""
            item = self._note(owner, instance, snapshot.labels[label].name + moves)
            identity.add_to(item)
            item.records += snapshot.records(label, None, joint, unchecked=True)

    def finished(self) -> list[ProposedItem]:
        snapshot = self.snapshot
        changed = np.flatnonzero(self.labels != snapshot.face_labels)
        owners = np.array(
            [snapshot.relations.owners.get(each, each) for each in range(len(snapshot.ids) + 1)]
        )[self.labels[changed]]
        for owner, item in self.items.items():
            faces = changed[owners == owner]
            item.paints, item.place = snapshot.paints(faces, self.labels[faces]), snapshot.place(faces)
        return list(self.items.values())

    def _faces(self, instance: Instance) -> np.ndarray:
        """The faces with two or three corners among the instance's points."""
        chosen = np.zeros(len(self.snapshot.mesh.vertices), np.uint8)
        chosen[instance.points] = 1
        a, b, c = chosen[self.snapshot.mesh.faces.T]
        return np.flatnonzero(a + b + c > 1)

    def _free(self, faces: np.ndarray, label: int) -> np.ndarray:
        free, areas = faces[self.labels[faces] == label], self.snapshot.mesh.areas
        return free if areas[free].sum() > LEAST_FREE * areas[faces].sum() else free[:0]

    def _note(self, owner: int, instance: Instance, text: str) -> ProposedItem:
        item = self.items.setdefault(
            owner, ProposedItem(self.snapshot.name_of(owner), label=self.snapshot.id_of(owner))
        )
        item.notes.append(f"{text}, score {instance.score:.2f}")
        if instance.score < SURE_SCORE:
            item.standing = "unsure"
        return item
