"""Clears the way of each door and drawer of whatever only seems to be in it.

A scan is a centimetre or two off, and so are its labels, so a part grazes its neighbours as it moves. For
each joint, with the others as scanned and again with them closed:

1. Sweep the part's core, which is its shapes without their rim, through the range. Where enough of another
   body's samples lie in the core, that body is really in the way, and the sweep ends there for it.
2. Carve the whole part's sweep, up to that end, out of the other body's shapes.

So a neighbour's handle gives way, while a wall stops a door. The floor stays whole: the part gives way to it.
"""

from dataclasses import dataclass

import numpy as np

from ..mesh.triangles import transform_points
from .bodies import Body, Values
from .carving import CLEARANCE, carved
from .oriented_boxes import Boxes, first_holders, overlapping, within

RIM = 0.035  # metres; what reaches no deeper into a part's way is an error of the scan
CLINGING = 0.07  # metres; what lies this near a part as scanned, as an unlabelled handle does, is no bar
BLOCKING_AREA = 0.004  # square metres
MOST_POSES = 400
NEAR = 0.1  # metres; what lies farther from a part's way is not looked at
FLOOR_CUT = 0.05  # metres; the most that is cut off a part which would scrape the floor


@dataclass(frozen=True)
class Obstacle:
    """Samples of a body's surface."""

    points: np.ndarray
    spacing: float


def clear_sweeps(bodies: list[Body], obstacles: dict[Body, Obstacle], floor: Boxes) -> None:
    joints = {body: body.joint for body in bodies if body.joint}
    all_ajar: Values = {body: each.closed for body, each in joints.items() if each.state != each.closed}
    # Carving only takes away, so these hold throughout.
    extents = np.array([_in_both_states(each, all_ajar).bounds() for each in bodies])
    for mover, joint in joints.items():
        riders = [each for each in bodies if mover in each.chain and len(each.shapes)]
        if not riders:
            continue
        arm = joint.arms(Boxes.joined(each.shapes for each in riders).corners().reshape(-1, 3)).max()
        ways = [_steps(joint.state, end, arm) for end in joint.travel]
        ajar = {body: value for body, value in all_ajar.items() if body is not mover}
        rides_ajar = any(each in ajar for body in riders for each in body.chain)
        some = np.concatenate([*(way[::10] for way in ways), joint.travel])
        reach = Boxes.joined(
            each.shapes.moved(each.pose(values | {mover: some})) for each in riders for values in ({}, ajar)
        ).bounds()
        _clear_of_floor(riders, mover, np.concatenate(ways), floor.near(reach, NEAR))
        for other in (bodies[i] for i in overlapping(extents, reach, NEAR)):
            if mover in other.chain or not len(_in_both_states(other, ajar).near(reach, NEAR)):
                continue
            is_ajar = rides_ajar or any(each in ajar for each in other.chain)
            for values in ({}, ajar)[: 1 + is_ajar]:
                to_other = np.linalg.inv(other.pose(values))
                for way in ways:
                    poses = {each: to_other @ each.pose(values | {mover: way}) for each in riders}
                    free = _free_steps(poses, obstacles[other], min(RIM, arm / 4))
                    sweep = Boxes.joined(each.shapes.moved(poses[each][:free]) for each in riders)
                    other.shapes = carved(other.shapes, sweep)


def _in_both_states(body: Body, closed: Values) -> Boxes:
    return body.shapes.moved(np.array([np.eye(4), body.pose(closed)]))


def _steps(start: float, end: float, arm: float) -> np.ndarray:
    """Values so close together that the clearance around each pose covers the way to the next."""
    return np.linspace(
        start, end, min(1 + int(np.ceil(abs(end - start) * arm / (1.5 * CLEARANCE))), MOST_POSES)
    )


def _clear_of_floor(riders: list[Body], mover: Body, values: np.ndarray, floor: Boxes) -> None:
    assert mover.joint
    poses = mover.joint.motion(values[:: 1 + len(values) // 40])
    sunk = floor.shifted((0, 0, -FLOOR_CUT))
    for each in riders:
        corners = each.shapes.corners().reshape(-1, 3)
        is_shallow = np.array([not sunk.contains(transform_points(pose, corners)).any() for pose in poses])
        seen = np.concatenate([np.eye(4)[None], np.linalg.inv(poses[is_shallow])])
        each.shapes = carved(each.shapes, floor.moved(seen), 1.5 * CLEARANCE)


def _free_steps(poses: dict[Body, np.ndarray], obstacle: Obstacle, rim: float) -> int:
    """How many of the poses come before the obstacle is met. It is at least the first."""
    points, needed = obstacle.points, int(BLOCKING_AREA / obstacle.spacing**2) + 1
    count = len(next(iter(poses.values())))
    met = np.full(len(points), count)
    start = Boxes.joined(body.shapes.moved(own[0]) for body, own in poses.items())
    spare = int(rim / (1.5 * CLEARANCE))  # at its very end a part may rest against something
    for body, own in poses.items():
        core = body.shapes[np.sort(body.shapes.halves, axis=1)[:, 1] > rim]
        core = core.grown(np.where(core.halves > rim, -rim, 0))
        if not len(core) or count <= spare:
            continue
        sweep = core.moved(own[: count - spare])
        near = within(points, sweep.bounds())
        near = near[~start.contains(points[near], CLINGING)]
        holders = first_holders(points[near], sweep.centers, sweep.axes, sweep.halves, 0.0)
        met[near] = np.minimum(met[near], np.where(holders < 0, count, holders // len(core)))
    first = np.sort(met)[needed - 1] if len(met) >= needed else count
    return count if first == count else max(1, int(met.min()) - spare)
