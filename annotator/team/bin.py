"""Deleting documents and projects, restoring them, and erasing them for good."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotator.core.errors import Refused
from annotator.core.text import counted
from annotator.documents.erasing import erase
from annotator.documents.log import locked
from annotator.documents.models import Document
from annotator.projects import archives, jobs
from annotator.projects.models import Job, Project, User, lock_project
from annotator.projects.storage import delete_folder

from .procedure import PROCEDURES, subject, workable

EMPTYING, ERASING_PROJECT = "emptying", "erasing"


def set_deleted(document: Document, deleted: bool) -> None:
    """Its second opinions go to the bin with it, and come back with it."""
    with locked(document):
        document.refresh_from_db(fields=["deleted_at"])
        if not deleted and document.original and document.original.deleted_at:
            raise Refused("Restore its original first.")
        if deleted != bool(document.deleted_at):
            when = timezone.now() if deleted else None
            document.copies.filter(deleted_at=document.deleted_at).update(deleted_at=when)
            document.deleted_at = when
            document.save(update_fields=["deleted_at"])


def in_bin(project: Project, among: Iterable[UUID] | None = None) -> QuerySet[Document]:
    documents = workable(project.documents.exclude(deleted_at=None))
    return documents if among is None else documents.filter(pk__in=among)


def start_emptying(project: Project, admin: User, among: list[UUID] | None) -> Job:
    documents = [str(pk) for pk in in_bin(project, among).values_list("pk", flat=True)]
    if not documents:
        raise Refused("The bin holds nothing to erase.")
    arguments = {"documents": documents}
    return jobs.start(
        Job(project=project, author=admin, kind=EMPTYING, title="Emptying the bin", arguments=arguments)
    )


def _empty(job: Job, report: jobs.Report) -> str:
    documents, erased = list(in_bin(job.project, job.arguments["documents"])), set()
    with _overwriting_deleted_rows():
        for done, document in enumerate(documents):
            report(done / len(documents), f"Erased {done} of {len(documents)}")
            with transaction.atomic():
                lock_project(job.project)
                # It may have been restored meanwhile, or erased with its original.
                if in_bin(job.project, [document.pk]).select_for_update(of=["self"]).exists():
                    _erase_with_copies(document, job)
                    erased.add((document.kind, subject(document).pk))
        _discard_jobs_about(job.project, erased)
    return f"Erased {counted(len(erased), 'document')} for good."


def _erase_with_copies(document: Document, job: Job) -> None:
    """The job notes the folders in the same transaction, so that none is forgotten if its worker dies."""
    archives.recall([document.pk], f"{subject(document).export_id} has been erased.")
    for each in (*workable(document.copies.all()), document):
        folders = PROCEDURES[each.kind].prepare_erasing(each)
        job.arguments["folders"] = [*job.arguments.get("folders", ()), *folders]
        erase(each)
    job.save(update_fields=["arguments"])


def _discard_jobs_about(project: Project, erased: set[tuple[str, int]]) -> None:
    """Discards the erased documents' proposals, and their import jobs, which name their files."""
    about = [
        pk
        for pk, arguments, result in project.jobs.values_list("pk", "arguments", "result")
        for kind in PROCEDURES
        if erased & {(kind, each) for each in (arguments.get(kind), *result.get(f"{kind}s", ()))}
    ]
    jobs.discard(project.jobs.filter(pk__in=about))


def _delete_noted_folders(job: Job) -> None:
    for folder in job.arguments.get("folders", ()):
        delete_folder(folder)


def restore_project(project: Project) -> None:
    with transaction.atomic():
        lock_project(project)
        if project.jobs.filter(kind=ERASING_PROJECT, is_cancelled=False).exists():
            raise Refused(f"{project.name} is being erased.")
        Project.objects.filter(pk=project.pk).update(deleted_at=None)


def start_erasing_project(project: Project, admin: User) -> Job:
    with transaction.atomic():
        lock_project(project)
        if not Project.objects.filter(pk=project.pk).exclude(deleted_at=None).exists():
            raise Refused("Move the project to the bin first.")
        if project.jobs.filter(status__in=jobs.ACTIVE).exists():
            raise Refused(f"{project.name} still has a job under way. Try again when that has ended.")
        job = project.jobs.create(author=admin, kind=ERASING_PROJECT, title=project.name)
    return jobs.start(job)


def _erase_project(job: Job, report: jobs.Report) -> str:
    """The files go first, since this job's row goes with the project."""
    project = job.project
    folders = [subject(each).home for each in workable(project.documents.all())]
    folders += [folder for each in PROCEDURES.values() for folder in each.other_folders(project)]
    for folder in (*folders, *(each.folder for each in project.jobs.all())):
        delete_folder(folder)
    with _overwriting_deleted_rows(), transaction.atomic():
        project.releases.all().delete()
        project.documents.update(blind_user=None)
        project.delete()
    return "Erased."


@contextmanager
def _overwriting_deleted_rows() -> Iterator[None]:
    """SQLite would otherwise leave their bytes in its free pages, and in its write-ahead log."""
    is_sqlite = connection.vendor == "sqlite"
    if is_sqlite:
        connection.cursor().execute("PRAGMA secure_delete=ON")
    yield
    if is_sqlite and not connection.in_atomic_block:
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")


JOBS = {
    EMPTYING: jobs.JobKind(_empty, _delete_noted_folders, can_stop_halfway=False),
    ERASING_PROJECT: jobs.JobKind(_erase_project, can_stop_halfway=False),
}
