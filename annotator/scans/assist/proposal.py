"""What the machine proposes, in a form that can be checked against the document when it is accepted."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal
from uuid import UUID, uuid4

import msgspec
import numpy as np

from annotator.core.errors import Refused
from annotator.documents.patch import Runs, Set
from annotator.documents.reading import read_state
from annotator.documents.runs import by_value, from_runs, to_runs
from annotator.formats.annotation import Annotation, Label
from annotator.formats.surface import Surface
from annotator.geometry import Box, Mesh
from annotator.geometry.articulation.joints import Joint
from annotator.geometry.registration.alignment import SampledScan
from annotator.geometry.registration.transfer import LabelRelations

from .. import store
from ..annotations import annotation_in, frame_in, plain, stamps_of
from ..layout import Defaults
from ..models import Scan
from ..records import FrameRecord

Locked = Annotated[list[UUID], msgspec.Meta(max_length=65_536)]
Standing = Literal["sure", "changed", "unsure", "missing", "unseen"]


class ProposedPaint(msgspec.Struct):
    """Paint only those of the faces that still have the label `over`; null means none."""

    label: UUID
    over: UUID | None
    runs: Runs


class ProposedItem(msgspec.Struct):
    """Accepted as a whole. Set only those `records` that do not exist, unless it `replaces` them.

    Of attributes, physics and insides, set the fields that are lacking.
    """

    title: str
    standing: Standing = "sure"
    notes: list[str] = []
    paints: list[ProposedPaint] = []
    records: list[Set] = []
    replaces: bool = False
    label: UUID | None = None
    place: list[float] | None = None  # the corners of a box to look at, in metres with Z up


class Overlay(msgspec.Struct):
    """How another scan lies over this one. `matrix`, by rows, is between the two in metres with Z up."""

    scan: int
    matrix: list[float]
    same_room: bool
    overlap: float
    agreement: float
    residual: float


class Proposal(msgspec.Struct):
    frame: FrameRecord  # the scan's, when this was worked out
    summary: str
    items: list[ProposedItem]
    overlay: Overlay | None = None
    revisions: dict[int, int] = {}  # by the id of each scan that it was made from


class ScanSnapshot:
    """A scan as it is now, in metres with Z up. Its labels are numbered from 1, with 0 for none."""

    def __init__(self, scan: Scan) -> None:
        self.scan, self.state = scan, read_state(scan.document)
        self.frame = frame_in(self.state)
        self.to_stored = np.linalg.inv(self.frame.matrix())
        self.annotation = annotation_in(self.state).transformed(self.frame.matrix())
        self.ids: list[UUID] = list(self.state.of_kind("label"))
        self.labels = dict(enumerate(self.annotation.labels, 1))
        self.face_labels = self.annotation.face_labels.astype(np.int64) + 1
        self.painted = np.bincount(self.face_labels, minlength=len(self.ids) + 1) > 0
        self.compared: list[ScanSnapshot] = []  # the other scans that its proposal draws on

    @cached_property
    def mesh(self) -> Mesh:
        return store.upright_mesh(self.scan.folder, self.frame.up, self.frame.metres_per_unit)

    @cached_property
    def surface(self) -> Surface:
        """For its colours. Its mesh is in the stored frame."""
        return store.shared_surface(self.scan.folder)

    @cached_property
    def colors(self) -> np.ndarray | None:
        return self.surface.face_colors()

    @cached_property
    def defaults(self) -> Defaults:
        return Defaults.of(self.scan.scene.project)

    @cached_property
    def sampled(self) -> SampledScan:
        return SampledScan(self.mesh, self.face_labels, self.colors)

    @cached_property
    def relations(self) -> LabelRelations:
        parts = {number: each for number, each in self.labels.items() if each.parent is not None}
        owners = {number: (each.parent or 0) + 1 for number, each in parts.items()}
        bases = {number: each.base + 1 for number, each in parts.items() if each.base is not None}
        return LabelRelations(
            owners,
            {part: base for part, base in bases.items() if owners.get(base) == owners[part]},
            {number: each.joint for number, each in parts.items() if each.joint},
            {n for n, each in self.labels.items() if n not in parts and each.mobility in ("arch", "fixed")},
        )

    def id_of(self, number: int) -> UUID:
        return self.ids[number - 1]

    def number_of(self, label: UUID) -> int:
        if label not in self.ids:
            raise Refused("That label is not in this scene. It may have been deleted.")
        return self.ids.index(label) + 1

    def name_of(self, number: int) -> str:
        owner, name = self.relations.owners.get(number), self.labels[number].name
        return f"{self.labels[owner].name}:{name}" if owner else name

    def is_unchecked(self, number: int) -> bool:
        """Whether its joint is a prediction that nobody has looked at. Copies of it are unchecked too."""
        return self.state.records.get(("joint", self.id_of(number)), {}).get("unchecked", False)

    def new_label(self, category: str, owner: int | None = None) -> tuple[int, Set]:
        """A label with the next free number, and the operation that adds it once it is accepted."""
        parent = owner - 1 if owner else None
        alike = [
            each.number for each in self.labels.values() if (each.category, each.parent) == (category, parent)
        ]
        number, label = len(self.ids) + 1, Label(category, max(alike, default=0) + 1, parent)
        if owner:
            self.relations.owners[number] = owner
        self.labels[number] = label
        self.ids.append(uuid4())
        fields = {
            "category": category,
            "number": label.number,
            "parent": str(self.id_of(owner)) if owner else None,
        }
        return number, Set("label", self.ids[-1], fields)

    def paints(self, faces: np.ndarray, labels: np.ndarray) -> list[ProposedPaint]:
        """`faces` must be in ascending order."""
        return [
            ProposedPaint(self.id_of(label), self.id_of(over) if over else None, to_runs(some))
            for label, group in by_value(faces, labels)
            for over, some in by_value(group, self.face_labels[group])
        ]

    def place(self, faces: np.ndarray) -> list[float]:
        return corners_of(self.mesh.centroids[faces])

    def records(
        self,
        label: int,
        box: Box | None,
        joint: Joint | None,
        mobility: str | None = None,
        base: UUID | None = None,
        unchecked: bool = False,
    ) -> Iterator[Set]:
        if box:
            yield Set("box", self.id_of(label), plain(box.transformed(self.to_stored)))
        if joint:
            fields = plain(joint.transformed(self.to_stored)) | {"unchecked": unchecked or None}
            yield Set("joint", self.id_of(label), fields)
        if mobility or base:
            yield Set("traits", self.id_of(label), {"mobility": mobility, "base": base and str(base)})

    def proposal(self, summary: str, items: list[ProposedItem], overlay: Overlay | None = None) -> Proposal:
        self.stamp(items, self.face_labels)
        revisions = {each.scan.pk: each.state.revision for each in (self, *self.compared)}
        return Proposal(self.frame, summary, items, overlay, revisions)

    def stamp(self, items: list[ProposedItem], face_labels: np.ndarray) -> None:
        """Boxes and joints note the faces that their labels will have, so that later repainting shows."""
        index, painted = {each: i for i, each in enumerate(self.ids)}, face_labels - 1
        for paint in (paint for item in items for paint in item.paints):
            painted[from_runs(paint.runs, len(painted))] = index[paint.label]
        after = Annotation(list(self.labels.values()), painted)
        stamps = stamps_of(after, self.state.refinements.values())
        for record in (each for item in items for each in item.records if each.kind in ("box", "joint")):
            members = after.members(index[record.id]) if record.kind == "box" else [index[record.id]]
            record.fields["stamp"] = int(stamps[members].sum() % 2**32)


def corners_of(points: np.ndarray) -> list[float]:
    return np.quantile(points, (0.005, 0.995), axis=0).ravel().tolist()


def area_text(area: float) -> str:
    return f"{area:.1f} m²" if area >= 0.1 else f"{np.ceil(area * 1e4):.0f} cm²"
