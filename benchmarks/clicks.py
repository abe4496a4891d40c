"""Smart select under ideal clicks, each in the very middle of what is wrong."""

from collections.abc import Iterator

import numpy as np

from annotator.demo.kitchen import kitchen
from annotator.geometry import ClickSelector
from tests.harness.clicking import Case, clicking, means
from tests.harness.room import object_numbers, room

from .figures import Figure


def of_objects(cases: list[Case]) -> Iterator[Figure]:
    times = list[float]()
    *ious, count = means([clicking(selector, each, times) for selector, things in cases for each in things])
    for clicks, iou, baseline, target in zip(
        (1, 3, 5), ious, (0.44, 0.63, 0.69), (0.55, 0.77, 0.9), strict=True
    ):
        yield Figure(f"The room's objects: mean IoU after {clicks}", iou, baseline=baseline, at_least=target)
    yield Figure("Clicks to reach 0.8", count, baseline=8.5, at_most=4.2)
    yield Figure("One select, p95", 1000 * float(np.quantile(times, 0.95)), "ms", at_most=80)


def measure() -> Iterator[Figure]:
    mesh, objects = room()
    (selector := ClickSelector(mesh)).select([0], [1000])
    yield from of_objects([(selector, [objects == each for each in range(1, objects.max() + 1)])])

    demo, annotation = kitchen()
    selector, objects = ClickSelector(demo), object_numbers(annotation)
    moving = []
    for part in (annotation.face_labels == i for i, each in enumerate(annotation.labels) if each.joint):
        faces = objects == objects[part][0]
        moving.append(clicking(ClickSelector(demo.subset(faces), parts=True), part[faces]))
    for what, runs in (
        ("objects", [clicking(selector, objects == each) for each in range(1, objects.max() + 1)]),
        ("doors and drawers", moving),
    ):
        *ious, count = means(runs)
        for clicks, iou in zip((1, 3, 5), ious, strict=True):
            yield Figure(f"The demo kitchen's {what}: mean IoU after {clicks}", iou)
        yield Figure("Clicks to reach 0.8", count)
