from collections import Counter
from collections.abc import Iterator

import numpy as np

from .autopose import poses_through_rest
from .figures import Figure
from .ikea import held_out_entries, served
from .manual_annotator import Annotator

# What the same annotator needs where only boxes, regions and poses from masks are proposed.
GESTURES_BEFORE = {
    "upload and submission": 7.8,
    "parts": 3.3,
    "steps": 10.1,
    "pieces": 11.5,
    "masks": 43.7,
    "poses": 30.3,
}


def measure() -> Iterator[Figure]:
    entries = held_out_entries()
    with served() as (admin, _):
        project = admin.new_project()
        annotators = [Annotator(admin, project, entry) for entry in entries]
        for each in annotators:
            each.annotate()
    gestures = sum((each.gestures for each in annotators), Counter[str]())
    counts = sum((each.counts for each in annotators), Counter[str]())
    before = sum(GESTURES_BEFORE.values())
    what = f"Gestures for a whole manual, mean of {len(entries)} held out"
    yield Figure(what, gestures.total() / len(entries), baseline=before, at_most=round(before / 2, 1))
    for kind, baseline in GESTURES_BEFORE.items():
        yield Figure(f"  {kind}", gestures[kind] / len(entries), baseline=baseline)
    ious = [iou for each in annotators for iou in each.mask_ious]
    yield Figure("Mean IoU of the finished masks", float(np.mean(ious)), baseline=0.927)

    steps, pieces = counts["steps"], counts["pieces"]
    yield Figure(f"Numbered drawings for each of {steps} steps", counts["boxes"] / steps)
    yield Figure("Boxes offered for each step", counts["offered"] / steps, baseline=2.2, at_most=1.5)
    yield Figure("Steps among those", 100 * counts["found"] / steps, "%", baseline=100, at_least=98)
    yield Figure("Steps proposed with the dataset's pieces", 100 * counts["right pieces"] / steps, "%")
    yield Figure(
        f"Of {pieces} pieces, proposed with a mask of IoU 0.9", 100 * counts["good masks"] / pieces, "%"
    )
    yield Figure("Proposed with the dataset's rotation", 100 * counts["right poses"] / pieces, "%")
    yield Figure("Posed by keypoints in the end", 100 * counts["keypoints"] / pieces, "%")
    waits = [wait for each in annotators for wait in each.waits]
    yield Figure("Wait for a step's proposal, median", float(np.median(waits)), "s")

    _, first, three = poses_through_rest(entries)
    yield Figure(
        "From the dataset's masks, the first pose is turned as its own", 100 * first, "%", at_least=80
    )
    yield Figure("One of the first three is", 100 * three, "%", at_least=90)
