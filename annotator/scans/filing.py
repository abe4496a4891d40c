"""Gives a scan its place: a scene, an export id, and a document."""

import re
from collections.abc import Container
from uuid import UUID, uuid4

import msgspec
from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q

from annotator.core.errors import Refused
from annotator.documents.log import commit, head_of
from annotator.documents.models import Document
from annotator.documents.moving import Labels, move
from annotator.documents.patch import Key, Op, Patch, Set
from annotator.formats.annotation import Alignment, Annotation
from annotator.projects.models import Project, User, lock_project
from annotator.team.workflow import note_activity

from .annotations import alignment_op, annotation_ops, frame_of
from .details.exchange import detail_ops
from .models import Scan, Scene
from .records import ONLY, FrameRecord

MAX_SCENES, MAX_SCANS = 100_000, 100  # all that an export id has digits for
MULTISCAN = "multiscan"
DATASET_NAMES = {MULTISCAN: r"scene_([0-9]{5})_([0-9]{2})", "scannet": r"scene([0-9]{4})_([0-9]{2})"}


def numbers_in(name: str) -> tuple[int, int] | None:
    """The scene and scan numbers of an export id."""
    found = dataset_numbers(name)
    return found[1:] if found and found[0] == MULTISCAN else None


def dataset_numbers(name: str) -> tuple[str, int, int] | None:
    """The dataset that names its scans so, and the scene and scan numbers."""
    for dataset, pattern in DATASET_NAMES.items():
        if match := re.fullmatch(pattern, name):
            return dataset, int(match[1]), int(match[2])
    return None


@transaction.atomic
def create_scene(
    project: Project, name: str, imported_number: int | None = None, dataset: str = MULTISCAN
) -> Scene:
    lock_project(project)
    number = imported_number
    if number is None or project.scenes.filter(number=number).exists():
        number = project.scenes.aggregate(last=Max("number", default=-1))["last"] + 1
    if number >= MAX_SCENES:
        number = _first_free(
            set(project.scenes.values_list("number", flat=True)), MAX_SCENES, "project", "scenes"
        )
    document = Document.objects.create(project=project, kind="scene")
    return project.scenes.create(
        document=document, name=name, number=number, imported_number=imported_number, imported_from=dataset
    )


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
    """Saves a new scan. With no scene given, one with a dataset's name joins that dataset's scene."""
    lock_project(project)
    dataset, scene_number, number = dataset_numbers(scan.name) or (MULTISCAN, None, None)
    if scene is None and scene_number is not None:
        scene = project.scenes.filter(imported_from=dataset, imported_number=scene_number).first()
    if scene is None:
        name = scan.name if number is None else scan.name[:-3]
        scene = create_scene(project, name, scene_number, dataset)
    scene.refresh_from_db(fields=["retired_numbers"])
    scan.scene, scan.number = scene, _free_number(scene, number)
    if number is not None and (scene.number, scan.number) != (scene_number, number):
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
        made, ids = annotation_ops(annotation, dict(labels))
        notices = list(scan.notices)
        ops += made + detail_ops(project, annotation, ids, notices)
        if notices != scan.notices:
            scan.notices = notices
            scan.save(update_fields=["notices"])
    head = head_of(scan.document)
    commit(scan.document, author, Patch(uuid4(), head, ops), imported=True)
    scan.document.refresh_from_db()


@transaction.atomic
def move_scan(scan: Scan, scene: Scene | None, author: User, new_name: str = "") -> None:
    """To another scene, or to a new one. It gets a new export id, and all else stays as it is."""
    project = scan.scene.project
    lock_project(project)
    scan.refresh_from_db()
    former = scan.scene
    if former.number is None:
        raise Refused("A second opinion cannot be moved. Move its original.")
    if scene == former:
        return
    scene = Scene.objects.get(pk=scene.pk) if scene else create_scene(project, new_name or scan.name)
    retire_number(scan)
    scan.scene, scan.number = scene, _free_number(scene)
    scan.save(update_fields=["scene", "number"])
    move(scan.document, scene.document, author, _same_names)
    Document.objects.filter(pk=scene.document_id, split="").update(split=former.document.split)
    note_activity(scan.document)


def retire_number(scan: Scan) -> None:
    scene = Scene.objects.get(pk=scan.scene_id)
    scene.retired_numbers.append(scan.number)
    scene.save(update_fields=["retired_numbers"])


def is_in_use() -> Q:
    """Of a scene: it has a live scan, or is new and waits for its first."""
    scans = Scan.objects.filter(scene=OuterRef("pk"))
    return Q(Exists(scans.filter(document__deleted_at=None))) | Q(~Exists(scans), retired_numbers=[])


def _same_names(ours: Labels, theirs: Labels) -> dict[UUID, UUID]:
    """A name that the scene has is the same thing."""

    def by_name(labels: Labels) -> dict[object, UUID]:
        def name(key: Key) -> object:
            fields = labels[key]
            if key[0] != "label":
                return key
            parent = name(("label", UUID(fields["parent"]))) if "parent" in fields else None
            return parent, fields["category"], fields["number"]

        return {name(key): key[1] for key in labels}

    known = by_name(theirs)
    return {uuid: known[name] for name, uuid in by_name(ours).items() if name in known}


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


def _free_number(scene: Scene, wanted: int | None = None) -> int:
    taken = {*scene.scans.values_list("number", flat=True), *scene.retired_numbers}
    return _first_free(taken, MAX_SCANS, "scene", "scans") if wanted is None or wanted in taken else wanted


def _first_free(taken: Container[int | None], limit: int, holder: str, what: str) -> int:
    free = next((number for number in range(limit) if number not in taken), None)
    if free is None:
        raise Refused(f"A {holder} can have at most {limit:,} {what}, deleted ones included.")
    return free
