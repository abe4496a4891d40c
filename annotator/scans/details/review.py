"""Checking a scan's details, and comparing two annotators'."""

from collections.abc import Iterator

from annotator.core.text import same_words
from annotator.formats.annotation import Annotation
from annotator.formats.details import Value
from annotator.projects.definitions import Definitions
from annotator.team.procedure import Finding

from ..layout import Layout
from .exchange import shown_labels
from .rules import STATEMENTS, labels_of


def findings(layout: Layout, definitions: Definitions) -> Iterator[Finding]:
    state, shown = layout.state, shown_labels(layout.annotation, layout.state)
    fields = [each for each in definitions.fields.values() if not each.is_retired]
    for uuid, i in shown.items():
        label, name = layout.labels[i], layout.full_name(i)
        values = state.records.get(("attributes", uuid), {})
        asked = (each for each in fields if each.is_asked_of(label.category, label.parent is not None))
        if missing := [each.name for each in asked if each.is_required and each.key not in values]:
            yield Finding("details-missing", "labels", f"{name} lacks: {', '.join(missing)}.", uuid)
        if unfit := [each.name for each in fields if each.key in values and not each.fits(values[each.key])]:
            text = f"{name} has a value that no longer fits: {', '.join(unfit)}."
            yield Finding("details-unfit", "labels", text, uuid)
    named = {
        uuid
        for kind in STATEMENTS
        for each in state.of_kind(kind).values()
        if kind == "description" or not definitions.kinds[each["kind"]].is_retired
        for uuid in labels_of(each)
    }
    for i, uuid in enumerate(layout.ids):
        if uuid in named and uuid not in shown:
            text = f"A relation or a description names {layout.full_name(i)}, which exports will not hold."
            yield Finding("details-stranded", "labels", text, uuid)


def agreement(ours: Annotation, theirs: Annotation, partners: dict[int, int]) -> dict[str, float]:
    """`partners` gives our label for each of theirs that has one. Labels with no partner do not count."""
    scores = {}
    for name in (each.name for each in ours.fields):
        pairs = [
            (ours.labels[own].attributes.get(name), theirs.labels[other].attributes.get(name))
            for other, own in partners.items()
        ]
        if alike := [_likeness(*pair) for pair in pairs if pair != (None, None)]:
            scores[f"Same {name}"] = sum(alike) / len(alike)
    paired = set(partners.values())
    own = {
        (each.kind, each.source, each.target)
        for each in ours.relations
        if {each.source, each.target} <= paired
    }
    other = {
        (each.kind, partners[each.source], partners[each.target])
        for each in theirs.relations
        if {each.source, each.target} <= partners.keys()
    }
    if own or other:
        scores["F1 of relations"] = 2 * len(own & other) / (len(own) + len(other))
    described = {frozenset(each.labels) for each in ours.descriptions if paired.issuperset(each.labels)}
    also = {
        frozenset(partners[i] for i in each.labels)
        for each in theirs.descriptions
        if partners.keys() >= set(each.labels)
    }
    if described or also:
        scores["F1 of what is described"] = 2 * len(described & also) / (len(described) + len(also))
    return scores


def _likeness(one: Value | None, other: Value | None) -> float:
    if isinstance(one, list) and isinstance(other, list):
        return len({*one} & {*other}) / len({*one, *other})
    if isinstance(one, str) and isinstance(other, str):
        return same_words(one, other)
    return one == other
