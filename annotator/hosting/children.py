"""Processes that are started again when they die, and that end with their parent."""

import logging
import os
import socket
import subprocess
import sys
import threading
import time
from uuid import uuid4

from django.conf import settings

logger = logging.getLogger(__name__)
NAME, PARENT = "JOINERY_CHILD", "JOINERY_PARENT"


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
            env=os.environ
            | {NAME: self.name, PARENT: str(os.getpid()), "JOINERY_DATA": str(settings.DATA_DIR)},
            cwd=settings.PACKAGE_DIR.parent,
            stdin=subprocess.DEVNULL,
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
    """However the parent ends.

    Reading a pipe from it would tell too, but on Windows a blocked read hangs the loading of OpenBLAS.
    """

    def wait() -> None:
        try:
            _wait_for_exit(parent)
        finally:
            os._exit(0)

    parent = int(os.environ[PARENT])
    threading.Thread(target=wait, daemon=True).start()


def _wait_for_exit(parent: int) -> None:
    if sys.platform == "win32":
        import _winapi

        # A virtual environment's launcher stands between the two, so `getppid` would name that.
        _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent), _winapi.INFINITE)
    else:
        while os.getppid() == parent:  # an orphan is adopted by another process
            time.sleep(0.2)
