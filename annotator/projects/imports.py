"""Takes files in, and lets each workbench import what is its own."""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import IO
from uuid import uuid4

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from annotator.core.errors import Refused
from annotator.core.text import counted
from annotator.documents.models import Document
from annotator.formats.bundle import TOO_LARGE, Bundle, Member, clean_name, unzip
from annotator.formats.discovery import Skipped
from annotator.formats.errors import MAX_BYTES, FormatError
from annotator.formats.meshes.readers import suffix

from . import jobs
from .models import Job, Project, User
from .storage import delete_folder

logger = logging.getLogger(__name__)


@dataclass
class Source:
    """Files that came together. A workbench takes those that it imports out of `files`."""

    bundle: Bundle
    files: list[str]
    named: list[str] = field(default_factory=list)  # those that a person picked one by one
    place: str = ""  # the folder that the names start from, where it is known


@dataclass
class Intake:
    project: Project
    author: User | None = None
    details: dict[str, str] = field(default_factory=dict)
    scene: int | None = None
    report: jobs.Report = lambda progress, message: None
    key: str = field(default_factory=lambda: str(uuid4()))  # names its folders; the same on a second try
    job: Job | None = None
    again: bool = False  # also import what the project has already
    edge: float | None = None  # metres; scans get triangles with no longer edge


@dataclass
class Imported:
    noun: str
    pk: int
    name: str
    summary: str
    notices: list[str]
    is_new: bool = True

    @classmethod
    def already(cls, file: str, document: Document) -> Imported:
        """Stands for the document that the same content gave before."""
        row = getattr(document, document.kind)
        return cls(document.kind, row.pk, file, f"{file}: it is here already, as {row.export_id}.", [], False)


class AlreadyImported(Exception):
    def __init__(self, document: Document) -> None:
        self.document = document


@dataclass(frozen=True)
class ImportHooks:
    run: Callable[[Intake, list[Source]], Iterator[Imported | FormatError]]
    clean_up: Callable[[str], None]  # removes what a killed worker had half stored under a key


HOOKS: dict[str, ImportHooks] = {}  # by document kind
ORDER = ("manual", "scan")  # a mesh is a scan unless it came with a manual


def run(intake: Intake, sources: list[Source]) -> Iterator[Imported | FormatError]:
    for noun in ORDER:
        yield from HOOKS[noun].run(intake, sources)


def content_digest(streams: Iterable[IO[bytes]], dataset_id: str = "") -> str:
    """The same for the same files, whatever their names and order. Each stream is closed.

    What a dataset tells apart by its id stays apart.
    """
    digests = []
    for stream in streams:
        with stream:
            digests.append(hashlib.file_digest(stream, "sha256").hexdigest())  # type: ignore[call-overload]
    return hashlib.sha256(" ".join([*sorted(digests), dataset_id]).encode()).hexdigest()


def imported_before(project: Project, digest: str) -> Document | None:
    documents = project.documents.filter(content_digest=digest, deleted_at=None)
    return documents.order_by("created_at").first() if digest else None


def as_format_error(file: str, error: Exception) -> FormatError:
    if isinstance(error, FormatError):
        return error
    if isinstance(error, Refused):
        return FormatError(file, str(error))
    logger.exception("Importing %r failed", file)
    return FormatError(file, jobs.explain(error))


def start_import(
    project: Project,
    author: User,
    files: list[tuple[str, UploadedFile]],
    scene: int | None,
    details: dict[str, str],
    again: bool,
    edge: float | None = None,
) -> Job:
    arguments = {"scene": scene, "details": details, "again": again, "edge": edge}
    return start_with_files(Job(project=project, author=author, kind="import", arguments=arguments), files)


def start_with_files(job: Job, files: list[tuple[str, UploadedFile]]) -> Job:
    """The job is named after the files, and reads them with `uploaded_files`."""
    names = [clean_name(name) or "unnamed" for name, _ in files]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise Refused(f"{twice}: two files have this name. Send them in their folders, or one at a time.")
    tops = list(dict.fromkeys(name.split("/")[0] for name in names))
    job.title = tops[0][:150] + (f" and {len(tops) - 1} more" if len(tops) > 1 else "")
    job.arguments["names"] = names
    try:
        for number, (_, file) in enumerate(files):
            default_storage.save(f"{job.folder}/{number}", file)
        return jobs.start(job)
    except BaseException:
        delete_folder(job.folder)
        raise


def has_its_files(job: Job) -> bool:
    count = len(job.arguments.get("names", ()))
    return all(default_storage.exists(f"{job.folder}/{number}") for number in range(count))


def uploaded_files(job: Job, archives: ExitStack) -> tuple[Bundle, list[FormatError]]:
    members: dict[str, Member] = {}
    errors = []
    for number, name in enumerate(job.arguments["names"]):
        stored = f"{job.folder}/{number}"
        if suffix(name) != ".zip":
            members[name] = Member(default_storage.size(stored), partial(default_storage.open, stored))
            continue
        try:
            members |= unzip(name, archives.enter_context(default_storage.open(stored)))
        except FormatError as error:
            errors.append(error)
    if sum(member.size for member in members.values()) > MAX_BYTES:
        raise Refused(f"{job.title}: {TOO_LARGE}")
    return Bundle(members), errors


def _run_job(job: Job, report: jobs.Report) -> str:
    given = job.arguments
    intake = Intake(job.project, job.author, given["details"], given["scene"], report, str(job.id), job)
    intake.again, intake.edge = given.get("again", False), given.get("edge")
    outcomes: list[Imported | FormatError] = []
    try:
        with ExitStack() as archives:
            bundle, errors = uploaded_files(job, archives)
            named = [name for name in bundle.members if "/" not in name]
            outcomes += errors
            outcomes.extend(run(intake, [Source(bundle, list(bundle.members), named)]))
    finally:  # a cancelled import keeps what it has finished, and says so
        job.result |= _result(outcomes)
    done, errors = [each for each in outcomes if isinstance(each, Imported)], job.result["errors"]
    if not done:
        raise Refused(errors[0] if errors else f"{job.title}: it holds no files.")
    new = Counter(each.noun for each in done if each.is_new)
    what = " and ".join(counted(count, noun) for noun, count in new.items()) or "nothing"
    known = len(done) - new.total()
    return (
        f"Imported {what}."
        + bool(known) * f" Passed over {known} that the project has already."
        + bool(errors) * f" {len(errors)} failed."
    )


def _result(outcomes: list[Imported | FormatError]) -> dict[str, list]:
    done = [each for each in outcomes if isinstance(each, Imported)]
    return {f"{noun}s": [each.pk for each in done if each.noun == noun] for noun in ORDER} | {
        "errors": [str(each) for each in outcomes if type(each) is FormatError],
        "passed_over": [each.name for each in done if not each.is_new],
        "notices": [
            *(f"Passed over {each.summary}" for each in done if not each.is_new),
            *(f"{each.name}: {notice}" for each in done for notice in each.notices),
            *(f"Skipped {each}" for each in outcomes if isinstance(each, Skipped)),
        ],
    }


def _clean_up(job: Job) -> None:
    delete_folder(job.folder)
    for hooks in HOOKS.values():
        hooks.clean_up(str(job.id))


JOB = jobs.JobKind(_run_job, _clean_up)
