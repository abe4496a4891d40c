from collections.abc import Iterator
from typing import Any
from uuid import uuid4

import numpy as np

from annotator.formats.packed import unpack_arrays
from annotator.geometry.pose.projection import iou
from tests.harness.server import Client

from .figures import Figure
from .fill import made, picture_of
from .ikea import FOLDER, imported_steps, masks_of, served, timed

WORTHWHILE = 0.01  # nobody would make a gesture that gains less IoU
TRIED = 3


def page_regions(admin: Client, manual: dict[str, Any], page: int, shape: tuple[int, ...]) -> np.ndarray:
    """Those that the browser shows on hover."""
    runs = unpack_arrays(admin.http.get(f"/api/manuals/{manual['id']}/pages/{page}/regions/").content)[1]
    lengths = np.diff(runs["starts"].astype(int), append=np.prod(shape))
    return np.repeat(runs["regions"].astype(int), lengths).reshape(shape)


def likely_gestures(regions: np.ndarray, box: list[float], truth: np.ndarray, mask: np.ndarray) -> list[Any]:
    """The clicks and straight drags that cross the most of what is missing, and the least else."""
    left, top, right, bottom = map(round, box)
    regions, truth, mask = (each[top:bottom, left:right] for each in (regions, truth, mask))
    gains = np.bincount(regions[~mask], np.where(truth, 1, -1)[~mask], regions.max() + 1)
    gains[np.concatenate([[0], regions[0], regions[-1], regions[:, 0], regions[:, -1]])] = 0
    points = []
    for region in (each for each in np.argsort(-gains)[:12] if gains[each] > 0):
        own = np.argwhere((regions == region) & truth)[:, ::-1] + 0.5
        points += [
            own[np.linalg.norm(own - own.mean(axis=0), axis=1).argmin()],
            own[len(own) // 10],
            own[-1 - len(own) // 10],
        ]
    paths: dict[float, list] = {}
    for i, start in enumerate(points):
        for end in points[i:]:
            x, y = np.linspace(start, end, 2 * int(np.abs(start - end).max()) + 1).astype(int).T
            paths.setdefault(
                gains[np.unique(regions[y, x])].sum(), np.add([start, end], (left, top)).tolist()
            )
    return [paths[gain] for gain in sorted(paths, reverse=True)[:TRIED]]


def measure() -> Iterator[Figure]:
    rows, times, framed = [], [], []
    with served(FOLDER) as (admin, manuals):
        for manual, _, step, record, _ in imported_steps(admin, manuals):
            truths, page, path = masks_of(step), record["page"], f"manuals/{manual['id']}"
            boxes = admin.get(f"{path}/pages/{page}/steps/")["boxes"]
            shares = [(truths[b:d, a:c] > 0).sum() / (truths > 0).sum() for a, b, c, d in boxes]
            framed.append(max(shares, default=0) > 0.99)
            # A new step in the same place has no strokes labelled and no masks.
            blank = made("step", page=page, box=record["box"], order=0)
            pieces = [made("piece", step=blank["id"], parts=[], order=0) for _ in step.parts]

            def save(*ops: Any, document: str = manual["document"]) -> None:
                admin.post(f"documents/{document}/patches/", {"id": str(uuid4()), "base": 1, "ops": ops})

            save(blank, *pieces)
            regions, masks, counts = (
                page_regions(admin, manual, page, truths.shape),
                np.zeros_like(truths),
                [],
            )
            for number, piece in enumerate(pieces, 1):
                truth, count = truths == number, 0
                while True:
                    mask, tried = masks == number, []
                    for gesture in likely_gestures(regions, record["box"], truth, mask):
                        answer, taken = timed(
                            admin,
                            f"{path}/regions/",
                            {"piece": piece["id"], "path": gesture, "spare_others": True},
                        )
                        tried.append(
                            (iou(mask | picture_of(answer["pixels"], mask.shape), truth), answer["pixels"])
                        )
                        times.append(taken)
                    overlap, runs = max(tried, default=(0, []))
                    if overlap < iou(mask, truth) + WORTHWHILE:
                        break
                    save(
                        {
                            "op": "paint",
                            "array": f"pixels.{page}/{blank['id']}",
                            "label": piece["id"],
                            "runs": runs,
                        }
                    )
                    masks[picture_of(runs, mask.shape)], count = number, count + 1
                counts.append(count)
            rows += [(iou(masks == i, truths == i), count) for i, count in enumerate(counts, 1)]
    overlaps, gestures = np.array(rows).T
    yield Figure(
        f"Mean IoU with the dataset's {len(rows)} masks", overlaps.mean(), baseline=0.69, at_least=0.88
    )
    yield Figure(
        "Clicks or straight drags a piece, median", float(np.median(gestures)), baseline=12, at_most=4
    )
    yield Figure("The same, mean", gestures.mean())
    yield Figure("The REST call, p95", np.percentile(times, 95), "ms")
    yield Figure(f"Steps of {len(framed)} that lie within one proposed box", framed.count(True))
