"""What the Motion tab asks about simulators: a part's inside, a label's physics, and a trial of the room."""

from dataclasses import replace
from functools import partial
from typing import Literal
from uuid import UUID

import msgspec
import numpy as np

from annotator.core.errors import Refused
from annotator.core.text import counted
from annotator.documents.reading import read_state
from annotator.formats.annotation import Annotation, Physics
from annotator.formats.simulators import trial
from annotator.formats.simulators.rig import inside_in, rigs
from annotator.formats.simulators.scene import build_scene
from annotator.formats.surface import Surface
from annotator.geometry.mesh.frames import local_origin
from annotator.geometry.physics.insides import Sizes
from annotator.geometry.physics.oriented_boxes import Boxes
from annotator.projects import jobs
from annotator.projects.models import Job, User
from annotator.projects.vocabulary import substances_of

from ..layout import Defaults, Layout
from ..models import Scan, live_scans
from ..records import JointRecord
from .selections import upright_mesh

KIND = "trial"


class MadeUpInside(msgspec.Struct):
    """In metres with Z up. A board is a matrix, by columns, that takes the cube from -1 to 1 to its place."""

    kind: Literal["door", "drawer"]
    proposed: Sizes
    moving: list[list[float]]  # with the part, from where it was scanned
    fixed: list[list[float]]


class InsideAnswer(msgspec.Struct):
    """Null for what has none, such as a knob."""

    inside: MadeUpInside | None


class TrialFinding(msgspec.Struct):
    """`value` is that at which a joint stops, in radians or metres."""

    kind: Literal["drifts", "blocked", "attached"]
    label: UUID
    text: str
    value: float | None


class Trial(msgspec.Struct):
    """What MuJoCo made of the scan at a revision."""

    revision: int
    findings: list[TrialFinding]


class LatestTrial(msgspec.Struct):
    trial: Trial | None


def inside_of_part(scan: Scan, label: UUID, joint: JointRecord) -> InsideAnswer:
    layout = _layout(scan)
    index, annotation = _settled(layout, label)
    choices = msgspec.structs.replace(layout.labels[index].inside, off=False)
    inside = inside_in(layout.mesh, annotation, index, joint.joint().transformed(layout.frame), choices)
    if inside is None:
        return InsideAnswer(None)
    moving = Boxes.joined([inside.back, inside.tray])
    return InsideAnswer(
        MadeUpInside(inside.kind, inside.proposed, _matrices(moving), _matrices(inside.cavity))
    )


def _matrices(boxes: Boxes) -> list[list[float]]:
    columns = np.tile(np.eye(4), (len(boxes), 1, 1))
    columns[:, :3, :3], columns[:, 3, :3] = boxes.axes * boxes.halves[..., None], boxes.centers
    return columns.reshape(-1, 16).tolist()


def default_physics(scan: Scan, label: UUID) -> Physics:
    """What holds for a label while nothing is typed for it. A field that does not apply is left out."""
    layout = _layout(scan)
    index, annotation = _settled(layout, label)
    owner, substances = annotation.owner(index), substances_of(layout.defaults.categories.values())
    annotation.labels[owner].box, annotation.labels[index].physics = layout.box(owner), Physics()
    (rig,) = rigs(Surface(layout.mesh), annotation, substances, owners=[owner])
    link = next(each for each in rig.links if each.index == index)
    damping, friction = link.resistance() if link.joint else (None, None)
    return Physics(link.moved_inertia().mass if index == owner else None, link.friction, damping, friction)


def _layout(scan: Scan) -> Layout:
    return Layout(read_state(scan.document), upright_mesh(scan), Defaults.of(scan.scene.project))


def _settled(layout: Layout, label: UUID) -> tuple[int, Annotation]:
    """The label's index, and an annotation that gives its object a mobility and bases, as exports do."""
    if label not in layout.ids or not layout.members(index := layout.ids.index(label)):
        raise Refused("Paint the label first.")
    labels, owner = [replace(each) for each in layout.labels], layout.annotation.owner(index)
    labels[owner].mobility = labels[owner].mobility or layout.defaults.mobility(labels[owner].category)
    for part, base in layout.bases(owner).items():
        labels[part].base = base
    return index, replace(layout.annotation, labels=labels)


def start_trial(scan: Scan, author: User) -> Job:
    jobs.discard(Job.objects.filter(kind=KIND, author=author, arguments__scan=scan.pk))
    job = Job(
        project=scan.scene.project, author=author, kind=KIND, title=scan.name, arguments={"scan": scan.pk}
    )
    return jobs.start(job)


def latest_trial(scan: Scan, author: User) -> Trial | None:
    done = Job.objects.filter(kind=KIND, author=author, arguments__scan=scan.pk, status=Job.Status.DONE)
    job = done.order_by("created_at").last()
    return msgspec.convert(job.result, Trial) if job else None


def run_trial(job: Job, report: jobs.Report) -> str:
    if not trial.has_mujoco():
        raise Refused(trial.MISSING)
    scan = live_scans().filter(pk=job.arguments["scan"]).first()
    if scan is None:
        raise Refused("The scan has been deleted.")

    def step(start: float, length: float, message: str, share: float) -> None:
        report(start + length * share, message)

    report(0, "Reading the scan")
    layout, shift = _layout(scan), np.eye(4)
    shift[:3, 3] = -local_origin(layout.mesh)
    scene = build_scene(
        "trial",
        Surface(layout.mesh).transformed(shift),
        layout.completed([], scan.name).transformed(shift),
        substances_of(layout.defaults.categories.values()),
        partial(step, 0.1, 0.7, "Making collision shapes"),
    )
    faults = list(trial.findings(scene, partial(step, 0.8, 0.2, "Pushing each joint")))
    findings = [
        TrialFinding(each.kind, layout.ids[each.link.index], f"{each.text}.", each.value)
        for each in (*faults, *trial.attachments(scene))
        if each.link.index is not None
    ]
    job.result = msgspec.to_builtins(Trial(layout.state.revision, findings))
    return f"MuJoCo found {counted(len(faults), 'fault')}."
