"""The first suggested joint of real parts, open and closed, and of generated ones."""

from collections.abc import Iterator

import numpy as np

from annotator.geometry.articulation.panels import Setting
from annotator.geometry.articulation.suggestions import ranked
from tests.harness.articulated import is_right
from tests.harness.joint_cases import cabinet_cases, real_cases

from .figures import Figure

DEGREES = 20  # the true axes of real parts are rough


def measure() -> Iterator[Figure]:
    for what, cases, target in (("real", real_cases(), 85), ("generated", cabinet_cases(range(40)), None)):
        right = []
        for case in cases:
            offered = ranked(Setting(case.mesh, case.moving, case.base, case.colors_at))
            right.append([is_right(each.joint, case.truth, case.diagonal, DEGREES) for each in offered])
        first, anywhere = (100 * float(np.mean([any(each[:most]) for each in right])) for most in (1, None))
        yield Figure(f"First suggestion right, of {len(right)} {what} parts", first, "%", at_least=target)
        yield Figure("Among those offered", anywhere, "%")
