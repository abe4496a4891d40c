"""The named nodes, links or prims of a file, and how they move."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from annotator.geometry.articulation.joints import Joint

DEEPEST = 256  # the ancestors that are looked at


@dataclass
class Node:
    name: str
    parent: int | None = None
    joint: Joint | None = None  # in the surface's frame
    is_object: bool = False  # the format says so; otherwise the tree's shape decides
    has_other_motion: bool = False  # which no `Joint` can hold, such as a ball joint's


@dataclass
class NodeTree:
    nodes: list[Node]
    of_face: np.ndarray  # an index into the nodes
    is_model: bool = False  # its parts and joints are meant as such, and are not merely how it was drawn
    sheet: Any = None  # the label sheet of an export, as JSON
    sheet_frame: np.ndarray = field(default_factory=lambda: np.eye(4))  # from that sheet's to the surface's

    def ancestors(self, node: int) -> list[int]:
        """The nearest first. It stops at a parent that would close a loop."""
        seen = {node: None}
        while (parent := self.nodes[node].parent) is not None and parent not in seen and len(seen) <= DEEPEST:
            seen[node := parent] = None
        return list(seen)[1:]
