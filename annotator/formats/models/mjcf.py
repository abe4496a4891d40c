"""Reads MJCF. MuJoCo itself works out the defaults, frames and joints.

It is given no file's name, so that it opens none: includes are filled in first, and each mesh is swapped for
a small sphere in its place. The meshes are then read as any others are.
"""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Any
from xml.etree import ElementTree

import numpy as np
import scipy

from annotator.geometry.articulation.joints import Joint, Kind

from ..bundle import Bundle
from ..errors import FormatError, library_errors, require
from ..meshes.pieces import Assembly, Piece
from ..meshes.readers import stem_of
from ..meshes.textures import Texture, load_texture
from ..node_tree import Node, NodeTree
from ..simulators.rig import MADE_UP
from ..surface import Material, Surface, to_bytes
from .markup import MeshFiles, check_links, read_xml
from .shapes import find_asset, needed_asset, primitive

SECTIONS = ("compiler", "default", "asset", "worldbody")
NOT_READ = ("attach", "composite", "flexcomp", "plugin", "model", "hfield", "skin", "site", "camera", "light")
MAX_INCLUDES = 200
FIRST_HIDDEN_GROUP = 3  # as in MuJoCo's viewer


@dataclass
class _Mesh:
    file: str
    matrix: np.ndarray


def read_mjcf(bundle: Bundle, file: str) -> Surface:
    require("mujoco", file)
    import mujoco

    root = _with_includes(bundle, file)
    check_links(file, _body_count(root))
    with library_errors(file, "MJCF"):
        whole = mujoco.MjSpec.from_string(ElementTree.tostring(root, "unicode"))
        # Read again without them, since MuJoCo goes through the whole model for each asset that is deleted.
        for assets in root.iter("asset"):
            assets[:] = [each for each in assets if each.tag not in ("mesh", "texture")]
        spec = mujoco.MjSpec.from_string(ElementTree.tostring(root, "unicode"))
        looks = _Looks(bundle, file, whole, spec)
        spec.compiler.boundmass = spec.compiler.boundinertia = 1e-3
        spec.compiler.balanceinertia, spec.compiler.fusestatic, spec.compiler.discardvisual = (
            True,
            False,
            False,
        )
        model = spec.compile()
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
    nodes = [_node(model, data, body) for body in range(model.nbody)]
    assembly, is_visual = Assembly(file), (model.geom_contype == 0) & (model.geom_conaffinity == 0)
    has_visual = np.bincount(model.geom_bodyid, is_visual, model.nbody) > 0
    shown = (model.geom_group < FIRST_HIDDEN_GROUP) & (is_visual | ~has_visual[model.geom_bodyid])
    for number in np.flatnonzero(shown | ~shown.any()).tolist():
        geom, matrix = model.geom(number), np.eye(4)
        matrix[:3] = np.column_stack([data.geom_xmat[number].reshape(3, 3), data.geom_xpos[number]])
        for piece in looks.pieces(model, geom) if MADE_UP not in geom.name else ():
            assembly.add(piece.placed(matrix), int(geom.bodyid[0]))
    surface = assembly.surface([each.name for each in nodes])
    surface.notices = looks.notices
    surface.tree = NodeTree(nodes, assembly.node_of_face(), is_model=True)
    return surface


def _with_includes(bundle: Bundle, file: str) -> ElementTree.Element:
    root = read_xml(bundle, file)
    for _ in range(MAX_INCLUDES):
        parent = root if root.find("include") is not None else root.find(".//include/..")
        if parent is None:
            break
        place, include = next((i, each) for i, each in enumerate(parent) if each.tag == "include")
        parent[place : place + 1] = list(
            read_xml(bundle, needed_asset(bundle, include.get("file", ""), file))
        )
    else:
        raise FormatError(file, f"it has more than the limit of {MAX_INCLUDES} includes, or includes itself.")
    root[:] = [each for each in root if each.tag in SECTIONS]
    for parent in list(root.iter()):
        parent[:] = [each for each in parent if each.tag not in NOT_READ]
    return root


def _body_count(root: ElementTree.Element) -> int:
    """At most, once each `replicate` has made its copies."""
    counts = (each.get("count", "") for each in root.iter("replicate"))
    return len(root.findall(".//body")) * prod(int(each) for each in counts if each.strip().isdecimal()) or 1


def _node(model: Any, data: Any, number: int) -> Node:
    """Of a body's joints, the first hinge or slide counts."""
    import mujoco

    body = model.body(number)
    parent = int(body.parentid[0])
    node = Node(body.name, parent or None, is_object=not parent)
    kinds: dict[int, Kind] = {
        int(mujoco.mjtJoint.mjJNT_HINGE): "rotation",
        int(mujoco.mjtJoint.mjJNT_SLIDE): "translation",
    }
    joints = range(body.jntadr[0], body.jntadr[0] + body.jntnum[0])
    for i in joints:
        if kind := kinds.get(int(model.jnt_type[i])):
            state, is_limited = float(model.qpos0[model.jnt_qposadr[i]]), bool(model.jnt_limited[i])
            lower, upper = model.jnt_range[i].tolist() if is_limited else (state, state + 2 * np.pi)
            if is_limited or kind == "rotation":
                limits = min(lower, state), max(upper, state)
                origin, axis = data.xanchor[i].copy(), data.xaxis[i].copy()
                node.joint = Joint(kind, origin, axis, limits, state, continuous=not is_limited)
                break
    held = sum(model.jnt_type[i] != mujoco.mjtJoint.mjJNT_FREE for i in joints)
    node.has_other_motion = bool(held > bool(node.joint))
    return node


class _Looks:
    """Frees `spec` of its uses of the meshes and textures in `whole`, and gives a compiled geom's pieces."""

    def __init__(self, bundle: Bundle, file: str, whole: Any, spec: Any) -> None:
        import mujoco

        self._bundle, self._file, self._files = bundle, file, MeshFiles(bundle)
        self.notices = self._files.notices
        self._meshes: list[_Mesh] = []
        meshes = {each.name or stem_of(each.file): each for each in whole.meshes}
        spec.nuser_geom = 1  # holds which mesh a geom had, counting from 1
        for geom in spec.geoms:
            mesh, geom.userdata = meshes.get(geom.meshname), [0]
            if geom.meshname or geom.hfieldname:
                geom.type, geom.size, geom.userdata = mujoco.mjtGeom.mjGEOM_SPHERE, (1e-3, 0, 0), [-1]
                geom.meshname = geom.hfieldname = ""
            if mesh and mesh.file:
                self._meshes.append(_Mesh(posixpath.join(spec.meshdir, mesh.file), _mesh_matrix(mesh)))
                geom.userdata = [len(self._meshes)]
        pictures = {each.name or stem_of(each.file): each.file for each in whole.textures if each.file}
        role = int(mujoco.mjtTextureRole.mjTEXROLE_RGB)
        self._pictures = {
            each.name: posixpath.join(spec.texturedir, pictures[each.textures[role]])
            for each in spec.materials
            if each.textures[role] in pictures
        }
        self._textures: dict[str, Texture | None] = {}
        for material in spec.materials:
            material.textures = [""] * len(material.textures)

    def pieces(self, model: Any, geom: Any) -> Iterator[Piece]:
        import mujoco

        material = model.material(int(geom.matid[0])) if geom.matid[0] >= 0 else None
        rgba = material.rgba if material and np.allclose(geom.rgba, (0.5, 0.5, 0.5, 1)) else geom.rgba
        (x, y, z), color = geom.size, tuple(to_bytes(rgba[:3].clip(0, 1)).tolist())
        if rgba[3] == 0 or geom.user[0] < 0:
            return
        if geom.user[0]:
            mesh = self._meshes[int(geom.user[0]) - 1]
            for piece in self._files.pieces(needed_asset(self._bundle, mesh.file, self._file)):
                texture = self._texture(material.name) if material and piece.uv is not None else None
                yield replace(piece.placed(mesh.matrix), material=Material(color, texture))
            return
        types = mujoco.mjtGeom
        shapes = {
            int(types.mjGEOM_BOX): ("box", (x, y, z)),
            int(types.mjGEOM_SPHERE): ("sphere", (x, x, x)),
            int(types.mjGEOM_ELLIPSOID): ("sphere", (x, y, z)),
            int(types.mjGEOM_CYLINDER): ("cylinder", (x, x, y)),
            int(types.mjGEOM_CAPSULE): ("capsule", (x, x, y)),
        }
        if shape := shapes.get(int(geom.type[0])):
            yield replace(primitive(*shape), material=Material(color))

    def _texture(self, material: str) -> Texture | None:
        path = self._pictures.get(material)
        if path and path not in self._textures:
            name = find_asset(self._bundle, path, self._file) or path
            self._textures[path] = load_texture(self._bundle, name, "", self.notices)
        return self._textures.get(path or "")


def _mesh_matrix(mesh: Any) -> np.ndarray:
    matrix = np.eye(4)
    turn = scipy.spatial.transform.Rotation.from_quat(mesh.refquat, scalar_first=True).inv().as_matrix()
    matrix[:3, :3] = np.diag(mesh.scale) @ turn
    matrix[:3, 3] = matrix[:3, :3] @ -np.asarray(mesh.refpos)
    return matrix
