"""From a bundle of files to scans that are ready to paint."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage

from annotator.documents.models import Document
from annotator.formats.bundle import TOO_LARGE, Bundle
from annotator.formats.discovery import Candidate
from annotator.formats.errors import MAX_BYTES, FormatError
from annotator.formats.meshes import suffix
from annotator.formats.multiscan_reader import read_split
from annotator.geometry import segment
from annotator.geometry.frames import Up, guess_frame
from annotator.projects.imports import as_format_error
from annotator.projects.jobs import Report
from annotator.projects.models import Project, User
from annotator.projects.storage import delete_folder

from . import store
from .filing import file_scan
from .models import Scan, Scene
from .records import FrameRecord

DETAILS = ("room_type", "source", "licence", "notes")


@dataclass
class Importer:
    project: Project
    author: User | None = None
    scene: Scene | None = None  # for all the scans; otherwise each gets its own
    details: dict[str, str] = field(default_factory=dict)
    report: Report = lambda progress, message: None
    folder: str = field(default_factory=lambda: f"scans/{uuid4()}")

    def run(self, bundle: Bundle, candidates: list[Candidate]) -> Iterator[Scan | FormatError]:
        """Each scan, or why it failed. One that fails leaves nothing behind, and the others go on."""
        for number, candidate in enumerate(candidates):
            folder = f"{self.folder}/{number}"
            # An interrupted run may have got this far.
            if done := Scan.objects.filter(folder=folder).first():
                yield done
                continue
            try:
                steps = self._steps(bundle, candidate, folder)
                for share, doing in steps:
                    self.report((number + share) / len(candidates), f"{doing} {candidate.file}")
            except BaseException as error:
                if not Scan.objects.filter(folder=folder).exists():
                    delete_folder(folder)
                if not isinstance(error, Exception):
                    raise
                yield as_format_error(candidate.file, error)
            else:
                yield Scan.objects.get(folder=folder)
        if not Scan.objects.filter(folder__startswith=f"{self.folder}/").exists():
            delete_folder(self.folder)

    def _steps(self, bundle: Bundle, candidate: Candidate, folder: str) -> Iterator[tuple[float, str]]:
        yield 0, "Reading"
        bundle.used.clear()
        data = candidate.read(bundle)
        files = sorted(bundle.used)
        if sum(bundle.members[name].size for name in files) > MAX_BYTES:
            raise FormatError(candidate.file, TOO_LARGE)
        surface, mesh = data.surface, data.surface.mesh
        declared: Up | None = "+y" if suffix(candidate.file) in (".glb", ".gltf") else None
        frame = FrameRecord("+z", 1.0) if data.upright_metres else FrameRecord(*guess_frame(mesh, declared))

        yield 0.3, "Segmenting"
        colors = surface.face_colors()
        delete_folder(folder)
        store.save_segments(folder, segment(mesh, colors))

        yield 0.7, "Storing"
        store.save_surface(folder, surface)
        store.thumbnail(folder, frame.up, (mesh, colors))
        for number, name in enumerate(files):
            with bundle.members[name].open() as stream:
                default_storage.save(f"{folder}/source-{number}", File(stream))
        scan = Scan(
            name=data.name[:200], folder=folder, files=files, face_count=len(mesh.faces), **self.details
        )
        scan.notices = list(dict.fromkeys(surface.notices))[:50]
        store.area_shares(folder)  # read now, not inside the transaction
        split = read_split(bundle, candidate.file, data.name)
        file_scan(scan, self.project, self.scene, self.author, frame, data.annotation, data.alignment)
        Document.objects.filter(pk=scan.scene.document_id, split="").update(split=split)
