"""The edit log over REST."""

from typing import Any
from uuid import UUID

import msgspec
from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from annotator.documents.arrays import slots_elsewhere
from annotator.documents.conflicts import entries_of, seen_from
from annotator.documents.log import commit
from annotator.documents.models import Document, Entry
from annotator.documents.patch import Op, Patch, unpack
from annotator.documents.schema import SCHEMAS
from annotator.documents.state import read_state

from . import structs
from .plumbing import MemberViewSet

PAGE = 500


class Snapshot(msgspec.Struct):
    """`ops` builds the state from nothing. `history` lists your own patches, each with the one it undoes."""

    revision: int
    lengths: dict[str, int]
    ops: list[Op]
    history: list[tuple[UUID, UUID | None]]
    used_elsewhere: list[UUID]


class LogEntry(msgspec.Struct):
    """`effects` is what the patch did. `held` is what it left out because someone else wrote there first."""

    revision: int
    id: UUID
    document: UUID
    author: str | None
    origin: str
    created_at: str
    undoes: UUID | None
    effects: list[Op]
    held: list[Op]
    notices: list[str]


class Log(msgspec.Struct):
    """All entries up to `revision`. Where `more` is true, ask again from there."""

    revision: int
    more: bool
    entries: list[LogEntry]


class Receipt(msgspec.Struct):
    """The patch's entry, and, if `after` was given, the others that the sender has not seen."""

    entry: LogEntry
    log: Log | None


class After(serializers.Serializer):
    after = serializers.IntegerField(min_value=0, max_value=2**31, required=False, help_text="A revision.")


class At(serializers.Serializer):
    revision = serializers.IntegerField(
        min_value=1, max_value=2**31, required=False, help_text="Default: the latest."
    )


class DocumentViewSet(MemberViewSet):
    queryset = Document.objects.filter(deleted_at=None).exclude(parent=None)
    lookup_value_regex = "[0-9a-f-]{36}"

    @structs.described(None, Snapshot, parameters=[At])
    def retrieve(self, request: Request, pk: str) -> HttpResponse:
        """A document's records and labels."""
        document = self.get_object()
        state = read_state(document, self.valid(At, request.query_params).get("revision"))
        own = document.entries.filter(author=self.user, revision__lte=state.revision).exclude(origin="import")
        elsewhere = slots_elsewhere(document)
        return structs.reply(
            Snapshot(
                state.revision,
                {name: len(values) for name, values in state.arrays.items()},
                state.as_ops(),
                list(own.order_by("revision").values_list("uuid", "undoes")),
                [uuid for uuid, slot in state.slots.items() if slot in elsewhere],
            )
        )

    @structs.described(None, Log, parameters=[After])
    @action(detail=True)
    def log(self, request: Request, pk: str) -> HttpResponse:
        """What happened after a revision."""
        document = self.get_object()
        after = self.valid(After, request.query_params).get("after", 0)
        return structs.reply(_log(document, after, Document.objects.get(pk=document.root_id).revision))

    @structs.described(Patch, Receipt, parameters=[After])
    @action(detail=True, methods=["post"])
    def patches(self, request: Request, pk: str) -> HttpResponse:
        """Edits the document. The fields of each kind of record are in the schemas named *Record."""
        document = self.get_object()
        after = self.valid(After, request.query_params).get("after")
        entry = commit(document, self.user, structs.read(request, Patch))
        log = None if after is None else _log(document, after, max(after, entry.revision - 1))
        return structs.reply(Receipt(_shown(document, entry, self.user.username), log))


def _log(document: Document, after: int, until: int) -> Log:
    rows: Any = (
        entries_of(document, after).filter(revision__lte=until).select_related("author").defer("replaced")
    )
    entries = (
        [_shown(document, row, row.author and row.author.username) for row in rows[:PAGE]]
        if after < until
        else []
    )
    more = len(entries) == PAGE
    return Log(entries[-1].revision if more else until, more, entries)


def _shown(document: Document, entry: Entry, author: str | None) -> LogEntry:
    own = entry.document_id == document.id
    return LogEntry(
        entry.revision,
        entry.uuid,
        entry.document_id,
        author,
        entry.origin,
        entry.created_at.isoformat(),
        entry.undoes,
        seen_from(document, SCHEMAS[document.kind], entry.document_id, entry.effects),
        unpack(entry.held) if own else [],
        entry.notices if own else [],
    )
