"""Proposals as jobs. Each is stored in its job's folder until its author asks for another of its kind."""

from collections.abc import Callable
from functools import partial
from typing import Annotated
from uuid import UUID

import msgspec
import numpy as np
from django.db.models import QuerySet

from annotator.core.errors import Refused
from annotator.documents.entries import standing
from annotator.formats.datasets.multiscan_reader import Vector
from annotator.projects import jobs
from annotator.projects.models import Job, User
from annotator.projects.storage import write_file

from ..models import Scan, live_scans
from . import one_scan, two_scans
from .from_file import from_file
from .identities import Identities
from .parts import parts
from .predicted import predicted
from .proposal import Locked, Proposal, ScanSnapshot

KIND = "proposal"
PAIRS = "None, or three or more: a point of the source and the same point here, in metres with Z up."


class Task(msgspec.Struct, tag_field="task", forbid_unknown_fields=True):
    pass


class FindStructure(Task, tag="structure"):
    """The floor, the ceiling and each wall."""


class Tidy(Task, tag="tidy"):
    """Scraps go to their neighbours and borders are smoothed, except for the `locked` labels."""

    locked: Locked = []


class FindRepeats(Task, tag="repeats"):
    """Other things like one that is painted."""

    label: UUID


class FindParts(Task, tag="parts"):
    """The doors, drawers, lids and panels of an object. With no `label`, of all objects but the `locked`."""

    label: UUID | None = None
    locked: Locked = []


class TakePredictions(Task, tag="predictions"):
    """What a model has predicted for this scan."""


class TakeFileLabels(Task, tag="file"):
    """What the scan's own file suggests: its named nodes and their animations, its groups, or its ids."""


class Comparison(Task, kw_only=True):
    source: Annotated[int, msgspec.Meta(ge=0, lt=2**62, description="Another scan of the scene.")]
    pairs: Annotated[list[tuple[Vector, Vector]], msgspec.Meta(max_length=20, description=PAIRS)] = []


class CarryOver(Comparison, tag="rescan"):
    """The alignment with another scan, and its labels, boxes and joints."""


class FitJoint(Comparison, tag="joint"):
    """The joint of a part that is painted in both scans, in different states."""

    label: UUID


AnyTask = (
    FindStructure | Tidy | FindRepeats | FindParts | TakePredictions | TakeFileLabels | CarryOver | FitJoint
)


def start(scan: Scan, author: User, task: AnyTask) -> Job:
    if isinstance(task, Comparison):
        _source(scan, author, task)
    given = msgspec.to_builtins(task)
    earlier = Job.objects.filter(kind=KIND, project=scan.scene.project_id, author=author)
    earlier = earlier.filter(arguments__scan=scan.pk, arguments__task__task=given["task"])
    jobs.discard(earlier)
    arguments = {"scan": scan.pk, "task": given}
    return jobs.start(
        Job(project=scan.scene.project, author=author, kind=KIND, title=scan.name, arguments=arguments)
    )


class Change(msgspec.Struct):
    """A scan that a proposal was made from, and its edits since. With none, the scan has left the scene."""

    scan: int
    patches: list[UUID]


def changes_since(job: Job, user: User) -> list[Change]:
    """What makes a finished job's proposal out of date. An edit that has been undone does not count."""
    own = job.arguments["scan"]
    # An earlier version's proposal does not know its revisions, so every edit counts.
    revisions = job.result.get("revisions") or {own: 0, job.arguments["task"].get("source", own): 0}
    scans = live_scans().visible_to(user).filter(scene__scans=own).in_bulk(map(int, revisions))
    changes = []
    for key, revision in revisions.items():
        if (scan := scans.get(int(key))) is None:
            changes.append(Change(int(key), []))
        elif patches := [
            each.uuid
            for each in standing(scan.document.entries.filter(revision__gt=revision).order_by("revision"))
        ]:
            changes.append(Change(scan.pk, patches))
    return changes


def stored_name(job: Job) -> str:
    return f"{job.folder}/proposal.json"


def run(job: Job, report: jobs.Report) -> str:
    scan = live_scans().filter(pk=job.arguments["scan"]).first()
    if scan is None:
        raise Refused("The scan has been deleted.")
    report(0, "Reading the scan")
    assert job.author
    proposal = _work_out(
        ScanSnapshot(scan), job.author, msgspec.convert(job.arguments["task"], AnyTask), report
    )
    write_file(stored_name(job), msgspec.json.encode(proposal))
    job.result = {"revisions": proposal.revisions}
    return proposal.summary


def _work_out(snapshot: ScanSnapshot, author: User, task: AnyTask, report: jobs.Report) -> Proposal:
    if isinstance(task, Comparison):
        source, pairs = (
            ScanSnapshot(_source(snapshot.scan, author, task)),
            np.array(task.pairs) if task.pairs else None,
        )
        snapshot.compared.append(source)
        if isinstance(task, FitJoint):
            return two_scans.joint_between(snapshot, source, task.label, pairs, report)
        return two_scans.rescan(snapshot, source, pairs, report)
    report(0.3, "Looking over the scan")
    if isinstance(task, Tidy):
        return one_scan.tidying(snapshot, task.locked)
    identities = identities_in(snapshot, author, partial(report, 0.6))
    if isinstance(task, TakePredictions):
        return predicted(snapshot, identities)
    if isinstance(task, TakeFileLabels):
        return from_file(snapshot, identities)
    if isinstance(task, FindParts):
        return parts(snapshot, identities, task.label, task.locked, report)
    if isinstance(task, FindRepeats):
        return one_scan.repeats(snapshot, identities, task.label)
    return one_scan.structure(snapshot, identities)


def identities_in(snapshot: ScanSnapshot, author: User, report: Callable[[str], None]) -> Identities:
    labelled = _siblings(snapshot.scan, author).filter(document__progress__gt=0)
    return Identities(snapshot, list(labelled.order_by("-document__progress")), report)


def _siblings(scan: Scan, author: User) -> QuerySet[Scan]:
    return live_scans().visible_to(author).filter(scene=scan.scene_id).exclude(pk=scan.pk)


def _source(scan: Scan, author: User, task: Comparison) -> Scan:
    source = _siblings(scan, author).filter(pk=task.source).first()
    if source is None:
        raise Refused("The source must be another scan of the same scene.")
    return source
