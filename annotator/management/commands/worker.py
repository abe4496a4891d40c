import os
import sys
import threading
from argparse import ArgumentParser
from typing import Any

from django.core.management import call_command

from annotator.management.base import JoineryCommand
from annotator.scans.warming import warm_import


class Command(JoineryCommand):
    help = "Runs jobs. `serve` starts one of these itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--with-parent", action="store_true", help="stop when standard input closes")

    def handle(self, *, with_parent: bool, **_: Any) -> None:
        if with_parent:
            threading.Thread(target=_stop_with_parent, daemon=True).start()
        if hasattr(os, "nice"):
            os.nice(5)  # saving an edit comes before any job
        warm_import()
        call_command(
            "db_worker", interval=0.1, startup_delay=False, reload=False, verbosity=0, skip_checks=True
        )


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the server ends, however it ends
    os._exit(0)
