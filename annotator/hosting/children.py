"""Processes that are started again when they die, and that end with their parent."""

import logging
import os
import socket
import subprocess
import sys
import threading
from uuid import uuid4

from django.conf import settings

logger = logging.getLogger(__name__)
NAME = "JOINERY_CHILD"


class Child:
    """A `joinery` command. Each run of it has a new name, which it finds in its environment."""

    def __init__(self, command: str, listener: socket.socket | None = None) -> None:
        self.command, self._listener = command, listener
        self._start()

    def _start(self) -> None:
        self.name = uuid4().hex
        shared = [self._listener.fileno()] if self._listener else []
        self._process = subprocess.Popen(
            [sys.executable, "-m", "annotator", self.command, *map(str, shared)],
            env=os.environ | {NAME: self.name, "JOINERY_DATA": str(settings.DATA_DIR)},
            cwd=settings.PACKAGE_DIR.parent,
            stdin=subprocess.PIPE,
            pass_fds=shared,
            start_new_session=True,
        )

    def revive(self) -> str | None:
        """If it has died, starts it again and gives the name that it had."""
        if self._process.poll() is None:
            return None
        logger.warning("%s stopped with code %s. Starting it again.", self.command, self._process.returncode)
        dead = self.name
        self._start()
        return dead


def end_with_parent() -> None:
    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)  # returns when the parent ends, however it ends
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()
