import time
from collections.abc import Iterator

import cv2
import numpy as np

from annotator.formats.datasets.ikea import indices_in
from annotator.geometry import Pose, solve_pose

from .figures import Figure
from .ikea import FOLDER, imported_steps, parts_of, served, timed

NOISE = 1.5


def the_papers(points: np.ndarray, pixels: np.ndarray, size: tuple[float, float]) -> tuple[float, float]:
    """The least error of EPnP over 371 focal lengths, and the seconds spent in EPnP alone."""
    errors, spent = [], 0.0
    for focal in range(300, 4001, 10):
        intrinsic = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])
        began = time.perf_counter()
        _, turn, shift = cv2.solvePnP(points, pixels, intrinsic, np.zeros(4), flags=cv2.SOLVEPNP_EPNP)
        spent += time.perf_counter() - began
        projected = cv2.projectPoints(points, turn, shift, intrinsic, np.zeros(4))[0][:, 0]
        errors.append(np.sqrt(((projected - pixels) ** 2).sum(axis=1).mean()))
    return float(np.nanmin(errors)), spent


def measure() -> Iterator[Figure]:
    random, rows = np.random.default_rng(0), list[tuple[float, ...]]()
    with served(FOLDER) as (admin, manuals):
        for manual, entry, step, _, pieces in imported_steps(admin, manuals):
            for name, intrinsic, extrinsic, piece in zip(
                step.parts, step.intrinsics, step.extrinsics, pieces, strict=True
            ):
                vertices = np.unique(
                    np.concatenate([parts_of(entry)[i].vertices for i in indices_in(name)]), axis=0
                )
                points = random.permutation(vertices)[: random.integers(5, 19)]
                pixels = Pose(np.array(intrinsic), np.array(extrinsic), 0).project(points)[:, :2]
                pixels = pixels + random.normal(0, NOISE, pixels.shape)
                size = 2 * intrinsic[0][2], 2 * intrinsic[1][2]
                pairs = [
                    {"point": a, "pixel": b} for a, b in zip(points.tolist(), pixels.tolist(), strict=True)
                ]
                request = f"manuals/{manual['id']}/pose/", {"piece": piece["id"], "pairs": pairs}
                if not rows:
                    solve_pose(points, pixels, size)
                    admin.post(*request)
                began = time.perf_counter()
                error = solve_pose(points, pixels, size).rms
                rows.append(
                    (
                        error,
                        time.perf_counter() - began,
                        *the_papers(points, pixels, size),
                        timed(admin, *request)[1],
                    )
                )
    errors, times, their_errors, their_times, calls = np.array(rows).T
    yield Figure(
        "solve_pose against the paper's search, total time",
        their_times.sum() / times.sum(),
        "x faster",
        1,
        at_least=10,
    )
    yield Figure(
        f"Pieces of {len(rows)} with a higher reprojection error",
        (errors > their_errors + 1e-6).sum(),
        at_most=0,
    )
    yield Figure("Mean reprojection error", errors.mean(), "px", their_errors.mean())
    yield Figure("The REST call with overlay and IoU, p95", np.percentile(calls, 95), "ms", at_most=50)
