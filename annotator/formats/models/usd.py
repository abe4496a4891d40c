"""Reads USD and USDZ: what is visible, and the joints of UsdPhysics."""

import json
from typing import Any

import numpy as np
import scipy

from annotator.geometry.articulation.joints import Joint, Kind
from annotator.geometry.mesh.triangles import unit

from ..bundle import Bundle
from ..errors import FormatError
from ..meshes.gltf_nodes import SHEET
from ..meshes.pieces import Assembly
from ..node_tree import Node, NodeTree
from ..surface import Surface
from .usd_geometry import Geometry
from .usd_stage import open_stage

MAX_PRIMS = 200_000
KINDS: dict[str, Kind] = {"PhysicsRevoluteJoint": "rotation", "PhysicsPrismaticJoint": "translation"}


def read_usd(bundle: Bundle, file: str) -> Surface:
    """In metres, where the file states its unit."""
    notices: list[str] = []
    with open_stage(bundle, file, notices) as (stage, assets, root):
        from pxr import UsdGeom

        reader = _Reader(stage, file, Geometry(assets, root, notices))
        surface = reader.assembly.surface([each.name for each in reader.nodes])
        surface.notices = notices + reader.notices
        surface.declared_up = "+z" if UsdGeom.GetStageUpAxis(stage) == "Z" else "+y"
        sheet = json.loads(stage.GetRootLayer().customLayerData.get(SHEET, "null"))
        surface.tree = NodeTree(reader.nodes, reader.assembly.node_of_face(), reader.has_physics, sheet)
    return surface


class _Reader:
    """A node is a rigid body, a prim that an export of ours has named, or a shape that is in neither."""

    def __init__(self, stage: Any, file: str, geometry: Geometry) -> None:
        from pxr import Usd, UsdGeom, UsdPhysics

        self._stage, self._transforms = stage, UsdGeom.XformCache(Usd.TimeCode.EarliestTime())
        is_stated = UsdGeom.StageHasAuthoredMetersPerUnit(stage)
        self._metres = UsdGeom.GetStageMetersPerUnit(stage) if is_stated else 1.0
        self.assembly, self.nodes, self.notices = Assembly(file), list[Node](), list[str]()
        self._node_of: dict[Any, int | None] = {}  # by a prim's path
        self.has_physics, joints = False, []
        prims = iter(Usd.PrimRange.Stage(stage, Usd.TraverseInstanceProxies()))
        for count, prim in enumerate(prims):
            if count == MAX_PRIMS:
                raise FormatError(file, f"it has more than the limit of {MAX_PRIMS:,} prims.")
            is_body = prim.HasAPI(UsdPhysics.RigidBodyAPI)
            self.has_physics |= is_body or prim.IsA(UsdPhysics.Joint) or prim.IsA(UsdPhysics.Scene)
            if prim.IsA(UsdPhysics.Joint):
                joints.append(prim)
            elif self._is_left_out(prim):
                prims.PruneChildren()
                continue
            node = self._node_of.get(prim.GetPath().GetParentPath())
            name = prim.GetMetadata("displayName") if prim.GetTypeName() == "Xform" else None
            if is_body or name or (node is None and prim.IsA(UsdGeom.Gprim)):
                self.nodes.append(Node(name or prim.GetName(), node))
                node = len(self.nodes) - 1
            self._node_of[prim.GetPath()] = node
            for piece in geometry.pieces(prim) if node is not None else ():
                self.assembly.add(piece.placed(self._matrix(prim)), node or 0)
        for prim in joints:
            self._connect(prim)

    def _is_left_out(self, prim: Any) -> bool:
        def value(name: str) -> Any:
            return prim.GetAttribute(name).Get() if prim.HasAttribute(name) else None

        if prim.GetTypeName() == "PointInstancer":
            self.notices.append(f"{prim.GetName()} is a point instancer, and is left out.")
            return True
        return (
            value("purpose") in ("guide", "proxy")
            or value("visibility") == "invisible"
            or value("joinery:madeUp")
        )

    def _matrix(self, prim: Any) -> np.ndarray:
        scale = np.diag([self._metres] * 3 + [1])
        return scale @ np.array(self._transforms.GetLocalToWorldTransform(prim)).T if prim else scale

    def _connect(self, prim: Any) -> None:
        def value(name: str) -> Any:
            return prim.GetAttribute(f"physics:{name}").Get()

        paths = [next(iter(prim.GetRelationship(f"physics:body{i}").GetTargets()), None) for i in (0, 1)]
        base, moving = (self._node_of.get(each) for each in paths)
        sign = 1
        if moving is None:  # it holds its first body to the world
            base, moving, sign = None, base, -1
        if moving is None or moving == base or value("excludeFromArticulation") or self.nodes[moving].joint:
            return
        if base is not None:
            self.nodes[moving].parent = base
        kind = KINDS.get(prim.GetTypeName())
        if kind is None:
            self.nodes[moving].has_other_motion |= prim.GetTypeName() != "PhysicsFixedJoint"
            return
        origins, turns = [], []
        for i, path in enumerate(paths):
            body, turn = self._matrix(path and self._stage.GetPrimAtPath(path)), value(f"localRot{i}")
            origins.append(body[:3] @ (*value(f"localPos{i}"), 1))
            local = scipy.spatial.transform.Rotation.from_quat([*turn.imaginary, turn.real])
            turns.append(unit(body[:3, :3].T).T @ local.as_matrix())
        along = "XYZ".index(value("axis"))
        axis, across = turns[0][:, along], [each[:, (along + 1) % 3] for each in turns]
        lower, upper = np.multiply(
            [value("lowerLimit"), value("upperLimit")], np.pi / 180 if kind == "rotation" else self._metres
        )
        is_limited = bool(np.isfinite([lower, upper]).all() and lower <= upper)
        if kind == "rotation":
            state = np.arctan2(np.cross(*across) @ axis, across[0] @ across[1])
            lower, upper = (lower, upper) if is_limited else (state, state + 2 * np.pi)
            state += 2 * np.pi * np.round(((lower + upper) / 2 - state) / (2 * np.pi)) * is_limited
        elif is_limited:
            state = (origins[1] - origins[0]) @ axis
        else:
            self.nodes[moving].has_other_motion = True
            return
        limits = float(min(lower, state)), float(max(upper, state))
        self.nodes[moving].joint = Joint(
            kind, origins[1], sign * axis, limits, float(state), continuous=not is_limited
        )
