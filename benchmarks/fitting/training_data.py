"""What each model is fitted on. `weights.json` has the credits."""

from collections.abc import Iterable, Iterator

import numpy as np

from annotator.demo.cabinets import random_cabinet
from annotator.demo.kitchen import kitchen
from annotator.geometry import ClickSelector, Mesh
from annotator.geometry.mesh.triangles import transform_points
from tests.harness.articulated import read_model
from tests.harness.joint_cases import as_scanned
from tests.harness.rescans import remeshed, rescan
from tests.harness.room import object_numbers, room, with_plates

from ..casual import furniture_mesh
from .clicks import Example
from .segments import Scan

CABINETS = 24
CAD_MODELS = (
    "fs_boxcabinet",
    "fs_dishwasher",
    "fs_hingecabinet",
    "fs_microwave",
    "fs_slidecabinet",
    "fs_studyTable",
)
PLATES, PLATE_SHARE = 60, 0.2  # generated sockets on the room, and how much each counts against a real object


def rooms_with_plates() -> list[Scan]:
    """The room as it is, and twice with generated plates on it."""
    mesh, labels = room()
    shares = np.concatenate([[0], np.ones(labels.max()), np.full(PLATES, PLATE_SHARE)])
    return [
        Scan.of(*with_plates(mesh, labels, count, seed), shares)
        for seed, count in enumerate((0, PLATES, PLATES))
    ]


def rooms() -> tuple[list[Example], Example]:
    """The room at three resolutions; and the demo kitchen."""
    (mesh, labels), (demo, annotation) = room(), kitchen()
    real = [Example.of(ClickSelector(mesh), labels, 1.0)]
    for seed, (cell, weight) in enumerate(((0.022, 0.6), (0.045, 0.4))):
        coarser = rescan(mesh, labels, {}, seed, cell)
        real.append(Example.of(ClickSelector(coarser.mesh), coarser.labels, weight))
    return real, Example.of(ClickSelector(demo), object_numbers(annotation), 0.5)


def real_furniture(names: Iterable[str]) -> Iterator[Example]:
    for name in names:
        for is_fused, weight in ((True, 4.0), (False, 2.0)):
            mesh, parts = furniture_mesh(name, is_fused)
            yield Example.of(ClickSelector(mesh, parts=True), parts, weight)


def made_furniture() -> Iterator[Example]:
    """Generated cabinets, and CAD models that are opened and remeshed. Handles go with doors."""
    random = np.random.default_rng(0)
    for seed in range(CABINETS):
        cabinet = random_cabinet(seed, open_share=0.4)
        surface, parts = (
            cabinet.surface,
            (cabinet.labels + 1) // 2 * np.isin((cabinet.labels - 1) | 1, list(cabinet.joints)),
        )
        selector = ClickSelector(surface.mesh, None, surface.face_colors(), True, surface.colors_at)
        example = Example.of(selector, parts, 1.0)
        yield example.without(random.permutation(example.labels)[3:].tolist())
    for name in CAD_MODELS:
        mesh, parts, joints = read_model(name)
        corners, moving = mesh.vertices[mesh.faces], np.zeros_like(parts)
        for part, (parent, joint) in joints.items():
            if parent == 0:
                is_moved = np.isin(parts, [part, *(each for each in joints if joints[each][0] == part)])
                state = np.clip(max(joint.limits, key=abs), -2, 2) * random.uniform(0.3, 1)
                corners[is_moved] = transform_points(joint.motion(state), corners[is_moved])
                moving[is_moved] = part * (mesh.areas[is_moved].sum() > 0.05)
        seen, moving = as_scanned(
            Mesh(corners.reshape(-1, 3), np.arange(3 * len(parts)).reshape(-1, 3)), moving
        )
        scanned, kept = remeshed(seen, 0.02, 0.002, random)
        example = Example.of(ClickSelector(scanned, parts=True), moving[kept], 1.0)
        yield example.without(random.permutation(example.labels)[3:].tolist())
