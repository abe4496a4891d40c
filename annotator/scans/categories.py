"""Renaming or merging a category of objects, or of parts, across a project.

A renaming holds for every revision. The live labels are changed in the log, and a `Renaming` row lets earlier
states be read with the new name. So approvals stay, and no export or restored revision has the old name.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count as count_from
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.utils import timezone

from annotator.core.errors import Refused
from annotator.core.text import counted
from annotator.documents.arrays import slots_in
from annotator.documents.draft import Draft
from annotator.documents.entries import RENAME, DocumentLog
from annotator.documents.log import commit_shared, locked
from annotator.documents.models import Document, Record
from annotator.documents.patch import Fields, Op, Set
from annotator.documents.schema import SCHEMAS
from annotator.documents.state import State
from annotator.formats.annotation import REMOVE
from annotator.projects import jobs, vocabulary
from annotator.projects.models import Job, Project, Renaming, User


@dataclass
class Usage:
    labels: int
    scans: int
    approved: int  # of those scans


def usage(project: Project, category: str, of_parts: bool) -> Usage:
    """What renaming a category would touch."""
    labels = _labels(project, category, of_parts)
    ids = {str(uuid) for uuid in labels.values_list("uuid", flat=True)}
    slots = defaultdict(set)
    for row in Record.objects.filter(document__in=labels.values("document"), kind="label", deleted=False):
        if ids & {str(row.uuid), row.fields.get("parent")}:
            slots[row.document_id].add(row.slot)
    scans = project.documents.filter(parent__in=labels.values("document"), deleted_at=None, original=None)
    showing = [scan for scan in scans if slots[scan.root_id] & slots_in(scan.chunks.all())]
    return Usage(labels.count(), len(showing), sum(scan.approved_revision is not None for scan in showing))


def start_renaming(project: Project, author: User, old: str, new: str, of_parts: bool) -> Job:
    new = vocabulary.tidy_name(new)
    if old == new:
        raise Refused("The two names are the same.")
    if old == REMOVE:
        raise Refused(f'"{REMOVE}" is the debris, and cannot be renamed.')
    arguments = {"old": old, "new": new, "of_parts": of_parts}
    return jobs.start(
        Job(project=project, author=author, kind="renaming", title=f"{old} to {new}", arguments=arguments)
    )


def rename(job: Job, report: jobs.Report) -> str:
    """Where the new name is in use, a number that is taken becomes the next free one."""
    project, given = job.project, {"of_parts": False} | job.arguments
    with transaction.atomic():
        renaming, _ = project.renamings.get_or_create(**given, finished_at=None)
        (vocabulary.rename_part if renaming.of_parts else vocabulary.rename_object)(
            project, renaming.old, renaming.new
        )
    labels, count = _labels(project, renaming.old, renaming.of_parts), 0
    # Again, until none is left: a scan may have been moved to a scene that was done already.
    while scenes := list(project.documents.filter(pk__in=labels.values("document"))):
        for done, scene in enumerate(scenes):
            report(done / len(scenes), f"Scene {done + 1} of {len(scenes)}")
            with locked(scene):
                ids = labels.filter(document=scene).values_list("uuid", flat=True)
                ops: list[Op] = [Set("label", uuid, {"category": renaming.new}) for uuid in ids]
                commit_shared(scene, SCHEMAS["scan"], job.author, RENAME, ops)
            count += len(ops)
    Renaming.objects.filter(pk=renaming.pk).update(finished_at=timezone.now())
    vocabulary.mark_changed(project)
    return f"Renamed {counted(count, 'label')}."


def rename_in_past(document: Document, state: State) -> None:
    """Gives an earlier state the names that its categories have been given since."""
    renamings = Renaming.objects.filter(project=document.project_id)
    if not renamings.exists():
        return
    entries = DocumentLog(document).after(0).filter(revision__lte=state.revision)
    if then := entries.values_list("created_at", flat=True).last():
        renamings = renamings.filter(Q(finished_at=None) | Q(finished_at__gt=then))
    labels, later = state.of_kind("label"), list(renamings)
    renamed = {
        uuid: fields | {"category": name}
        for uuid, fields in labels.items()
        if (name := _after(later, fields)) != fields["category"]
    }
    present = dict(
        Record.objects.filter(document=document.root_id, kind="label").values_list("uuid", "fields")
    )
    _number_as_now(renamed, [fields for uuid, fields in labels.items() if uuid not in renamed], present)
    state.records |= {("label", uuid): fields for uuid, fields in renamed.items()}


def follow_renamings(draft: Draft) -> None:
    """An undo, or a page that was open all along, must not bring back a name that the vocabulary has lost."""
    renamings = list(Renaming.objects.filter(project=draft.document.project_id)) if draft.by_annotator else []
    if not renamings:
        return
    categories = list(draft.document.project.categories.all())
    in_use = {(False, each.name) for each in categories}
    in_use |= {(True, part) for each in categories for part in each.parts}
    for key, row in draft.records.touched.items():
        if key[0] != "label" or row.deleted or ("parent" in row.fields, row.fields["category"]) in in_use:
            continue
        old, new = row.fields["category"], _after(renamings, row.fields)
        if new != old and old != (draft.records.before(key) or {}).get("category"):
            draft.records.put(key, row.fields | {"category": new})
            draft.notices.append(f"The project has renamed {old} to {new}.")


def _labels(project: Project, category: str, of_parts: bool) -> QuerySet[Record]:
    labels = Record.objects.filter(document__project=project, kind="label", deleted=False)
    is_part = Q(fields__has_key="parent")
    # As text, since a lookup by key would take a category such as "true" or "12" for JSON.
    return labels.alias(name=Cast(KT("fields__category"), TextField())).filter(
        is_part if of_parts else ~is_part, name=category
    )


def _after(renamings: Iterable[Renaming], label: Fields) -> str:
    name = label["category"]
    for each in renamings:
        name = each.new if (each.old, each.of_parts) == (name, "parent" in label) else name
    return name


def _number_as_now(renamed: dict[UUID, Fields], others: list[Fields], present: dict[UUID, Fields]) -> None:
    """A merge may have renumbered them. Each takes the number that it has today, or else keeps its own."""
    taken = defaultdict(set)
    for fields in others:
        taken[fields.get("parent"), fields["category"]].add(fields["number"])
    still_so = {uuid for uuid, fields in renamed.items() if present[uuid]["category"] == fields["category"]}
    for uuid in sorted(renamed, key=lambda each: each not in still_so):
        fields = renamed[uuid]
        numbers = taken[fields.get("parent"), fields["category"]]
        wished = (present[uuid] if uuid in still_so else fields)["number"]
        fields["number"] = next(number for number in count_from(wished) if number not in numbers)
        numbers.add(fields["number"])
