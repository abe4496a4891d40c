"""A model's predictions: scored against approved work, or kept to be proposed to annotators."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import msgspec
from django.core.files.storage import default_storage

from annotator.core.errors import Refused
from annotator.core.text import counted
from annotator.formats.datasets.predictions import Predictions
from annotator.formats.errors import FormatError

from . import jobs
from .exports import Export
from .imports import uploaded_files
from .models import Job, Project
from .storage import delete_folder, read_file, write_file

NONE_FOUND = (
    "There are no predictions here. A scan's are in a file named like scene_00000_00.json or .txt, and "
    "manuals' in a JSON list like main_data.json."
)


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: dict[str, list[float | None]]  # None where there is nothing to measure

    def as_json(self) -> dict[str, Any]:
        """The rows as a list, since a database does not keep the order of keys."""
        return vars(self) | {"rows": [{"name": name, "values": values} for name, values in self.rows.items()]}


@dataclass
class Scoring:
    """The truth is what an export would hold."""

    export: Export
    predictions: Predictions
    split: str | None = None

    @property
    def baselines(self) -> bool:
        """With no predictions, only they are scored."""
        return not self.predictions.scans and not self.predictions.manuals

    def rows_among[R: Any](self, rows: Iterable[R], predicted: Iterable[str]) -> list[R]:
        """Those to score: all of the split, or else all that are predicted."""
        names = set(predicted)
        if not names:
            return []
        rows = [row for row in rows if not row.document.original_id]
        self.export.notices += unknown_notice(names, rows)
        if not self.split:
            return [row for row in rows if row.export_id in names]
        return [row for row in rows if row.document.parent.split == self.split]

    def run(self) -> dict[str, Any]:
        _use_export_ids(self.export.project, self.predictions)
        export, predicted = self.export, {*self.predictions.scans, *self.predictions.manuals}
        tables = [table for each in HOOKS.values() for table in each.score(self)]
        if not export.exported and export.left_out:
            raise Refused("None of these is approved yet. Approve some work, or include unapproved work.")
        if not export.exported:
            cause = (
                f"Nothing of this kind has been exported in the {self.split} split."
                if self.split
                else "There is nothing to score."
            )
            raise Refused(" ".join([cause, *export.notices]))
        if predicted and (missed := [name for name in export.exported if name not in predicted]):
            export.notices.append(f"These have no predictions, and count as missed: {listed(missed)}.")
        outcome = export.outcome()
        return {"tables": [each.as_json() for each in tables], "scored": outcome.pop("exported"), **outcome}


@dataclass(frozen=True)
class PredictionHooks:
    score: Callable[[Scoring], list[Table]]
    # Each scan or manual of the project that has predictions, with them. It refuses those that do not fit.
    checked: Callable[[Project, Predictions], Iterable[tuple[Any, msgspec.Struct]]]
    # Export ids, by the other names that some format gives.
    other_names: Callable[[Project], dict[str, str]] = lambda project: {}


HOOKS: dict[str, PredictionHooks] = {}  # by document kind


def _use_export_ids(project: Project, predictions: Predictions) -> None:
    for hooks in HOOKS.values():
        predictions.take_names(hooks.other_names(project))


def require_some(predictions: Predictions) -> Predictions:
    if not predictions.scans and not predictions.manuals:
        raise Refused(NONE_FOUND)
    return predictions


def keep(project: Project, predictions: Predictions, report: jobs.Report) -> dict[str, Any]:
    """They replace the earlier ones of each scan or manual. Nothing is kept unless all are sound."""
    _use_export_ids(project, predictions)
    count, rows = len(predictions.scans) + len(predictions.manuals), []
    for is_sound in (False, True):
        for done, (row, prediction) in enumerate(
            each for hooks in HOOKS.values() for each in hooks.checked(project, predictions)
        ):
            report((is_sound + done / count) / 2, f"{'Keeping' if is_sound else 'Checking'} {row.export_id}")
            if is_sound:
                store(row, prediction)
                rows.append(row)
    notices = unknown_notice({*predictions.scans, *predictions.manuals}, rows)
    if not rows:
        raise Refused(notices[0])
    return {"kept": [row.export_id for row in rows], "notices": notices}


def store(row: Any, prediction: msgspec.Struct) -> None:
    write_file(_stored_name(row), msgspec.json.encode(prediction))


def has_kept(row: Any) -> bool:
    return default_storage.exists(_stored_name(row))


def kept[R: Any](row: Any, shape: type[R]) -> R:
    if not has_kept(row):
        raise Refused(f"{row.export_id} has no predictions. An admin can add some on the Models page.")
    return msgspec.json.decode(read_file(_stored_name(row)), type=shape)


def _stored_name(row: Any) -> str:
    """A second annotator's copy shares its original's folder, but gets no predictions."""
    return f"{row.folder}/predictions-{row.document_id}.json"


def unknown_notice(names: set[str], rows: Iterable[Any]) -> list[str]:
    unknown = sorted(names - {row.export_id for row in rows})
    return [f"The project has no {listed(unknown)}."] * bool(unknown)


def listed(names: list[str]) -> str:
    return ", ".join(names)


def summary(outcome: dict[str, Any]) -> str:
    if "kept" in outcome:
        names = (
            listed(outcome["kept"])
            if len(outcome["kept"]) <= 8
            else counted(len(outcome["kept"]), "document")
        )
        return f"Kept predictions for {names}. Annotators are offered them on opening each."
    scored, left_out = counted(len(outcome["scored"]), "document"), len(outcome["left_out"])
    return f"Scored {scored}." + f" Left out {left_out}, not approved." * bool(left_out)


def _run(job: Job, report: jobs.Report) -> str:
    given = job.arguments
    try:
        with ExitStack() as archives:
            bundle, errors = uploaded_files(job, archives)
            if errors:
                raise errors[0]
            predictions = require_some(Predictions.among(bundle))
            if given["action"] == "propose":
                job.result = keep(job.project, predictions, report)
            else:
                export = Export(job.project, "", given["include_unapproved"], report)
                job.result = Scoring(export, predictions, given.get("split")).run()
    except FormatError as error:
        raise Refused(str(error)) from error
    return summary(job.result)


JOB = jobs.JobKind(_run, lambda job: delete_folder(job.folder))
