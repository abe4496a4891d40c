"""Writes a scan as one GLB: a node for each object and part, and an animation for each joint."""

import json
import struct
from typing import Any

import numpy as np

from annotator.geometry import Joint

from ..meshes.gltf_materials import to_linear
from ..meshes.gltf_nodes import GENERATOR, SHEET
from ..meshes.textures import Texture
from ..surface import Material, Surface
from .rig import MADE_UP, Link, Rig
from .scene import UNLABELLED

Json = dict[str, Any]
Y_UP = [-(0.5**0.5), 0, 0, 0.5**0.5]  # glTF's up is Y
SECONDS = 2.0
COMPONENTS = {"float32": 5126, "uint32": 5125}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}
VERTICES, INDICES = 34962, 34963


def write_glb(
    name: str,
    rigs: list[Rig],
    rest: Surface | None,
    offset: np.ndarray | None = None,
    sheet: Json | None = None,
) -> bytes:
    """`rest` is what has no label. The root node adds `offset`, since JSON's numbers keep every digit."""
    file = GlbWriter()
    root: Json = {"name": name, "rotation": Y_UP} | ({"extras": {SHEET: sheet}} if sheet else {})
    if offset is not None and offset.any():
        root["translation"] = (offset[[0, 2, 1]] * (1, 1, -1)).tolist()
    file.add("nodes", root)
    nodes: dict[Link | None, Json] = {None: root}
    unlabelled = (
        [Link(label=UNLABELLED, name=UNLABELLED, identifier=UNLABELLED, surface=rest)] if rest else []
    )
    for link in [*(link for rig in rigs for link in rig.links), *unlabelled]:
        node: Json = {"name": link.label, "translation": link.offset.tolist()}
        nodes[link] = node
        if link.surface:
            node["mesh"] = file.add_mesh(node["name"], link.own_surface())
        number = file.add("nodes", node)
        nodes[link.parent].setdefault("children", []).append(number)
        if len(boxes := link.made_up()):
            name, mesh = f"{link.label}:{MADE_UP}", boxes.shifted(-link.origin).mesh()
            surface = Surface(mesh, None, [Material(link.color)], np.zeros(len(mesh.faces), int))
            inside = {"name": name, "mesh": file.add_mesh(name, surface), "extras": {"madeUp": True}}
            node["children"] = [file.add("nodes", inside)]
        if link.joint:
            node["extras"] = {"joint": _described(link.joint)}
            file.add_animation(node["name"], number, link.joint, link.offset)
    return file.to_bytes()


def _described(joint: Joint) -> Json:
    facts = {"type": joint.kind, "axis": joint.axis.tolist(), "limits": joint.limits}
    return facts | {"state": joint.state, "closed": joint.closed, "continuous": joint.continuous}


class GlbWriter:
    def __init__(self) -> None:
        self.document: Json = {"asset": {"version": "2.0", "generator": GENERATOR}}
        self.document |= {"scene": 0, "scenes": [{"nodes": [0]}]}
        self.binary = bytearray()
        self.textures: dict[Texture, int] = {}
        self.materials: dict[tuple[tuple[int, ...], Texture | None], int] = {}

    def add(self, kind: str, item: Json) -> int:
        self.document.setdefault(kind, []).append(item)
        return len(self.document[kind]) - 1

    def add_mesh(self, name: str, surface: Surface) -> int:
        primitives = [self._primitive(*each) for each in surface.by_material()]
        return self.add("meshes", {"name": name, "primitives": primitives})

    def add_animation(self, name: str, node: int, joint: Joint, offset: np.ndarray) -> None:
        """From closed to open, at an even pace."""
        # Between keys a viewer rotates the shorter way, so they must be less than 180 degrees apart.
        count = 2 + int(min(np.ptp(joint.limits), 100) / 0.25) * (joint.kind == "rotation")
        amounts = np.linspace(joint.closed, joint.opened, count)[:, None] - joint.state
        if joint.kind == "rotation":
            values = np.hstack([np.sin(amounts / 2) * joint.axis, np.cos(amounts / 2)])
        else:
            values = offset + amounts * joint.axis
        times = np.linspace(0, SECONDS, count)[:, None]
        sampler = {
            "input": self.accessor(times),
            "output": self.accessor(values),
            "interpolation": "LINEAR",
        }
        channel = {"sampler": 0, "target": {"node": node, "path": joint.kind}}
        self.add("animations", {"name": name, "samplers": [sampler], "channels": [channel]})

    def to_bytes(self) -> bytes:
        if self.binary:
            self.document["buffers"] = [{"byteLength": len(self.binary)}]
        text = json.dumps(self.document, separators=(",", ":")).encode()
        chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", bytes(self.binary))]
        body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks if data)
        return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body

    def _primitive(self, surface: Surface, material: Material) -> Json:
        mesh = surface.mesh
        vertices, faces, attributes = mesh.vertices, mesh.faces, {}
        if material.texture and surface.uv is not None:
            # A vertex is repeated for each place in the texture at which it lies.
            corners = np.column_stack([faces.ravel(), surface.uv.reshape(-1, 2)])
            distinct, numbers = np.unique(corners, axis=0, return_inverse=True)
            vertices, faces = vertices[distinct[:, 0].astype(int)], numbers.astype(np.int32)
            attributes["TEXCOORD_0"] = self.accessor(distinct[:, 1:] * (1, -1) + (0, 1), VERTICES)
        elif mesh.colors is not None:
            attributes["COLOR_0"] = self.accessor(to_linear(mesh.colors), VERTICES)
            material = Material()
        attributes["POSITION"] = self.accessor(vertices, VERTICES)
        indices = self.accessor(faces.reshape(-1, 1), INDICES)
        return {"attributes": attributes, "indices": indices, "material": self._material(material)}

    def _material(self, material: Material) -> int:
        key = (material.color, material.texture)
        if key not in self.materials:
            look: Json = {"baseColorFactor": [*to_linear(material.color).tolist(), 1], "metallicFactor": 0}
            if texture := material.texture:
                if texture not in self.textures:
                    kind = "image/jpeg" if texture.extension == "jpg" else "image/png"
                    image = self.add("images", {"bufferView": self._view(texture.data), "mimeType": kind})
                    self.textures[texture] = self.add("textures", {"source": image})
                look["baseColorTexture"] = {"index": self.textures[texture]}
            self.materials[key] = self.add("materials", {"pbrMetallicRoughness": look, "doubleSided": True})
        return self.materials[key]

    def accessor(self, rows: np.ndarray, target: int | None = None) -> int:
        rows = rows.astype("<u4" if target == INDICES else "<f4")
        layout = {
            "componentType": COMPONENTS[rows.dtype.name],
            "type": TYPES[rows.shape[1]],
            "count": len(rows),
        }
        bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return self.add("accessors", {"bufferView": self._view(rows.tobytes(), target), **layout, **bounds})

    def _view(self, data: bytes, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view | ({"target": target} if target else {}))
