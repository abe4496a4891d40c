"""Gives a scan its place: a scene, an export id, and a document."""

import re
from collections.abc import Container
from dataclasses import replace
from uuid import uuid4

import msgspec
import numpy as np
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from annotator.documents.log import commit, head_of
from annotator.documents.models import Document
from annotator.documents.patch import Op, Paint, Patch, Set
from annotator.documents.runs import to_runs
from annotator.documents.state import State, read_state
from annotator.errors import Refused
from annotator.formats.annotation import Alignment, Annotation
from annotator.projects.models import Project, User

from .annotations import alignment_in, alignment_op, annotation_in, annotation_ops, frame_in, frame_of
from .models import Scan, Scene
from .records import ONLY, PRIVATE, PRIVATE_MARK, FrameRecord

MAX_SCENES, MAX_SCANS = 100_000, 100  # all that an export id has digits for


def numbers_in(name: str) -> tuple[int, int] | None:
    """The scene and scan numbers of an export id."""
    match = re.fullmatch(r"scene_([0-9]{5})_([0-9]{2})", name)
    return (int(match[1]), int(match[2])) if match else None


@transaction.atomic
def create_scene(project: Project, name: str, imported_number: int | None = None) -> Scene:
    _lock(project)
    number = imported_number
    if number is None or project.scenes.filter(number=number).exists():
        number = project.scenes.aggregate(last=Max("number", default=-1))["last"] + 1
    if number >= MAX_SCENES:
        number = _first_free(
            set(project.scenes.values_list("number", flat=True)), MAX_SCENES, "project", "scenes"
        )
    document = Document.objects.create(project=project, kind="scene")
    return project.scenes.create(document=document, name=name, number=number, imported_number=imported_number)


@transaction.atomic
def file_scan(
    scan: Scan,
    project: Project,
    scene: Scene | None,
    author: User | None,
    frame: FrameRecord,
    annotation: Annotation | None,
    alignment: Alignment | None,
) -> None:
    """Saves a new scan. With no scene given, one named like an export id joins its dataset's scene."""
    _lock(project)
    scene_number, number = numbers_in(scan.name) or (None, None)
    if scene is None and scene_number is not None:
        scene = project.scenes.filter(imported_number=scene_number).first()
    scan.scene = scene = scene or create_scene(
        project, scan.name[:-3] if number is not None else scan.name, scene_number
    )
    taken = set(scene.scans.values_list("number", flat=True))
    scan.number = (
        _first_free(taken, MAX_SCANS, "scene", "scans") if number is None or number in taken else number
    )
    if number is not None and scan.export_id != scan.name:
        scan.notices.append(
            f"Its export id is {scan.export_id}: {scan.name} is taken, or is another scene's."
        )
    scan.document = Document.objects.create(project=project, kind="scan", parent=scene.document)
    scan.save()

    ops: list[Op] = [
        Set("frame", ONLY, msgspec.structs.asdict(frame)),
        *([alignment_op(alignment)] if alignment else []),
    ]
    if annotation:
        labels = scene.document.records.filter(kind="label", deleted=False).values_list("uuid", "fields")
        ops += annotation_ops(annotation, dict(labels))
    head = head_of(scan.document)
    commit(scan.document, author, Patch(uuid4(), head, ops), imported=True)
    scan.document.refresh_from_db()


def move_scan(scan: Scan, scene: Scene | None, author: User) -> Scan:
    """Files the scan again, in another scene or a new one, and deletes the old entry.

    An export id names its scene and never changes, so the moved scan is a new one with a new id.
    """
    project = scan.scene.project
    with transaction.atomic():
        state = read_state(scan.document)
        moved = Scan.objects.get(pk=scan.pk)
        moved.pk, moved._state.adding = None, True
        alignment = replace(alignment_in(state), reference=None, to_reference=None)
        scene = scene or create_scene(project, scan.name)
        file_scan(
            moved, project, scene, author, frame_in(state), _painted_only(annotation_in(state)), alignment
        )
        _mark_private(moved, state, author)
        set_deleted(scan, True)
    return moved


def blank_copy(scan: Scan) -> Scan:
    """The same mesh and frame, in a scene of its own that has no number."""
    project = scan.scene.project
    root = Document.objects.create(project=project, kind="scene")
    copy = Scan.objects.get(pk=scan.pk)
    copy.pk, copy._state.adding = None, True
    copy.scene = project.scenes.create(document=root, name=scan.scene.name)
    copy.document = Document.objects.create(project=project, kind="scan", parent=root)
    copy.save()
    commit(
        copy.document,
        None,
        Patch(uuid4(), 0, [Set("frame", ONLY, msgspec.structs.asdict(frame_of(scan)))]),
        imported=True,
    )
    return copy


def _mark_private(scan: Scan, like: State, author: User) -> None:
    if runs := to_runs(np.flatnonzero(like.arrays[PRIVATE])):
        ops: list[Op] = [Set("mark", PRIVATE_MARK, {}), Paint(PRIVATE, PRIVATE_MARK, runs)]
        commit(scan.document, author, Patch(uuid4(), scan.document.revision, ops), imported=True)


def set_deleted(scan: Scan, deleted: bool) -> None:
    scan.document.deleted_at = timezone.now() if deleted else None
    scan.document.save(update_fields=["deleted_at"])


def _painted_only(annotation: Annotation) -> Annotation:
    """Without the labels that only the scene's other scans use."""
    painted = np.flatnonzero(annotation.face_counts()).tolist()
    owners = {parent for i in painted if (parent := annotation.labels[i].parent) is not None}
    kept = sorted({*painted, *owners})
    index: dict[int | None, int] = {old: new for new, old in enumerate(kept)}
    labels = [annotation.labels[i] for i in kept]
    labels = [replace(label, parent=index.get(label.parent), base=index.get(label.base)) for label in labels]
    lookup = np.array([index.get(i, -1) for i in range(len(annotation.labels) + 1)], np.int32)
    return replace(annotation, labels=labels, face_labels=lookup[annotation.face_labels])


def _lock(project: Project) -> None:
    Project.objects.select_for_update().get(pk=project.pk)


def _first_free(taken: Container[int | None], limit: int, holder: str, what: str) -> int:
    free = next((number for number in range(limit) if number not in taken), None)
    if free is None:
        raise Refused(f"A {holder} can have at most {limit:,} {what}, deleted ones included.")
    return free
