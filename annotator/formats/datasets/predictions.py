"""The files in which a model gives its predictions."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
import numpy as np

from annotator.geometry.articulation.joints import Joint, Kind
from annotator.geometry.assembly.plans import Tree
from annotator.geometry.mesh.triangles import unit

from ..bundle import Bundle
from ..errors import MAX_VERTICES, FormatError
from ..text import decode_text, parse_numbers, plain_lines
from . import ikea
from .multiscan_reader import Number, Vector

MAX_JSON_BYTES = 256 * 1024**2
MAX_INSTANCES = 5000
MAX_TREE_DEPTH = 200
# A few bytes can stand for a whole scan or page, so what masks add up to is limited too.
MAX_MASKED_POINTS, MAX_LAYERS = 40_000_000, 8
SCAN_FILE = re.compile(r"(?:^|/)(scene(?:_\d{5}|\d{4})_\d{2})\.(?:json|txt)\Z", re.IGNORECASE)
USUAL_TRAVEL = {"rotation": np.pi / 2, "translation": 0.3}
Point = Annotated[int, msgspec.Meta(ge=0, lt=MAX_VERTICES)]


class Strict(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class PredictedJoint(Strict):
    """In the scan's frame as it is exported."""

    type: Kind
    axis: Vector
    origin: Vector | None = None
    range: tuple[Number, Number] | None = None
    state: Number = 0

    def __post_init__(self) -> None:
        if self.type == "rotation" and self.origin is None:
            raise ValueError("a rotation needs an origin")
        if fault := self.joint(np.zeros(3)).fault():
            raise ValueError(f"a joint cannot be used: {fault}")

    def joint(self, middle: np.ndarray) -> Joint:
        """`middle` serves a slide that has no origin."""
        limits = self.range or (min(self.state, 0), max(self.state, USUAL_TRAVEL[self.type]))
        return Joint(self.type, np.array(self.origin or middle, float), unit(self.axis), limits, self.state)


class Instance(Strict, kw_only=True):
    """An object or a part. Its class is a name or an id. Its points are the scan's vertices, from 0."""

    kind: Annotated[str, msgspec.Meta(min_length=1, max_length=80)] | int | None = msgspec.field(
        name="class", default=None
    )
    score: Number = 1
    points: list[Point]
    joint: PredictedJoint | None = None

    def __post_init__(self) -> None:
        if len(self.points) > 3 and max(self.points) < 2:
            raise ValueError('"points" must list the numbers of the points, not a 0 or 1 for each')
        if self.kind is None and self.joint is None:
            raise ValueError('it needs a "class", or for a moving part a "joint"')


Instances = Annotated[list[Instance], msgspec.Meta(max_length=MAX_INSTANCES)]


class ScanPrediction(Strict):
    """A task that is null was not attempted."""

    objects: Instances | None = None
    parts: Instances | None = None


class StepPrediction(msgspec.Struct, omit_defaults=True):
    """As in IKEA-Manual. Each list has an entry for each of `parts`, or null where nothing is predicted."""

    parts: Annotated[list[ikea.PieceName], msgspec.Meta(min_length=1, max_length=250)]
    step_id: Annotated[int, msgspec.Meta(ge=0, lt=ikea.MAX_STEPS)]
    page_id: int | None = None
    connections: list[tuple[ikea.PieceName, ikea.PieceName]] = []
    masks: list[ikea.Rle | None] | None = None
    intrinsics: list[ikea.Intrinsic | None] | None = None
    extrinsics: list[ikea.Extrinsic | None] | None = None

    def __post_init__(self) -> None:
        if (self.intrinsics is None) != (self.extrinsics is None):
            raise ValueError("a step needs both intrinsics and extrinsics, or neither")
        if any(
            each is not None and len(each) != len(self.parts)
            for each in (self.masks, self.intrinsics, self.extrinsics)
        ):
            raise ValueError("a step needs a mask or a camera, or null, for each of its parts")
        if any(
            np.abs(each).max() > 1e9 for each in [*(self.intrinsics or []), *(self.extrinsics or [])] if each
        ):
            raise ValueError("a camera's numbers are too large")
        self.parts = [_tidied(name) for name in self.parts]
        self.connections = [(_tidied(a), _tidied(b)) for a, b in self.connections]
        if len(set(self.parts)) < len(self.parts):
            raise ValueError("a step lists a piece twice")

    def cameras(self) -> dict[str, tuple[ikea.Intrinsic, ikea.Extrinsic]]:
        """An export writes zeros for a piece that has no pose."""
        given = zip(self.parts, self.intrinsics or [], self.extrinsics or [], strict=False)
        return {name: (inner, outer) for name, inner, outer in given if inner and outer and inner[0][0]}

    def pixels(self, file: str, shape: tuple[int, int]) -> dict[str, np.ndarray]:
        """The numbers of each mask's pixels, by rows."""
        masks = {name: rle for name, rle in zip(self.parts, self.masks or [], strict=False) if rle}
        if odd := [rle.size for rle in masks.values() if rle.size != shape]:
            cause = f"step {self.step_id} has a mask of size {list(odd[0])}, but its page's is {list(shape)}."
            raise FormatError(file, cause)
        pixels = {}
        for name, rle in masks.items():
            pixels[name] = np.flatnonzero(ikea.decode_mask(file, rle))
            if sum(map(len, pixels.values())) > MAX_LAYERS * shape[0] * shape[1]:
                raise FormatError(
                    file, f"step {self.step_id}'s masks cover its page over {MAX_LAYERS} times."
                )
        return pixels


class ManualPrediction(msgspec.Struct, omit_defaults=True):
    category: str
    name: str
    assembly_tree: Tree | None = None
    steps: Annotated[list[StepPrediction], msgspec.Meta(max_length=ikea.MAX_STEPS)] = []

    def __post_init__(self) -> None:
        if self.assembly_tree is None and not self.steps:
            raise ValueError('it needs an "assembly_tree" or "steps"')
        if len({step.step_id for step in self.steps}) < len(self.steps):
            raise ValueError("two steps have the same step_id")
        level: list[Any] = [] if self.assembly_tree is None else [self.assembly_tree]
        parts: list[Any] = []
        for _ in range(MAX_TREE_DEPTH):
            parts += [each for each in level if not isinstance(each, list)]
            level = [child for each in level if isinstance(each, list) for child in each]
        if level:
            raise ValueError(f"an assembly tree may be {MAX_TREE_DEPTH} deep")
        if not all(type(part) is int and part >= 0 for part in parts) or len(set(parts)) < len(parts):
            raise ValueError("an assembly tree is nested lists of part numbers, each at most once")


@dataclass
class Predictions:
    """What some files hold, by export id. A scan's file is large, so it is read only when it is needed."""

    bundle: Bundle
    scans: dict[str, str] = field(default_factory=dict)  # each one's file
    manuals: dict[str, tuple[str, ManualPrediction]] = field(default_factory=dict)

    @classmethod
    def among(cls, bundle: Bundle, files: list[str] | None = None) -> Predictions:
        found = cls(bundle)
        sources: dict[str, str] = {}
        for file in sorted(bundle.members if files is None else files):
            names = []
            if match := SCAN_FILE.search(file):
                names = [match[1].lower()]
                found.scans[names[0]] = file
            elif (
                file.lower().endswith(".json")
                and plain_lines(file, bundle.read(file, 200)).lstrip()[:1] == b"["
            ):
                for each in _decoded(bundle, file, list[ManualPrediction]):
                    names.append(f"{each.category}/{each.name}")
                    found.manuals[names[-1]] = file, each
            for name in names:
                if name in sources:
                    raise FormatError(file, f"{sources[name]} has predictions for {name} already.")
                sources[name] = file
        return found

    def take_names(self, export_ids: Mapping[str, str]) -> None:
        """Files that go by another name of their scan, such as ScanNet's, get its export id."""
        for name in self.scans.keys() & export_ids.keys():
            file = self.scans.pop(name)
            if (other := self.scans.setdefault(export_ids[name], file)) != file:
                raise FormatError(file, f"{other} has predictions for {export_ids[name]} already.")

    def of_scan(self, name: str, vertex_count: int, subsets: Sequence[np.ndarray] = ()) -> ScanPrediction:
        """A file of 0s and 1s may cover all the vertices, or one of the `subsets`: a bool for each vertex."""
        file = self.scans[name]
        if file.lower().endswith(".txt"):
            numberings = [np.arange(vertex_count), *map(np.flatnonzero, subsets)]
            return ScanPrediction(_scannet_instances(self.bundle, file, numberings))
        prediction = _decoded(self.bundle, file, ScanPrediction)
        if prediction.objects is None and prediction.parts is None:
            raise FormatError(file, 'it has neither "objects" nor "parts".')
        instances = [*(prediction.objects or []), *(prediction.parts or [])]
        if (last := max((max(each.points, default=0) for each in instances), default=0)) >= vertex_count:
            raise FormatError(file, f"it names point {last:,}, but the scan's {vertex_count:,} count from 0.")
        return prediction


def _decoded[T](bundle: Bundle, file: str, shape: type[T]) -> T:
    if bundle.members[file].size > MAX_JSON_BYTES:
        raise FormatError(file, f"it is larger than the limit of {MAX_JSON_BYTES // 1024**2} MB.")
    text = plain_lines(file, bundle.read(file))
    try:
        return msgspec.json.decode(text, type=shape, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        hint = " JSON has no NaN or Infinity." * (b"NaN" in text or b"Infinity" in text)
        raise FormatError(file, f"these are not valid predictions: {error}.{hint}") from error


def _scannet_instances(bundle: Bundle, file: str, numberings: list[np.ndarray]) -> list[Instance]:
    """A line an object: the file of its mask, its class's id, and its score."""
    lines = decode_text(bundle.read(file)).splitlines()
    rows = [(number, line.strip().rsplit(None, 2)) for number, line in enumerate(lines, 1) if line.strip()]
    if len(rows) > MAX_INSTANCES:
        raise FormatError(file, f"it has more than the limit of {MAX_INSTANCES:,} instances.")
    masks, total = [], 0
    for number, words in rows:
        try:
            path, kind, score = (
                words[0],
                msgspec.convert(words[1], int, strict=False),
                msgspec.convert(float(words[2]), Number),
            )
        except (IndexError, ValueError, msgspec.ValidationError) as error:
            raise FormatError(
                file, f"line {number} must hold a mask's file, a class id and a score."
            ) from error
        if (mask_file := bundle.find(path, file)) is None:
            raise FormatError(
                file, f"line {number} names {posixpath.basename(path)[:100]}, which is not here."
            )
        mask = parse_numbers(mask_file, plain_lines(mask_file, bundle.read(mask_file)))
        vertices = next((each for each in numberings if len(each) == len(mask)), None)
        if vertices is None or not np.isin(mask, (0, 1)).all():
            whole, *fewer = dict.fromkeys(map(len, numberings))
            cleaned = "".join(f", or of the {count:,} that are no debris" for count in fewer)
            raise FormatError(
                mask_file, f"it must hold a 0 or a 1 for each of the {whole:,} points{cleaned}."
            )
        masks.append((kind, score, points := vertices[mask > 0].astype(np.int32)))
        if (total := total + len(points)) > MAX_MASKED_POINTS:
            raise FormatError(
                file, f"its masks hold more than the limit of {MAX_MASKED_POINTS:,} points in all."
            )
    return [Instance(kind=kind, score=score, points=points.tolist()) for kind, score, points in masks]


def _tidied(piece: str) -> str:
    return ikea.piece_name(sorted(set(ikea.indices_in(piece))))
