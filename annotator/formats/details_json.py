"""An annotation's fields, relations and descriptions as JSON, for every format that carries them.

Labels go by their full names, such as "cabinet.1:door.2", so the JSON needs none of a format's own ids.
"""

from dataclasses import replace
from typing import Annotated, Any

import msgspec

from .annotation import Annotation
from .details import MAX_DESCRIBED, MAX_FIELDS, Description, FieldDefinition, Name, Relation, Text, Value
from .errors import FormatError

KEY = "joineryDetails"  # where a format keeps it
MAX_STATEMENTS = 100_000


class _Relation(msgspec.Struct):
    kind: Name
    source: str
    target: str


class _Description(msgspec.Struct):
    text: Text
    labels: Annotated[list[str], msgspec.Meta(min_length=1, max_length=MAX_DESCRIBED)]


class _Details(msgspec.Struct):
    fields: Annotated[list[FieldDefinition], msgspec.Meta(max_length=MAX_FIELDS)] = []
    attributes: dict[str, dict[Name, Value | None]] = {}
    relations: Annotated[list[_Relation], msgspec.Meta(max_length=MAX_STATEMENTS)] = []
    descriptions: Annotated[list[_Description], msgspec.Meta(max_length=MAX_STATEMENTS)] = []


def details_to_json(annotation: Annotation) -> dict[str, Any]:
    """Empty if there is nothing to say."""
    name = annotation.full_name
    details = _Details(
        annotation.fields,
        {name(i): {**each.attributes} for i, each in enumerate(annotation.labels) if each.attributes},
        [_Relation(each.kind, name(each.source), name(each.target)) for each in annotation.relations],
        [_Description(each.text, [*map(name, each.labels)]) for each in annotation.descriptions],
    )
    return {} if details == _Details() else msgspec.to_builtins(details)


def details_from_json(annotation: Annotation, raw: Any, file: str, notices: list[str]) -> Annotation:
    """The annotation with what `raw` says about its labels. What names any other label is left out."""
    try:
        details = msgspec.convert(raw, _Details)
    except msgspec.ValidationError as error:
        raise FormatError(file, f"its {KEY} cannot be read: {error}.") from error
    defined = {each.name for each in details.fields}
    if undefined := [name for values in details.attributes.values() for name in values.keys() - defined]:
        raise FormatError(file, f'its {KEY} has values of "{undefined[0]}", which "fields" does not list.')
    index = {annotation.full_name(i): i for i in range(len(annotation.labels))}
    unknown = set[str]()

    def are_known(*names: str) -> bool:
        unknown.update(name for name in names if name not in index)
        return all(name in index for name in names)

    labels = list(annotation.labels)
    for name, values in details.attributes.items():
        if are_known(name):
            given = {field: value for field, value in values.items() if value is not None}
            labels[index[name]] = replace(labels[index[name]], attributes=given)
    relations = [
        Relation(each.kind, index[each.source], index[each.target])
        for each in details.relations
        if are_known(each.source, each.target) and each.source != each.target
    ]
    descriptions = [
        Description(each.text, tuple(index[name] for name in dict.fromkeys(each.labels)))
        for each in details.descriptions
        if each.text.strip() and are_known(*each.labels)
    ]
    if unknown:
        some = ", ".join(name[:100] for name in sorted(unknown)[:5])
        notices.append(f"{file} has details of labels that it does not hold, which are left out: {some}.")
    return replace(
        annotation, labels=labels, fields=details.fields, relations=relations, descriptions=descriptions
    )
