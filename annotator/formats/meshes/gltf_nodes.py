"""A glTF's tree of nodes, and the joints that its animations show."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import scipy

from annotator.geometry.articulation.animation import joint_from_motions
from annotator.geometry.articulation.joints import End, Joint

from ..errors import FormatError
from ..node_tree import Node, NodeTree
from .gltf_buffers import GltfFile, Json

GENERATOR, SHEET = "Joinery", "joinery"  # how an export of ours is known, and the key of its label sheet
MAX_ANIMATED, MOMENTS = 1000, 200  # of nodes, and of the times at which each is looked at


@dataclass
class PlacedNode:
    index: int  # in the file
    json: Json
    parent: int | None  # among the placed nodes
    above: np.ndarray  # its parent's matrix
    matrix: np.ndarray


def placed_nodes(gltf: GltfFile) -> list[PlacedNode]:
    """Depth first. What an export of ours has made up is left out."""
    nodes = gltf.json.get("nodes") or [{"mesh": index} for index in range(len(gltf.json.get("meshes", [])))]
    if scenes := gltf.json.get("scenes"):
        roots = scenes[gltf.json.get("scene", 0)].get("nodes", [])
    else:
        children = {child for node in nodes for child in node.get("children", [])}
        roots = [index for index in range(len(nodes)) if index not in children]
    placed: list[PlacedNode] = []
    pending: list[tuple[int, int | None]] = [(index, None) for index in reversed(roots)]
    seen = set()
    while pending:
        index, parent = pending.pop()
        if index in seen:
            raise FormatError(gltf.file, "its nodes do not form a tree.")
        seen.add(index)
        node = nodes[index]
        if "EXT_mesh_gpu_instancing" in node.get("extensions", {}):
            raise FormatError(gltf.file, "it uses GPU instancing. Export it without.")
        if not _extras(node).get("madeUp"):
            above = np.eye(4) if parent is None else placed[parent].matrix
            pending += [(child, len(placed)) for child in reversed(node.get("children", []))]
            placed.append(PlacedNode(index, node, parent, above, above @ _local_matrix(node)))
    return placed


def node_tree(gltf: GltfFile, placed: list[PlacedNode], of_face: np.ndarray) -> NodeTree:
    nodes = [Node(str(each.json.get("name", "")), each.parent) for each in placed]
    if gltf.json.get("asset", {}).get("generator") == GENERATOR:
        for node, each in zip(nodes, placed, strict=True):
            node.is_object = each.parent == 0
            if facts := _extras(each.json).get("joint"):
                node.joint = _stated_joint(facts).transformed(each.matrix)
        return NodeTree(nodes, of_face, True, _extras(placed[0].json).get(SHEET), placed[0].matrix)
    samplers: dict[int, dict[str, Json]] = defaultdict(dict)
    for animation in gltf.json.get("animations", []):
        for channel in animation["channels"]:
            if (path := channel["target"]["path"]) in ("translation", "rotation"):
                samplers[channel["target"].get("node")].setdefault(
                    path, animation["samplers"][channel["sampler"]]
                )
    for node, each in zip(nodes, placed, strict=True) if len(samplers) <= MAX_ANIMATED else ():
        if each.index in samplers and abs(np.linalg.det(each.matrix)) > 1e-30:
            poses = _poses(gltf, each.json, samplers[each.index])
            node.joint = joint_from_motions(each.above @ poses @ np.linalg.inv(each.matrix))
    return NodeTree(nodes, of_face)


def _extras(node: Json) -> Json:
    return node["extras"] if isinstance(node.get("extras"), dict) else {}


def _stated_joint(facts: Json) -> Joint:
    lower, upper = map(float, facts["limits"])
    closed_at: End = "lower" if facts["closed"] == lower else "upper"
    axis, state = np.array(facts["axis"], float), float(facts["state"])
    return Joint(
        facts["type"], np.zeros(3), axis, (lower, upper), state, closed_at, facts.get("continuous", False)
    )


def _poses(gltf: GltfFile, node: Json, samplers: dict[str, Json]) -> np.ndarray:
    """The node's local matrix at its keys. Between two keys of another channel, the earlier holds."""
    keys = {}
    for path, sampler in samplers.items():
        values = gltf.accessor(sampler["output"]).astype(float)
        is_spline = sampler.get("interpolation") == "CUBICSPLINE"  # each key then stands between two tangents
        keys[path] = gltf.accessor(sampler["input"])[:, 0], values[1::3] if is_spline else values
    moments = np.unique(np.concatenate([times for times, _ in keys.values()]))
    moments = moments[np.linspace(0, len(moments) - 1, min(len(moments), MOMENTS)).round().astype(int)]
    tracks = {
        path: values[(np.searchsorted(times, moments, "right") - 1).clip(0)]
        for path, (times, values) in keys.items()
    }
    return np.array(
        [_local_matrix(node | {path: each[i] for path, each in tracks.items()}) for i in range(len(moments))]
    )


def _local_matrix(node: Json) -> np.ndarray:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    matrix = np.eye(4)
    if "rotation" in node:
        matrix[:3, :3] = scipy.spatial.transform.Rotation.from_quat(node["rotation"]).as_matrix()
    matrix[:3, :3] *= node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix
