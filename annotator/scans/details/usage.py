"""What a project's scans hold of a definition, so that an admin hears what a change will touch."""

from collections.abc import Iterator

from django.db.models import QuerySet

from annotator.documents.models import Record
from annotator.formats.details import Value
from annotator.projects.models import Field, RelationKind


def _records(project: int, kind: str) -> QuerySet:
    rows = Record.objects.filter(document__project=project, kind=kind, deleted=False)
    return rows.values_list("fields", flat=True)


def values_of(field: Field) -> Iterator[Value]:
    return (
        each[field.key] for each in _records(field.project_id, "attributes").iterator() if field.key in each
    )


def count_uses(definition: Field | RelationKind) -> int:
    if isinstance(definition, Field):
        return sum(1 for _ in values_of(definition))
    return sum(
        each["kind"] == definition.key for each in _records(definition.project_id, "relation").iterator()
    )


def count_stranded(before: Field, after: Field) -> int:
    """The values that a change would leave unfit."""
    return sum(before.fits(value) and not after.fits(value) for value in values_of(before))
