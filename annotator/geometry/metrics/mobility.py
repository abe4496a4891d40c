"""MultiScan's measures of predicted moving parts and their joints.

Predicted parts are matched one to one with true ones by IoU. Each match gives a motion type accuracy (TA).
If the type is right, it also gives an endpoint error (EPE, metres), an orientation error (OE, degrees), and
for a rotation the minimum distance between the axes (MD, metres). Matches are also counted at each of
LEVELS, which are ever stricter.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..articulation.joints import Joint
from ..mesh.triangles import transform_points, unit
from .instances import FOUND, Hits, mean_of, pair_up

AXIS_DEGREES = 10  # an axis is right if its OE is below this
ORIGIN_SHARE = 0.25  # an origin is right if its MD is below this share of the object's diagonal
LEVELS = ("Movable part", "Motion type", "Motion and axis", "Motion, axis and origin")


@dataclass(frozen=True)
class MovingPart:
    joint: Joint
    points: np.ndarray
    diagonal: float  # of its object


class Mobility:
    """Accumulates the measures over many scans."""

    def __init__(self) -> None:
        self._found = self._true = 0
        self._right = dict.fromkeys(LEVELS, 0)
        self._values: dict[str, list[float]] = {name: [] for name in ("IoU", "EPE", "MD", "OE", "TA")}

    def add(self, ious: np.ndarray, found: Sequence[Joint], truth: Sequence[MovingPart]) -> None:
        self._found, self._true = self._found + len(found), self._true + len(truth)
        for row, column in pair_up(ious, FOUND):
            joint, part = found[row], truth[column]
            values = {"IoU": ious[row, column], "TA": joint.kind == part.joint.kind}
            if values["TA"]:
                values |= {"EPE": endpoint_error(joint, part), "OE": orientation_error(joint, part.joint)}
                if joint.kind == "rotation":
                    values["MD"] = axis_distance(joint, part)
            for name, value in values.items():
                self._values[name].append(float(value))
            has_axis = values["TA"] and values["OE"] < AXIS_DEGREES
            has_origin = has_axis and values.get("MD", 0) < ORIGIN_SHARE * part.diagonal
            for level, is_right in zip(LEVELS, (True, values["TA"], has_axis, has_origin), strict=True):
                self._right[level] += bool(is_right)

    def means(self) -> dict[str, float | None]:
        """Over the matched parts."""
        return {name: mean_of(values) for name, values in self._values.items()}

    def hits(self) -> dict[str, Hits]:
        return {level: Hits(right, self._found, self._true) for level, right in self._right.items()}


def orientation_error(found: Joint, true: Joint) -> float:
    """In degrees. An axis and its opposite are the same."""
    a, b = unit([found.axis, true.axis])
    return float(np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b)), abs(a @ b))))


def axis_distance(found: Joint, part: MovingPart) -> float:
    """From the found axis to the stretch of the true one that runs beside the part.

    Two whole lines that are nearly parallel may cross far away, however wrong one of them is.
    """
    axis = unit(part.joint.axis)
    along = (part.points - part.joint.origin) @ axis
    ends = part.joint.origin + np.outer([along.min(), along.max()], axis)
    start, end = np.cross(ends - found.origin, unit(found.axis))
    step = end - start
    return float(np.linalg.norm(start + step * np.clip(-(start @ step) / (step @ step + 1e-300), 0, 1)))


def endpoint_error(found: Joint, part: MovingPart) -> float:
    """The mean gap between the part's points as each joint rotates them by 180° or slides them by 1 m."""
    amount = np.pi if found.kind == "rotation" else 1.0
    alike = replace(found, axis=found.axis * (1 if found.axis @ part.joint.axis >= 0 else -1))
    ours, theirs = (
        transform_points(each.motion(each.state + amount), part.points) for each in (alike, part.joint)
    )
    return float(np.linalg.norm(ours - theirs, axis=1).mean())
