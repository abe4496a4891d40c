from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.core.errors import Refused
from annotator.hosting.backups import back_up
from annotator.management.base import JoineryCommand
from annotator.projects.models import Project


class Command(JoineryCommand):
    help = "Writes the database and all files to one archive. The server may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="such as joinery-backup.zip")

    def handle(self, *, file: Path, **_: Any) -> None:
        # A scheduled job without the server's environment must not replace a good backup with an empty one.
        if not Project.objects.exists():
            raise Refused("There is no project here to back up. Check JOINERY_DATA and DATABASE_URL.")
        self.stdout.write(f"Saved {back_up(file)} to {file}")
