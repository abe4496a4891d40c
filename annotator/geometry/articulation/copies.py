"""Copies a joint from one part to a similar one, such as the next door of a cabinet.

The joint is expressed in the box of the closed source panel, scaled to the target's box, and mirrored if
that is asked for. A drawer whose front is not flush with the source's is taken to be open by the
difference.
"""

from dataclasses import replace

import numpy as np

from ..boxes.fitting import Box
from ..mesh.triangles import unit
from .joints import Joint

PARALLEL_COSINE = np.cos(np.radians(20))
FLUSH_DISTANCE = 0.04  # metres; fronts that differ by less are flush


def copy_joint(joint: Joint, source: Box, target: Box, mirror: bool = False) -> Joint | None:
    """The joint at the same place on the target's panel, or mirrored. None if the two face different ways.

    Both panels' axes are across, up and outward.
    """
    closed = source.transformed(joint.motion(joint.closed))
    if abs(closed.front @ target.front) < PARALLEL_COSINE:
        return None
    alike = np.abs(target.axes @ closed.axes.T).argmax(axis=0)
    axes = target.axes[alike] * np.sign((target.axes[alike] * closed.axes).sum(axis=1))[:, None]
    lengths, apart = target.lengths[alike], closed.axes @ (target.center - closed.center)
    signs = np.ones(3)
    if mirror:
        signs[np.abs(apart[:2]).argmax()] = -1
    local_origin = closed.axes @ (joint.origin - closed.center)
    local_origin[:2] *= lengths[:2] / np.maximum(closed.lengths[:2], 1e-9)
    local_origin[2] += (lengths[2] - closed.lengths[2]) / 2  # as far from the outer face
    # A reflection reverses the sense of a rotation.
    axis = (
        (closed.axes @ unit(joint.axis) * signs) @ axes * (-1 if mirror and joint.kind == "rotation" else 1)
    )
    state = joint.closed
    ahead = apart[2] + (lengths[2] - closed.lengths[2]) / 2
    if (
        joint.kind == "translation"
        and abs(along := axis @ axes[2]) > PARALLEL_COSINE
        and abs(ahead) > FLUSH_DISTANCE
    ):
        state = float(np.clip(state + ahead * np.sign(along), *joint.limits))
    return replace(joint, origin=target.center + (local_origin * signs) @ axes, axis=axis, state=state)
