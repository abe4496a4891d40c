"""Gives one part's joint to a part like it."""

from dataclasses import replace

import numpy as np

from ..boxes.fitting import Box
from ..mesh.triangles import unit
from .joints import Joint

PARALLEL = np.cos(np.radians(20))
STEP = 0.04  # metres; fronts that differ by less are flush


def copy_joint(joint: Joint, source: Box, target: Box, mirror: bool = False) -> Joint | None:
    """The joint at the same place on the target's panel, or mirrored. None if the two face different ways.

    Both panels' axes are across, up and outward.
    """
    shut = source.transformed(joint.motion(joint.closed))
    if abs(shut.front @ target.front) < PARALLEL:
        return None
    alike = np.abs(target.axes @ shut.axes.T).argmax(axis=0)
    axes = target.axes[alike] * np.sign((target.axes[alike] * shut.axes).sum(axis=1))[:, None]
    lengths, apart = target.lengths[alike], shut.axes @ (target.center - shut.center)
    signs = np.ones(3)
    if mirror:
        signs[np.abs(apart[:2]).argmax()] = -1
    place = shut.axes @ (joint.origin - shut.center)
    place[:2] *= lengths[:2] / np.maximum(shut.lengths[:2], 1e-9)
    place[2] += (lengths[2] - shut.lengths[2]) / 2  # as far from the outer face
    # A mirror turns the sense of a rotation round.
    axis = (shut.axes @ unit(joint.axis) * signs) @ axes * (-1 if mirror and joint.kind == "rotation" else 1)
    state = joint.closed
    ahead = apart[2] + (lengths[2] - shut.lengths[2]) / 2
    if joint.kind == "translation" and abs(along := axis @ axes[2]) > PARALLEL and abs(ahead) > STEP:
        state = float(np.clip(state + ahead * np.sign(along), *joint.limits))
    return replace(joint, origin=target.center + (place * signs) @ axes, axis=axis, state=state)
