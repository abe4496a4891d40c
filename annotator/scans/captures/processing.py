"""Makes a scan of a stored capture."""

import posixpath
from dataclasses import dataclass

from django.db import transaction
from django.db.models import F

from annotator.core.errors import Refused
from annotator.formats.annotation import ScanData
from annotator.formats.bundle import Bundle
from annotator.formats.discovery import Candidate
from annotator.formats.errors import FormatError
from annotator.projects import jobs
from annotator.projects.models import Job, User
from annotator.projects.storage import delete_folder, write_file

from ..imports.importer import Importer
from ..models import Capture, Scan
from .app_mesh import app_scan
from .reconstruction import Reconstruction
from .store import open_frames, preview_name

KIND = "capture"
SHARE = 0.95  # of the work; the rest is that of any import


@dataclass(kw_only=True)
class _Reconstructed(Candidate):
    capture: Capture
    report: jobs.Report

    def read(self, bundle: Bundle, report: jobs.Report = lambda share, doing: None) -> ScanData:
        with open_frames(self.capture) as frames:
            name = self.capture.name
            return app_scan(frames, name, self.report) or Reconstruction(
                frames, self.report, self._show
            ).scan(name)

    def _show(self, preview: bytes) -> None:
        write_file(preview_name(self.capture), preview)
        Capture.objects.filter(pk=self.capture.pk).update(previews=F("previews") + 1)


def process(capture: Capture, report: jobs.Report) -> Scan | FormatError:
    importer = Importer(
        capture.project,
        capture.author,
        capture.scene,
        capture.details,
        lambda progress, message: report(progress and SHARE + (1 - SHARE) * progress, message),
        posixpath.dirname(capture.scan_folder),
    )
    candidate = _Reconstructed(
        capture.name, capture=capture, report=lambda progress, message: report(SHARE * progress, message)
    )
    # With an empty bundle the scan keeps no raw files, which any member could download.
    [outcome] = importer.run(Bundle({}), [candidate])
    capture.is_done = isinstance(outcome, Scan)
    capture.problem = "" if capture.is_done else str(outcome)
    Capture.objects.filter(pk=capture.pk).update(is_done=capture.is_done, problem=capture.problem)
    return outcome


@transaction.atomic
def queue(capture: Capture, author: User | None = None) -> Job:
    """Start the job once the transaction has ended."""
    if locked(capture).status not in ("arriving", "failed"):
        raise Refused(f"{capture.name} has its scan already, or is being reconstructed.")
    job = Job.objects.create(
        project=capture.project,
        author=author,
        kind=KIND,
        title=capture.name,
        result={"captures": [capture.pk]},
    )
    Capture.objects.filter(pk=capture.pk).update(job=job, is_complete=True, problem="")
    return job


def locked(capture: Capture) -> Capture:
    """As it is now, and until the transaction ends."""
    return Capture.objects.select_for_update().get(pk=capture.pk)


def run_job(job: Job, report: jobs.Report) -> str:
    scan = process(Capture.objects.get(job=job), report)
    if isinstance(scan, FormatError):
        raise Refused(str(scan))
    job.result |= {"scans": [scan.pk], "notices": scan.notices}
    return f"Made {scan.export_id}."


def clean_up(job: Job) -> None:
    for capture in Capture.objects.filter(job=job):
        if not Scan.objects.filter(home=capture.scan_folder).exists():
            delete_folder(capture.scan_folder)
