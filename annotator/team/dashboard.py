"""How a project is getting on."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, F, Q, QuerySet, Sum

from annotator.documents.models import Document
from annotator.projects.models import Project

from .models import Effort, Phase
from .procedure import PROCEDURES, subject, workable

MOST_CATEGORIES = 30


def dataset_of(project: Project) -> QuerySet[Document]:
    return project.documents.filter(kind__in=PROCEDURES, deleted_at=None, original=None)


def summary(project: Project) -> dict[str, Any]:
    documents = dataset_of(project)
    phases = Phase.objects.filter(document__in=documents).order_by()
    efforts = Effort.objects.filter(phase__document__in=documents)
    counts = {status: Count("pk", filter=Q(status=status)) for status in Phase.Status.values}
    verdicts = {"passed": Sum("approvals"), "sent_back": Sum("returns")}
    time = {"minutes": Sum("seconds") / 60, "documents": Count("phase__document", distinct=True)}

    by_phase = {
        (row["kind"], row["name"]): row
        for row in phases.values("name", kind=F("document__kind")).annotate(**counts, **verdicts)
    }
    for row in efforts.values(kind=F("phase__document__kind"), name=F("phase__name")).annotate(**time):
        by_phase[row["kind"], row["name"]] |= row
    people = (
        phases.exclude(assignee=None).values(title=F("assignee__username")).annotate(**counts, **verdicts)
    )
    by_person = {row["title"]: row for row in people}
    for row in efforts.values(title=F("user__username")).annotate(**time):
        by_person[row["title"]] = by_person.get(row["title"], {}) | row
    blank = dict.fromkeys([*counts, *verdicts, *time], 0)
    categories = [
        {"kind": kind, "name": name, "count": count}
        for kind, procedure in PROCEDURES.items()
        for name, count in sorted(
            procedure.count_categories(documents.filter(kind=kind)).items(), key=lambda each: -each[1]
        )[:MOST_CATEGORIES]
    ]
    return {
        "documents": documents.count(),
        "approved": documents.filter(status="approved").count(),
        "phases": [
            blank | by_phase[kind, name] | {"title": title}
            for kind, procedure in PROCEDURES.items()
            for name, title in procedure.phases.items()
            if (kind, name) in by_phase
        ],
        "people": [blank | row for _, row in sorted(by_person.items())],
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
    phases = Phase.objects.filter(document__in=dataset_of(project)).annotate(
        seconds=Sum("efforts__seconds", default=0)
    )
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
