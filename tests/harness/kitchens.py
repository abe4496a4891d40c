"""The demo kitchen, coarse enough for tests, and ways to talk about its labels."""

from functools import cache

import numpy as np

from annotator.demo.kitchen import kitchen
from annotator.demo.project import kitchen_files

VOXEL = 0.04


@cache
def coarse_kitchen(rescan=False):
    """Its mesh, each face's full label name, and its annotation."""
    mesh, annotation = kitchen(rescan, VOXEL)
    return mesh, np.array(full_names(annotation))[annotation.face_labels], annotation


@cache
def coarse_files(rescan, annotated):
    return dict(kitchen_files(rescan, VOXEL, annotated))


def full_names(annotation):
    labels = annotation.labels
    return [
        each.name if each.parent is None else f"{labels[each.parent].name}:{each.name}" for each in labels
    ]


def iou(mesh, a, b):
    return mesh.areas[a & b].sum() / mesh.areas[a | b].sum()


def face_near(mesh, point):
    return int(np.linalg.norm(mesh.centroids - point, axis=1).argmin())
