import time
from collections.abc import Iterator

import numpy as np

from annotator.formats.datasets.ikea import indices_in
from annotator.formats.pages.pdf import Pdf
from annotator.geometry import Mesh, Pose, poses_from_mask, refine_pose
from annotator.geometry.mesh.triangles import joined
from annotator.geometry.pose.projection import iou, silhouette
from tests.harness.manuals import as_pose, rotation_error

from .figures import Figure
from .ikea import FOLDER, entries, imported_steps, masks_of, parts_of, served

MAX_ROTATION_ERROR = 0.02  # of the diagonal


def judged(mesh: Mesh, mask: np.ndarray, theirs: Pose, poses: list[Pose]) -> tuple[float, bool, bool]:
    """The first pose's IoU; whether it is turned as the dataset's is; and whether any of three is."""
    alike = [rotation_error(mesh, pose, theirs) < MAX_ROTATION_ERROR for pose in poses[:3]]
    return iou(silhouette(mesh, poses[0], mask.shape), mask) if poses else 0, any(alike[:1]), any(alike)


def measure() -> Iterator[Figure]:
    rows, pieces = [], {}
    for entry in entries():
        name = f"{entry.category}/{entry.name}"
        pdf = Pdf(name, (FOLDER / f"pdfs/{name}/0.pdf").read_bytes())
        for step in entry.steps:
            drawing, masks = pdf.grey(step.page_id - 1), masks_of(step)
            for i, piece in enumerate(step.parts):
                mesh, mask = joined([parts_of(entry)[k] for k in indices_in(piece)]), masks == i + 1
                theirs = Pose(np.array(step.intrinsics[i]), np.array(step.extrinsics[i]), 0)
                pieces[step.step_id_global, i] = mesh, theirs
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

    together, found = [], dict[str, list]()
    with served(FOLDER) as (admin, manuals):
        steps = list(imported_steps(admin, manuals))
        for manual in manuals:
            wanted = [piece["id"] for each, *_, own in steps if each is manual for piece in own]
            job = admin.finished(admin.post(f"manuals/{manual['id']}/poses/", {"pieces": wanted}))
            found |= {each["piece"]: each["poses"] for each in job["result"]["pieces"]}
    for _, _, step, _, records in steps:
        for i, record in enumerate(records):
            (mesh, theirs), poses = pieces[step.step_id_global, i], list(map(as_pose, found[record["id"]]))
            together.append(judged(mesh, masks_of(step) == i + 1, theirs, poses))
    overlap, first, three = np.mean(together, axis=0)
    yield Figure(
        "Whole manuals through REST, each step's pieces together: mean IoU", overlap, baseline=people
    )
    yield Figure("One of the first three is turned as the dataset's", 100 * three, "%")
    yield Figure("The first is", 100 * first, "%")
