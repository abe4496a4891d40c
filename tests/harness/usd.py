"""What OpenUSD makes of an exported scene."""

import mujoco
import numpy as np
import pytest
from pxr import Usd, UsdGeom, UsdPhysics, UsdValidation
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from annotator.geometry import Joint
from annotator.geometry.physics.oriented_boxes import CORNERS, Boxes


def faults(stage):
    """What all of OpenUSD's validators find."""
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    errors = UsdValidation.ValidationContext(validators).Validate(stage)
    return [each.GetMessage() for each in errors]


def physics(stage):
    """What UsdPhysics' own parser reads: for each type of object, a description by path."""
    parsed = UsdPhysics.UsdPhysicsLoadStageFromPrimRange(stage, ["/World"])
    return {kind: dict(zip(*found, strict=True)) for kind, found in parsed.items()}


def to_world(prim):
    return np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(Usd.TimeCode.Default())).T


def scanned_points(stage):
    meshes = (each for each in stage.Traverse() if each.IsA(UsdGeom.Mesh) and not is_made_up(each))
    return np.concatenate(
        [
            np.array(UsdGeom.Mesh(each).GetPointsAttr().Get()) @ to_world(each)[:3, :3].T
            + to_world(each)[:3, 3]
            for each in meshes
        ]
    )


def is_made_up(prim):
    return bool(prim.GetAttribute("joinery:madeUp").Get())


def assert_agrees(path, model):
    """It is valid, and has the units, bodies, shapes and joints of the MuJoCo model, in the same places."""
    stage, data, kinds = Usd.Stage.Open(str(path)), mujoco.MjData(model), UsdPhysics.ObjectType
    mujoco.mj_forward(model, data)
    assert faults(stage) == []
    assert UsdGeom.GetStageUpAxis(stage) == "Z"
    assert UsdGeom.GetStageMetersPerUnit(stage) == UsdPhysics.GetStageKilogramsPerUnit(stage) == 1
    found = physics(stage)
    assert all(each.isValid for kind in found.values() for each in kind.values())

    bodies = {}  # each rigid body's number in MuJoCo, which has the same origin
    roots = [i for i in range(1, model.nbody) if model.body_jntnum[i] or model.body_parentid[i] == 0]
    for place in found.get(kinds.RigidBody, {}):
        prim = stage.GetPrimAtPath(place)
        mass = UsdPhysics.MassAPI(prim)
        center = to_world(prim)[:3, 3] + mass.GetCenterOfMassAttr().Get()
        bodies[place] = body = min(roots, key=lambda i: np.linalg.norm(_rigid(model, data, i)[1] - center))
        assert _rigid(model, data, body)[0] == pytest.approx(mass.GetMassAttr().Get(), rel=1e-5)
        assert _rigid(model, data, body)[1] == pytest.approx(center, abs=1e-5)
    assert set(model.jnt_bodyid) <= set(bodies.values())

    cubes = [to_world(stage.GetPrimAtPath(place)) for place in found[kinds.CubeShape]]
    corners = np.concatenate([CORNERS @ each[:3, :3].T + each[:3, 3] for each in cubes])
    is_box = (model.geom_contype > 0) & (model.geom_type == mujoco.mjtGeom.mjGEOM_BOX)
    axes = data.geom_xmat[is_box].reshape(-1, 3, 3).swapaxes(1, 2)
    wanted = Boxes(data.geom_xpos[is_box], axes, model.geom_size[is_box]).corners().reshape(-1, 3)
    assert len(corners) == len(wanted)
    assert KDTree(corners).query(wanted)[0].max() < 1e-4
    assert len(found.get(kinds.SphereShape, {})) == (model.geom_contype > 0).sum() - is_box.sum()
    assert sum(map(is_made_up, stage.Traverse())) == sum(
        "made_up" in model.geom(i).name for i in range(model.ngeom)
    )
    attachments = [each for each in found.get(kinds.FixedJoint, {}).values() if each.excludeFromArticulation]
    assert sorted(bodies[each.body1] for each in attachments) == sorted(model.eq_obj2id)

    joints = found.get(kinds.RevoluteJoint, {}) | found.get(kinds.PrismaticJoint, {})
    assert len(joints) == (model.jnt_type != mujoco.mjtJoint.mjJNT_FREE).sum()
    for joint in joints.values():
        body, turns = bodies[joint.body1], joint.type == kinds.RevoluteJoint
        spec, factor = model.joint(model.body_jntadr[body]), np.pi / 180 if turns else 1
        assert turns == (spec.type[0] == mujoco.mjtJoint.mjJNT_HINGE)
        assert joint.limit.enabled == spec.limited[0]
        if spec.limited[0]:
            assert np.multiply((joint.limit.lower, joint.limit.upper), factor) == pytest.approx(
                spec.range, abs=1e-5
            )
        assert joint.drive.damping / factor == pytest.approx(spec.damping[0], rel=1e-4)
        # The joint's value is how its two frames differ, about or along their X.
        first = _frame(stage, joint.body0, joint.localPose0Position, joint.localPose0Orientation)
        second = _frame(stage, joint.body1, joint.localPose1Position, joint.localPose1Orientation)
        assert second[:3, 0] == pytest.approx(data.xaxis[spec.id], abs=1e-5)
        assert second[:3, 3] == pytest.approx(data.xanchor[spec.id], abs=1e-5)
        along_x = Joint("rotation" if turns else "translation", np.zeros(3), np.eye(3)[0], (0, 0))
        assert np.linalg.inv(first) @ second == pytest.approx(along_x.motion(spec.qpos0[0]), abs=1e-4)


def _rigid(model, data, body):
    """The mass and centre of a body, with those that are fixed to it."""
    own = (model.body_weldid == model.body_weldid[body]) & (model.body_rootid == model.body_rootid[body])
    return model.body_mass[own].sum(), np.average(data.xipos[own], axis=0, weights=model.body_mass[own])


def _frame(stage, body, position, orientation):
    local = np.eye(4)
    local[:3, :3] = Rotation.from_quat([*orientation.imaginary, orientation.real]).as_matrix()
    local[:3, 3] = position
    return to_world(stage.GetPrimAtPath(body)) @ local
