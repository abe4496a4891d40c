"""The `assembly` format: a GLB that plays a manual's steps, and a JSON file that describes them."""

import msgspec
import numpy as np

from annotator.geometry import Mesh
from annotator.geometry.assembly.plans import Tree

from ..simulators.gltf_writer import GlbWriter
from ..surface import Surface
from .ikea import Fitting

STEP_SECONDS = 2.0


class Part(msgspec.Struct):
    index: int
    node: str  # its name in the GLB
    name: str
    size: list[float]  # along X, Y and Z


class Step(msgspec.Struct):
    step_id: int
    page: int  # counted from 1
    pieces: list[list[int]]
    joins: list[tuple[int, int]]  # positions in `pieces`
    seconds: tuple[float, float]  # its start and end in the animation


class Connection(msgspec.Struct):
    parts: tuple[int, int]
    step_id: int | None  # the step that brings the two together
    fittings: list[Fitting]


class Assembly(msgspec.Struct):
    """Lengths are in metres, with Y up. `scale` says whether that is "given", "guessed" or "unknown"."""

    category: str
    name: str
    scale: str
    size: list[float]
    parts: list[Part]
    tree: Tree
    steps: list[Step]
    connections: list[Connection]


def write_glb(parts: list[Part], meshes: list[Mesh], offsets: np.ndarray) -> bytes:
    """At rest the model is assembled. `offsets` has each part's before each step, and after the last."""
    file = _AssemblyGlb()
    nodes = [
        file.add("nodes", {"name": part.node, "mesh": file.add_mesh(part.node, Surface(mesh))})
        for part, mesh in zip(parts, meshes, strict=True)
    ]
    file.document["scenes"] = [{"nodes": nodes}]
    if len(offsets) > 1:
        file.add_steps(offsets)
    return file.to_bytes()


class _AssemblyGlb(GlbWriter):
    def add_steps(self, offsets: np.ndarray) -> None:
        times = self.accessor(np.arange(len(offsets))[:, None] * STEP_SECONDS)
        paths = offsets.swapaxes(0, 1)
        samplers = [{"input": times, "output": self.accessor(path)} for path in paths]
        channels = [{"sampler": i, "target": {"node": i, "path": "translation"}} for i in range(len(paths))]
        self.add("animations", {"name": "Assembly", "samplers": samplers, "channels": channels})
