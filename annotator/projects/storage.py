"""Small additions to Django's storage API."""

from contextlib import suppress

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage


def write_file(name: str, data: bytes) -> None:
    default_storage.delete(name)  # else the storage would pick another name
    default_storage.save(name, ContentFile(data))


def read_file(name: str) -> bytes:
    with default_storage.open(name) as stream:
        return stream.read()


def list_folder(folder: str) -> tuple[list[str], list[str]]:
    """Its folders and its files."""
    with suppress(FileNotFoundError):
        return default_storage.listdir(folder)
    return [], []


def delete_folder(folder: str) -> None:
    folders, files = list_folder(folder)
    for name in folders:
        delete_folder(f"{folder}/{name}")
    for name in files:
        default_storage.delete(f"{folder}/{name}")
    default_storage.delete(folder)
