"""The demo project: one kitchen, scanned twice, and a stool with its manual."""

import io
from functools import partial

import numpy as np

from annotator.formats.annotation import Alignment, Annotation
from annotator.formats.bundle import Bundle, Member
from annotator.formats.datasets.multiscan import write_untextured
from annotator.formats.discovery import find_scans
from annotator.formats.errors import FormatError
from annotator.formats.surface import Surface
from annotator.manuals.imports.importer import import_manuals
from annotator.projects import jobs
from annotator.projects.imports import Intake, Source
from annotator.projects.models import Job, Project
from annotator.projects.people import create_project
from annotator.scans.imports.importer import Importer
from annotator.scans.imports.uploads import scans_folder

NAME = "Demo"
NOTES = (
    "Labels, boxes and joints come from the generator.",
    "The same kitchen with a door and a drawer open and some things moved. Yours to annotate.",
)


def start_demo() -> None:
    if not Project.objects.filter(name=NAME).exists():
        project = create_project(NAME, "A generated kitchen and stool to try the tools on.")
        jobs.start(Job(project=project, kind="demo", title="The demo kitchen and stool"))


def kitchen_files(rescan: bool, voxel: float = 0.02, annotated: bool = True) -> dict[str, bytes]:
    """The kitchen as a MultiScan folder."""
    from .kitchen import kitchen  # only the first start needs it

    mesh, annotation = kitchen(rescan, voxel)
    if not annotated:
        annotation = Annotation([], np.full(len(mesh.faces), -1))
    return dict(write_untextured(f"scene_00000_{int(rescan):02d}", Surface(mesh), annotation, Alignment()))


def build_demo(job: Job, report: jobs.Report) -> str:
    for number, notes in enumerate(NOTES):
        report(number / 2, "Generating the kitchen")
        files = kitchen_files(rescan=bool(number), annotated=not number)
        bundle = _bundle(files)
        details = {"room_type": "kitchen", "source": "Joinery's generator", "licence": "MIT", "notes": notes}
        importer = Importer(job.project, details=details, folder=f"{scans_folder(job)}-{number}")
        for scan in importer.run(bundle, find_scans(bundle, bundle.members)[0]):
            if isinstance(scan, FormatError):
                raise scan
            scan.name, scan.scene.name = ("Kitchen, annotated", "Kitchen, to annotate")[number], "Kitchen"
            # Other datasets have a scene 0 too, and it is not this room.
            scan.scene.imported_number = None if number else 0
            scan.save()
            scan.scene.save()
    report(0.95, "Drawing the stool's manual")
    _add_stools(job)
    return "The demo is ready."


def _add_stools(job: Job) -> None:
    from .stool import stool_dataset, stool_files

    for name, files, notes in (
        ("stool", stool_files(), "Yours to annotate."),
        ("stool_annotated", stool_dataset(), "Steps, strokes, masks and poses come from the generator."),
    ):
        details = {"category": "Chair", "name": name, "source": "Joinery's generator", "licence": "MIT"}
        intake = Intake(job.project, details=details | {"notes": notes}, key=f"{job.id}-{name}")
        for outcome in import_manuals(intake, [Source(_bundle(files), list(files))]):
            if isinstance(outcome, FormatError):
                raise outcome


def _bundle(files: dict[str, bytes]) -> Bundle:
    return Bundle({name: Member(len(data), partial(io.BytesIO, data)) for name, data in files.items()})
