"""Runs a scene briefly in MuJoCo, and finds what would spoil it for a user.

The room is left alone, and an object that drifts is a finding. Then each joint is pushed to its ends, at an
even pace and with no more than a hand's force. One that stops short is a finding, with what is in its way. A
part of the same object that is in the way, such as the door before a dishwasher's rack, is opened first.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from annotator.core.extras import is_installed

from .mjcf import scene_xml
from .rig import Link
from .scene import STEP_SECONDS, Scene

REST_SECONDS = 3.0
MOST_DRIFT = 0.02  # metres, of any corner
HAND_FORCE = 40.0  # newtons at the part's far edge, besides what its joint takes
PUSH_SECONDS = 0.6  # from end to end, if nothing is in the way; it is given three times as long
SHORTFALL = 0.03  # of the range, by which a part may miss its end
STEPS_PER_PUSH = 3
MISSING = "MuJoCo is not installed on the server. Install it there with `pip install mujoco`."


@dataclass(frozen=True)
class Finding:
    kind: Literal["drifts", "blocked", "attached"]
    link: Link
    text: str
    value: float | None = None  # at which a joint stops


def has_mujoco() -> bool:
    return is_installed("mujoco")


def findings(scene: Scene, report: Callable[[float], None] = lambda share: None) -> Iterator[Finding]:
    import mujoco

    model = mujoco.MjModel.from_xml_string(scene_xml(scene, {}, {}).decode())
    yield from _drifts(model, scene)
    # Everything sleeps until it is touched, so a push costs only what it moves, not the whole room.
    model.tree_sleep_policy[:] = mujoco.mjtSleepPolicy.mjSLEEP_INIT
    model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
    jointed = [link for link in scene.links if link.joint]
    for done, link in enumerate(jointed):
        report(done / len(jointed))
        yield from _blockage(model, scene, link)


def attachments(scene: Scene) -> Iterator[Finding]:
    """No faults, but worth a look: what hangs may lack its support, or may not be movable at all."""
    for link in (each for each in scene.attached if each.typed.attached is None):
        yield Finding("attached", link, f"{link.label} hangs or leans, so it starts attached")


def _drifts(model: Any, scene: Scene) -> Iterator[Finding]:
    import mujoco

    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, round(REST_SECONDS / STEP_SECONDS))
    drifting: set[Link] = set()
    for link in (each for each in scene.links if each.is_free or each.joint):
        body = data.body(link.name)
        arms = (
            np.concatenate(
                [
                    each.mesh.vertices[:: 1 + len(each.mesh.vertices) // 500]
                    for each in link.tree()
                    if each.mesh
                ]
            )
            - link.origin
        )
        drift = np.linalg.norm(
            arms @ body.xmat.reshape(3, 3).T + body.xpos - arms - link.origin, axis=1
        ).max()
        if drift > MOST_DRIFT and drifting.isdisjoint(link.chain):
            drifting.add(link)
            yield Finding("drifts", link, f"{link.label} drifts by {100 * drift:.0f} cm when left alone")


def _blockage(model: Any, scene: Scene, link: Link) -> Iterator[Finding]:
    import mujoco

    assert link.joint
    joint, data = link.joint, mujoco.MjData(model)
    ends = (
        [joint.state + 2 * np.pi]
        if joint.continuous
        else [joint.opened, joint.closed][: 1 + (joint.state != joint.closed)]
    )
    for end in ends:
        opened: set[Link] = set()
        while (stop := push(model, data, link, end)) is not None:
            obstacle = _obstacle(model, data, scene, link)
            helpers = (each for each in scene.links if each.joint and each is not link and each not in opened)
            helper = next(
                (
                    each
                    for each in helpers
                    if each.root is link.root
                    and (each in link.chain or (obstacle and each is obstacle.carrier))
                ),
                None,
            )
            if helper is None or helper.joint is None:
                amount = f"{np.degrees(stop):.0f}°" if joint.kind == "rotation" else f"{100 * stop:.0f} cm"
                by = f" by {obstacle.label.replace('unlabelled', 'something unlabelled')}" if obstacle else ""
                yield Finding("blocked", link, f"{link.label} is blocked at {amount}{by}", stop)
                return
            opened.add(helper)
            push(model, data, link, joint.state)
            push(model, data, helper, helper.joint.opened)


def push(model: Any, data: Any, link: Link, end: float) -> float | None:
    """Moves a joint to `end`. Returns where it stopped, if that is short of it."""
    import mujoco

    assert link.joint
    assert link.mesh
    joint, spec = data.joint(f"{link.name}_joint"), model.joint(f"{link.name}_joint")
    span = float(np.ptp(link.joint.travel))
    speed, seconds = span / PUSH_SECONDS, STEPS_PER_PUSH * STEP_SECONDS
    hand, lean = HAND_FORCE * link.joint.arms(link.mesh.vertices).max(), 0.0
    for _ in range(round(3 * PUSH_SECONDS / seconds)):
        left = end - joint.qpos[0]
        if abs(left) <= SHORTFALL * span + 1e-6:
            joint.qfrc_applied = joint.qvel = 0
            return None
        wanted = np.clip(left / (4 * seconds), -speed, speed)
        # The hand makes up for what the joint takes, and leans in for as long as the part lags.
        correction = spec.M0[0] * (wanted - joint.qvel[0]) / seconds
        lean = np.clip(lean + correction / 4, -hand, hand)
        force = np.clip(correction / 2 + lean, -hand, hand)
        joint.qfrc_applied = force + spec.damping[0] * wanted + spec.frictionloss[0] * np.sign(left)
        mujoco.mj_step(model, data, STEPS_PER_PUSH)
    joint.qfrc_applied = 0
    return float(joint.qpos[0])


def _obstacle(model: Any, data: Any, scene: Scene, link: Link) -> Link | None:
    """What presses deepest into the part, or into what rides on it."""
    own = [model.body(each.name).id for each in link.tree()]
    bodies = model.geom_bodyid[data.contact.geom]
    is_own = np.isin(bodies, own)
    touching = np.flatnonzero(is_own.sum(axis=1) == 1)
    if not len(touching):
        return None
    deepest = touching[data.contact.dist[touching].argmin()]
    name = model.body(bodies[deepest][~is_own[deepest]][0]).name
    return next(each for each in scene.links if each.name == name)
