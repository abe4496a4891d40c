import time
from collections.abc import Iterator

import numpy as np

from annotator.geometry import suggest_joints
from tests.harness.articulated import is_right
from tests.harness.joint_cases import (
    kitchen_cases,
    model_cases,
)

from .figures import Figure


def measure() -> Iterator[Figure]:
    times = []
    for what, cases, baseline, target in (
        ("First suggestion right, on the CAD models", model_cases(False), 25, 80),
        ("The same with hidden faces removed", model_cases(True), None, 70),
        ("The same in the demo kitchen, closed and open", kitchen_cases(), None, None),
    ):
        right = []
        for case in cases:
            began = time.perf_counter()
            first = suggest_joints(case.mesh, case.moving, case.base)[0]
            times.append(time.perf_counter() - began)
            right.append(is_right(first, case.truth, case.diagonal))
        yield Figure(
            f"{what} ({len(right)} cases)", 100 * float(np.mean(right)), "%", baseline, at_least=target
        )
    yield Figure("One suggestion, p95", 1000 * float(np.quantile(times[1:], 0.95)), "ms", at_most=300)
