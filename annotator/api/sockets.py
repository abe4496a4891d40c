"""Tells open workspaces the latest revision, and who else is there. One that is behind then reads the log."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urlsplit
from uuid import UUID

import msgspec
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.contrib.auth.models import AnonymousUser
from django.dispatch import receiver

from annotator.documents.log import committed
from annotator.documents.models import Document, Entry
from annotator.projects.models import User
from annotator.team.workflow import stirred

HEARTBEAT_SECONDS = 2  # also how soon edits from other processes, and lost access, are noticed
SHORTEST_GAP_SECONDS = 0.03

_watchers: dict[UUID, set["DocumentConsumer"]] = {}  # by root document


class Presence(msgspec.Struct):
    """All that a client says here: edits go over REST."""

    selection: Annotated[str, msgspec.Meta(max_length=200)] = ""


class DocumentConsumer(AsyncJsonWebsocketConsumer):
    root_id: UUID | None = None
    selection = ""

    async def connect(self) -> None:
        headers = dict(self.scope["headers"])
        same_site = b"origin" not in headers or urlsplit(headers[b"origin"]).netloc == headers.get(b"host")
        self.document_id = self.scope["url_route"]["kwargs"]["pk"]
        head = await self.head() if same_site else None
        if head is None:
            return await self.close()
        await self.accept()
        self.root_id, self.revision, self.activity = head
        self.loop, self.changed = asyncio.get_running_loop(), asyncio.Event()
        _watchers.setdefault(head[0], set()).add(self)
        self.beating = asyncio.create_task(self.beat())
        self.wake_others()

    async def disconnect(self, code: int) -> None:
        if self.root_id:
            self.beating.cancel()
            self.wake_others()
            _watchers[self.root_id].discard(self)
            if not _watchers[self.root_id]:
                del _watchers[self.root_id]

    async def receive(self, text_data: str | None = None, **_: Any) -> None:
        with suppress(msgspec.DecodeError, RecursionError):
            self.selection = msgspec.json.decode(text_data or "", type=Presence).selection
            self.wake_others()

    async def beat(self) -> None:
        while head := await self.head():
            self.revision, self.activity = max(self.revision, head[1]), head[2]
            with suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    while True:
                        self.changed.clear()
                        people = [{"name": each.name, "selection": each.selection} for each in self.others()]
                        await self.send_json(
                            {"revision": self.revision, "activity": self.activity, "people": people}
                        )
                        await asyncio.sleep(SHORTEST_GAP_SECONDS)
                        await self.changed.wait()
        await self.close()

    @property
    def name(self) -> str:
        return self.scope["user"].username

    def others(self) -> list["DocumentConsumer"]:
        here = _watchers.get(self.root_id, ()) if self.root_id else ()
        return [each for each in here if each.document_id == self.document_id and each.name != self.name]

    def wake_others(self) -> None:
        for each in self.others():
            each.changed.set()

    @database_sync_to_async
    def head(self) -> tuple[Any, int, int] | None:
        session = self.scope["session"]
        user = (
            User.objects.filter(pk=self.scope["user"].pk).first()
            if session.exists(session.session_key)
            else None
        )
        documents = (
            Document.objects.visible_to(user or AnonymousUser()).filter(deleted_at=None).exclude(parent=None)
        )
        return (
            documents.filter(pk=self.document_id)
            .values_list("parent", "parent__revision", "activity")
            .first()
        )


@receiver(committed)
def announce(entry: Entry, **_: Any) -> None:
    for consumer in list(_watchers.get(entry.root_id, ())):
        consumer.revision = max(consumer.revision, entry.revision)
        consumer.loop.call_soon_threadsafe(consumer.changed.set)


@receiver(stirred)
def announce_activity(document: Document, **_: Any) -> None:
    for consumer in list(_watchers.get(document.root_id, ())):
        if consumer.document_id == document.id:
            consumer.activity = Document.objects.values_list("activity", flat=True).get(pk=document.pk)
            consumer.loop.call_soon_threadsafe(consumer.changed.set)
