from argparse import ArgumentParser
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from annotator.core.text import counted
from annotator.management.base import JoineryCommand, project_named
from annotator.projects.export_folders import write_folder
from annotator.projects.exports import FORMATS, Export, NothingApproved


class Command(JoineryCommand):
    help = "Writes a project's dataset into a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", required=True, metavar="NAME")
        parser.add_argument("--format", required=True, choices=sorted(FORMATS))
        parser.add_argument("--out", required=True, type=Path, metavar="DIR")
        parser.add_argument(
            "--include-unapproved", action="store_true", help="export the latest state of everything"
        )
        parser.add_argument(
            "--every", type=int, metavar="N", help="for frames: take every Nth; by default up to 300 a scan"
        )

    def handle(
        self, *, project: str, format: str, out: Path, include_unapproved: bool, every: int | None, **_: Any
    ) -> None:
        if every is not None and (every < 1 or format != "frames"):
            raise CommandError("--every takes a number from 1, and is for the format frames.")
        say = lru_cache(maxsize=1)(self.stdout.write)  # not the same line twice running
        export = Export(
            project_named(project), format, include_unapproved, lambda _, message: say(message), every=every
        )
        try:
            removed = write_folder(export.files(), out)
        except NothingApproved as refusal:
            raise CommandError(
                "Nothing is approved yet. Approve some, or use --include-unapproved."
            ) from refusal
        except OSError as error:
            raise CommandError(f"{error.filename or out}: {error.strerror}.") from error
        for line in (
            *export.notices,
            *(f"{name} is not approved." for name in export.left_out),
            *[f"Removed {counted(removed, 'file')} of the earlier export."] * bool(removed),
            export.summary(),
        ):
            self.stdout.write(line)
