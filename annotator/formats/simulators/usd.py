"""Writes a scene as OpenUSD text, with UsdPhysics. It loads as it was scanned, like the MJCF.

Each object is an Xform under /World. Rigid bodies may not nest, so those of an articulated object are
siblings, and a fixed part lies within the body that carries it. Angles are in degrees, as UsdPhysics has
them.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import scipy

from annotator.geometry.physics.oriented_boxes import Boxes

from ..meshes.gltf_materials import to_linear
from ..meshes.gltf_nodes import SHEET
from ..meshes.textures import Texture
from ..surface import Material
from ..text import format_rows
from .looks import Look, looks_of, textures_of
from .rig import MADE_UP, Link, Rig
from .scene import Scene

FILE = "scene.usda"
HEADER = """#usda 1.0
(
  defaultPrim = "World"
  upAxis = "Z"
  metersPerUnit = 1
  kilogramsPerUnit = 1
  customLayerData = {{ string {} = {} }}
)"""
MARK = "custom bool joinery:madeUp = 1"
Lines = Iterator[str]


def write_usd(scene: Scene, sheet: dict[str, Any] | None = None) -> Iterator[tuple[str, bytes]]:
    writer = _Writer(scene)
    for texture, file in writer.textures.items():
        yield file, texture.data
    yield FILE, f"{HEADER.format(SHEET, json.dumps(json.dumps(sheet)))}\n".encode()
    for line in writer.lines():
        yield FILE, f"{line}\n".encode()


class _Writer:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.textures = {
            each: f"assets/{name}.{each.extension}" for each, name in textures_of(scene.links).items()
        }
        self.looks: dict[tuple[tuple[int, ...], Texture | None], str] = {}
        self.frictions: dict[float, str] = {}
        self.paths = {
            link: self._path(rig, link) for rig in scene.rigs for link in rig.links if link.carrier is link
        }

    @staticmethod
    def _path(rig: Rig, link: Link) -> str:
        return f"/World/{rig.identifier}" + f"/{link.identifier}" * rig.is_articulated

    def lines(self) -> Lines:
        yield 'def Xform "World" (kind = "assembly")\n{'
        gravity = ["vector3f physics:gravityDirection = (0, 0, -1)", "float physics:gravityMagnitude = 9.81"]
        yield _prim("PhysicsScene", "physics", gravity)
        for rig in self.scene.rigs:
            yield self._object(rig)
        yield _prim("Scope", "attachments", map(self._attachment, self.scene.attached))
        yield _prim("Scope", "materials", [*self._materials(), *self._frictions()])
        yield "}"

    def _object(self, rig: Rig) -> str:
        root = rig.links[0]
        if not rig.is_articulated:
            return self._body(root, is_rigid=root.is_free)
        bodies = [self._body(link, True, link.is_free) for link in rig.links if link.carrier is link]
        joints = [self._joint(link) for link in rig.links if link.joint]
        if root.is_free:
            return _prim("Xform", rig.identifier, [*bodies, *joints])
        fixing = _prim("PhysicsFixedJoint", "fixed_base", self._frames(None, root))
        return _prim("Xform", rig.identifier, [*bodies, fixing, *joints], ["PhysicsArticulationRootAPI"])

    def _body(self, link: Link, is_rigid: bool, starts_articulation: bool = False) -> str:
        """With the parts that are fixed to it."""
        lines, schemas = [*_transform(link.origin), *self._contents(link)], []
        if is_rigid:
            fixed = [each for each in link.tree() if each.carrier is link]
            inertia = sum((each.inertia for each in fixed[1:]), link.inertia)
            moments, axes = np.linalg.eigh(inertia.tensor)
            schemas += [
                "PhysicsRigidBodyAPI",
                "PhysicsMassAPI",
                *["PhysicsArticulationRootAPI"] * starts_articulation,
            ]
            lines[:0] = [
                f"float physics:mass = {inertia.mass:.7g}",
                f"point3f physics:centerOfMass = {_tuple(inertia.center - link.origin)}",
                f"float3 physics:diagonalInertia = {_tuple(moments)}",
                f"quatf physics:principalAxes = {_quaternion(axes * np.linalg.det(axes))}",
            ]
        if link.is_counterbalanced:
            schemas.append("PhysxRigidBodyAPI")
            lines.insert(0, "bool physxRigidBody:disableGravity = 1")
        return _prim("Xform", link.identifier, lines, schemas, link.label)

    def _contents(self, link: Link) -> Lines:
        yield from map(self._mesh, looks_of(link))
        look = (
            [MARK, f"rel material:binding = <{self._look(Material(link.color))}>"]
            if len(link.made_up())
            else []
        )
        for number, place in enumerate(_cubes(link.made_up(), link)):
            yield _prim("Cube", f"{MADE_UP}{number}", [*place, *look], ["MaterialBindingAPI"])
        material = self.frictions.setdefault(link.friction, f"/World/materials/friction{len(self.frictions)}")
        contact = ['uniform token purpose = "guide"', f"rel material:binding:physics = <{material}>"]
        schemas = ["PhysicsCollisionAPI", "MaterialBindingAPI"]
        for number, (place, is_made_up) in enumerate(
            zip(_cubes(link.shapes, link), link.shapes.made_up.tolist(), strict=True)
        ):
            yield _prim(
                "Cube",
                f"{f'{MADE_UP}_' * is_made_up}collider{number}",
                [*place, *contact, *[MARK] * is_made_up],
                schemas,
            )
        for number, (*center, radius) in enumerate(link.feet):
            shape = [f"double radius = {radius:.7g}", _extent(np.outer((-1, 1), [radius] * 3))]
            yield _prim(
                "Sphere",
                f"{MADE_UP}_foot{number}",
                [*shape, *_transform(center - link.origin), *contact, MARK],
                schemas,
            )
        for rider in (each for each in link.children if not each.joint):
            yield _prim("Xform", rider.identifier, self._contents(rider), label=rider.label)

    def _mesh(self, look: Look) -> str:
        mesh, uv = look.surface.mesh, look.surface.uv
        lines = [
            _extent(np.array([mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)])),
            f"point3f[] points = {_rows(mesh.vertices.round(5))}",
            f"int[] faceVertexCounts = [{'3,' * len(mesh.faces)}]",
            f"int[] faceVertexIndices = {_numbers(mesh.faces)}",
            'uniform token subdivisionScheme = "none"',
            f"rel material:binding = <{self._look(look.material)}>",
            *[MARK] * look.is_made_up,
        ]
        if look.material.texture and uv is not None:
            distinct, numbers = np.unique(
                np.ascontiguousarray(uv, np.float32).view(np.uint64), return_inverse=True
            )
            places = distinct.view(np.float32).reshape(-1, 2).astype(np.float64).round(6)
            lines.append(f'texCoord2f[] primvars:st = {_rows(places)} (interpolation = "faceVarying")')
            lines.append(f"int[] primvars:st:indices = {_numbers(numbers)}")
        return _prim("Mesh", look.name, lines, ["MaterialBindingAPI"])

    def _joint(self, link: Link) -> str:
        """Its frames coincide where its value is 0, so it starts at its scanned value."""
        joint = link.joint
        assert joint
        assert link.parent
        kind, way, factor = (
            ("Revolute", "angular", 180 / np.pi) if joint.kind == "rotation" else ("Prismatic", "linear", 1)
        )
        along_x = scipy.spatial.transform.Rotation.align_vectors([joint.axis], [(1, 0, 0)])[0].as_matrix()
        (damping, friction), (lower, upper) = link.resistance(), np.multiply(joint.limits, factor)
        limits = [f"float physics:lowerLimit = {lower:.7g}", f"float physics:upperLimit = {upper:.7g}"]
        lines = [
            *self._frames(link.parent.carrier, link, along_x, joint.motion(0)),
            'uniform token physics:axis = "X"',
            *([] if joint.continuous else limits),
            f"float state:{way}:physics:position = {joint.state * factor:.7g}",
            f"float drive:{way}:physics:stiffness = 0",
            f"float drive:{way}:physics:damping = {damping / factor:.7g}",
            # UsdPhysics has no dry friction in joints.
            *(
                f"float physxJointAxis:{way}:{state}FrictionEffort = {friction:.7g}"
                for state in ("static", "dynamic")
            ),
        ]
        schemas = [
            f"{name}:{way}" for name in ("PhysicsDriveAPI", "PhysicsJointStateAPI", "PhysxJointAxisAPI")
        ]
        return _prim(f"Physics{kind}Joint", f"{link.identifier}_joint", lines, schemas)

    def _attachment(self, link: Link) -> str:
        lines = [*self._frames(link.holder, link), "uniform bool physics:excludeFromArticulation = 1"]
        return _prim("PhysicsFixedJoint", f"{link.identifier}_attachment", lines)

    def _frames(
        self, base: Any, link: Link, rotation: np.ndarray | None = None, to_zero: np.ndarray | None = None
    ) -> Lines:
        """With no `base`, the joint holds the link to the world."""
        rotation, to_zero = (
            np.eye(3) if rotation is None else rotation,
            np.eye(4) if to_zero is None else to_zero,
        )
        place = to_zero[:3, :3] @ link.origin + to_zero[:3, 3]
        if base:
            yield f"rel physics:body0 = <{self.paths[base]}>"
        yield f"rel physics:body1 = <{self.paths[link]}>"
        yield f"point3f physics:localPos0 = {_tuple(place - base.origin if base else place)}"
        yield f"quatf physics:localRot0 = {_quaternion(to_zero[:3, :3] @ rotation)}"
        yield "point3f physics:localPos1 = (0, 0, 0)"
        yield f"quatf physics:localRot1 = {_quaternion(rotation)}"

    def _look(self, material: Material) -> str:
        return self.looks.setdefault(
            (material.color, material.texture), f"/World/materials/look{len(self.looks)}"
        )

    def _materials(self) -> Lines:
        for (color, texture), path in self.looks.items():
            tint, shaders = to_linear(color), []
            diffuse = f"color3f inputs:diffuseColor = {_tuple(tint)}"
            if texture:
                diffuse = f"color3f inputs:diffuseColor.connect = <{path}/texture.outputs:rgb>"
                reader = ['string inputs:varname = "st"', "float2 outputs:result"]
                sampler = [
                    f"asset inputs:file = @./{self.textures[texture]}@",
                    f"float2 inputs:st.connect = <{path}/st.outputs:result>",
                    f"float4 inputs:scale = {_tuple([*tint, 1])}",
                    'token inputs:sourceColorSpace = "sRGB"',
                    *(f'token inputs:wrap{axis} = "repeat"' for axis in "ST"),
                    "float3 outputs:rgb",
                ]
                shaders = [
                    _shader("st", "UsdPrimvarReader_float2", reader),
                    _shader("texture", "UsdUVTexture", sampler),
                ]
            surface = _shader(
                "surface",
                "UsdPreviewSurface",
                [diffuse, "float inputs:roughness = 1", "token outputs:surface"],
            )
            output = f"token outputs:surface.connect = <{path}/surface.outputs:surface>"
            yield _prim("Material", path.rpartition("/")[2], [output, surface, *shaders])

    def _frictions(self) -> Lines:
        for friction, path in self.frictions.items():
            lines = (f"float physics:{state}Friction = {friction:.7g}" for state in ("static", "dynamic"))
            yield _prim("Material", path.rpartition("/")[2], lines, ["PhysicsMaterialAPI"])


def _prim(
    kind: str, name: str, lines: Iterable[str], schemas: list[str] | None = None, label: str = ""
) -> str:
    about = [f"prepend apiSchemas = {json.dumps(schemas)}"] * bool(schemas)
    about += [f"displayName = {json.dumps(label, ensure_ascii=False)}"] * bool(label)
    body = "\n".join(lines).replace("\n", "\n  ")
    metadata = f" ({'; '.join(about)})" * bool(about)
    return f'def {kind} "{name}"{metadata}\n{{\n  {body}\n}}'


def _shader(name: str, kind: str, lines: list[str]) -> str:
    return _prim("Shader", name, [f'uniform token info:id = "{kind}"', *lines])


def _cubes(boxes: Boxes, link: Link) -> Iterator[list[str]]:
    """A Cube reaches from -1 to 1."""
    for center, axes, half in zip(boxes.centers - link.origin, boxes.axes, boxes.halves, strict=True):
        yield [
            _extent(np.outer((-1, 1), np.ones(3))),
            f"quatd xformOp:orient = {_quaternion(axes.T)}",
            f"float3 xformOp:scale = {_tuple(half.clip(1e-5))}",
            *_transform(center, "orient", "scale"),
        ]


def _transform(shift: np.ndarray, *more: str) -> list[str]:
    order = json.dumps([f"xformOp:{name}" for name in ("translate", *more)])
    return [f"double3 xformOp:translate = {_tuple(shift)}", f"uniform token[] xformOpOrder = {order}"]


def _extent(bounds: np.ndarray) -> str:
    return f"float3[] extent = [{_tuple(bounds[0])}, {_tuple(bounds[1])}]"


def _tuple(values: Iterable[float]) -> str:
    return f"({', '.join(f'{each + 0.0:.9g}' for each in values)})"


def _quaternion(rotation: np.ndarray) -> str:
    return _tuple(scipy.spatial.transform.Rotation.from_matrix(rotation).as_quat(scalar_first=True).round(9))


def _rows(rows: np.ndarray) -> str:
    return "[" + format_rows(b"(", rows, b",").decode().replace("\n", "),") + "]"


def _numbers(numbers: np.ndarray) -> str:
    return json.dumps(numbers.ravel().tolist(), separators=(",", ":"))
