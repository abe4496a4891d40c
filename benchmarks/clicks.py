from collections.abc import Iterator

import numpy as np

from annotator.demo.kitchen import kitchen
from annotator.geometry import ClickSelector
from tests.harness.clicking import anywhere, clicking, means
from tests.harness.room import object_numbers, room

from .figures import Figure


def measure() -> Iterator[Figure]:
    mesh, objects = room()
    selector, times = ClickSelector(mesh), list[float]()
    selector.select([0], [1000])
    *ious, count = means([clicking(selector, objects == each, times) for each in range(1, objects.max() + 1)])
    for clicks, iou, baseline, target in zip(
        (1, 3, 5), ious, (0.44, 0.63, 0.69), (0.55, 0.77, 0.85), strict=True
    ):
        yield Figure(f"The room's objects: mean IoU after {clicks}", iou, baseline=baseline, at_least=target)
    yield Figure("Clicks to reach 0.8", count, baseline=8.5, at_most=4.2)
    careless = [anywhere(selector, objects == each) for each in range(1, objects.max() + 1)]
    yield Figure("Mean IoU after one click anywhere on an object", float(np.mean(careless)))
    yield Figure("One select, p95", 1000 * float(np.quantile(times, 0.95)), "ms", at_most=80)

    demo, annotation = kitchen()
    selector, objects = ClickSelector(demo), object_numbers(annotation)
    moving = []
    for part in (annotation.face_labels == i for i, each in enumerate(annotation.labels) if each.joint):
        faces = objects == objects[part][0]
        moving.append(clicking(selector.for_parts_of(faces), part[faces], []))
    for what, runs in (
        ("objects", [clicking(selector, objects == each, []) for each in range(1, objects.max() + 1)]),
        ("doors and drawers", moving),
    ):
        *ious, count = means(runs)
        for clicks, iou in zip((1, 3, 5), ious, strict=True):
            yield Figure(f"The demo kitchen's {what}: mean IoU after {clicks}", iou)
        yield Figure("Clicks to reach 0.8", count)
