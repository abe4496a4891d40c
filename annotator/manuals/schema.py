"""The rules of a manual's document."""

from collections import Counter
from uuid import UUID

from annotator.core.errors import Refused
from annotator.documents.draft import Draft
from annotator.documents.kinds import ArraySpec, RecordKind
from annotator.documents.models import Document
from annotator.documents.patch import Fields, Key
from annotator.documents.schema import Schema
from annotator.formats.datasets.ikea import MAX_FITTINGS, MAX_PARTS, MAX_STEPS

from . import records
from .models import Manual

MAX_PIECES = 250  # in a step


class ManualSchema(Schema):
    kinds = {
        "part": RecordKind(records.PartRecord, phase="parts", paintable=True),
        "connection": RecordKind(records.PairRecord, phase="parts"),
        "twin": RecordKind(records.PairRecord, phase="parts"),
        "size": RecordKind(records.SizeRecord, phase="parts"),
        "step": RecordKind(records.StepRecord, phase="steps"),
        "skip": RecordKind(records.SkipRecord, phase=None),
        "piece": RecordKind(records.PieceRecord, phase="steps", paintable=True),
        "join": RecordKind(records.PairRecord, phase="steps"),
        "fitting": RecordKind(records.FittingRecord, phase="steps"),
        "cut": RecordKind(records.CutRecord, phase="masks"),
        "seed": RecordKind(records.SeedRecord, phase="masks"),
        "closure": RecordKind(records.ClosureRecord, phase="masks"),
        "mask": RecordKind(records.MaskRecord, phase="masks"),
        "keypoint": RecordKind(records.KeypointRecord, phase="poses"),
        "pose": RecordKind(records.PoseRecord, phase="poses"),
        "original": RecordKind(records.OriginalRecord, phase=None),
    }
    array_phases = {records.FACES: "parts", "strokes": "masks", "pixels": "masks"}

    def arrays(self, document: Document) -> dict[str, ArraySpec]:
        manual = Manual.objects.only("page_list", "meshes").get(document=document)
        specs = {records.FACES: ArraySpec(manual.face_count, label_kind="part")}
        for number, page in enumerate(manual.pages):
            specs[records.strokes_array(number)] = ArraySpec(page.bits, label_kind="piece")
            specs[records.pixels_array(number)] = ArraySpec(page.shape[0] * page.shape[1], label_kind="piece")
        return specs

    def describe(self, key: Key, fields: Fields) -> str:
        return f"A {key[0]}"

    def settle(self, draft: Draft) -> None:
        touched = list(draft.records.touched.items())
        for (kind, uuid), row in touched:
            if kind == "step" and row.fields["page"] >= len(draft.document.manual.pages):
                raise Refused(f"There is no page {row.fields['page']}. Pages count from 0.")
            if kind == "size" and uuid != records.ONLY:
                raise Refused(f"A manual has one size, whose id is {records.ONLY}.")
            if kind == "fitting" and not row.deleted:
                _check_fitting(draft, row.fields)
            if kind in ("mask", "pose", "keypoint") and not row.deleted:
                piece = UUID(row.fields["piece"]) if kind == "keypoint" else uuid
                if not draft.records.get(("piece", piece)):
                    raise Refused(f"A {kind} needs a piece, and there is none with the id {piece}.")
                draft.resolve(piece)
        if {kind for kind, _ in draft.records.touched} & {"part", "step", "piece", "fitting", "mask", "pose"}:
            _settle_steps(draft)
            Document.objects.filter(pk=draft.document.pk).update(progress=_progress(draft))


def _check_fitting(draft: Draft, fields: Fields) -> None:
    for kind, name in (("step", "step"), ("part", "a"), ("part", "b")):
        if not draft.records.get((kind, UUID(fields[name]))):
            raise Refused(f"A fitting needs a {kind}, and there is none with the id {fields[name]}.")


def _settle_steps(draft: Draft) -> None:
    """A step with pieces or fittings is live, so that a colleague's late work on it is not lost."""
    counts = Counter(UUID(fields["step"]) for fields in draft.records.live("piece").values())
    fittings = draft.records.live("fitting")
    for step in counts.keys() | {UUID(fields["step"]) for fields in fittings.values()}:
        row = draft.records.get(("step", step))
        if row is None:
            raise Refused(f"There is no step {step}.")
        if row.deleted:
            draft.records.put(("step", step), row.fields)
            draft.notices.append("A deleted step was kept: it still has pieces or fittings.")
    for count, limit, what in (
        (len(draft.records.live("part")), MAX_PARTS, "parts"),
        (len(draft.records.live("step")), MAX_STEPS, "steps"),
        (len(fittings), MAX_FITTINGS, "fittings"),
        (max(counts.values(), default=0), MAX_PIECES, "pieces in a step"),
    ):
        if count > limit:
            raise Refused(f"A manual can have at most {limit} {what}.")


def _progress(draft: Draft) -> float:
    """The share of parts that steps use, counted once for the plan, once for masks and once for poses."""
    parts, pieces = draft.records.live("part"), draft.records.live("piece")
    if not parts or not pieces:
        return 0
    used = {UUID(part) for fields in pieces.values() for part in fields["parts"]} & parts.keys()
    done = sum(len(draft.records.live(kind).keys() & pieces.keys()) for kind in ("mask", "pose"))
    return len(used) / len(parts) * (1 + done / len(pieces)) / 3
