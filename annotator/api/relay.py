"""Carries notices to every web process: to this one directly, and to the others through Redis.

Nothing waits for Redis, and a notice may be lost: sockets also read the database every few seconds.
"""

import asyncio
import logging
import threading
from collections.abc import Callable
from functools import cache
from typing import Any
from uuid import uuid4

from channels.layers import get_channel_layer
from django.conf import settings

logger = logging.getLogger(__name__)
Notice = dict[str, Any]
GROUP, PROCESS = "notices", uuid4().hex
RETRY_SECONDS = 1

listeners: list[Callable[[Notice], None]] = []  # called in any thread


def publish(notice: Notice) -> None:
    for listener in listeners:
        listener(notice)
    if settings.REDIS_URL:
        asyncio.run_coroutine_threadsafe(_send(notice), _loop())


@cache
def subscribe() -> None:
    if settings.REDIS_URL:
        asyncio.run_coroutine_threadsafe(_receive(), _loop())


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def _send(notice: Notice) -> None:
    try:
        async with asyncio.timeout(RETRY_SECONDS):
            await get_channel_layer().group_send(GROUP, notice | {"from": PROCESS})
    except Exception as error:
        logger.debug("A notice was lost: %s", error)


async def _receive() -> None:
    layer = get_channel_layer()
    while True:
        try:
            channel = await layer.new_channel()
            await layer.group_add(GROUP, channel)
            while notice := await layer.receive(channel):
                for listener in listeners if notice["from"] != PROCESS else ():
                    listener(notice)
        except Exception as error:
            logger.warning("Cannot listen to Redis: %s", error)
            await layer.flush()
            await asyncio.sleep(RETRY_SECONDS)
