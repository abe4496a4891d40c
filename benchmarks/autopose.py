import time
from collections.abc import Iterator

import numpy as np

from annotator.formats.datasets import ikea
from annotator.geometry import Mesh, Pose, poses_from_mask, refine_pose
from annotator.geometry.mesh.triangles import joined
from annotator.geometry.pose.projection import iou, silhouette
from tests.harness.manuals import as_pose, rotation_error

from .figures import Figure
from .ikea import FOLDER, entries, imported_steps, masks_of, page_of, parts_of, served

MAX_ROTATION_ERROR = 0.02  # of the diagonal


def judged(mesh: Mesh, mask: np.ndarray, theirs: Pose, poses: list[Pose]) -> tuple[float, bool, bool]:
    """The first pose's IoU; whether it is turned as the dataset's is; and whether any of three is."""
    alike = [rotation_error(mesh, pose, theirs) < MAX_ROTATION_ERROR for pose in poses[:3]]
    return iou(silhouette(mesh, poses[0], mask.shape), mask) if poses else 0, any(alike[:1]), any(alike)


def posed_piece(entry: ikea.Entry, step: ikea.Step, position: int) -> tuple[Mesh, Pose]:
    mesh = joined([parts_of(entry)[k] for k in ikea.indices_in(step.parts[position])])
    return mesh, Pose(np.array(step.intrinsics[position]), np.array(step.extrinsics[position]), 0)


def measure() -> Iterator[Figure]:
    rows = []
    for entry in entries():
        for step in entry.steps:
            drawing, masks = page_of(entry, step), masks_of(step)
            for i in range(len(step.parts)):
                (mesh, theirs), mask = posed_piece(entry, step, i), masks == i + 1
                began = time.perf_counter()
                poses = poses_from_mask(mesh, mask, drawing)
                taken, refined = time.perf_counter() - began, refine_pose(mesh, theirs, mask, drawing)
                overlaps = (iou(silhouette(mesh, pose, mask.shape), mask) for pose in (theirs, refined))
                rows.append((*overlaps, *judged(mesh, mask, theirs, poses), taken))
    people, after, overlap, first, three, _ = np.mean(rows, axis=0)
    yield Figure(
        f"Mean IoU of {len(rows)} pieces, from no keypoints", overlap, baseline=people, at_least=0.80
    )
    yield Figure("The same after refining the dataset's pose", after, baseline=people, at_least=0.85)
    yield Figure("One of the first three is turned as the dataset's", 100 * three, "%", at_least=80)
    yield Figure("The first is", 100 * first, "%")
    yield Figure("Median time a piece", float(np.median([row[-1] for row in rows])), "s", at_most=3)

    overlap, first, three = poses_through_rest(entries())
    yield Figure(
        "Whole manuals through REST, each step's pieces together: mean IoU", overlap, baseline=people
    )
    yield Figure("One of the first three is turned as the dataset's", 100 * three, "%")
    yield Figure("The first is", 100 * first, "%")


def poses_through_rest(chosen: list[ikea.Entry]) -> np.ndarray:
    """The means of `judged`, with each manual's poses found in one job from the dataset's masks."""
    rows, found = [], dict[str, list]()
    with served(FOLDER) as (admin, manuals):
        steps = [each for each in imported_steps(admin, manuals) if each[1] in chosen]
        for manual in manuals:
            if wanted := [piece["id"] for each, *_, own in steps if each is manual for piece in own]:
                job = admin.finished(admin.post(f"manuals/{manual['id']}/poses/", {"pieces": wanted}))
                found |= {each["piece"]: each["poses"] for each in job["result"]["pieces"]}
    for _, entry, step, _, records in steps:
        for i, record in enumerate(records):
            mesh, theirs = posed_piece(entry, step, i)
            rows.append(
                judged(mesh, masks_of(step) == i + 1, theirs, list(map(as_pose, found[record["id"]])))
            )
    return np.mean(rows, axis=0)
