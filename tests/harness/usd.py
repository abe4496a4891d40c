"""What OpenUSD makes of an exported scene."""

import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics, UsdValidation


def faults(stage):
    """What all of OpenUSD's validators find."""
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    errors = UsdValidation.ValidationContext(validators).Validate(stage)
    return [each.GetMessage() for each in errors]


def physics(stage):
    """What UsdPhysics' own parser reads: for each type of object, a description by path."""
    parsed = UsdPhysics.LoadUsdPhysicsFromRange(stage, ["/World"])
    return {kind: dict(zip(*found, strict=True)) for kind, found in parsed.items()}


def to_world(prim):
    return np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(Usd.TimeCode.Default())).T


def scanned_points(stage):
    meshes = (each for each in stage.Traverse() if each.IsA(UsdGeom.Mesh) and not is_made_up(each))
    return np.concatenate(
        [np.array(UsdGeom.Mesh(each).GetPointsAttr().Get()) @ to_world(each)[:3, :3].T + to_world(each)[:3, 3] for each in meshes]
    )


def is_made_up(prim):
    return bool(prim.GetAttribute("joinery:madeUp").Get())
