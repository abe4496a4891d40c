import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.management.base import JoineryCommand, project_named
from annotator.management.predicting import predictions_in
from annotator.projects.exports import SHARES, Export
from annotator.projects.predictions import Scoring, summary


class Command(JoineryCommand):
    help = "Scores a model's predictions against a project's approved work."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths",
            nargs="*",
            type=Path,
            metavar="PATH",
            help="with none, the baselines for plans are scored",
        )
        parser.add_argument("--project", required=True, metavar="NAME")
        parser.add_argument("--split", choices=list(SHARES), help="score all of it, predicted or not")
        parser.add_argument(
            "--include-unapproved", action="store_true", help="score against the latest state of everything"
        )
        parser.add_argument("--json", action="store_true", dest="as_json", help="print JSON")

    def handle(
        self,
        *,
        paths: list[Path],
        project: str,
        split: str | None,
        include_unapproved: bool,
        as_json: bool,
        **_: Any,
    ) -> None:
        export = Export(project_named(project), "", include_unapproved, lambda progress, message: None)
        with predictions_in(paths) as predictions:
            outcome = Scoring(export, predictions, split).run()
        if as_json:
            return self.stdout.write(json.dumps(outcome, indent=2))
        for table in outcome["tables"]:
            self.stdout.write(_as_text(**table))
        self.stdout.write("\n".join([*outcome["notices"], summary(outcome)]))


def _as_text(title: str, columns: list[str], rows: list[dict[str, Any]]) -> str:
    lines = [[title, *columns]]
    lines += [
        [row["name"], *("-" if each is None else f"{each:.3f}" for each in row["values"])] for row in rows
    ]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return (
        "".join(
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=True)]) + "\n"
            for name, *cells in lines
        )
        + "\n"
    )
