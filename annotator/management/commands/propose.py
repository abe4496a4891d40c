from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.management.base import JoineryCommand, project_named
from annotator.management.predicting import predictions_in
from annotator.projects.predictions import keep, summary


class Command(JoineryCommand):
    help = "Keeps a model's predictions, for annotators to accept as proposals."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--project", required=True, metavar="NAME")

    def handle(self, *, paths: list[Path], project: str, **_: Any) -> None:
        with predictions_in(paths) as predictions:
            outcome = keep(project_named(project), predictions, lambda progress, message: None)
        self.stdout.write("\n".join([*outcome["notices"], summary(outcome)]))
