"""Between a scan's document and the plain annotation that the file formats use."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any
from uuid import UUID, uuid4

import msgspec
import numpy as np

from annotator.documents.models import Record
from annotator.documents.patch import Fields, Op, Paint, Set
from annotator.documents.runs import to_runs
from annotator.documents.state import State
from annotator.formats.annotation import Alignment, Annotation, InsideChoices, Label, Physics, Source

from . import records
from .face_hashes import face_hashes
from .models import Scan
from .records import FACES, ONLY


def frame_of(scan: Scan) -> records.FrameRecord:
    return msgspec.convert(
        Record.objects.get(document=scan.document_id, kind="frame").fields, records.FrameRecord
    )


def record_in[R: msgspec.Struct](state: State, kind: str, uuid: UUID, shape: type[R]) -> R | None:
    fields = state.records.get((kind, uuid))
    return None if fields is None else msgspec.convert(fields, shape)


def frame_in(state: State) -> records.FrameRecord:
    return msgspec.convert(state.records["frame", ONLY], records.FrameRecord)


def annotation_in(state: State) -> Annotation:
    """In the stored frame. Its labels are the scene's, in the order of `state.of_kind("label")`."""
    names = state.of_kind("label")
    index = {str(uuid): i for i, uuid in enumerate(names)}
    of_slot = np.full(max(state.slots.values(), default=0) + 1, -1, np.int32)
    labels: list[Label] = []
    for uuid, name in names.items():
        of_slot[state.slots[uuid]] = len(labels)
        traits = state.records.get(("traits", uuid), {})
        box, joint = (
            record_in(state, "box", uuid, records.BoxRecord),
            record_in(state, "joint", uuid, records.JointRecord),
        )
        labels.append(
            Label(
                name["category"],
                name["number"],
                index.get(name.get("parent", "")),
                index.get(traits.get("base", "")),
                traits.get("mobility"),
                box.box() if box else None,
                joint.joint() if joint else None,
                _source_in(state, uuid),
                record_in(state, "physics", uuid, records.PhysicsRecord) or Physics(),
                record_in(state, "inside", uuid, records.InsideRecord) or InsideChoices(),
            )
        )
    return Annotation(labels, of_slot[state.arrays[FACES]], _source_in(state, ONLY))


def alignment_in(state: State) -> Alignment:
    record = record_in(state, "alignment", ONLY, records.AlignmentRecord)
    if record is None:
        return Alignment()
    to_reference = None if record.to_reference is None else np.reshape(record.to_reference, (4, 4))
    return Alignment(np.reshape(record.to_capture, (4, 4)), record.reference, to_reference)


def _source_in(state: State, uuid: UUID) -> Source:
    record = record_in(state, "source", uuid, records.SourceRecord)
    return record.source() if record else Source()


def annotation_ops(
    annotation: Annotation, scene_labels: dict[UUID, Fields]
) -> tuple[list[Op], dict[int, UUID]]:
    """The operations that put an annotation on a new scan, and each label's id.

    A name that the scene has is the same thing.
    """
    known = {
        (each.get("parent"), each["category"], each["number"]): uuid for uuid, each in scene_labels.items()
    }
    ids: dict[int, UUID] = {}
    ops: list[Op] = []
    for i, label in sorted(enumerate(annotation.labels), key=lambda item: item[1].parent is not None):
        parent = None if label.parent is None else str(ids[label.parent])
        ids[i] = known.get((parent, label.category, label.number)) or uuid4()
        if ids[i] not in scene_labels:
            ops.append(
                Set("label", ids[i], {"category": label.category, "number": label.number, "parent": parent})
            )
    stamps = stamps_of(annotation)
    for i, label in enumerate(annotation.labels):
        if label.mobility is not None or label.base is not None:
            base = None if label.base is None else str(ids[label.base])
            ops.append(Set("traits", ids[i], {"mobility": label.mobility, "base": base}))
        if label.box:
            stamp = int(stamps[annotation.members(i)].sum() % 2**32)
            ops.append(Set("box", ids[i], plain(label.box) | {"stamp": stamp}))
        if label.joint:
            ops.append(Set("joint", ids[i], plain(label.joint) | {"stamp": int(stamps[i])}))
        for kind, typed in (("physics", label.physics), ("inside", label.inside)):
            if fields := msgspec.to_builtins(typed):
                ops.append(Set(kind, ids[i], fields))
        ops += _source_ops(ids[i], label.source)
    ops += [Paint(FACES, ids[i], to_runs(annotation.own_faces(i))) for i in annotation.painted()]
    return ops + _source_ops(ONLY, annotation.source), ids


def stamps_of(annotation: Annotation, refinements: Collection[np.ndarray] = ()) -> np.ndarray:
    """For each label, the sum of a hash of its faces' numbers, modulo 2**32. The browser does the same."""
    sums = np.zeros(len(annotation.labels) + 1, np.uint32)
    np.add.at(sums, annotation.face_labels, face_hashes(len(annotation.face_labels), refinements))
    return sums[:-1]


def alignment_op(alignment: Alignment) -> Set:
    to_reference = None if alignment.to_reference is None else alignment.to_reference.ravel().tolist()
    fields = {"to_capture": alignment.to_capture.ravel().tolist(), "reference": alignment.reference}
    return Set("alignment", ONLY, fields | {"to_reference": to_reference})


def plain(value: Any) -> Fields:
    """A box's or a joint's fields, without NumPy types."""
    return {name: np.asarray(each).tolist() for name, each in asdict(value).items()}


def _source_ops(uuid: UUID, source: Source) -> list[Op]:
    return [] if source == Source() else [Set("source", uuid, {"json": msgspec.json.encode(source).decode()})]
