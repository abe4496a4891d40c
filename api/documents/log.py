"""The edit log over REST."""

from uuid import UUID

import msgspec
import numpy as np
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from annotator.core.access import find_visible
from annotator.core.prepared import prepared
from annotator.documents.arrays import slots_elsewhere
from annotator.documents.entries import MOVE, REFINE, DocumentLog, entries_under
from annotator.documents.log import commit, head_of
from annotator.documents.models import Document, Entry
from annotator.documents.patch import Op, Patch, unpack
from annotator.documents.reading import read_state
from annotator.projects.models import User

from ..common import structs
from ..common.views import MemberViewSet

PAGE = 500
SHOWN = ("revision", "uuid", "document_id", "origin", "created_at", "undoes", "effects", "held", "notices")


class Refinement(msgspec.Struct):
    """At `revision`, each element became this many `pieces`, which follow one another."""

    revision: int
    pieces: list[int]


class Snapshot(msgspec.Struct):
    """`ops` builds the state from nothing. `history` lists your own patches, each with the one it undoes."""

    revision: int
    lengths: dict[str, int]
    ops: list[Op]
    history: list[tuple[UUID, UUID | None]]
    used_elsewhere: list[UUID]
    refinements: list[Refinement] = []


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


def live_document(pk: UUID, user: User) -> Document | None:
    document = find_visible(Document, pk, user)
    return document if document and document.parent_id and not document.deleted_at else None


class DocumentViewSet(MemberViewSet):
    queryset = Document.objects.filter(deleted_at=None).exclude(parent=None)
    lookup_value_regex = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

    def get_object(self) -> Document:
        if document := live_document(UUID(self.kwargs["pk"]), self.user):
            return document
        raise Http404("There is no such document.")

    @structs.described(None, Snapshot, parameters=[At])
    def retrieve(self, request: Request, pk: str) -> HttpResponse:
        """A document's records and labels."""
        document = self.get_object()
        state = read_state(document, self.valid(At, request.query_params).get("revision"))
        own = document.entries.filter(author=self.user, revision__lte=state.revision)
        own = own.exclude(origin__in=("import", MOVE, REFINE))
        elsewhere = slots_elsewhere(document)
        return structs.reply(
            Snapshot(
                state.revision,
                state.arrays.lengths,
                state.as_ops(),
                list(own.order_by("revision").values_list("uuid", "undoes")),
                [uuid for uuid, slot in state.slots.items() if slot in elsewhere],
                [Refinement(at, np.diff(firsts).tolist()) for at, firsts in state.refinements.items()],
            )
        )

    @structs.described(None, Log, parameters=[After])
    @action(detail=True)
    def log(self, request: Request, pk: str) -> HttpResponse:
        """What happened after a revision."""
        document = self.get_object()
        after = self.valid(After, request.query_params).get("after", 0)
        return structs.reply(_log(document, after, head_of(document)))

    @structs.described(Patch, Receipt, parameters=[After])
    @action(detail=True, methods=["post"])
    def patches(self, request: Request, pk: str) -> HttpResponse:
        """Edits the document. The fields of each kind of record are in the schemas named *Record."""
        document = self.get_object()
        after = self.valid(After, request.query_params).get("after")
        entry = commit(document, self.user, structs.read(request, Patch))
        log = None if after is None else _log(document, after, max(after, entry.revision - 1))
        return structs.reply(Receipt(_shown(document, entry, self.user.username), log))


def _page(entries: QuerySet[Entry], until: int) -> QuerySet:
    return entries.filter(revision__lte=until).values_list("author__username", *SHOWN)[:PAGE]


@prepared
def _page_since_last_move(root: UUID, document: UUID, after: int, until: int) -> QuerySet:
    return _page(entries_under(root, document, after), until)


def _log(document: Document, after: int, until: int) -> Log:
    if after < document.moved_revision:
        rows = list(_page(DocumentLog(document).after(after), until))
    else:
        rows = _page_since_last_move(document.root_id, document.id, after, until) if after < until else []
    entries = [_shown(document, Entry(**dict(zip(SHOWN, row, strict=True))), author) for author, *row in rows]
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
        DocumentLog(document).ops_as_logged(entry.document_id, entry.effects),
        unpack(entry.held) if own else [],
        entry.notices if own else [],
    )
