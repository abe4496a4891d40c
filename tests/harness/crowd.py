"""Fills a project with copies of its first scan or manual. The copies share its files."""

from copy import copy
from itertools import cycle
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from annotator.documents.models import Document
from annotator.projects.models import Job, Project
from annotator.team.models import Effort, Phase
from annotator.team.procedure import subject


def clone(row, **changes):
    twin = copy(row)
    twin.pk, twin._state.adding = uuid4() if isinstance(row, Document) else None, True
    for name, value in changes.items():
        setattr(twin, name, value)
    return twin


def saved(rows):
    rows = list(rows)
    return rows and type(rows[0]).objects.bulk_create(rows, batch_size=500)


@transaction.atomic
def crowd(project_id, kind, count):
    project = Project.objects.get(pk=project_id)
    first = project.documents.filter(kind=kind).earliest("created_at")
    start, now = project.documents.count() + 200, timezone.now()
    roots = saved(clone(first.parent) for _ in range(count))
    states = cycle(["open", "submitted", "approved", "returned"])
    documents = saved(
        clone(first, parent=root, status=status, waiting_since=now if status == "submitted" else None)
        for root, status in zip(roots, states, strict=False)
    )
    rows = [
        clone(subject(first), document=each, name=f"{kind} {start + i}") for i, each in enumerate(documents)
    ]
    if kind == "scan":
        scenes = (clone(first.scan.scene, document=it, number=start + i) for i, it in enumerate(roots))
        for row, scene in zip(rows, saved(scenes), strict=True):
            row.scene = scene
    saved(rows)
    for owners, model in ((roots, first.parent), (documents, first)):
        for stored in (list(model.records.all()), list(model.chunks.all())):
            saved(clone(row, document=owner) for owner in owners for row in stored)
    people, names = (
        cycle(project.memberships.values_list("user", flat=True)),
        [it.name for it in first.phases.all()],
    )
    phases = saved(
        Phase(document=each, name=name, status=each.status, assignee_id=person, submitted_at=now, seconds=60)
        for each, person in zip(documents, people, strict=False)
        for name in names
    )
    saved(Effort(phase=phase, user_id=phase.assignee_id, seconds=60, last_at=now) for phase in phases)
    saved(Job(project=project, kind="import", status="done") for _ in range(count))
