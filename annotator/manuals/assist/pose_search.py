"""Poses without keypoints: the job that searches for them, and the request that refines a rough one.

The method is in `geometry.pose.search` and `geometry.pose.whole_step`. This module reads their inputs from
the manual, a step at a time. It saves no pose: the results are proposals, which the page turns into edits.
"""

from collections.abc import Callable, Iterator
from typing import Any
from uuid import UUID

import msgspec
import numpy as np

from annotator.core.errors import Refused
from annotator.geometry import Mesh, Pose, PoseError, refine_pose
from annotator.geometry.pose.search import Search
from annotator.geometry.pose.whole_step import Member, pose_together
from annotator.projects import jobs
from annotator.projects.models import Job, User

from .. import store
from ..models import Manual, Page
from ..records import FACES, PoseRecord
from ..tools.masks_and_poses import Fit, Subject, as_arrays, as_pose, live, read_array, sound_pose
from ..tools.painting import Canvas

KIND = "poses"


class Found(msgspec.Struct):
    """A piece's poses, best first, with their IoUs; or the `problem` that prevents any."""

    piece: UUID
    poses: list[PoseRecord]
    ious: list[float]
    problem: str | None = None


def start(manual: Manual, author: User, pieces: list[UUID] | None) -> Job:
    """Queues a search for these pieces; by default, for all that have a mask and no pose."""
    ids = {kind: {row.uuid for row in live(manual, kind)} for kind in ("piece", "mask", "pose")}
    wanted = (ids["piece"] & ids["mask"]) - ids["pose"] if pieces is None else set(pieces)
    if unknown := wanted - ids["piece"]:
        raise Refused(f"This manual has no piece {min(unknown)}.")
    if not wanted:
        raise Refused("No piece has a mask but no pose. Paint masks first, or ask for one piece's poses.")
    return start_anew(manual, author, KIND, "Poses", {"pieces": sorted(map(str, wanted))})


def start_anew(manual: Manual, author: User, kind: str, what: str, arguments: dict[str, Any]) -> Job:
    """Queues a job on the manual, in place of this person's finished ones of its kind."""
    ended = Job.objects.filter(kind=kind, author=author, status__in=(Job.Status.DONE, Job.Status.FAILED))
    jobs.discard(ended.filter(arguments__manual=manual.pk))
    title, arguments = f"{what} for {manual.export_id}", arguments | {"manual": manual.pk}
    return jobs.start(Job(project=manual.project, author=author, kind=kind, title=title, arguments=arguments))


def run(job: Job, report: jobs.Report) -> str:
    manual, wanted = Manual.objects.get(pk=job.arguments["manual"]), set(map(UUID, job.arguments["pieces"]))
    rows, slots = live(manual, "part", "step", "piece", "pose"), read_array(manual, FACES, manual.face_count)
    saved = {row.uuid: as_pose(msgspec.convert(row.fields, PoseRecord)) for row in rows if row.kind == "pose"}
    steps: dict[str, list[UUID]] = {}
    for row in (row for row in rows if row.kind == "piece"):
        steps.setdefault(row.fields["step"], []).append(row.uuid)
    found: list[Found] = []
    for pieces in (pieces for pieces in steps.values() if wanted.intersection(pieces)):

        def report_piece(done: int, before: int = len(found)) -> None:
            report((before + done) / len(wanted), f"Posing piece {before + done + 1} of {len(wanted)}")

        subjects = [Subject(manual, rows, piece, slots) for piece in pieces]
        found += _pose_step(subjects, wanted, saved, report_piece)
    job.result = {"pieces": msgspec.to_builtins(found)}
    return f"Found poses for {sum(bool(each.poses) for each in found)} of {len(wanted)} pieces."


def _pose_step(
    subjects: list[Subject], wanted: set[UUID], saved: dict[UUID, Pose], report: Callable[[int], None]
) -> Iterator[Found]:
    """Pieces that have a pose already guide the wanted ones."""
    members: dict[Subject, Member] = {}
    for subject in (each for each in subjects if each.id in wanted or each.id in saved):
        try:
            known = None if subject.id in wanted else saved[subject.id]
            search = Search(subject.solid, subject.mask, *_drawing_and_covers(subject), known)
            members[subject] = Member(search, search.at(known) if known else None)
        except (PoseError, Refused) as error:
            if subject.id in wanted:
                yield Found(subject.id, [], [], str(error))
    for subject, poses in zip(members, pose_together(list(members.values()), report), strict=True):
        if subject.id in wanted:
            poses = [with_page_principal_point(subject.page, subject.solid, pose) for pose in poses]
            records = [
                PoseRecord(each.intrinsic.tolist(), each.extrinsic.tolist(), lead=each.lead) for each in poses
            ]
            problem = None if poses else "No pose of this piece comes near its mask. Check its parts."
            yield Found(subject.id, records, [subject.iou(pose) or 0 for pose in poses], problem)


def refine(manual: Manual, piece: UUID, camera: PoseRecord) -> Fit:
    """Snaps a rough camera onto the drawing, within what the piece's keypoints allow.

    If the piece has no mask, the drawing's regions under the pose stand in for one.
    """
    subject, pose = Subject.of(manual, piece), sound_pose(camera)
    keypoints = sorted(
        (row.fields for row in live(manual, "keypoint") if row.fields["piece"] == str(piece)),
        key=lambda fields: fields["order"],
    )
    pairs = as_arrays(
        [(each["point"], each["pixel"]) for each in keypoints if each.get("point") and each.get("pixel")]
    )
    has_mask = subject.mask.any()
    # With no painted mask, one is guessed from the pose. A second round guesses it from the refined pose.
    for _ in range(1 if has_mask else 2):
        mask = subject.mask if has_mask else Canvas(subject).under(pose)
        if not mask.any():
            raise Refused(
                "The piece covers none of the drawing's regions. Drag it closer, or paint its mask."
            )
        try:
            pose = refine_pose(subject.solid, pose, mask, *_drawing_and_covers(subject), pairs)
        except PoseError as error:
            raise Refused(str(error)) from error
    return subject.fit(with_page_principal_point(subject.page, subject.solid, pose), *pairs)


def _drawing_and_covers(subject: Subject) -> tuple[np.ndarray, np.ndarray]:
    """The page in grey, and the mask of the step's other pieces."""
    return store.grey_page(subject.manual, subject.step.page), (subject.masks > 0) & ~subject.mask


def with_page_principal_point(page: Page, mesh: Mesh, pose: Pose) -> Pose:
    """Moves the principal point to the page's true middle, in place, and shifts the piece to match.

    The search uses the middle of the page's picture, whose size is rounded to whole pixels.
    """
    middle = np.array([page.width, page.height]) / 2
    depth = pose.project(mesh.vertices.mean(axis=0, keepdims=True))[0, 2]
    pose.extrinsic[:2, 3] += (pose.intrinsic[:2, 2] - middle) * depth / pose.intrinsic[0, 0]
    pose.intrinsic[:2, 2] = middle
    return pose
