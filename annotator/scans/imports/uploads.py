"""The scans among imported files."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from zipfile import BadZipFile

from annotator.core.errors import Refused
from annotator.documents.models import Document
from annotator.formats.captures.discovery import Found, find_captures
from annotator.formats.discovery import find_scans
from annotator.formats.errors import FormatError
from annotator.projects.imports import Imported, Intake, Source, content_digest, imported_before
from annotator.projects.jobs import Report
from annotator.projects.models import Job
from annotator.projects.storage import delete_folder, list_folder

from ..annotations import frame_of
from ..captures.importer import import_captures
from ..models import Scan
from ..refining import Fineness, refine
from .importer import DETAILS, Importer

UNITS = {1.0: "metres", 0.01: "centimetres", 0.001: "millimetres"}


def import_scans(intake: Intake, sources: list[Source]) -> Iterator[Imported | FormatError]:
    scene = intake.project.scenes.filter(pk=intake.scene or 0).first()
    details = {name: value for name, value in intake.details.items() if name in DETAILS}
    for number, source in enumerate(sources):
        captures = find_captures(source.bundle, source.files)
        others = set(source.files).difference(*(each.files for each in captures))
        candidates, errors = find_scans(source.bundle, others, source.named, bool(captures))
        yield from errors
        folder = f"scans/{intake.key}" + bool(number) * f"-{number}"
        importer = Importer(intake.project, intake.author, scene, details, intake.report, folder)
        importer.again = intake.again
        reconstructed = _import_new_captures(importer, source, captures, intake.job)
        for scan in chain(importer.run(source.bundle, candidates), reconstructed):
            yield _described(_refined(scan, intake)) if isinstance(scan, Scan) else scan
        yield from (Imported.already(*each) for each in importer.passed_over)


def _import_new_captures(
    importer: Importer, source: Source, captures: list[Found], job: Job | None
) -> Iterator[Scan | FormatError]:
    for number, found in enumerate(captures):
        try:
            digest = content_digest(source.bundle.members[name].open() for name in found.files)
        except OSError, BadZipFile, zlib.error:
            digest = ""  # importing it will name the damaged file
        twin = imported_before(importer.project, digest)
        if twin and not importer.again:
            importer.passed_over.append((found.prefix.rstrip("/") or "The capture", twin))
            continue
        own = replace(
            importer,
            scene=importer.scene or (twin.scan.scene if twin else None),
            folder=f"{importer.folder}-capture-{number}",
            report=partial(_report_share, importer.report, number, len(captures)),
        )
        for outcome in import_captures(own, source, [found], job):
            if isinstance(outcome, Scan):
                Document.objects.filter(pk=outcome.document_id).update(content_digest=digest)
            yield outcome


def _report_share(report: Report, number: int, count: int, progress: float, message: str) -> None:
    report((number + progress) / count, message)


def _refined(scan: Scan, intake: Intake) -> Scan:
    """A scan that would have too many faces is kept as it came, and says so."""
    if intake.edge is None:
        return scan

    def report(progress: float, message: str) -> None:
        intake.report(progress, f"{scan.name}: {message}")

    try:
        return refine(scan, Fineness(intake.edge), intake.author, intake.key, report)
    except Refused as refusal:
        scan.notices.append(f"It keeps the file's triangles. {refusal}")
        scan.save(update_fields=["notices"])
        return scan


def _described(scan: Scan) -> Imported:
    frame = frame_of(scan)
    summary = (
        f"{scan.export_id}  {scan.name}: {scan.face_count:,} faces, {frame.up} up, "
        f"{UNITS[frame.metres_per_unit]}, {scan.document.progress:.0%} labelled"
    )
    return Imported("scan", scan.pk, scan.name, summary, scan.notices)


def clean_up(key: str) -> None:
    for name in list_folder(f"scans/{key}")[0]:
        if not Scan.objects.filter(home=(folder := f"scans/{key}/{name}")).exists():
            delete_folder(folder)


def scans_folder(job: Job) -> str:
    return f"scans/{job.id}"
