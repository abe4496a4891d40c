"""How scans are checked, reviewed and compared."""

from collections import Counter, defaultdict
from uuid import UUID

import msgspec
import numpy as np
from django.db.models import Exists, OuterRef, QuerySet, TextField
from django.db.models.functions import Cast

from annotator.documents.arrays import SLOT, slots_in
from annotator.documents.models import Chunk, Document, Record
from annotator.documents.patch import Key, Op, Set
from annotator.documents.reading import read_state
from annotator.documents.runs import places_of
from annotator.documents.state import State
from annotator.formats.annotation import Annotation
from annotator.geometry import Mesh
from annotator.geometry.mesh.raster import dollhouse
from annotator.geometry.metrics.agreement import LEGEND, difference_colors
from annotator.geometry.metrics.instances import overlap, pair_up
from annotator.geometry.metrics.mobility import LEVELS, Mobility, MovingPart
from annotator.projects.definitions import Definitions
from annotator.projects.models import Project
from annotator.team.procedure import Comparison, Finding, Item, Procedure

from ..annotations import annotation_in, frame_of
from ..details import review as details
from ..details.exchange import with_details
from ..filing import blank_copy, retire_number
from ..layout import boxed_in_exports
from ..models import Capture, Scan, Scene
from ..privacy import pass_marks_to_original
from ..tools.selections import upright_mesh
from . import checks


class ScanProcedure(Procedure):
    phases = {"quality": "Quality and alignment", "labels": "Labels", "boxes": "Boxes", "motion": "Motion"}
    gate = "quality"
    related = "scan__scene"
    thresholds = checks.THRESHOLDS

    def affected_siblings(self, document: Document, replaced: list[Op]) -> list[UUID]:
        renamed = {str(op.id) for op in replaced if isinstance(op, Set) and op.kind == "label"}
        if not renamed:
            return []
        labels = Record.objects.filter(document=document.root_id, kind="label")
        slots = {row.slot for row in labels if renamed & {str(row.uuid), row.fields.get("parent")}}
        siblings = Document.objects.filter(parent=document.root_id).exclude(pk=document.pk)
        return [each.pk for each in siblings if slots & slots_in(each.chunks.all())]

    def inspect(
        self, document: Document, state: State, limits: dict[str, float]
    ) -> tuple[list[Item], list[Finding]]:
        return checks.inspect(document.scan, state, limits)

    def blank_copy(self, document: Document) -> tuple[Document, list[str]]:
        return blank_copy(document.scan).document, ["quality"]

    def compare(self, first: Document, revision: int | None, second: Document) -> Comparison:
        """Numbers do not count: objects and parts are paired by how they overlap."""
        mesh = upright_mesh(first.scan)
        definitions, frame = Definitions.of(first.project_id), frame_of(first.scan).matrix()
        ours, theirs = (
            with_details(annotation_in(state), state, definitions, [], "").transformed(frame)
            for state in (read_state(first, revision), read_state(second))
        )
        categories = list({label.category for label in (*ours.labels, *theirs.labels)})
        (objects, parts, kinds), (their_objects, their_parts, their_kinds) = (
            _views(each, categories) for each in (ours, theirs)
        )
        object_ious, part_ious = (
            _matched_ious(mesh, objects, their_objects),
            _matched_ious(mesh, parts, their_parts),
        )
        ious = _ious(mesh, ours.face_labels, theirs.face_labels)
        partners = dict(pair_up(ious))
        either = (kinds >= 0) | (their_kinds >= 0)
        scores = {
            "Area in the same category": np.average(kinds == their_kinds, weights=mesh.areas * either)
            if either.any()
            else 1,
            "Mean IoU of objects": object_ious.mean() if len(object_ious) else 1,
        }
        if len(part_ious):
            scores["Mean IoU of parts"] = part_ious.mean()
        if any(label.joint for label in (*ours.labels, *theirs.labels)):
            scores["F1 of joints"] = _joint_f1(mesh, ours, theirs, ious)
        wholes, pieces = (
            pair_up(_ious(mesh, *each)) for each in ((objects, their_objects), (parts, their_parts))
        )
        scores |= details.agreement(ours, theirs, dict([*wholes, *pieces]))
        paired = np.array([partners.get(i, len(ours.labels)) for i in range(len(theirs.labels))] + [-1])[
            theirs.face_labels
        ]
        paired[(kinds != their_kinds) & (paired >= 0)] = len(ours.labels)
        picture = dollhouse(mesh, difference_colors(ours.face_labels, paired), 960, 640)
        return Comparison({name: float(value) for name, value in scores.items()}, picture, LEGEND)

    def count_categories(self, documents: QuerySet[Document]) -> dict[str, int]:
        scenes = Scene.objects.filter(pk__in=documents.values("scan__scene"))
        counts: dict[str, int] = defaultdict(int)  # twice as quick as a Counter
        for text in scenes.values_list(Cast("object_counts", TextField()), flat=True):  # msgspec is quicker
            for category, count in msgspec.json.decode(text).items():
                counts[category] += count
        return Counter(counts) - _objects_only_in_bin(documents)

    def suggested_records(self, state: State) -> list[Key]:
        """The boxes that nobody has accepted."""
        annotation, ids = annotation_in(state), list(state.of_kind("label"))
        return [("box", ids[i]) for i in boxed_in_exports(annotation) if not annotation.labels[i].box]

    def prepare_erasing(self, document: Document) -> list[str]:
        scan, folders = document.scan, super().prepare_erasing(document)
        if document.original:
            pass_marks_to_original(document)
        retire_number(scan)
        homes = [document.root_id, *document.moves.values_list("former_root", flat=True)]
        others = Scan.objects.exclude(pk=scan.pk).filter(scene=OuterRef("pk"))
        Scene.objects.filter(~Exists(others), document__in=homes).update(name="Erased", object_counts={})
        captures = document.project.captures.filter(folder=scan.home.removesuffix(Capture.SCAN))
        if folders and (capture := captures.first()):
            folders.append(capture.folder)
            capture.delete()
        return folders

    def other_folders(self, project: Project) -> list[str]:
        return list(project.captures.values_list("folder", flat=True))

    def statistics(self, state: State) -> dict[str, int]:
        annotation = annotation_in(state)
        painted = annotation.painted()
        parts = [annotation.labels[i] for i in painted if annotation.labels[i].parent is not None]
        objects = {i for i in painted if annotation.labels[i].parent is None} | {
            part.parent for part in parts
        }
        counts = Counter(
            scans=1, objects=len(objects), parts=len(parts), joints=sum(bool(part.joint) for part in parts)
        )
        return {
            **counts,
            "faces": len(annotation.face_labels),
            "labelled_faces": int((annotation.face_labels >= 0).sum()),
        }


def _objects_only_in_bin(live: QuerySet[Document]) -> Counter[str]:
    """By category: the objects of the live scans' scenes that only deleted scans show."""
    binned = Document.objects.filter(kind="scan", deleted_at__isnull=False).values("parent")
    if not binned.exists():
        return Counter()
    roots = Document.objects.filter(pk__in=binned).filter(Exists(live.filter(parent=OuterRef("pk"))))
    slots: dict[tuple[UUID | None, bool], set[int]] = defaultdict(set)
    chunks = Chunk.objects.filter(document__parent__in=roots)
    for root, deleted_at, data in chunks.values_list("document__parent", "document__deleted_at", "slots"):
        slots[root, deleted_at is None] |= set(np.frombuffer(data, SLOT).tolist())
    labels = list(Record.objects.filter(document__in=roots, kind="label", deleted=False))
    shown = {
        (row.document_id, row.fields.get("parent", str(row.uuid)), is_live)
        for row in labels
        for is_live in (True, False)
        if row.slot in slots[row.document_id, is_live]
    }
    return Counter(
        row.fields["category"]
        for row in labels
        if (row.document_id, str(row.uuid), False) in shown
        and (row.document_id, str(row.uuid), True) not in shown
    )


def _ious(mesh: Mesh, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """By area, with a row for each of the second's labels. The second annotator is scored as a model is."""
    faces = places_of(second)
    found = [faces.get(label, np.zeros(0, np.int64)) for label in range(second.max() + 1)]
    return overlap(found, first, first.max() + 1, mesh.areas).ious


def _matched_ious(mesh: Mesh, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One for each pair, and a 0 for each label left over."""
    ious = _ious(mesh, first, second)
    matched = [ious[pair] for pair in pair_up(ious)]
    count = sum(len(np.unique(each[each >= 0])) for each in (first, second))
    return np.array(matched + [0.0] * (count - 2 * len(matched)))


def _joint_f1(mesh: Mesh, ours: Annotation, theirs: Annotation, ious: np.ndarray) -> float:
    true, found = (
        {i: joint for i in each.painted() if (joint := each.labels[i].joint)} for each in (ours, theirs)
    )
    truth = []
    for part, joint in true.items():
        owner = ours.labels[part].parent
        whole = mesh.centroids[ours.faces_of(ours.members(part if owner is None else owner))]
        truth.append(
            MovingPart(
                joint, mesh.centroids[ours.own_faces(part)], float(np.linalg.norm(np.ptp(whole, axis=0)))
            )
        )
    mobility = Mobility()
    mobility.add(ious[list(found)][:, list(true)], list(found.values()), truth)
    return mobility.hits()[LEVELS[-1]].f1


def _views(annotation: Annotation, categories: list[str]) -> list[np.ndarray]:
    """For each face: its object, its part, and its object's category. Each is -1 for none."""
    labels = annotation.labels
    owners = [i if label.parent is None else label.parent for i, label in enumerate(labels)]
    parts = [-1 if label.parent is None else i for i, label in enumerate(labels)]
    kinds = [categories.index(labels[owner].category) for owner in owners]
    return [np.array([*each, -1])[annotation.face_labels] for each in (owners, parts, kinds)]
