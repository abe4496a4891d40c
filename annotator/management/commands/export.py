from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from annotator.management.base import JoineryCommand
from annotator.projects.exports import FORMATS, Export, write_folder
from annotator.projects.models import Project


class Command(JoineryCommand):
    help = "Writes a project's dataset into a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", required=True, metavar="NAME")
        parser.add_argument("--format", required=True, choices=sorted(FORMATS))
        parser.add_argument("--out", required=True, type=Path, metavar="DIR")
        parser.add_argument(
            "--include-unapproved", action="store_true", help="export the latest state of everything"
        )

    def handle(self, *, project: str, format: str, out: Path, include_unapproved: bool, **_: Any) -> None:
        found = Project.objects.filter(name=project.strip(), deleted_at=None).first()
        if found is None:
            names = (
                ", ".join(
                    Project.objects.filter(deleted_at=None).order_by("name").values_list("name", flat=True)
                )
                or "none"
            )
            raise CommandError(f'There is no project "{project}". The projects are: {names}.')
        export = Export(found, format, include_unapproved, lambda _, message: self.stdout.write(message))
        try:
            write_folder(export, out)
        except OSError as error:
            raise CommandError(f"{error.filename or out}: {error.strerror}.") from error
        for line in (
            *export.notices,
            *(f"{name} is not approved." for name in export.left_out),
            export.summary(),
        ):
            self.stdout.write(line)
