from collections.abc import Iterator
from typing import Any
from uuid import uuid4

import cv2
import numpy as np

from annotator.documents.runs import from_runs
from annotator.geometry.pose.projection import iou
from tests.harness.server import Client

from .figures import Figure
from .ikea import DENSEST, FOLDER, imported_steps, masks_of, served, timed

LEAST_REGION = 10  # pixels; nobody would click a smaller one


def made(kind: str, **fields: Any) -> dict[str, Any]:
    return {"op": "set", "kind": kind, "id": str(uuid4()), "fields": fields}


def picture_of(runs: list[int], shape: tuple[int, ...]) -> np.ndarray:
    picture = np.zeros(shape, bool)
    picture.flat[from_runs(runs, picture.size)] = True
    return picture


def background_seeds(answer: dict[str, Any], truth: np.ndarray) -> list[list[float]]:
    """A point in each filled region that is mostly background."""
    count, regions = cv2.connectedComponents(
        (~picture_of(answer["lines"], truth.shape)).view(np.uint8), connectivity=4
    )
    filled = np.any([picture_of(mask["runs"], truth.shape) for mask in answer["masks"]], axis=0)
    areas, wrong = (
        np.bincount(each.astype(int), minlength=count)
        for each in (regions.ravel(), regions[filled & (truth == 0)])
    )
    chosen = np.flatnonzero((2 * wrong > areas) & (areas >= LEAST_REGION))
    return [(np.argwhere(regions == region)[0, ::-1] + 0.5).tolist() for region in chosen if region]


def densest_page(admin: Client, manual: dict[str, Any]) -> list[float]:
    """The whole page is one step, and all its strokes are labelled, as three pieces."""
    step, bits = made("step", page=5, box=[0, 0, 794, 1123], order=0), manual["pages"][5]["bits"]
    pieces = [made("piece", step=step["id"], parts=[], order=i) for i in range(3)]
    paint = {"op": "paint", "array": f"strokes.5/{step['id']}"}
    thirds = [
        paint | {"label": piece["id"], "runs": [i * (bits // 3), bits // 3]} for i, piece in enumerate(pieces)
    ]
    base = {"id": str(uuid4()), "base": manual["revision"]}
    admin.post(f"documents/{manual['document']}/patches/", base | {"ops": [step, *pieces, *thirds]})
    return [timed(admin, f"manuals/{manual['id']}/fill/", {"step": step["id"]})[1] for _ in range(21)][1:]


def measure() -> Iterator[Figure]:
    overlaps, clicks, times = [], [], []
    with served(FOLDER, DENSEST, FOLDER / "parts/Bench/applaro/00.obj") as (admin, manuals):
        dense = densest_page(admin, next(each for each in manuals if each["name"] == DENSEST.stem))
        for manual, _, step, record, pieces in imported_steps(admin, manuals):
            request, truth = (f"manuals/{manual['id']}/fill/", {"step": record["id"]}), masks_of(step)
            seeds = [
                made("seed", step=record["id"], at=at) for at in background_seeds(admin.post(*request), truth)
            ]
            if seeds:
                admin.post(
                    f"documents/{manual['document']}/patches/", {"id": str(uuid4()), "base": 1, "ops": seeds}
                )
            answer, taken = timed(admin, *request)
            masks = {mask["piece"]: picture_of(mask["runs"], truth.shape) for mask in answer["masks"]}
            overlaps += [iou(masks[piece["id"]], truth == i) for i, piece in enumerate(pieces, 1)]
            clicks.append(len(seeds))
            times.append(taken)
    yield Figure(
        f"Mean IoU with the dataset's {len(overlaps)} masks",
        float(np.mean(overlaps)),
        baseline=0.90,
        at_least=0.95,
    )
    yield Figure("Background clicks a step, mean", float(np.mean(clicks)))
    yield Figure("The REST call on the dataset's steps, p95", np.percentile(times, 95), "ms", at_most=60)
    yield Figure(
        "The same with every stroke of the densest page labelled", np.percentile(dense, 95), "ms", at_most=60
    )
