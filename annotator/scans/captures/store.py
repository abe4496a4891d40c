"""A capture's stored files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from django.core.files.storage import default_storage

from annotator.formats.bundle import Bundle, Member, unzip
from annotator.formats.captures.discovery import folder_frames
from annotator.formats.captures.frames import MAX_FRAMES, Frames
from annotator.formats.captures.phone import METADATA, Metadata, PhoneFrames, Room, read_metadata
from annotator.formats.captures.record3d import ARCHIVE
from annotator.formats.errors import MAX_STREAM_BYTES, FormatError
from annotator.projects.storage import delete_folder, list_folder

from ..filing import numbers_in
from ..models import Capture, Scan

FRAMES = ".frames.zip"  # holds a folder of frames, which has tens of thousands of files
MAX_FILES = 4 * MAX_FRAMES


def preview_name(capture: Capture) -> str:
    return f"{capture.folder}/preview.webp"


@contextmanager
def open_frames(capture: Capture) -> Iterator[Frames]:
    packed = capture.files.filter(ending__in=(FRAMES, ARCHIVE)).first()
    if packed is None:
        yield PhoneFrames(_bundle(capture), capture.prefix)
        return
    with default_storage.open(packed.stored) as stream:
        root = capture.prefix + (f"{ARCHIVE}/" if packed.ending == ARCHIVE else "")
        members = unzip(root.rstrip("/"), stream, MAX_STREAM_BYTES, MAX_FILES)
        yield folder_frames(Bundle(members), root)


def describe(capture: Capture) -> Metadata | None:
    """Names it from a phone's metadata, unsaved. Metadata that cannot be read is for the job to report."""
    # A phone's own name for it holds the device's id.
    if time := re.match(r"(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)", capture.name):
        capture.name = "Capture of {}-{}-{} {}:{}".format(*time.groups())
    try:
        metadata = read_metadata(_bundle(capture), capture.prefix + METADATA)
    except KeyError, FormatError:
        return None
    room = metadata.scene or Room()
    if not numbers_in(capture.name):
        capture.name = _printable(room.description)[:200] or capture.name
    capture.details["room_type"] = capture.details.get("room_type") or _printable(room.type)[:80]
    return metadata


def discard(capture: Capture) -> None:
    """Its scan, if it has one, stays."""
    capture.delete()
    for name in list_folder(capture.folder)[1]:
        default_storage.delete(f"{capture.folder}/{name}")
    if not Scan.objects.filter(home=capture.scan_folder).exists():
        delete_folder(capture.folder)


def _bundle(capture: Capture) -> Bundle:
    files = capture.files.filter(is_held=False)
    return Bundle(
        {
            capture.prefix + each.ending: Member(each.size, partial(default_storage.open, each.stored))
            for each in files
        }
    )


def _printable(text: str | None) -> str:
    return "".join(filter(str.isprintable, " ".join((text or "").split())))
