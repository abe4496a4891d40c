"""Chooses what a project's dataset holds, and has a format write it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count

from annotator.core.errors import Refused
from annotator.core.text import counted
from annotator.documents.log import head_of
from annotator.documents.models import Document
from annotator.documents.reading import read_state
from annotator.documents.state import State

from . import archives, jobs
from .jobs import JobKind, Report
from .models import Archive, Job, Project, User

# Paths and contents. A path that repeats at once continues its file.
Files = Iterator[tuple[str, bytes]]
SHARES = {"train": 0.7, "val": 0.15, "test": 0.15}


class NothingApproved(Refused):
    pass


@dataclass
class Export:
    project: Project
    format: str
    include_unapproved: bool
    report: Report
    exported: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # not approved
    notices: list[str] = field(default_factory=list)
    taken: dict[str, tuple[Any, int]] = field(default_factory=dict)  # each scan or manual, and its revision
    archive: Archive | None = None  # where it goes, unless that is a folder
    every: int | None = None  # of a capture's frames, every so many are taken

    def choose[R: Any](self, rows: Iterable[R]) -> list[R]:
        """Of some scans or manuals, those that belong in the export."""
        chosen = []
        for row in (row for row in rows if not row.document.original_id):
            document = row.document
            latest = self.include_unapproved and document.status != "rejected"
            revision = head_of(document) if latest else document.approved_revision
            if revision is None:
                self.left_out.append(row.export_id)
                continue
            if not latest and document.status != "approved":
                self.notices.append(
                    f"{row.export_id} is exported as it was approved, without its later edits."
                )
            self.taken[row.export_id] = row, revision
            chosen.append(row)
        if self.archive:
            archives.note_contents(self.archive, (row.document_id for row in chosen))
        return chosen

    def state_of(self, row: Any) -> State:
        return read_state(row.document, self.taken[row.export_id][1])

    def split_of(self, row: Any) -> str:
        """Given once to a scene or manual: to whichever split is then furthest below its share."""
        root = Document.objects.get(pk=row.document.root_id)
        if not root.split:
            peers = self.project.documents.filter(kind=root.kind).values_list("split")
            counts = dict(peers.annotate(Count("pk")))
            split = min(SHARES, key=lambda name: (counts.get(name, 0) + 0.5) / SHARES[name])
            Document.objects.filter(pk=root.pk, split="").update(split=split)
            root.refresh_from_db(fields=["split"])
        return root.split

    def outcome(self) -> dict[str, Any]:
        return {"exported": self.exported, "left_out": self.left_out, "notices": self.notices}

    def files(self) -> Files:
        yield from FORMATS[self.format].write(self)
        if self.left_out and not self.exported:
            raise NothingApproved("Nothing is approved yet. Approve some work, or include unapproved work.")
        if not self.exported:
            raise Refused(f"The project has nothing to export as {self.format}.")

    def summary(self) -> str:
        what = counted(len(self.exported), self.taken[self.exported[0]][0].document.kind)
        left_out = f" Left out {len(self.left_out)}, not approved." * bool(self.left_out)
        return f"Exported {what} as {FORMATS[self.format].name}.{left_out}"


@dataclass(frozen=True)
class Format:
    name: str
    about: str
    write: Callable[[Export], Files]


FORMATS: dict[str, Format] = {}  # each workbench adds its own


def start_export(
    project: Project, author: User, format: str, include_unapproved: bool, every: int | None = None
) -> Job:
    title = format + include_unapproved * ", with unapproved work"
    arguments = {"format": format, "include_unapproved": include_unapproved, "every": every}
    return jobs.start(Job(project=project, author=author, kind="export", title=title, arguments=arguments))


def export_for(job: Job, report: Report, archive: Archive) -> Export:
    given = job.arguments
    return Export(
        job.project,
        given["format"],
        given["include_unapproved"],
        report,
        archive=archive,
        every=given.get("every"),
    )


def _run(job: Job, report: Report) -> str:
    archive = archives.begin(job, expires=True)
    export = export_for(job, report, archive)
    archives.store(archive, export.files())
    job.result = export.outcome()
    return export.summary()


JOB = JobKind(_run)
