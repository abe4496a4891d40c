from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError

from annotator.core.text import counted
from annotator.formats.bundle import Bundle, unzip
from annotator.formats.discovery import Skipped
from annotator.formats.errors import FormatError
from annotator.formats.meshes.readers import suffix
from annotator.management.base import JoineryCommand
from annotator.projects import imports
from annotator.projects.imports import Intake, Source
from annotator.projects.models import Project
from annotator.projects.people import create_project
from annotator.scans.filing import create_scene
from annotator.scans.imports.importer import DETAILS
from annotator.scans.models import Scan
from annotator.scans.refining import LONGEST_EDGE, SHORTEST_EDGE


class Command(JoineryCommand):
    help = "Adds scans (meshes, captures, MultiScan) and manuals (PDF or SVG with a model, IKEA-Manual)."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--project", required=True, metavar="NAME", help="made if it is new")
        parser.add_argument(
            "--scene", metavar="NAME", help="file all as scans of this one room, made if it is new"
        )
        parser.add_argument("--category", default="", metavar="TEXT", help="a manual's, such as Chair")
        parser.add_argument("--name", default="", metavar="TEXT", help="a manual's")
        parser.add_argument("--again", action="store_true", help="also import what the project has already")
        parser.add_argument(
            "--edge", type=float, metavar="METRES", help="divide scans' triangles until no edge is longer"
        )
        for name in DETAILS:
            parser.add_argument(f"--{name.replace('_', '-')}", default="", metavar="TEXT")

    def handle(self, *, paths: list[Path], project: str, scene: str | None, **options: Any) -> None:
        if (edge := options["edge"]) is not None and not SHORTEST_EDGE <= edge <= LONGEST_EDGE:
            raise CommandError(f"--edge is in metres, from {SHORTEST_EDGE:g} to {LONGEST_EDGE:g}. Try 0.02.")
        details = {name: options[name] for name in DETAILS}
        naming = {name: options[name] for name in ("category", "name")}
        try:
            for name, value in (*details.items(), ("name", scene or "-")):
                Scan._meta.get_field(name).run_validators(value)  # type: ignore[union-attr]
            Project(name=project.strip()).clean_fields()
        except ValidationError as error:
            raise CommandError(f"A name or detail cannot be used: {' '.join(error.messages)}") from error
        existing = Project.objects.filter(name=project.strip()).first()
        if existing and existing.deleted_at:
            raise CommandError(
                f'The project "{existing.name}" is in the bin. Restore it, or choose another name.'
            )
        target = existing or create_project(project.strip())
        room = (
            (target.scenes.exclude(number=None).filter(name=scene).first() or create_scene(target, scene))
            if scene
            else None
        )

        failures = 0
        with ExitStack() as archives:
            found = list(self._sources(paths, archives))
            intake = Intake(target, None, details | naming, room.pk if room else None, self._show)
            intake.again, intake.edge = options["again"], edge
            outcomes = imports.run(intake, [each for each in found if isinstance(each, Source)])
            for outcome in chain((each for each in found if isinstance(each, FormatError)), outcomes):
                self._show(1, "")
                if isinstance(outcome, Skipped):
                    self.stdout.write(f"Skipped {outcome}")
                elif isinstance(outcome, FormatError):
                    failures += 1
                    self.stderr.write(str(outcome))
                elif not outcome.is_new:
                    self.stdout.write(f"Passed over {outcome.summary} To import it anyway, use --again.")
                else:
                    self.stdout.write("\n  Notice: ".join([outcome.summary, *outcome.notices]))
        if room and not room.scans.exists() and not room.retired_numbers:
            room.document.delete()
        if not existing and not target.documents.exists():
            target.delete()
        if failures:
            raise CommandError(f"{counted(failures, 'file')} could not be imported.")

    def _show(self, progress: float, message: str) -> None:
        """On one line of a terminal, since a capture takes minutes. An empty message clears it."""
        if self.stdout.isatty():
            self.stdout.write(f"\r\x1b[K{message and f'{progress:4.0%} {message[:70]}'}", ending="")
            self.stdout.flush()

    def _sources(self, paths: list[Path], archives: ExitStack) -> Iterator[Source | FormatError]:
        files: dict[Path, list[str]] = {}
        for path in paths:
            try:
                if path.is_dir():
                    yield from self._everything_in(
                        Bundle.of_folder(path), str(path), path.resolve(), archives
                    )
                elif not path.is_file():
                    raise FormatError(str(path), "there is no such file or folder.")
                elif suffix(path.name) == ".zip":
                    bundle = Bundle(unzip(path.name, archives.enter_context(path.open("rb"))))
                    yield from self._everything_in(bundle, str(path), path.absolute().parent, archives)
                else:
                    files.setdefault(path.absolute().parent, []).append(path.name)
            except FormatError as error:
                yield error
        for folder, names in files.items():
            # A mesh may use what lies beside it or just below, but nothing above.
            yield Source(Bundle.of_folder(folder, names), names, list(names), folder.as_posix())

    def _everything_in(
        self, bundle: Bundle, name: str, place: Path, archives: ExitStack
    ) -> Iterator[Source | FormatError]:
        if not bundle.members:
            raise FormatError(name, "it holds no files.")
        zipped = [
            member for member in bundle.members if suffix(member) == ".zip" and ".zip/" not in member.lower()
        ]
        yield Source(
            bundle, [member for member in bundle.members if member not in zipped], [], place.as_posix()
        )
        for archive in zipped:
            try:
                inner = Bundle(unzip(archive, archives.enter_context(bundle.open(archive))))
                yield from self._everything_in(inner, archive, place, archives)
            except FormatError as error:
                yield error
