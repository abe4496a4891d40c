"""The kinds of record in a scan. Positions and lengths are in the stored mesh's own frame and unit.

A label's box, joint, traits, physics, inside and attributes have the label's id, so that two people cannot
give it two. A scan's frame and alignment have the id ONLY.
"""

from typing import Annotated
from uuid import UUID

import msgspec
import numpy as np

from annotator.formats.annotation import MAX_CATEGORY, MAX_NUMBER, REMOVE, InsideChoices, Physics, Source
from annotator.formats.datasets.multiscan_reader import Matrix, Number, Vector
from annotator.formats.details import MAX_DESCRIBED, Name, Text, Value
from annotator.geometry import Box
from annotator.geometry.articulation.joints import End, Joint, Kind
from annotator.geometry.mesh.frames import Up, frame_matrix

ONLY = UUID(int=0)
FACES = "faces"  # the label array
PRIVATE = "private"  # another, of the faces whose looks no export may show
PRIVATE_MARK = UUID(int=1)
# The kinds of record whose fields are typed one by one, and so are carried and merged one by one.
TYPED_KINDS = ("attributes", "physics", "inside")
# Tells which faces a label had when its box or joint was set, so that repainting shows. See `stamps_of`.
Stamp = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]


class Record(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class LabelRecord(Record):
    """An object, or with a `parent` a part of that object. The scans of a scene share these."""

    category: Annotated[str, msgspec.Meta(pattern=r"^[^\s.:\x00-\x1f\x7f]+\Z", max_length=MAX_CATEGORY)]
    number: Annotated[int, msgspec.Meta(ge=0, le=MAX_NUMBER)]
    parent: UUID | None = None

    def __post_init__(self) -> None:
        if self.category.lower().startswith(REMOVE) and (self.category != REMOVE or self.parent):
            raise ValueError('only the debris label may start with "remove", since MultiScan discards it')


class MarkRecord(Record):
    """What the array of private faces is painted with."""


class FrameRecord(Record):
    up: Up
    metres_per_unit: Annotated[float, msgspec.Meta(ge=1e-6, le=1e3)]

    def matrix(self) -> np.ndarray:
        return frame_matrix(self.up, self.metres_per_unit)


class BoxRecord(Record):
    center: Vector
    axes: tuple[Vector, Vector, Vector]
    lengths: Vector
    front: Vector
    up: Vector
    fitted: bool = False  # it follows the paint; otherwise a person sized it
    stamp: Stamp | None = None
    # What held when the box was set, noted by the server once it changes. Clear them to confirm the box.
    scan_up: Up | None = None
    object_facing: tuple[Vector, Vector] | None = None  # of a part: its object's front and up

    def __post_init__(self) -> None:
        if fault := self.box().fault():
            raise ValueError(fault)

    def box(self) -> Box:
        return Box(*map(np.array, (self.center, self.axes, self.lengths, self.front, self.up)))


class JointRecord(Record):
    kind: Kind
    origin: Vector
    axis: Vector
    limits: tuple[Number, Number]
    state: Number
    closed_at: End
    stamp: Stamp | None = None
    continuous: bool = False  # it turns without limit
    unchecked: bool = False  # a model, a file or a guess gave it, and nobody has looked at how it moves

    def __post_init__(self) -> None:
        if fault := self.joint().fault():
            raise ValueError(fault)

    def joint(self) -> Joint:
        origin, axis = np.array(self.origin), np.array(self.axis)
        return Joint(self.kind, origin, axis, self.limits, self.state, self.closed_at, self.continuous)


class TraitsRecord(Record):
    """An object's mobility is "arch", "fixed" or "movable"; a part's is "fixed" or "moving"."""

    mobility: Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*\Z", max_length=80)] | None = None
    base: UUID | None = None  # the label that it is attached to, if not its object


class PhysicsRecord(Physics):
    """Typed in place of the defaults, in kilograms, metres, radians and seconds, whatever the mesh's unit."""


class InsideRecord(InsideChoices):
    """Typed in place of a door's or a drawer's proposed inside, in metres, whatever the mesh's unit."""


# The values of the project's fields, by each field's key. A choice is given by its key too.
AttributesRecord = dict[Name, Value]


class RelationRecord(Record):
    """Reads "source kind target". `kind` is the key of one of the project's kinds of relation."""

    kind: Name
    source: UUID
    target: UUID

    def __post_init__(self) -> None:
        if self.source == self.target:
            raise ValueError("a relation joins two different labels")


class DescriptionRecord(Record):
    """A sentence, and the labels that it points at."""

    text: Text
    labels: Annotated[list[UUID], msgspec.Meta(min_length=1, max_length=MAX_DESCRIBED)]

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise ValueError("a description needs some words")


class AlignmentRecord(Record):
    """Matrices by rows: to the capture's world, and to the reference scan's stored mesh."""

    to_capture: Matrix
    reference: Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*\Z", max_length=200)] | None = None
    to_reference: Matrix | None = None


class SourceRecord(Record):
    """What an imported file held beyond the other records, as JSON text, kept for exporting."""

    json: Annotated[str, msgspec.Meta(max_length=1_000_000)]

    def __post_init__(self) -> None:
        self.source()

    def source(self) -> Source:
        return msgspec.json.decode(self.json, type=Source)
