"""Takes in a capture as MultiScan's phone apps send it: each file, and then its checksum."""

import hashlib
import re
import shutil
from urllib.parse import unquote
from uuid import uuid4

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from annotator.core.errors import Refused
from annotator.formats.captures.phone import ENDINGS, METADATA
from annotator.projects import jobs
from annotator.projects.models import Job, Project

from ..models import Capture, CaptureFile
from .processing import locked, queue
from .store import describe

TYPES = ("zlib", "mp4", "json", "jsonl")
MAX_NAME, MAX_ENDING, MAX_FILES = 180, 60, 12


class Rejected(Refused):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def receive(project: Project, name: str, body: HttpRequest, length: int) -> None:
    """Holds the file. One that was accepted earlier is replaced only in a capture that has failed."""
    stem, ending = _parts(name)
    capture, _ = project.captures.get_or_create(key=stem, defaults={"name": stem, "prefix": stem})
    if not _wants(capture, ending):
        return
    if capture.files.exclude(ending=ending).count() >= MAX_FILES:
        raise Rejected(400, f"A capture can have {MAX_FILES} files.")
    stored = f"{capture.folder}/raw-{uuid4()}"
    with TemporaryUploadedFile("upload", None, length, None) as scratch:
        shutil.copyfileobj(body, scratch, 1 << 20)
        if (arrived := scratch.tell()) != length:
            raise _noted(capture, f"The {ending} file broke off after {arrived:,} of {length:,} bytes.")
        scratch.seek(0)
        md5 = hashlib.file_digest(scratch, "md5").hexdigest()
        default_storage.save(stored, scratch)
    try:
        with transaction.atomic():
            files = locked(capture).files
            _remove(files.filter(ending=ending, is_held=True))
            files.create(ending=ending, stored=stored, size=length, md5=md5, is_held=True)
    except BaseException:
        default_storage.delete(stored)
        raise


def verify(project: Project, name: str, checksum: str) -> None:
    """Accepts a held file, and with the last one starts the reconstruction."""
    (stem, ending), job = _parts(name), None
    with transaction.atomic():
        capture = project.captures.select_for_update().filter(key=stem).first()
        held = capture and capture.files.filter(ending=ending, is_held=True).first()
        if capture is None or not (held or capture.files.filter(ending=ending).exists()):
            raise Rejected(404, "No such file has been uploaded.")
        if not held:
            return
        is_intact = held.md5 == checksum.lower()
        earlier = capture.files.filter(ending=ending, is_held=False)
        if is_intact and _wants(capture, ending) and not earlier.filter(md5=held.md5).exists():
            _remove(earlier)
            capture.files.filter(pk=held.pk).update(is_held=False)
            job = _go_on(capture)
        else:
            _remove(capture.files.filter(pk=held.pk))
    if not is_intact:
        raise _noted(capture, f"The {ending} file was damaged on its way: its checksum differs.")
    if job:
        jobs.start(job)


def _parts(name: str) -> tuple[str, str]:
    """The capture's id and the file's ending. A plus sign comes escaped, as a blank, or as itself."""
    cleaned = re.sub(r"[^A-Za-z0-9._-]", "", re.split(r"[/\\]", unquote(name))[-1]).lstrip(".")
    stem, dot, rest = cleaned.partition(".")
    if rest.rpartition(".")[2] not in TYPES:
        raise Rejected(415, f"A file's name must end in one of: {', '.join(TYPES)}.")
    if len(stem) > MAX_NAME or len(rest) > MAX_ENDING:
        raise Rejected(400, "The file's name is too long.")
    return stem, dot + rest


def _wants(capture: Capture, ending: str) -> bool:
    is_new = not capture.files.filter(ending=ending, is_held=False).exists()
    return is_new or capture.status == "failed"


def _go_on(capture: Capture) -> Job | None:
    if capture.status in ("arriving", "failed"):
        metadata = describe(capture)
        capture.save(update_fields=["name", "details"])
        endings = capture.files.filter(is_held=False).values_list("ending", flat=True)
        if METADATA in endings and len(endings) >= (metadata.number_of_files if metadata else len(ENDINGS)):
            return queue(capture)
    return None


def _remove(files: QuerySet[CaptureFile]) -> None:
    for file in files:
        file.delete()
        transaction.on_commit(lambda name=file.stored: default_storage.delete(name))  # type: ignore[misc]


def _noted(capture: Capture, problem: str) -> Rejected:
    """Android shows no refusal, so the captures' page does."""
    message = f"{problem} Send the capture again."
    Capture.objects.filter(pk=capture.pk, is_complete=False).update(problem=message)
    return Rejected(400, message)
