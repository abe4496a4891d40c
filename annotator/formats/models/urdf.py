"""Reads URDF. A joint stands as near to 0 as its limits allow, unless a label sheet says where."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

import numpy as np
import scipy

from annotator.geometry.articulation.joints import Joint
from annotator.geometry.mesh.triangles import unit

from ..bundle import Bundle
from ..errors import FormatError
from ..meshes.pieces import Assembly, Piece
from ..node_tree import Node, NodeTree
from ..simulators.rig import MADE_UP
from ..surface import Material, Surface, to_bytes
from .markup import MeshFiles, check_links, read_xml
from .shapes import needed_asset, primitive

GENERIC_NAMES = ("scene", "model", "mobility", "robot")  # of files
MOVING = ("revolute", "continuous", "prismatic")
OTHER_MOTION = ("planar", "spherical")  # a floating link is merely loose


def read_urdfs(bundle: Bundle, files: list[str], states: Mapping[str, float]) -> Surface:
    """As one surface. `states` gives joints' values by their links' names."""
    reader = _Reader(bundle, files[0], states)
    for file in files:
        try:
            reader.add_robot(file)
        except (KeyError, ValueError, TypeError, AttributeError) as error:
            raise FormatError(file, f"it is not valid URDF ({type(error).__name__}: {error}).") from error
    surface = reader.assembly.surface([each.name for each in reader.nodes])
    surface.notices = reader.meshes.notices
    surface.tree = NodeTree(reader.nodes, reader.assembly.node_of_face(), is_model=True)
    return surface


class _Reader:
    def __init__(self, bundle: Bundle, file: str, states: Mapping[str, float]) -> None:
        self.bundle, self.states = bundle, states
        self.assembly, self.meshes, self.nodes = Assembly(file), MeshFiles(bundle), list[Node]()

    def add_robot(self, file: str) -> None:
        robot = read_xml(self.bundle, file)
        if any(
            "xacro" in each.tag or re.search(r"\$[{(]", "".join(each.attrib.values()))
            for each in robot.iter()
        ):
            raise FormatError(file, "it uses xacro. Run xacro on it, and import the URDF that this gives.")
        links = {each.attrib["name"]: each for each in robot.findall("link")}
        check_links(file, len(self.nodes) + len(links))
        colors = {each.get("name"): each.find("color") for each in robot.iter("material") if len(each)}
        joints, children = defaultdict(list), []
        for element in robot.findall("joint"):
            parent, child = (element.find(end).attrib["link"] for end in ("parent", "child"))  # type: ignore[union-attr]
            if missing := {parent, child} - links.keys():
                raise FormatError(
                    file, f"a joint names the link {missing.pop()[:100]}, which it does not have."
                )
            joints[parent].append((element, child))
            children.append(child)
        roots, first = links.keys() - children, len(self.nodes)
        pending = [(name, Node(name, is_object=True), np.eye(4)) for name in reversed(links) if name in roots]
        while pending and len(set(children)) == len(children):
            name, node, matrix = pending.pop()
            if node.is_object and len(roots) == 1 and not name.endswith("anchor"):
                stem = PurePosixPath(file).stem  # says more than base_link does
                node.name = robot.get("name", name) if stem.lower() in GENERIC_NAMES else stem
            for shape in _shown(links[name]):
                for piece in self._pieces(file, shape, colors):
                    self.assembly.add(piece.placed(matrix @ _origin(shape)), len(self.nodes))
            for element, child in reversed(joints[name]):
                place = matrix @ _origin(element)
                joint = _joint(element, place, self.states.get(child))
                motion = np.eye(4) if joint is None else np.linalg.inv(joint.motion(0))
                is_other = element.get("type") in OTHER_MOTION
                below = Node(child, len(self.nodes), joint, has_other_motion=is_other)
                pending.append((child, below, motion @ place))
            self.nodes.append(node)
        if len(self.nodes) - first < len(links):
            raise FormatError(file, "its links do not form a tree.")

    def _pieces(
        self, file: str, shape: Element, colors: Mapping[str | None, Element | None]
    ) -> Iterator[Piece]:
        [geometry] = shape.findall("geometry/*")[:1]
        if geometry.tag == "mesh":
            scale = np.diag([*np.broadcast_to(_numbers(geometry, "scale", "1"), 3), 1])
            name = needed_asset(self.bundle, geometry.attrib["filename"], file)
            pieces = [each.placed(scale) for each in self.meshes.pieces(name)]
        elif geometry.tag == "box":
            pieces = [primitive("box", _numbers(geometry, "size") / 2)]
        else:
            radius = float(geometry.attrib["radius"])
            half = radius if geometry.tag == "sphere" else float(geometry.attrib["length"]) / 2
            pieces = [primitive(geometry.tag, (radius, radius, half))]
        material = shape.find("material")
        color = (
            None
            if material is None
            else next(iter(material.findall("color")), colors.get(material.get("name")))
        )
        for piece in pieces:
            if color is not None and piece.material is None:
                piece = replace(
                    piece, material=Material(tuple(to_bytes(_numbers(color, "rgba")[:3]).tolist()))
                )
            yield piece


def _shown(link: Element) -> list[Element]:
    """Its collision shapes stand in for a link with no looks, but not where an export of ours made them."""
    visuals = link.findall("visual")
    shapes = visuals or (link.findall("collision") if link.find("contact/lateral_friction") is None else [])
    return [each for each in shapes if MADE_UP not in each.get("name", "")]


def _numbers(element: Element | None, key: str, default: str = "") -> np.ndarray:
    return np.array((default if element is None else element.get(key, default)).split(), float)


def _origin(parent: Element) -> np.ndarray:
    origin, matrix = parent.find("origin"), np.eye(4)
    matrix[:3, :3] = scipy.spatial.transform.Rotation.from_euler(
        "xyz", _numbers(origin, "rpy", "0 0 0")
    ).as_matrix()
    matrix[:3, 3] = _numbers(origin, "xyz", "0 0 0")
    return matrix


def _joint(element: Element, place: np.ndarray, state: float | None) -> Joint | None:
    kind = element.get("type")
    if kind not in MOVING:
        return None
    lower, upper = (float(_numbers(element.find("limit"), end, "0")[0]) for end in ("lower", "upper"))
    state = state or 0.0
    if is_continuous := kind == "continuous":
        lower, upper = state, state + 2 * np.pi
    return Joint(
        "translation" if kind == "prismatic" else "rotation",
        place[:3, 3],
        place[:3, :3] @ unit(_numbers(element.find("axis"), "xyz", "1 0 0")),
        (lower, upper),
        float(np.clip(state, lower, upper)),
        continuous=is_continuous,
    )
