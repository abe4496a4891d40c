from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError

from annotator.formats.bundle import Bundle, unzip
from annotator.formats.discovery import Candidate, Skipped, find_scans
from annotator.formats.errors import FormatError
from annotator.formats.meshes import suffix
from annotator.management.base import JoineryCommand
from annotator.projects.models import Project
from annotator.projects.people import create_project
from annotator.scans.annotations import frame_of
from annotator.scans.filing import create_scene
from annotator.scans.importing import DETAILS, Importer
from annotator.scans.models import Scan

UNITS = {1.0: "metres", 0.01: "centimetres", 0.001: "millimetres"}


class Command(JoineryCommand):
    help = "Adds meshes, zip archives and MultiScan folders to a project."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--project", required=True, metavar="NAME", help="made if it is new")
        parser.add_argument(
            "--scene", metavar="NAME", help="file all as scans of this one room, made if it is new"
        )
        for name in DETAILS:
            parser.add_argument(f"--{name.replace('_', '-')}", default="", metavar="TEXT")

    def handle(self, *, paths: list[Path], project: str, scene: str | None, **options: Any) -> None:
        details = {name: options[name] for name in DETAILS}
        try:
            for name, value in (*details.items(), ("name", scene or "-")):
                Scan._meta.get_field(name).run_validators(value)  # type: ignore[union-attr]
            Project(name=project.strip()).clean_fields()
        except ValidationError as error:
            raise CommandError(f"A name or detail cannot be used: {' '.join(error.messages)}") from error
        existing = Project.objects.filter(name=project.strip()).first()
        target = existing or create_project(project.strip())
        room = (target.scenes.filter(name=scene).first() or create_scene(target, scene)) if scene else None

        failures = 0
        for bundle, candidates, errors in self._sources(paths):
            outcomes = Importer(target, scene=room, details=details).run(bundle, candidates)
            for outcome in (each for group in (errors, outcomes) for each in group):
                if isinstance(outcome, Skipped):
                    self.stdout.write(f"Skipped {outcome}")
                elif isinstance(outcome, FormatError):
                    failures += 1
                    self.stderr.write(str(outcome))
                else:
                    self._announce(outcome)
        if room and not room.scans.exists():
            room.document.delete()
        if not existing and not target.documents.exists():
            target.delete()
        if failures:
            raise CommandError(f"{failures} file{'s' * (failures > 1)} could not be imported.")

    def _sources(self, paths: list[Path]) -> Iterator[tuple[Bundle, list[Candidate], list[FormatError]]]:
        files: dict[Path, list[str]] = {}
        for path in paths:
            try:
                if path.is_dir():
                    yield from self._everything_in(Bundle.of_folder(path), str(path))
                elif not path.is_file():
                    raise FormatError(str(path), "there is no such file or folder.")
                elif suffix(path.name) == ".zip":
                    with path.open("rb") as stream:
                        yield from self._everything_in(Bundle(unzip(path.name, stream)), str(path))
                else:
                    files.setdefault(path.absolute().parent, []).append(path.name)
            except FormatError as error:
                yield Bundle({}), [], [error]
        for folder, names in files.items():
            # A mesh may use what lies beside it or just below, but nothing above.
            bundle = Bundle.of_folder(folder, names)
            yield bundle, *find_scans(bundle, names, names)

    def _everything_in(
        self, bundle: Bundle, name: str
    ) -> Iterator[tuple[Bundle, list[Candidate], list[FormatError]]]:
        if not bundle.members:
            raise FormatError(name, "it holds no files.")
        archives = [
            member for member in bundle.members if suffix(member) == ".zip" and ".zip/" not in member.lower()
        ]
        yield bundle, *find_scans(bundle, [member for member in bundle.members if member not in archives])
        for archive in archives:
            try:
                with bundle.open(archive) as stream:
                    yield from self._everything_in(Bundle(unzip(archive, stream)), archive)
            except FormatError as error:
                yield bundle, [], [error]

    def _announce(self, scan: Scan) -> None:
        frame = frame_of(scan)
        self.stdout.write(
            f"{scan.export_id}  {scan.name}: {scan.face_count:,} faces, {frame.up} up, "
            f"{UNITS[frame.metres_per_unit]}, {scan.document.progress:.0%} labelled"
        )
        for notice in scan.notices:
            self.stdout.write(f"  Notice: {notice}")
