"""What a patch must leave alone because it has been written since."""

from itertools import chain
from uuid import UUID

from django.db.models import QuerySet

from annotator.core.prepared import prepared

from .entries import MOVE, DocumentLog, entries_under
from .models import Entry
from .written import Written


def written_by_others(log: DocumentLog, base: int, author: int | None, client: str) -> Written:
    """What others wrote since `base`. The author's other devices count: this one may not have seen them."""
    document = log.document
    if base < document.moved_revision:
        rows = list(_of_others(log.after(base), author, client))
    else:
        rows = _since_last_move(document.root_id, document.id, base, author, client)
    return Written(chain.from_iterable(log.ops(*row) for row in rows))


def _of_others(entries: QuerySet[Entry], author: int | None, client: str) -> QuerySet:
    others = entries.exclude(author=author, client=client).exclude(origin=MOVE)
    return others.values_list("document", "revision", "effects")


@prepared
def _since_last_move(root: UUID, document: UUID, base: int, author: int | None, client: str) -> QuerySet:
    return _of_others(entries_under(root, document, base), author, client)


def written_after(log: DocumentLog, target: Entry) -> Written:
    """What anyone wrote after an entry, and has not undone."""
    return Written(chain.from_iterable(edit.effects for edit in log.edits(target.revision)))
