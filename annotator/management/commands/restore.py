from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.hosting.backups import restore
from annotator.management.base import JoineryCommand


class Command(JoineryCommand):
    help = "Fills a new, empty installation from a backup, which may come from another kind of database."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **_: Any) -> None:
        self.stdout.write(f"Restored {restore(file)}.")
