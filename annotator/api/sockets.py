"""Tells open workspaces the latest revision. One that is behind then reads the log."""

import asyncio
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.contrib.auth.models import AnonymousUser
from django.dispatch import receiver

from annotator.documents.log import committed
from annotator.documents.models import Document, Entry
from annotator.projects.models import User

HEARTBEAT_SECONDS = 2  # also how soon edits from other processes, and lost access, are noticed

_watchers: dict[UUID, set["DocumentConsumer"]] = {}


class DocumentConsumer(AsyncJsonWebsocketConsumer):
    root_id: UUID | None = None

    async def connect(self) -> None:
        headers = dict(self.scope["headers"])
        same_site = b"origin" not in headers or urlsplit(headers[b"origin"]).netloc == headers.get(b"host")
        head = await self.head() if same_site else None
        if head is None:
            return await self.close()
        await self.accept()
        self.root_id, self.revision = head
        self.loop, self.changed = asyncio.get_running_loop(), asyncio.Event()
        _watchers.setdefault(head[0], set()).add(self)
        self.beating = asyncio.create_task(self.beat())

    async def disconnect(self, code: int) -> None:
        if self.root_id:
            self.beating.cancel()
            _watchers[self.root_id].discard(self)
            if not _watchers[self.root_id]:
                del _watchers[self.root_id]

    async def receive(self, *args: Any, **kwargs: Any) -> None:
        """Clients have nothing to say here: edits go over REST."""

    async def beat(self) -> None:
        while head := await self.head():
            self.revision = head[1]
            with suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    while True:
                        self.changed.clear()
                        await self.send_json({"revision": self.revision})
                        await self.changed.wait()
        await self.close()

    @database_sync_to_async
    def head(self) -> tuple[Any, int] | None:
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
            documents.filter(pk=self.scope["url_route"]["kwargs"]["pk"])
            .values_list("parent", "parent__revision")
            .first()
        )


@receiver(committed)
def announce(entry: Entry, **_: Any) -> None:
    for consumer in list(_watchers.get(entry.root_id, ())):
        consumer.revision = max(consumer.revision, entry.revision)
        consumer.loop.call_soon_threadsafe(consumer.changed.set)
