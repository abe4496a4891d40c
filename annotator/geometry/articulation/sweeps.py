"""Finds where a part collides with its base as its joint moves, by casting rays along the motion.

Points are sampled on the part, and pulled inside its panel by `CLEARANCE` so that grazing does not count.
Each point's path is cut into straight segments, and each segment is cast against the base's faces.
"""

from dataclasses import dataclass

import numpy as np

from ..mesh.rays import cast, facing
from ..mesh.triangles import transform_points
from .joints import Joint
from .panels import Setting

CLEARANCE = 0.012  # metres; scans are no more exact, and parts that fit do graze
HIT_SHARE = 0.025  # of the part's sampled points; if fewer meet the base, it is no collision
STEPS = 18  # straight segments that stand for a rotation's arc


@dataclass(frozen=True, eq=False)
class Hit:
    value: float  # of the joint, where the part first hits
    points: np.ndarray  # on the base


def crossings(
    setting: Setting, joint: Joint, end: float, count: int = 300, may_emerge: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """For points of the part: the share of the way to `end` at which each meets the base, and where.

    With `may_emerge`, a point that starts just under the base's surface may come out through it.
    """
    panel = setting.panel
    local = setting.points[:: len(setting.points) // count] @ panel.axes.T
    margin = np.minimum(CLEARANCE, panel.size / 2)
    shrunk = np.clip(local, panel.low + margin, panel.high - margin)
    points = np.where(local[:, 2:] > panel.high[2] + CLEARANCE, local, shrunk) @ panel.axes
    steps = STEPS if joint.kind == "rotation" else 1
    values = np.linspace(joint.state, end, steps + 1)
    path = np.array([transform_points(each, points) for each in joint.motion(values)])
    moves = np.diff(path, axis=0)
    shares = cast(setting.mesh, setting.base, path[:-1], moves)
    if may_emerge:
        met = path[:-1] + moves * shares.clip(0, 1)[..., None]
        sunk = np.isfinite(shares) & (np.linalg.norm(met - points, axis=2) < CLEARANCE)
        if sunk.any():
            opposing = facing(setting.mesh, np.flatnonzero(setting.base), -moves[sunk].sum(axis=0), 0)
            shares[sunk] = cast(setting.mesh, opposing, path[:-1][sunk], moves[sunk])
    first = np.isfinite(shares).argmax(axis=0), np.arange(len(points))
    return (first[0] + shares[first]) / steps, path[first] + moves[first] * shares[first].clip(0, 1)[:, None]


def find_hits(setting: Setting, joint: Joint) -> list[Hit]:
    """The first hit on the way from the scanned state to each end of the range, if there is one."""
    # At its very end a part may well rest against the base.
    slack = 2 * CLEARANCE / (1 if joint.kind == "translation" else max(setting.diagonal / 2, 0.1))
    hits = []
    for end in joint.limits:
        way = end - joint.state
        if abs(way) <= slack:
            continue
        shares, points = crossings(setting, joint, end, 750, may_emerge=True)
        hitting = shares < 1 - slack / abs(way)
        if hitting.mean() >= HIT_SHARE:
            first = float(np.quantile(shares[hitting], 0.05))
            earliest = np.argsort(shares)[: min(hitting.sum(), 150)]
            hits.append(Hit(joint.state + first * way, points[earliest]))
    return hits
