"""How a project is getting on."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from annotator.documents.models import Document
from annotator.projects.models import Project, User

from .models import Effort, Phase
from .procedure import PROCEDURES, subject, workable

MOST_CATEGORIES = 30
IN_DATASET: dict[str, Any] = {"kind__in": PROCEDURES, "deleted_at": None, "original": None}


def dataset_of(project: Project) -> QuerySet[Document]:
    return project.documents.filter(**IN_DATASET)


def summary(project: Project) -> dict[str, Any]:
    documents = dataset_of(project)
    by_phase: dict[tuple[str, str], Counter] = defaultdict(Counter)
    by_person: dict[int, Counter] = defaultdict(Counter)
    own = {f"document__{key}": value for key, value in (IN_DATASET | {"project": project}).items()}
    groups = (
        Phase.objects.filter(**own).order_by().values_list("document__kind", "name", "assignee", "status")
    )
    sums = Count("pk"), Sum("approvals"), Sum("returns"), Sum("seconds")
    worked_on = Count("seconds", filter=Q(seconds__gt=0))
    for kind, name, person, status, count, passed, sent_back, seconds, worked in groups.annotate(
        *sums, worked=worked_on
    ):
        verdicts = {status: count, "passed": passed, "sent_back": sent_back}
        by_phase[kind, name].update(verdicts, minutes=seconds / 60, documents=worked)
        if person:
            by_person[person][status] += count
    efforts = Effort.objects.filter(**{f"phase__{key}": value for key, value in own.items()})
    worked_in = Count("phase__document", distinct=True, filter=Q(seconds__gt=0))
    for person, passed, sent_back, seconds, count in efforts.values_list("user").annotate(
        *sums[1:], worked=worked_in
    ):
        by_person[person].update(passed=passed, sent_back=sent_back, minutes=seconds / 60, documents=count)
    people = User.objects.filter(pk__in=by_person).order_by("username")
    blank = dict.fromkeys([*Phase.Status.values, "passed", "sent_back", "minutes", "documents"], 0)
    categories = [
        {"kind": kind, "name": name, "count": count}
        for kind, procedure in PROCEDURES.items()
        for name, count in sorted(
            procedure.count_categories(documents.filter(kind=kind)).items(), key=lambda each: -each[1]
        )[:MOST_CATEGORIES]
    ]
    return {
        **documents.aggregate(documents=Count("pk"), approved=Count("pk", filter=Q(status="approved"))),
        "phases": [
            {**blank, **by_phase[kind, name], "kind": kind, "name": name, "title": title}
            for kind, procedure in PROCEDURES.items()
            for name, title in procedure.phases.items()
            if (kind, name) in by_phase
        ],
        "people": [{**blank, **by_person[each.pk], "title": each.username} for each in people],
        "categories": categories,
    }


def rows(project: Project) -> Iterator[tuple[object, ...]]:
    """A line for each phase of each document."""
    yield (
        "kind",
        "export_id",
        "name",
        "phase",
        "status",
        "assignee",
        "active_minutes",
        "approvals",
        "returns",
        "reason",
    )
    named = {
        each.pk: (each.kind, subject(each).export_id, subject(each).name)
        for each in workable(dataset_of(project))
    }
    phases = Phase.objects.filter(document__in=dataset_of(project))
    columns = (
        "document",
        "name",
        "status",
        "assignee__username",
        "seconds",
        "approvals",
        "returns",
        "reason",
    )
    for document, name, status, assignee, seconds, *rest in phases.order_by("id").values_list(*columns):
        yield *named[document], name, status, assignee or "", round(seconds / 60, 1), *rest
