"""From a bundle of files to scans that are ready to paint."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import IO
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from annotator.documents.models import Document
from annotator.formats.bundle import TOO_LARGE, Bundle
from annotator.formats.datasets.splits import read_split
from annotator.formats.discovery import Candidate
from annotator.formats.errors import MAX_BYTES, FormatError
from annotator.geometry.mesh.frames import guess_frame
from annotator.projects.imports import AlreadyImported, as_format_error, content_digest, imported_before
from annotator.projects.jobs import Report
from annotator.projects.models import Project, User, lock_project
from annotator.projects.storage import delete_folder

from .. import clouds, store
from ..filing import dataset_numbers, file_scan
from ..models import Scan, Scene, live_scans
from ..records import FrameRecord
from . import offered_labels

DETAILS = ("room_type", "source", "licence", "notes")


@dataclass
class Importer:
    project: Project
    author: User | None = None
    scene: Scene | None = None  # for all the scans; otherwise each gets its own
    details: dict[str, str] = field(default_factory=dict)
    report: Report = lambda progress, message: None
    folder: str = field(default_factory=lambda: f"scans/{uuid4()}")
    again: bool = False  # also import what the project has already
    passed_over: list[tuple[str, Document]] = field(default_factory=list)  # files, and what they gave before

    def run(self, bundle: Bundle, candidates: list[Candidate]) -> Iterator[Scan | FormatError]:
        """Each scan, or why it failed. One that fails leaves nothing behind, and the others go on."""
        for number, candidate in enumerate(candidates):
            folder = f"{self.folder}/{number}"
            # An interrupted run may have got this far.
            if done := Scan.objects.filter(home=folder).first():
                yield done
                continue
            try:
                self._import(bundle, candidate, folder, partial(self._report_step, candidates, number))
            except BaseException as error:
                if not Scan.objects.filter(home=folder).exists():
                    delete_folder(folder)
                if not isinstance(error, Exception):
                    raise
                if isinstance(error, AlreadyImported):
                    self.passed_over.append((candidate.file, error.document))
                else:
                    yield as_format_error(candidate.file, error)
            else:
                yield Scan.objects.get(home=folder)
        if not Scan.objects.filter(home__startswith=f"{self.folder}/").exists():
            delete_folder(self.folder)

    def _report_step(self, candidates: list[Candidate], number: int, share: float, doing: str) -> None:
        self.report((number + share) / len(candidates), f"{doing} {candidates[number].file}")

    def _import(self, bundle: Bundle, candidate: Candidate, folder: str, report: Report) -> None:
        report(0, "Reading")
        bundle.used.clear()
        data = candidate.read(bundle, lambda share, doing: report(0.05 + 0.25 * share, doing))
        files = sorted(bundle.used)
        if sum(bundle.members[name].size for name in files) > MAX_BYTES:
            raise FormatError(candidate.file, TOO_LARGE)
        self._digest_older_scans(len(data.surface.mesh.faces))
        digest = _digest([bundle.members[name].open for name in files], data.name)
        self._scene_for(digest)  # pass over a known file now, before the long work
        surface, mesh = data.surface, data.surface.mesh
        frame = FrameRecord("+z", 1.0)
        if not data.upright_metres:
            frame = FrameRecord(*data.frame or guess_frame(mesh, surface.declared_up, surface.in_metres))

        report(0.3, "Segmenting")
        colors = surface.face_colors()
        delete_folder(folder)
        store.save_segments(folder, surface, colors, frame.metres_per_unit)

        report(0.7, "Storing")
        store.save_surface(folder, surface)
        store.thumbnail(folder, frame.up, (mesh, colors))
        for number, name in enumerate(files):
            with bundle.members[name].open() as stream:
                default_storage.save(f"{folder}/source-{number}", File(stream))
        if data.is_cloud:
            clouds.mark(folder, files.index(candidate.file))
        if data.offered:
            offered_labels.save(folder, data.offered)
        scan = Scan(
            name=data.name[:200],
            home=folder,
            folder=folder,
            files=files,
            face_count=len(mesh.faces),
            **self.details,
        )
        scan.room_type = scan.room_type or data.room_type[:80]
        scan.notices = list(dict.fromkeys(surface.notices))[:50]
        store.area_shares(folder)  # read now, not inside the transaction
        split = read_split(bundle, candidate.file, data.name)
        with transaction.atomic():
            lock_project(self.project)  # so that two uploads of one file cannot both be new
            scene = self._scene_for(digest)
            file_scan(scan, self.project, scene, self.author, frame, data.annotation, data.alignment)
            Document.objects.filter(pk=scan.document_id).update(content_digest=digest)
            Document.objects.filter(pk=scan.scene.document_id, split="").update(split=split)

    def _scene_for(self, digest: str) -> Scene | None:
        """A scan that is imported again joins its twin, so that the two cannot end in different splits."""
        twin = imported_before(self.project, digest)
        if twin and not self.again:
            raise AlreadyImported(twin)
        return self.scene or (twin.scan.scene if twin else None)

    def _digest_older_scans(self, face_count: int) -> None:
        """Scans from before digests were kept get theirs when a scan of the same size arrives."""
        alike = live_scans().filter(scene__project=self.project, face_count=face_count)
        for scan in alike.filter(document__content_digest="", document__original=None).exclude(files=[]):
            sources = (f"{scan.home}/source-{number}" for number in range(len(scan.files)))
            digest = _digest([partial(default_storage.open, name) for name in sources], scan.name)
            Document.objects.filter(pk=scan.document_id).update(content_digest=digest)


def _digest(openers: list[Callable[[], IO[bytes]]], name: str) -> str:
    """Blank for a reconstruction, which has no files of its own."""
    dataset_id = name if dataset_numbers(name) else ""
    return content_digest((each() for each in openers), dataset_id) if openers else ""
