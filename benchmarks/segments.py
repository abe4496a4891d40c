from collections.abc import Iterator

import numpy as np
import trimesh

from annotator.demo.kitchen import kitchen
from annotator.geometry import Mesh, segment
from tests.harness.room import ious, object_numbers, room

from .figures import Figure, seconds


def best_iou(mesh: Mesh, truth: np.ndarray) -> float:
    """When each segment takes its majority label, at the finest level with under 4,200 segments."""
    level = next(level for level in segment(mesh) if level.max() + 1 < 4200)
    areas = np.zeros((level.max() + 1, truth.max() + 1))
    np.add.at(areas, (level, truth), mesh.areas)
    return float(ious(mesh, areas.argmax(axis=1)[level], truth).mean())


def measure() -> Iterator[Figure]:
    mesh, objects = room()
    yardstick = seconds(lambda: trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).face_adjacency)
    taken = seconds(lambda: segment(Mesh(mesh.vertices, mesh.faces, mesh.colors)))
    yield Figure("Segmenting the room, all levels", taken / yardstick, "yardsticks", 17, at_most=4)
    yield Figure("Mean IoU of its objects", best_iou(mesh, objects), baseline=0.857, at_least=0.90)
    demo, annotation = kitchen()
    yield Figure(
        "The same for the demo kitchen, which was not fitted to", best_iou(demo, object_numbers(annotation))
    )
