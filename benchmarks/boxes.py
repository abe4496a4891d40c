import time
from collections.abc import Iterator

import numpy as np

from annotator.geometry import suggest_box
from tests.harness.box_cases import kitchen_cases, room_cases

from .figures import Figure


def measure() -> Iterator[Figure]:
    times = []
    for what, cases, target in (
        ("Fronts within 15 degrees of the human ones, in the room", room_cases(), 70),
        ("The same for the demo kitchen's true fronts", kitchen_cases(), None),
    ):
        right = []
        for _, mesh, selected, front in cases:
            began = time.perf_counter()
            right.append(suggest_box(mesh, selected).front @ front > np.cos(np.radians(15)))
            times.append(time.perf_counter() - began)
        yield Figure(what, 100 * float(np.mean(right)), "%", at_least=target)
    yield Figure("One suggestion, p95", 1000 * float(np.quantile(times[1:], 0.95)), "ms", at_most=300)
