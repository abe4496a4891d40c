"""Between a document's details, which use keys, and an annotation's, which use names."""

from dataclasses import replace
from uuid import UUID, uuid4

from annotator.documents.patch import Fields, Op, Set
from annotator.documents.state import State
from annotator.formats.annotation import Annotation
from annotator.formats.details import Description, Relation
from annotator.projects import definitions as defining
from annotator.projects.definitions import UNSCORED, Definitions
from annotator.projects.models import Field, Project

from .rules import labels_of


def shown_labels(annotation: Annotation, state: State) -> dict[UUID, int]:
    """The index of each label that is painted in this scan, itself or by a part. Debris is left out."""
    ids = list(state.of_kind("label"))
    shown = {each for i in annotation.painted() for each in (i, annotation.owner(i))}
    return {ids[i]: i for i in sorted(shown) if not annotation.is_debris(i)}


def with_details(
    annotation: Annotation, state: State, definitions: Definitions, notices: list[str], scan_name: str
) -> Annotation:
    """`annotation` is that of `state`. The notices tell what is left out, or does not fit its field."""
    shown, labels = shown_labels(annotation, state), list(annotation.labels)
    live = {key: each for key, each in definitions.fields.items() if not each.is_retired}
    retired, unfit = set[str](), list[str]()
    for uuid, i in shown.items():
        values = state.records.get(("attributes", uuid), {})
        retired |= {definitions.fields[key].name for key in values.keys() - live.keys()}
        held = [(field, values[key]) for key, field in live.items() if key in values]
        unfit += [
            f"{field.name} of {annotation.full_name(i)}" for field, value in held if not field.fits(value)
        ]
        attributes = {field.name: field.named(value) for field, value in held}
        is_unscored = any(field.key == UNSCORED and value is True for field, value in held)
        labels[i] = replace(labels[i], attributes=attributes, is_scored=not is_unscored)

    relations, descriptions, stranded = [], [], False
    for fields in state.of_kind("relation").values():
        kind, ends = (
            definitions.kinds[fields["kind"]],
            [shown[end] for end in labels_of(fields) if end in shown],
        )
        if kind.is_retired:
            retired.add(kind.name)
        elif len(ends) == 2:
            relations.append(Relation(kind.name, *ends))
        stranded |= len(ends) < 2
    for fields in state.of_kind("description").values():
        if described := tuple(shown[each] for each in labels_of(fields) if each in shown):
            descriptions.append(Description(fields["text"], described))
        stranded |= len(described) < len(fields["labels"])

    facts = {
        f"these were removed from the project, and are left out: {', '.join(sorted(retired))}": retired,
        f"these values do not fit their fields, and go out as they are: {', '.join(unfit)}": unfit,
        "relations and descriptions are exported only as far as their labels are painted": stranded,
    }
    notices += [f"{scan_name}: {fact}." for fact, holds in facts.items() if holds]
    stated = [each.definition() for each in live.values()]
    return replace(annotation, labels=labels, fields=stated, relations=relations, descriptions=descriptions)


def detail_ops(
    project: Project, annotation: Annotation, ids: dict[int, UUID], notices: list[str]
) -> list[Op]:
    """The operations that put imported details on a scan. The project gains the definitions that it lacks."""
    fields = {each.name: defining.adopt_field(project, each, notices) for each in annotation.fields}
    names = dict.fromkeys(each.kind for each in annotation.relations)
    kinds = {name: defining.adopt_kind(project, name, notices).key for name in names}
    if annotation.descriptions:
        Project.objects.filter(pk=project.pk).update(has_descriptions=True)
    ops: list[Op] = []
    for i, label in enumerate(annotation.labels):
        values: Fields = {}
        for name, value in label.attributes.items():
            field = fields[name]
            values[field.key] = field.keyed(value)
            if not field.can_hold(values[field.key]):
                field.has_other_values = True
                Field.objects.filter(pk=field.pk).update(has_other_values=True)
                notices.append(f'Some values do not fit the field "{field.name}". The checks list them.')
        ops += [Set("attributes", ids[i], values)] * bool(values)
    for each in annotation.relations:
        ends = {"source": str(ids[each.source]), "target": str(ids[each.target])}
        ops.append(Set("relation", uuid4(), {"kind": kinds[each.kind]} | ends))
    return ops + [
        Set("description", uuid4(), {"text": each.text, "labels": [str(ids[i]) for i in each.labels]})
        for each in annotation.descriptions
    ]
