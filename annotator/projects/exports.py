"""Builds a project's dataset, into a folder or a zip archive."""

import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import Count

from annotator.documents.log import head_of
from annotator.documents.models import Document
from annotator.documents.state import State, read_state
from annotator.errors import Refused
from annotator.words import counted

from .jobs import KINDS, JobKind, Report
from .models import Job, Project

# Paths and contents. A path that repeats at once continues its file.
Files = Iterator[tuple[str, bytes]]
R = TypeVar("R", bound=Any)
SHARES = {"train": 0.7, "val": 0.15, "test": 0.15}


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

    def choose(self, rows: Iterable[R]) -> list[R]:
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
            raise Refused("Nothing is approved yet. Approve some work, or use --include-unapproved.")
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


def write_folder(export: Export, out: Path) -> None:
    """Nothing in `out` changes unless the whole export succeeds."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".joinery-", dir=out) as scratch:
        names: list[str] = []
        for name, pieces in groupby(export.files(), itemgetter(0)):
            with Path(scratch, str(len(names))).open("wb") as stream:
                stream.writelines(data for _, data in pieces)
            names.append(name)
        for number, name in enumerate(names):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, str(number)).replace(out / name)


def archive_name(job: Job) -> str:
    return f"{job.folder}/export.zip"


def store_archive(job: Job, files: Files) -> None:
    with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, pieces in groupby(files, itemgetter(0)):
                with archive.open(name, "w", force_zip64=True) as stream:
                    stream.writelines(data for _, data in pieces)
        default_storage.save(archive_name(job), File(scratch))


def _run(job: Job, report: Report) -> str:
    export = Export(job.project, job.arguments["format"], job.arguments["include_unapproved"], report)
    store_archive(job, export.files())
    job.result = export.outcome()
    return export.summary()


KINDS["export"] = JobKind(_run)
