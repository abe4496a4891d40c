"""What a rescan or a repeat takes over with its labels: typed values, relations and descriptions."""

from collections.abc import Iterator
from uuid import UUID

import numpy as np

from annotator.core.text import counted
from annotator.documents.patch import Set
from annotator.geometry.registration.transfer import Transfer
from annotator.projects.definitions import Definitions

from ..details.rules import STATEMENTS, labels_of, triple_of
from ..records import TYPED_KINDS
from .proposal import ProposedItem, ScanSnapshot


def carried_values(
    source: ScanSnapshot, label: int, heir: UUID, definitions: Definitions, is_in_place: bool
) -> Iterator[Set]:
    """A label's fields, physics and inside, for the same thing in a rescan or for a repeat of it."""

    def holds(kind: str, key: str) -> bool:
        if kind == "attributes":
            field = definitions.fields[key]
            # A text, such as a title or a serial number, is about one thing and not about its likes.
            return field.is_carried and (field.type != field.Type.TEXT or heir == source.id_of(label))
        return is_in_place or key != "attached"  # the coat that hung may now lie on a chair

    for kind in TYPED_KINDS:
        values = source.state.records.get((kind, source.id_of(label)), {})
        if kept := {key: value for key, value in values.items() if holds(kind, key)}:
            yield Set(kind, heir, kept)


def carried_statements(
    target: ScanSnapshot, source: ScanSnapshot, transfer: Transfer, definitions: Definitions
) -> list[ProposedItem]:
    """Those whose labels are all found. One about an object that has moved is unsure."""
    found = set(np.unique(transfer.labels).tolist()) - {0}
    found |= {source.relations.owners.get(each, each) for each in found}
    numbers = {source.id_of(each): each for each in found if source.id_of(each) in target.ids}
    stated = {triple_of(each) for each in target.state.of_kind("relation").values()}
    sure, items = [], []
    for kind in STATEMENTS:
        for uuid, fields in source.state.of_kind(kind).items():
            if (kind, uuid) in target.state.records or not numbers.keys() >= {*labels_of(fields)}:
                continue
            labels = [numbers[each] for each in labels_of(fields)]
            if kind == "description":
                title = f"“{fields['text'][:80]}”"
            elif triple_of(fields) in stated or definitions.kinds[fields["kind"]].is_retired:
                continue
            else:
                title = f" {definitions.kinds[fields['kind']].name} ".join(map(source.name_of, labels))
            owners = dict.fromkeys(source.relations.owners.get(each, each) for each in labels)
            if moved := [each for each in owners if transfer.fates[each].status == "moved"]:
                note = f"{', '.join(map(source.name_of, moved))} moved"
                item = ProposedItem(title, "unsure", [note], records=[Set(kind, uuid, fields)])
                # The view flies to what moved, not to the whole floor that it stood on.
                shown = [member for each in moved for member in source.relations.riders(each)]
                if len(faces := np.flatnonzero(np.isin(transfer.labels, shown))):
                    item.place = target.place(faces)
                items.append(item)
            else:
                sure.append(Set(kind, uuid, fields))
    counts = (
        counted(count, kind) for kind in STATEMENTS if (count := sum(each.kind == kind for each in sure))
    )
    return items + [ProposedItem(" and ".join(counts), records=sure)] * bool(sure)
