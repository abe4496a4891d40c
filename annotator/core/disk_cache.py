"""A cache for objects that are slow to build and mostly large arrays.

Each is pickled into a nameless temporary file, with its arrays left raw, and mapped into memory while it is
in use. So the process holds only the few that were used last, and the system decides what else stays in RAM.
"""

import mmap
import pickle
import tempfile
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

from django.conf import settings

ALIGNMENT = 64  # bytes
MOST_MAPPED = 4
MOST_FILES = 128


class _Stored:
    def __init__(self, value: Any) -> None:
        buffers: list[pickle.PickleBuffer] = []
        self.pickled = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        self.file = tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
        self.places = []
        for buffer in buffers:
            self.file.write(bytes(-self.file.tell() % ALIGNMENT))
            start = self.file.tell()
            self.places.append(slice(start, start + self.file.write(buffer.raw())))
        self.size = self.file.tell()
        self.file.flush()

    def __del__(self) -> None:
        if hasattr(self, "file"):
            self.file.close()


@lru_cache(maxsize=MOST_MAPPED)
def _mapped(stored: _Stored) -> Any:
    memory = memoryview(mmap.mmap(stored.file.fileno(), 0, access=mmap.ACCESS_COPY))
    return pickle.loads(stored.pickled, buffers=[memory[place] for place in stored.places])


class DiskCache[T]:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._stored: OrderedDict[Hashable, _Stored] = OrderedDict()  # the least recently used first
        self._guard = threading.Lock()
        # One at a time: it leaves a core for other requests, and two that want one value build it once.
        self._building = threading.Lock()

    def get(self, key: Hashable, build: Callable[[], T]) -> T:
        """Only those who need a value that is not built yet wait."""
        if not (stored := self._find(key)):
            with self._building:
                stored = self._find(key) or self._add(key, _Stored(build()))
        return _mapped(stored)

    def _find(self, key: Hashable) -> _Stored | None:
        with self._guard:
            if key in self._stored:
                self._stored.move_to_end(key)
            return self._stored.get(key)

    def _add(self, key: Hashable, stored: _Stored) -> _Stored:
        with self._guard:
            while self._stored and (
                len(self._stored) >= MOST_FILES
                or sum(each.size for each in (*self._stored.values(), stored)) > self._most_bytes
            ):
                self._stored.popitem(last=False)
            self._stored[key] = stored
        return stored
