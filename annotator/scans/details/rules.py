"""What must hold between details, their labels and the project's definitions after each edit."""

from uuid import UUID

from annotator.core.errors import Refused
from annotator.documents.draft import Draft
from annotator.documents.patch import Fields, Key
from annotator.projects.definitions import Definitions

from ..records import TYPED_KINDS

STATEMENTS = ("relation", "description")  # the kinds of record that point at labels


def labels_of(statement: Fields) -> list[UUID]:
    ids = statement["labels"] if "labels" in statement else (statement["source"], statement["target"])
    return [UUID(each) for each in ids]


def triple_of(relation: Fields) -> tuple[str, str, str]:
    return relation["kind"], relation["source"], relation["target"]


def settle_details(draft: Draft) -> None:
    written = [
        (key, row.fields)
        for key, row in draft.records.touched.items()
        if key[0] in (*TYPED_KINDS, *STATEMENTS) and not row.deleted
    ]
    if written:
        definitions = Definitions.of(draft.document.project_id)
        for key, fields in written:
            _require_defined(definitions, key, fields, draft.records.before(key) or {})
    for key, fields in written:
        if key[0] in STATEMENTS:
            _repoint(draft, key, fields, [_standing_for(draft, each) for each in labels_of(fields)])
        else:
            _pass_on_late_values(draft, key, fields)
    if draft.vacated:
        for kind in TYPED_KINDS:
            _hand_over_values(draft, kind)
        for kind in STATEMENTS:
            for uuid, fields in draft.records.live(kind).items():
                labels = [_standing_for(draft, each, revive=False) for each in labels_of(fields)]
                _repoint(draft, (kind, uuid), fields, labels)
    if any(kind == "relation" for kind, _ in draft.records.touched):
        _drop_repeats(draft)


def _require_defined(definitions: Definitions, key: Key, fields: Fields, before: Fields) -> None:
    """Keys are never erased, so an admin's change cannot make an edit that is on its way fail here."""
    if key[0] == "relation" and fields["kind"] not in definitions.kinds:
        known = ", ".join(definitions.kinds) or "none"
        raise Refused(
            f'The project has no kind of relation with the key "{fields["kind"]}". It has: {known}.'
        )
    for name, value in fields.items() if key[0] == "attributes" else ():
        if (field := definitions.fields.get(name)) is None:
            known = ", ".join(definitions.fields) or "none"
            raise Refused(f'The project has no field with the key "{name}". It has: {known}.')
        if value != before.get(name) and not field.can_hold(value):
            raise Refused(f'The field "{field.name}" takes {field.expectation}.')


def _standing_for(draft: Draft, label: UUID, revive: bool = True) -> UUID | None:
    """A statement follows a merge as paint does, and a late one revives a deleted label likewise."""
    seen = set()
    while label in draft.vacated and label not in seen:
        seen.add(label)
        if (successor := draft.vacated[label]) is None:
            return None
        label = successor
    if not revive:
        return label
    if not draft.records.get(("label", label)):
        raise Refused(f"There is no label {label} in this document.")
    return draft.resolve(label).uuid


def _repoint(draft: Draft, key: Key, fields: Fields, labels: list[UUID | None]) -> None:
    """It goes when it has too few labels left."""
    ids = [str(each) for each in dict.fromkeys(labels) if each]
    if len(ids) < (2 if key[0] == "relation" else 1):
        _delete(draft, key)
    elif ids != [*map(str, labels_of(fields))]:
        ends = {"source": ids[0], "target": ids[-1]} if key[0] == "relation" else {"labels": ids}
        draft.records.put(key, fields | ends)


def _pass_on_late_values(draft: Draft, key: Key, fields: Fields) -> None:
    """For a label that someone has merged or deleted meanwhile."""
    rows, before = draft.records, draft.records.before(key) or {}
    late = {name: value for name, value in fields.items() if value != before.get(name)}
    if late and (label := rows.get(("label", key[1]))) and label.deleted and key[1] not in draft.vacated:
        heir = draft.resolve(key[1]).uuid
        rows.put((key[0], heir), late | rows.live(key[0]).get(heir, {}))


def _hand_over_values(draft: Draft, kind: str) -> None:
    """Where two of one category are merged, the one that stays gains the values that it lacks."""
    rows, values = draft.records, draft.records.live(kind)
    for label, successor in draft.vacated.items():
        if successor and values.get(label):
            gone, kept = (rows.get(("label", each)) for each in (label, successor))
            if gone and kept and gone.fields["category"] == kept.fields.get("category"):
                values[successor] = values[label] | values.get(successor, {})
                rows.put((kind, successor), values[successor])


def _drop_repeats(draft: Draft) -> None:
    """Two people may state one relation. The one that was there first stays."""
    relations, seen = draft.records.live("relation"), set()
    for uuid in sorted(relations, key=lambda each: ("relation", each) in draft.records.touched):
        if (triple := triple_of(relations[uuid])) in seen:
            _delete(draft, ("relation", uuid))
        seen.add(triple)


def _delete(draft: Draft, key: Key) -> None:
    row = draft.records.get(key)
    assert row
    draft.records.delete(row, None)
