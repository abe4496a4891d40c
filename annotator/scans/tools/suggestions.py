"""What the Boxes and Motion tabs ask of the server. Answers are in the stored frame, as records are."""

from uuid import UUID

import msgspec
import numpy as np

from annotator.core.errors import Refused
from annotator.documents.reading import read_state
from annotator.documents.state import State
from annotator.formats.datasets.multiscan_reader import Vector
from annotator.geometry import Box, Joint
from annotator.geometry.articulation.contacts import chain
from annotator.geometry.articulation.copies import copy_joint
from annotator.geometry.articulation.panels import Setting
from annotator.geometry.articulation.suggestions import ranked
from annotator.geometry.articulation.sweeps import find_hits
from annotator.geometry.boxes.fitting import Fit
from annotator.geometry.mesh.appearance import ColorsAt
from annotator.geometry.mesh.triangles import transform_points

from .. import store
from ..annotations import plain
from ..layout import Defaults, Layout
from ..models import Scan
from ..records import BoxRecord, JointRecord
from .selections import upright_mesh


class NamedJoint(msgspec.Struct):
    name: str
    joint: JointRecord


class JointSuggestions(msgspec.Struct):
    """Best first. `panel` is the part's box without its handle."""

    suggestions: list[NamedJoint]
    panel: BoxRecord


class JointHit(msgspec.Struct):
    """The joint's value at which the part first hits its base, and some points where it does."""

    value: float
    points: list[Vector]


class Connectivity(msgspec.Struct):
    """For the parts of all objects: their centres, the pairs that touch, and what each rides on."""

    centers: dict[UUID, Vector]
    contacts: list[tuple[UUID, UUID]]
    bases: dict[UUID, UUID]


class Adviser:
    def __init__(self, scan: Scan, state: State | None = None) -> None:
        defaults = Defaults.of(scan.scene.project)
        self.layout = Layout(state or read_state(scan.document), upright_mesh(scan), defaults)
        self.to_stored, self.folder = np.linalg.inv(self.layout.frame), scan.folder

    def box(self, label: UUID, fit: Fit | None) -> BoxRecord:
        layout, index = self.layout, self._index(label)
        box = layout.fit(index, fit) if fit else layout.box(index)
        follows = bool(fit) or layout.labels[index].box is None or layout.is_fitted(index)
        return self._box_record(box, fitted=follows, stamp=layout.stamp("box", index))

    def joints(self, label: UUID) -> JointSuggestions:
        index = self._index(label)
        surface = store.shared_surface(self.folder)
        setting = self._setting(index, surface.colors_at if surface.textured else None)
        found = ranked(setting, self.layout.usual_motion(index))
        named = [NamedJoint(each.name, self._joint_record(each.joint, index)) for each in found]
        return JointSuggestions(named, self._box_record(setting.panel.box))

    def hits(self, label: UUID, record: JointRecord) -> list[JointHit]:
        layout, index, joint = self.layout, self._index(label), record.joint()
        stretch = float(np.linalg.norm(layout.frame[:3, 0])) if joint.kind == "translation" else 1.0
        hits = layout.remembered(
            ("hits", label),
            (record, *map(layout.stamps, self._sides(index))),
            lambda: find_hits(self._setting(index), joint.transformed(layout.frame)),
        )
        return [
            JointHit(hit.value / stretch, transform_points(self.to_stored, hit.points).tolist())
            for hit in hits
        ]

    def copies(self, label: UUID, mirror: bool) -> dict[UUID, JointRecord]:
        """For the object's other parts of this category that have no joint; mirrored, for the nearest."""
        layout, index = self.layout, self._index(label)
        source = layout.labels[index]
        if source.joint is None or source.parent is None:
            raise Refused(f"{source.name} has no joint to copy.")
        alike = (i for i in layout.members(source.parent) if layout.labels[i].category == source.category)
        panels = {i: self._setting(i).panel.box for i in alike if i == index or not layout.labels[i].joint}
        own = panels.pop(index)
        copies = {
            i: joint for i, box in panels.items() if (joint := copy_joint(source.joint, own, box, mirror))
        }
        if mirror and copies:
            # The two doors of a pair meet at the edges that are far from their hinges.
            shut = own.transformed(source.joint.motion(source.joint.closed))
            beyond = 3 * shut.center - 2 * source.joint.origin
            nearest = min(copies, key=lambda i: float(np.linalg.norm(panels[i].center - beyond)))
            copies = {nearest: copies[nearest]}
        if not copies:
            owner = layout.labels[source.parent].name
            raise Refused(f"{owner} has no other {source.category} that faces this way and lacks a joint.")
        return {layout.ids[i]: self._joint_record(joint, i) for i, joint in copies.items()}

    def connectivity(self) -> Connectivity:
        layout, ids, found = self.layout, self.layout.ids, Connectivity({}, [], {})
        for owner in layout.objects():
            if layout.members(owner) != [owner]:
                contacts = layout.contacts(owner)
                for i, center in contacts.centers.items():
                    found.centers[ids[i]] = transform_points(self.to_stored, center).tolist()
                pairs = sorted({(min(pair), max(pair)) for pair in contacts.touching})
                found.contacts += [(ids[a], ids[b]) for a, b in pairs]
                found.bases |= {ids[i]: ids[base] for i, base in layout.bases(owner).items()}
        return found

    def _index(self, label: UUID) -> int:
        if label not in self.layout.ids:
            raise Refused(f"There is no label {label} in this scan.")
        index = self.layout.ids.index(label)
        if not self.layout.members(index):
            raise Refused(f"Paint some of {self.layout.labels[index].name} first.")
        return index

    def _setting(self, index: int, colors_at: ColorsAt | None = None) -> Setting:
        """With no base, it moves against all else."""
        (riders, base), annotation = self._sides(index), self.layout.annotation
        moving = annotation.faces_of(riders)
        return Setting(self.layout.mesh, moving, annotation.faces_of(base) if base else ~moving, colors_at)

    def _sides(self, index: int) -> tuple[list[int], list[int]]:
        """The part with its riders, and its base with all that is fixed to that."""
        layout, label = self.layout, self.layout.labels[index]
        if not layout.painted[index]:
            raise Refused(f"{label.name} has no faces of its own. Choose one of its parts.")
        bases = layout.bases(index if label.parent is None else label.parent)
        above = chain(index, bases)[1:]
        anchor = next((each for each in above if layout.is_moving(each)), above[-1] if above else None)
        return layout.group(index, bases), [] if anchor is None else layout.group(anchor, bases)

    def _box_record(self, box: Box, **more: object) -> BoxRecord:
        return msgspec.convert(plain(box.transformed(self.to_stored)) | more, BoxRecord)

    def _joint_record(self, joint: Joint, index: int) -> JointRecord:
        fields = plain(joint.transformed(self.to_stored)) | {"stamp": self.layout.stamp("joint", index)}
        return msgspec.convert(fields, JointRecord)
