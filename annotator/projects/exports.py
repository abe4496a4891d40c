"""Builds a project's dataset, into a folder or a zip archive."""

import tempfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage

from annotator.errors import Refused

from .jobs import KINDS, JobKind, Report
from .models import Job, Project

# Paths and contents. A path that repeats at once continues its file.
Files = Iterator[tuple[str, bytes]]


@dataclass
class Export:
    project: Project
    format: str
    include_unapproved: bool
    report: Report
    exported: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # not approved
    notices: list[str] = field(default_factory=list)

    def files(self) -> Files:
        yield from FORMATS[self.format].write(self)
        if self.left_out and not self.exported:
            raise Refused("Nothing is approved yet. Approve some work, or use --include-unapproved.")
        if not self.exported:
            raise Refused(f"The project has nothing to export as {self.format}.")

    def summary(self) -> str:
        return (
            f"Exported {len(self.exported)}."
            + bool(self.left_out) * f" Left out {len(self.left_out)}, not approved."
        )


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


def _run(job: Job, report: Report) -> str:
    export = Export(job.project, job.arguments["format"], job.arguments["include_unapproved"], report)
    with tempfile.TemporaryFile() as scratch:
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, pieces in groupby(export.files(), itemgetter(0)):
                with archive.open(name, "w", force_zip64=True) as stream:
                    stream.writelines(data for _, data in pieces)
        default_storage.delete(archive_name(job))
        default_storage.save(archive_name(job), File(scratch))
    job.result = {"exported": export.exported, "left_out": export.left_out, "notices": export.notices}
    return export.summary()


KINDS["export"] = JobKind(_run)
