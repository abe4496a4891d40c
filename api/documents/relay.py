"""Carries notices to every web process: to this one directly, and to the others through Redis.

Nothing waits for Redis, and a notice may be lost: sockets also read the database every few seconds.
"""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from typing import Any
from uuid import uuid4

from channels.layers import get_channel_layer
from django.conf import settings

logger = logging.getLogger(__name__)
Notice = dict[str, Any]
GROUP, PROCESS = "notices", uuid4().hex
RETRY_SECONDS = 1
BATCH_SECONDS = 0.1  # every process must read every message, so a busy one sends few

listeners: list[Callable[[Notice], None]] = []  # called in any thread
_outgoing: deque[Notice] = deque(maxlen=10_000)


def publish(notice: Notice) -> None:
    _deliver(notice)
    if settings.REDIS_URL:
        _outgoing.append(notice)
        _start_sending()


def _deliver(notice: Notice) -> None:
    for listener in listeners:
        listener(notice)


@cache
def subscribe() -> None:
    if settings.REDIS_URL:
        asyncio.run_coroutine_threadsafe(_receive(), _loop())


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


@cache
def _start_sending() -> Future:
    return asyncio.run_coroutine_threadsafe(_send(), _loop())


async def _send() -> None:
    while True:
        notices = [_outgoing.popleft() for _ in range(len(_outgoing))]
        try:
            async with asyncio.timeout(RETRY_SECONDS):
                if notices:
                    await get_channel_layer().group_send(GROUP, {"from": PROCESS, "notices": notices})
        except Exception as error:
            logger.debug("Notices were lost: %s", error)
        await asyncio.sleep(BATCH_SECONDS)


async def _receive() -> None:
    layer = get_channel_layer()
    while True:
        try:
            channel = await layer.new_channel()
            await layer.group_add(GROUP, channel)
            while batch := await layer.receive(channel):
                for notice in batch["notices"] if batch["from"] != PROCESS else ():
                    _deliver(notice)
        except Exception as error:
            logger.warning("Cannot listen to Redis: %s", error)
            await layer.flush()
            await asyncio.sleep(RETRY_SECONDS)
