"""A scan's labels, boxes and joints, in no particular file format."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

import msgspec
import numpy as np

from annotator.geometry import Box
from annotator.geometry.articulation.contacts import chain
from annotator.geometry.articulation.joints import Joint
from annotator.geometry.mesh.frames import Up

from .details import Description, FieldDefinition, Relation, Value
from .surface import Surface

REMOVE = "remove"
MAX_CATEGORY = 80
MAX_NUMBER = 999_999


class Source(msgspec.Struct, omit_defaults=True):
    """What an imported file held that only such a file needs, so that it comes back out unchanged."""

    object_id: int | None = None
    part_id: int | None = None
    unknown_keys: dict[str, Any] = {}
    unknown_part_keys: dict[str, Any] = {}
    unattached: bool = False  # the part had no parent
    more_articulations: list[Any] = []
    closed_in_state: tuple[float, bool] | None = None  # where isClosed did not follow from the state
    scannet_label: str | None = None


Amount = Annotated[float, msgspec.Meta(ge=0, le=1e5)]
Length = Annotated[float, msgspec.Meta(ge=0, le=10)]


class Physics(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """What someone typed in place of the vocabulary's defaults, in kilograms, metres, radians and seconds."""

    mass: Annotated[float, msgspec.Meta(ge=1e-3, le=1e5)] | None = None  # of an object, with its parts
    friction: Annotated[float, msgspec.Meta(ge=0, le=10)] | None = None
    joint_damping: Amount | None = None
    joint_friction: Amount | None = None
    attached: bool | None = None  # whether a movable object starts fastened where it is


class InsideChoices(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """What someone typed in place of the proposed inside of a door or a drawer, in metres."""

    off: bool = False
    width: Length | None = None
    height: Length | None = None
    depth: Length | None = None
    thickness: Length | None = None
    shelves: Annotated[int, msgspec.Meta(ge=0, le=20)] | None = None


@dataclass
class Label:
    """An object, or a part of one. An object's own faces are its static root part."""

    category: str
    number: int
    parent: int | None = None  # a part's object, as an index into the labels
    base: int | None = None  # what it is attached to; None means its object
    mobility: str | None = None
    box: Box | None = None
    joint: Joint | None = None
    source: Source = field(default_factory=Source)
    physics: Physics = field(default_factory=Physics)
    inside: InsideChoices = field(default_factory=InsideChoices)
    attributes: dict[str, Value] = field(default_factory=dict)  # by the field's name
    is_scored: bool = True  # for an object, False holds for its parts too

    @property
    def name(self) -> str:
        return f"{self.category}.{self.number}"


@dataclass
class Annotation:
    """What follows from `face_labels` is worked out once, so use `replace` to change them."""

    labels: list[Label]
    face_labels: np.ndarray  # an index into the labels per face, or -1
    source: Source = field(default_factory=Source)
    fields: list[FieldDefinition] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    descriptions: list[Description] = field(default_factory=list)

    def transformed(self, similarity: np.ndarray) -> Annotation:
        labels = [
            replace(
                label,
                box=label.box and label.box.transformed(similarity),
                joint=label.joint and label.joint.transformed(similarity),
            )
            for label in self.labels
        ]
        return replace(self, labels=labels)

    def owner(self, index: int) -> int:
        """A part's object, or an object itself."""
        parent = self.labels[index].parent
        return index if parent is None else parent

    def full_name(self, index: int) -> str:
        label = self.labels[index]
        return label.name if label.parent is None else f"{self.labels[label.parent].name}:{label.name}"

    def is_debris(self, index: int) -> bool:
        return self.labels[self.owner(index)].category == REMOVE

    def is_scored(self, index: int) -> bool:
        return self.labels[index].is_scored and self.labels[self.owner(index)].is_scored

    def painted(self) -> list[int]:
        return np.flatnonzero(self.face_counts()).tolist()

    def painted_objects(self) -> list[int]:
        """Without debris."""
        return sorted({self.owner(i) for i in self.painted() if not self.is_debris(i)})

    def face_objects(self) -> np.ndarray:
        """Each face's object, or -1 for debris and for faces with no label."""
        owners = [-1 if self.is_debris(i) else self.owner(i) for i in range(len(self.labels))]
        return np.array([*owners, -1])[self.face_labels]

    def members(self, index: int) -> list[int]:
        """A label and its parts."""
        return [index, *self._parts.get(index, ())]

    @cached_property
    def _parts(self) -> dict[int | None, list[int]]:
        parts = defaultdict(list)
        for i, label in enumerate(self.labels):
            parts[label.parent].append(i)
        return parts

    def faces_of(self, indices: list[int]) -> np.ndarray:
        """A bool for each face."""
        chosen = np.zeros(len(self.face_labels), bool)
        for index in indices:
            chosen[self.own_faces(index)] = True
        return chosen

    def own_faces(self, index: int) -> np.ndarray:
        """The numbers of a label's faces, rising."""
        return self._by_label[self._ends[index] : self._ends[index + 1]]

    @cached_property
    def _by_label(self) -> np.ndarray:
        """Sorted once, so that work on one label does not grow with the scan."""
        # NumPy sorts integers of up to 16 bits in linear time.
        keys = (self.face_labels + 1).astype(np.min_scalar_type(len(self.labels)))
        return np.argsort(keys, kind="stable")

    @cached_property
    def _ends(self) -> np.ndarray:
        return np.bincount(self.face_labels + 1, minlength=len(self.labels) + 1).cumsum()

    def bases(self) -> dict[int, int]:
        """What each painted label rides on, among the painted ones. Roots have no entry."""
        painted = self.face_counts() > 0
        bases = {}
        for i in np.flatnonzero(painted).tolist():
            base = self.labels[i].base
            while base is not None and not painted[base]:
                base = self.labels[base].base
            if base is not None:
                bases[i] = base
        for i in np.flatnonzero(painted).tolist():
            label = self.labels[i]
            if i in bases or label.parent is None or (label.source.unattached and not label.joint):
                continue
            # With no root part painted, a moving part needs some static sibling to move against.
            still = [j for j in self.members(label.parent) if not self.labels[j].joint] if label.joint else []
            for candidate in (label.parent, *still):
                if painted[candidate] and i not in chain(candidate, bases):
                    bases[i] = candidate
                    break
        return bases

    def face_counts(self) -> np.ndarray:
        return np.diff(self._ends)


@dataclass
class Alignment:
    to_capture: np.ndarray = field(default_factory=lambda: np.eye(4))
    reference: str | None = None  # another scan's id
    to_reference: np.ndarray | None = None


@dataclass
class ScanData:
    name: str
    surface: Surface
    annotation: Annotation | None = None
    alignment: Alignment | None = None
    upright_metres: bool = False  # whether the format promises metres with Z up
    room_type: str = ""
    frame: tuple[Up, float] | None = None  # the up axis and the metres per unit, where a label sheet has them
    offered: Annotation | None = None  # what the file's own names or ids suggest
    is_cloud: bool = False  # the surface was made of its file's points

    def __post_init__(self) -> None:
        self.name = unicodedata.normalize("NFC", self.name)  # macOS stores accents apart from their letters


def parse_name(text: str) -> tuple[str, int | None]:
    """The category and number in a label such as "cabinet.2"."""
    category, _, rest = text.partition(".")
    if category.lower().startswith(REMOVE):  # MultiScan discards all of these
        category = REMOVE
    category = re.sub(r"[\s:\x00-\x1f\x7f]+", "_", category.strip())[:MAX_CATEGORY]
    return category or "unknown", int(rest) if re.fullmatch(r"[0-9]{1,6}", rest.strip()) else None
