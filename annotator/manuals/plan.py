"""A manual's state, read as indexed parts and ordered steps."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import Any
from uuid import UUID

import msgspec
import numpy as np

from annotator.documents.runs import places_of
from annotator.documents.state import State
from annotator.formats.datasets.ikea import Tree, piece_name
from annotator.geometry.assembly.plans import groups_of

from .models import Manual, Page
from .records import (
    FACES,
    ONLY,
    FittingRecord,
    OriginalRecord,
    PoseRecord,
    StepRecord,
    pixels_array,
    strokes_array,
)
from .size import size_of


def shape_of(faces: np.ndarray) -> str:
    """Changes when a piece's faces do. The browser works it out in the same way."""
    return f"{len(faces)}.{int(faces.sum())}"


@dataclass
class Piece:
    id: UUID
    parts: list[int]
    pose: PoseRecord | None
    has_changed: bool  # its faces are not those that it was annotated with

    @property
    def name(self) -> str:
        return piece_name(self.parts)


@dataclass
class Fitting:
    id: UUID
    record: FittingRecord
    parts: tuple[int, int] | None  # None once one of them is gone

    @property
    def name(self) -> str:
        between = " between parts {} and {}".format(*self.parts) if self.parts else ""
        return f"{self.record.count} × {self.record.kind}{between}"  # noqa: RUF001


@dataclass
class Step:
    id: UUID
    record: StepRecord
    page: Page
    pieces: list[Piece]
    joins: list[tuple[int, int]]  # positions in `pieces`
    fittings: list[Fitting]

    @property
    def joined_parts(self) -> list[list[list[int]]]:
        """For each thing that it builds, the parts of each piece."""
        groups = groups_of(range(len(self.pieces)), self.joins)
        return [[self.pieces[i].parts for i in group] for group in groups if len(group) > 1]

    def fault_of(self, fitting: Fitting) -> str | None:
        wholes = ({part for piece in join for part in piece} for join in self.joined_parts)
        if not fitting.parts:
            return "has lost one of its parts"
        if not any(whole.issuperset(fitting.parts) for whole in wholes):
            return "is between parts that this step does not have together"
        if len(fitting.record.places) > fitting.record.count:
            return f"has {len(fitting.record.places)} places"
        return None


class Plan:
    """Parts without faces, pieces without parts, and joins of a part to itself are left out."""

    def __init__(self, manual: Manual, state: State) -> None:
        self._state = state
        faces = places_of(state.arrays[FACES])
        painted = [part for part in self._ordered("part") if state.slots[part] in faces]
        self.part_faces = [faces[state.slots[part]] for part in painted]
        self.indices = {part: i for i, part in enumerate(painted)}
        self.part_names = [state.records["part", part].get("name", "") for part in painted]
        self.size = size_of(manual, state)
        self.connections = sorted(
            {(min(pair), max(pair)) for pair in self._pairs("connection", self.indices)}
        )
        self.twins = groups_of(range(len(self.indices)), self._pairs("twin", self.indices))
        original = state.records.get(("original", ONLY))
        self.original = OriginalRecord(**original).original() if original else None

        poses = {key: msgspec.convert(fields, PoseRecord) for key, fields in state.of_kind("pose").items()}
        pieces: dict[UUID, list[Piece]] = {}
        for key, fields in self._ordered("piece").items():
            if parts := sorted(
                {self.indices[part] for part in map(UUID, fields["parts"]) if part in self.indices}
            ):
                has_changed = fields.get("shape", "") not in ("", self.shape(parts))
                piece = Piece(key, parts, poses.get(key), has_changed)
                pieces.setdefault(UUID(fields["step"]), []).append(piece)
        fittings: dict[UUID, list[Fitting]] = {}
        for key, fields in self._ordered("fitting").items():
            fitting = msgspec.convert(fields, FittingRecord)
            ends = [self.indices[end] for end in (fitting.a, fitting.b) if end in self.indices]
            pair = (min(ends), max(ends)) if len(ends) == 2 else None
            fittings.setdefault(fitting.step, []).append(Fitting(key, fitting, pair))
        self.steps = []
        for key, fields in self._ordered("step").items():
            own, record = pieces.get(key, []), msgspec.convert(fields, StepRecord)
            joins = self._pairs("join", {piece.id: position for position, piece in enumerate(own)})
            joins = [(a, b) for a, b in joins if set(own[a].parts).isdisjoint(own[b].parts)]
            self.steps.append(Step(key, record, manual.pages[record.page], own, joins, fittings.get(key, [])))

    @property
    def joining_steps(self) -> list[Step]:
        """Those that an export holds, by step_id."""
        return [step for step in self.steps if step.joins]

    def shape(self, parts: list[int]) -> str:
        return shape_of(np.concatenate([self.part_faces[part] for part in parts]))

    def masks(self, step: Step) -> np.ndarray:
        """Each pixel's position among the step's pieces, plus one."""
        height, width = step.page.shape
        return self._positions(step, pixels_array(step.record.page, step.id), height * width).reshape(
            height, width
        )

    def mask_pixels(self, step: Step) -> dict[str, np.ndarray]:
        """The numbers of each piece's pixels, by its name."""
        masks = self.masks(step).ravel()
        return {
            piece.name: np.flatnonzero(masks == position) for position, piece in enumerate(step.pieces, 1)
        }

    def strokes(self, step: Step) -> np.ndarray:
        """The same for each bit of the page's strokes."""
        return self._positions(step, strokes_array(step.record.page, step.id), step.page.bits)

    def tree(self) -> tuple[Tree, list[str]]:
        """The assembly tree, and what keeps it from being a sound one."""
        loose: dict[frozenset[int], Tree] = {frozenset([part]): part for part in range(len(self.indices))}
        faults = []
        for number, step in enumerate(self.steps, 1):
            uses = Counter(part for piece in step.pieces for part in piece.parts)
            faults += [f"step {number} uses part {part} twice" for part, count in uses.items() if count > 1]
            faults += [
                f"step {number} uses {piece.name}, which is not a loose part or a subassembly by then"
                for piece in step.pieces
                if frozenset(piece.parts) not in loose
            ]
            for group in groups_of(range(len(step.pieces)), step.joins):
                wanted = [part for position in group for part in step.pieces[position].parts]
                children = list(dict.fromkeys(parts for part in wanted for parts in loose if part in parts))
                if len(children) > 1 and len(group) > 1:
                    loose[frozenset().union(*children)] = [loose.pop(parts) for parts in children]
        if len(loose) > 1:
            return list(loose.values()), [*faults, f"its steps leave {len(loose)} pieces unjoined"]
        return next(iter(loose.values()), []), faults

    def pieces_before(self, position: int) -> list[tuple[int, ...]]:
        """What the steps before this position have built, the latest first, and then the loose parts."""
        pieces: list[tuple[int, ...]] = [(part,) for part in range(len(self.indices))]
        for join in (join for step in self.steps[:position] for join in step.joined_parts):
            used = [piece for piece in pieces if any(part in each for part in piece for each in join)]
            pieces = [tuple(sorted(chain(*used))), *(piece for piece in pieces if piece not in used)]
        return pieces

    def pose_before(self, position: int, parts: tuple[int, ...]) -> PoseRecord | None:
        """The latest pose that the steps before this position give most of these parts."""
        for step in reversed(self.steps[:position]):
            if own := [piece for piece in step.pieces if piece.pose and set(piece.parts) <= set(parts)]:
                return max(own, key=lambda piece: len(piece.parts)).pose
        return None

    def fitting_faults(self) -> list[str]:
        return [
            f"{fitting.name} in step {number} {fault}"
            for number, step in enumerate(self.steps, 1)
            for fitting in step.fittings
            if (fault := step.fault_of(fitting))
        ]

    def _ordered(self, kind: str) -> dict[UUID, dict[str, Any]]:
        return dict(
            sorted(self._state.of_kind(kind).items(), key=lambda item: (item[1]["order"], str(item[0])))
        )

    def _pairs(self, kind: str, numbers: dict[UUID, int]) -> list[tuple[int, int]]:
        ends = ((UUID(fields["a"]), UUID(fields["b"])) for fields in self._state.of_kind(kind).values())
        return [(numbers[a], numbers[b]) for a, b in ends if a in numbers and b in numbers and a != b]

    def _positions(self, step: Step, array: str, length: int) -> np.ndarray:
        lookup = np.zeros(65536, np.uint8)
        lookup[[self._state.slots[piece.id] for piece in step.pieces]] = range(1, len(step.pieces) + 1)
        return (
            lookup.take(self._state.arrays[array])
            if array in self._state.arrays
            else np.zeros(length, np.uint8)
        )
