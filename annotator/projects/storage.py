"""Small additions to Django's storage API. Saving under a name replaces what had that name."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage


class WholeFiles(FileSystemStorage):
    """A file is all there and on the disk, or not there, whenever the process dies or the disk fills."""

    def _save(self, name: str, content: File) -> str:
        scratch = f"{name}.{uuid4().hex[:8]}.unfinished"
        try:
            super()._save(scratch, content)  # type: ignore[misc]
            with Path(self.path(scratch)).open("r+b") as file:
                os.fsync(file)
            Path(self.path(scratch)).replace(self.path(name))
        finally:
            self.delete(scratch)
        return name


def write_file(name: str, data: bytes) -> None:
    default_storage.save(name, ContentFile(data))


def read_file(name: str) -> bytes:
    with open_stream(name)[0] as stream:
        return stream.read()


def open_stream(name: str) -> tuple[IO[bytes], int]:
    """A file to read once from start to end, and its size. S3's own would be fetched whole at first use."""
    file: Any = default_storage.open(name)
    return file.obj.get()["Body"] if hasattr(file, "obj") else file, file.size


def list_folder(folder: str) -> tuple[list[str], list[str]]:
    """Its folders and its files."""
    with suppress(FileNotFoundError):
        return default_storage.listdir(folder)
    return [], []


def walk(prefix: str) -> Iterator[str]:
    """All files under a folder whose name ends with a slash, or under ""."""
    folders, files = list_folder(prefix)
    yield from (prefix + name for name in files)
    for name in folders:
        yield from walk(f"{prefix}{name}/")


def delete_folder(folder: str) -> None:
    folders, files = list_folder(folder)
    for name in folders:
        delete_folder(f"{folder}/{name}")
    for name in files:
        default_storage.delete(f"{folder}/{name}")
    default_storage.delete(folder)
