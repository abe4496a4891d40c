"""The kinds of record in a manual, and its label arrays.

Points on a page are pixels at 96 dpi from its top left, and points in space are in the stored model's
frame. A piece's mask and pose have the piece's id. A record that names a deleted one is ignored.
"""

from typing import Annotated, Literal
from uuid import UUID

import msgspec

from annotator.formats.datasets.ikea import (
    MAX_PARTS,
    Extrinsic,
    FittingCount,
    FittingKind,
    Intrinsic,
    MetresPerUnit,
    Places,
    Tree,
)

ONLY = UUID(int=0)
FACES = "faces"  # a part for each face of the stored meshes; a face with none is not in the model

USUAL_FITTINGS = "screw", "dowel", "cam lock", "glue"
CLOSE_CALL = 0.03  # a lead below this means that a person should choose

Number = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
Coordinate = Annotated[float, msgspec.Meta(ge=-1e5, le=1e5)]
Pixel = tuple[Coordinate, Coordinate]
Box = tuple[Coordinate, Coordinate, Coordinate, Coordinate]  # left, top, right, bottom
Point = tuple[Number, Number, Number]
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Text = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*\Z", max_length=80)]


def strokes_array(page: int, step: UUID | str = "") -> str:
    """A piece for each bit of the page's strokes."""
    return f"strokes.{page}/{step}"


def pixels_array(page: int, step: UUID | str = "") -> str:
    """A piece for each pixel of the page, by rows."""
    return f"pixels.{page}/{step}"


class Record(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class PartRecord(Record):
    """Its index is its position by `order`."""

    order: Number
    name: Text = ""


class PairRecord(Record):
    """Two parts that connect, two parts of the same shape, or two pieces that a step joins."""

    a: UUID
    b: UUID


class SizeRecord(Record):
    """The metres in one unit of the stored model. A manual has at most one, whose id is all zeros."""

    metres_per_unit: MetresPerUnit
    is_guessed: bool = False


class FittingRecord(Record):
    """How a step fastens two parts: `count` fittings of a kind, and the places of some or all of them."""

    step: UUID
    a: UUID
    b: UUID
    kind: FittingKind
    order: Number
    count: FittingCount = 1
    places: Places = []

    def __post_init__(self) -> None:
        if self.a == self.b:
            raise ValueError("it must be between two parts")


class SkipRecord(Record):
    """A drawing that someone turned down as a step. It is not proposed again."""

    page: Count
    box: Box


class StepRecord(Record):
    page: Count
    box: Box
    order: Number
    split: Text = "train"

    def __post_init__(self) -> None:
        if self.box[0] >= self.box[2] or self.box[1] >= self.box[3]:
            raise ValueError("its box is left, top, right, bottom, and may not be empty")


class PieceRecord(Record):
    """A part or a subassembly in one step. `shape` sums up its faces as they were when last checked."""

    step: UUID
    parts: Annotated[list[UUID], msgspec.Meta(max_length=MAX_PARTS)]
    order: Number
    shape: Text = ""


class CutRecord(Record):
    """Divides a stroke before this bit, so that each side can be picked alone."""

    page: Count
    bit: Count


class SeedRecord(Record):
    """The region here is this piece's, or with none, background."""

    step: UUID
    at: Pixel
    piece: UUID | None = None


class ClosureRecord(Record):
    """A line that closes a gap in the drawing."""

    step: UUID
    start: Pixel
    end: Pixel


class MaskRecord(Record):
    """Only a filled mask follows its strokes."""

    made: Literal["filled", "imported", "retouched", "painted"]


class KeypointRecord(Record):
    piece: UUID
    order: Number
    point: Point | None = None
    pixel: Pixel | None = None


class PoseRecord(Record):
    """An OpenCV camera. Only one from keypoints has an `rms`.

    One that a search found has its `lead` over the best pose that is turned differently, in IoU.
    """

    intrinsic: Intrinsic
    extrinsic: Extrinsic
    rms: Number | None = None
    lead: Number | None = None


class Original(msgspec.Struct):
    """What an imported object held beyond the other records. Exports use it for as long as it is true."""

    equivalence: dict[str, list[str]]
    tree: Tree
    steps: dict[UUID, tuple[int, int, int]]  # the page here, page_id and step_id_global
    parts: list[tuple[int, int]]  # each part file's first face and number of faces


class OriginalRecord(Record):
    json: Annotated[str, msgspec.Meta(max_length=1_000_000)]

    def __post_init__(self) -> None:
        self.original()

    def original(self) -> Original:
        return msgspec.json.decode(self.json, type=Original)
