"""The zip files of exports and releases, from when they are built until they are deleted.

An archive lists its documents before it reads them. So whatever must not go out any more, such as a face
that has just been marked private, can be traced to every archive that may hold it.
"""

import tempfile
import zipfile
from collections.abc import Iterable
from datetime import timedelta
from itertools import groupby
from operator import itemgetter
from uuid import UUID

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotator.core.errors import Refused

from .models import Archive, ArchivedDocument, Job
from .storage import delete_folder

Status = Archive.Status
EXPORT_LIFE = timedelta(days=30)


def begin(job: Job, expires: bool) -> Archive:
    """Afresh, also when the job is tried again."""
    Archive.objects.filter(job=job).delete()
    return Archive.objects.create(job=job, expires_at=timezone.now() + EXPORT_LIFE if expires else None)


def note_contents(archive: Archive, documents: Iterable[UUID]) -> None:
    ArchivedDocument.objects.bulk_create(
        ArchivedDocument(archive=archive, document_id=each) for each in documents
    )


def store(archive: Archive, files: Iterable[tuple[str, bytes]]) -> None:
    """A name that repeats at once continues its file."""
    with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
            for name, pieces in groupby(files, itemgetter(0)):
                with zipped.open(name, "w", force_zip64=True) as stream:
                    stream.writelines(data for _, data in pieces)
        default_storage.save(archive.file, File(scratch))
    archive.refresh_from_db()
    if archive.status == Status.DELETED:
        raise Refused(f"{archive.reason} Export again.")


def holding(documents: Iterable[UUID]) -> QuerySet[Archive]:
    listed = ArchivedDocument.objects.filter(document__in=documents).values("archive")
    archives = Archive.objects.filter(pk__in=listed).exclude(status=Status.DELETED)
    return archives.exclude(job__status=Job.Status.FAILED)


def recall(documents: Iterable[UUID], reason: str) -> None:
    """Deletes the exports that hold any of the documents, and withholds the releases."""
    for archive in holding(documents).select_related("job"):
        if archive.expires_at:
            delete(archive, reason)
        elif reason not in archive.reason:
            reasons = f"{archive.reason} {reason}".strip()
            Archive.objects.filter(pk=archive.pk, status__in=(Status.AVAILABLE, Status.WITHHELD)).update(
                status=Status.WITHHELD, reason=reasons
            )


def offer_again(archive: Archive) -> None:
    withheld = Archive.objects.filter(pk=archive.pk, status=Status.WITHHELD)
    if not withheld.update(status=Status.AVAILABLE, reason=""):
        raise Refused("It is not withheld.")


def delete(archive: Archive, reason: str) -> None:
    """Its job stays, to say what became of it."""
    Archive.objects.filter(pk=archive.pk).update(status=Status.DELETED, reason=reason)
    transaction.on_commit(lambda: _delete_file(archive), robust=True)


def require_available(archive: Archive) -> None:
    if archive.expires_at and archive.expires_at < timezone.now() and archive.status != Status.DELETED:
        raise Refused("This export has expired. Export again.")
    if archive.status != Status.AVAILABLE:
        raise Refused(f"It is {archive.status}. {archive.reason}")


def delete_stale_files() -> None:
    """Of the exports that have expired, and of those whose deletion was interrupted."""
    expired = Archive.objects.filter(expires_at__lt=timezone.now()).exclude(status=Status.DELETED)
    expired.update(status=Status.DELETED, reason=f"Exports are kept for {EXPORT_LIFE.days} days.")
    for archive in Archive.objects.filter(status=Status.DELETED).select_related("job"):
        _delete_file(archive)


def _delete_file(archive: Archive) -> None:
    if archive.job.status != Job.Status.RUNNING:  # else its worker does it, when the job fails
        delete_folder(archive.job.folder)
        archive.contents.all().delete()
