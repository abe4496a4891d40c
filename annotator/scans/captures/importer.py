"""Stores the captures among imported files."""

import posixpath
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from annotator.formats.bundle import Bundle
from annotator.formats.captures.discovery import Found
from annotator.formats.captures.record3d import ARCHIVE
from annotator.formats.errors import MAX_STREAM_BYTES, FormatError
from annotator.projects.imports import Source, as_format_error
from annotator.projects.models import Job

from ..imports.importer import Importer
from ..models import Capture, Scan
from .processing import process
from .store import FRAMES, describe, discard


def import_captures(
    importer: Importer, source: Source, captures: list[Found], job: Job | None
) -> Iterator[Scan | FormatError]:
    """An upload that fails is kept. A command's files are still where they were, so they are not."""
    for number, found in enumerate(captures):
        name = posixpath.basename(f"{source.place}/{found.prefix}".rstrip("/")).removesuffix(".zip")
        fields = {"author": importer.author, "scene": importer.scene, "details": importer.details, "job": job}
        capture, _ = importer.project.captures.get_or_create(  # an interrupted run may have got this far
            key=f"{importer.folder}/{number}",
            defaults=fields | {"name": name[:200] or "Capture", "prefix": found.prefix},
        )

        def report(progress: float, message: str, number: int = number) -> None:
            importer.report((number + progress) / len(captures), message)

        try:
            if not capture.is_complete:
                report(0, f"Storing {capture.name}")
                _keep(capture, source.bundle, found)
            if job:
                job.result["captures"] = list(Capture.objects.filter(job=job).values_list("pk", flat=True))
                job.save(update_fields=["result"])
            outcome = process(capture, report)
        except Exception as error:
            outcome = as_format_error(capture.name, error)
        finally:
            if not (capture.is_done or (job and capture.is_complete)):
                discard(capture)
        yield outcome


def _keep(capture: Capture, bundle: Bundle, found: Found) -> None:
    def store(ending: str, stream: IO[bytes]) -> None:
        stored = default_storage.save(f"{capture.folder}/raw{ending}", File(stream))
        capture.files.update_or_create(
            ending=ending, defaults={"stored": stored, "size": default_storage.size(stored)}
        )

    if found.packing == "folder":
        with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
            with zipfile.ZipFile(scratch, "w") as archive:
                for name in found.files:
                    with (
                        bundle.open(name, MAX_STREAM_BYTES) as stream,
                        archive.open(name.removeprefix(found.prefix), "w", force_zip64=True) as copy,
                    ):
                        shutil.copyfileobj(stream, copy)
            store(FRAMES, scratch)
    else:
        for name in found.files:
            with bundle.open(name, MAX_STREAM_BYTES) as stream:
                store(ARCHIVE if found.packing == "archive" else name.removeprefix(found.prefix), stream)
        describe(capture)
    capture.is_complete = True
    capture.save()
