"""A project's fields and kinds of relation.

Documents name a field, a choice or a kind by its key, which never changes, and none is ever erased. So no
change here rewrites a document or loses a value.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import msgspec
from django.conf import settings
from django.db import transaction
from django.utils.text import slugify

from annotator.core.errors import Refused
from annotator.core.text import same_words
from annotator.formats.details import MAX_CHOICES, MAX_FIELDS, MAX_NAME, MAX_RELATION_KINDS, FieldDefinition

from .models import Choice, Definition, Field, Project, RelationKind, lock_project
from .vocabulary import mark_changed

UNSCORED = "leave_out_of_scoring"  # the key of the starter field that scoring obeys
LIMITS = {Field: (MAX_FIELDS, "fields"), RelationKind: (MAX_RELATION_KINDS, "kinds of relation")}


@dataclass
class Definitions:
    """By key, the retired ones too."""

    fields: dict[str, Field]
    kinds: dict[str, RelationKind]

    @classmethod
    def of(cls, project: int) -> Definitions:
        return cls(
            {each.key: each for each in Field.objects.filter(project=project)},
            {each.key: each for each in RelationKind.objects.filter(project=project)},
        )


def starter_fields() -> list[FieldDefinition]:
    data = (settings.RESOURCES_DIR / "fixtures/fields.json").read_bytes()
    return msgspec.json.decode(data, type=list[FieldDefinition])


def _new_key(name: str, taken: Collection[str]) -> str:
    stem = slugify(name, allow_unicode=True).replace("-", "_")[: MAX_NAME - 10] or "key"
    return next(key for n in range(1, len(taken) + 2) if (key := stem + f"_{n}" * (n > 1)) not in taken)


@transaction.atomic
def save(definition: Field | RelationKind) -> None:
    project, (most, noun) = definition.project, LIMITS[type(definition)]
    lock_project(project)
    others = list(type(definition).objects.filter(project=project).exclude(pk=definition.pk))
    live = [each for each in others if not each.is_retired]
    if not definition.is_retired:
        if any(same_words(each.name, definition.name) for each in live):
            raise Refused(f'There is a "{definition.name}" already.')
        if len(live) >= most:
            raise Refused(f"A project can have at most {most} {noun}.")
    if not definition.pk and any(same_words(each.name, definition.name) for each in others):
        raise Refused(f'"{definition.name}" was removed, and still has its values. Restore it, or rename it.')
    definition.key = definition.key or _new_key(definition.name, {each.key for each in others})
    definition.save()
    mark_changed(project)


def merged_choices(known: list[Choice], given: list[dict[str, Any]]) -> list[Choice]:
    """A given choice is a known one by its key, or else by its name. Those that are not given are retired."""
    left = {each["key"]: each for each in known}
    claimed = {each.get("key") for each in given}
    choices: list[Choice] = []
    for each in given:
        name = each["name"]
        if any(same_words(name, other["name"]) for other in choices):
            raise Refused(f'The choice "{name}" is listed twice.')
        namesakes = (key for key in left if key not in claimed and same_words(left[key]["name"], name))
        key = each["key"] if each.get("key") in left else next(namesakes, None)
        key = key or _new_key(name, {other["key"] for other in (*known, *choices)})
        left.pop(key, None)
        choices.append({"key": key, "name": name, "is_retired": False})
    if len(choices) > MAX_CHOICES:
        raise Refused(f"A field can have at most {MAX_CHOICES} choices.")
    return choices + [{**each, "is_retired": True} for each in left.values()]


def adopt_field(project: Project, given: FieldDefinition, notices: list[str]) -> Field:
    """The project's field of that name, with the file's choices too. A new one is not required."""
    field = _named(list(project.fields.all()), given.name)
    if field is None:
        field = Field(project=project, name=given.name, type=given.type, applies_to=given.applies_to)
        field.categories, field.is_carried = given.categories, given.is_carried
        notices.append(f'The project gained the field "{given.name}".')
    elif field.is_retired:
        notices.append(f'The project has removed the field "{field.name}". Restore it to see its values.')
    offered: list[dict[str, Any]] = [{**each} for each in field.choices if not each["is_retired"]]
    new = {name.casefold(): name for name in given.choices if field.key_of_choice(name) is None}.values()
    if new and field.pk:
        notices.append(f'The field "{field.name}" gained choices: {", ".join(new)}.')
    if new or not field.pk:
        field.choices = merged_choices(field.choices, offered + [{"name": name} for name in new])
        save(field)
    return field


def adopt_kind(project: Project, name: str, notices: list[str]) -> RelationKind:
    kind = _named(list(project.relation_kinds.all()), name)
    if kind is None:
        save(kind := RelationKind(project=project, name=name))
        notices.append(f'The project gained the relation "{name}".')
    elif kind.is_retired:
        notices.append(f'The project has removed the relation "{kind.name}". Restore it to see those.')
    return kind


def _named[D: Definition](rows: list[D], name: str) -> D | None:
    namesakes = (each for each in rows if same_words(each.name, name))
    return min(namesakes, key=lambda each: each.is_retired, default=None)
