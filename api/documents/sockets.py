"""Tells open workspaces the latest revision, and who else is there. One that is behind then reads the log."""

import asyncio
import time
from contextlib import suppress
from types import SimpleNamespace
from typing import Annotated, Any
from urllib.parse import urlsplit
from uuid import UUID, uuid4

import msgspec
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.contrib.auth import get_user
from django.contrib.sessions.models import Session
from django.db import Error as DatabaseFault
from django.db import transaction
from django.db.models.signals import post_delete, post_save

from annotator.documents.log import committed, head_of
from annotator.documents.models import Document, Entry
from annotator.projects.models import Membership, Project, User
from annotator.projects.sessions import SessionStore
from annotator.team.workflow import activity_noted

from . import relay
from .log import live_document

HEARTBEAT_SECONDS = 2  # also how soon anything is noticed whose notice did not arrive
SHORTEST_GAP_SECONDS = 0.5  # between two messages on one socket

_open: set[DocumentConsumer] = set()


class Presence(msgspec.Struct):
    """All that a client says here: edits go over REST."""

    selection: Annotated[str, msgspec.Meta(max_length=200)] = ""


class DocumentConsumer(AsyncJsonWebsocketConsumer):
    channel_layer_alias = None  # one relay listens for all of a process's sockets, so they outlive Redis
    root = name = selection = ""
    revision = activity = 0

    async def connect(self) -> None:
        headers = dict(self.scope["headers"])
        same_site = b"origin" not in headers or urlsplit(headers[b"origin"]).netloc == headers.get(b"host")
        self.document = str(self.scope["url_route"]["kwargs"]["pk"])
        if not (same_site and await self.look()):
            return await self.close()
        await self.accept()
        self.key, self.loop, self.changed = uuid4().hex, asyncio.get_running_loop(), asyncio.Event()
        self.people: dict[str, tuple[float, dict[str, str]]] = {}  # by socket, with when each was heard of
        self.told: str | None = None
        self.next_look = time.monotonic() + HEARTBEAT_SECONDS
        relay.subscribe()
        _open.add(self)
        self.beating = asyncio.create_task(self.beat())

    async def disconnect(self, code: int) -> None:
        if self in _open:
            _open.remove(self)
            self.beating.cancel()
            self.tell(None)

    async def receive(self, text_data: str | None = None, **_: Any) -> None:
        with suppress(msgspec.DecodeError, RecursionError):
            self.selection = msgspec.json.decode(text_data or "", type=Presence).selection
            self.changed.set()

    async def beat(self) -> None:
        while True:
            self.changed.clear()
            if (now := time.monotonic()) >= self.next_look:
                self.next_look, self.told = now + HEARTBEAT_SECONDS, None
                if not await self.look():
                    return await self.close()
            if self.told != self.selection:
                self.tell(self.selection)
            self.people = {key: it for key, it in self.people.items() if now - it[0] < 3 * HEARTBEAT_SECONDS}
            people = [person for _, person in self.people.values()]
            await self.send_json({"revision": self.revision, "activity": self.activity, "people": people})
            await asyncio.sleep(SHORTEST_GAP_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(self.next_look - time.monotonic()):
                    await self.changed.wait()

    def tell(self, selection: str | None) -> None:
        """Tells the others in the document what this person has selected; None for having left."""
        self.told = selection
        person = None if selection is None else {"name": self.name, "selection": selection}
        relay.publish({"about": self.document, "socket": self.key, "person": person})

    def hear(self, notice: relay.Notice) -> None:
        if "revision" in notice:
            self.revision = max(self.revision, notice["revision"])
        elif "socket" not in notice:
            self.next_look = 0
        elif notice["person"] is None:
            self.people.pop(notice["socket"], None)
        elif notice["person"]["name"] == self.name:
            return
        else:
            _, before = self.people.get(notice["socket"], (0, None))
            self.people[notice["socket"]] = time.monotonic(), notice["person"]
            if before == notice["person"]:
                return
            if before is None:
                self.told = None  # a newcomer has not heard of this person yet
        self.changed.set()

    @database_sync_to_async
    def look(self) -> bool:
        """Reads the document's counters, if the person is still signed in and may still see it."""
        request: Any = SimpleNamespace(session=SessionStore(self.scope["session"].session_key))
        with suppress(DatabaseFault):
            user: Any = get_user(request)
            if document := live_document(UUID(self.document), user):
                self.root, self.name, self.activity = str(document.root_id), user.username, document.activity
                self.revision = max(self.revision, head_of(document))
                return True
        return False


def _deliver(notice: relay.Notice) -> None:
    for each in list(_open):
        if notice["about"] in (None, each.root, each.document):
            each.loop.call_soon_threadsafe(each.hear, notice)


def connect_signals() -> None:
    """Lets this process's sockets hear of what it and the other processes do."""
    relay.listeners.append(_deliver)
    committed.connect(announce_edit)
    activity_noted.connect(announce_activity)
    for signal, sender in (
        (post_delete, Membership),
        (post_delete, Session),
        (post_save, Project),
        (post_save, User),
    ):
        signal.connect(check_access, sender)


def announce_edit(entry: Entry, **_: Any) -> None:
    relay.publish({"about": str(entry.root_id), "revision": entry.revision})


def announce_activity(document: Document, **_: Any) -> None:
    relay.publish({"about": str(document.id)})


def check_access(**_: Any) -> None:
    transaction.on_commit(lambda: relay.publish({"about": None}))
