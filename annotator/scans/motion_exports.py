"""A project's scans for simulators and viewers, and in ScanNet's layout."""

from collections.abc import Callable
from functools import partial

import numpy as np

from annotator.errors import Refused
from annotator.formats.gltf_writer import write_glb
from annotator.formats.mjcf import write_mjcfs
from annotator.formats.rig import Rig, rigs
from annotator.formats.scannet import write_scannet
from annotator.formats.surface import Material
from annotator.formats.urdf import write_urdfs
from annotator.projects.exports import Export, Files, Format

from . import store
from .exports import finished_scans

SCANNET_LEVEL = 1


def models(write: Callable[[list[Rig], list[Material]], Files], export: Export) -> Files:
    still = []
    for each in finished_scans(export):
        name = each.scan.export_id
        articulated = list(rigs(each.surface, each.annotation, only_articulated=True))
        if articulated:
            files = write(articulated, each.surface.shown_materials())
            yield from ((f"{name}/{path}", data) for path, data in files)
            export.exported.append(name)
        else:
            still.append(name)
    if still and not export.exported:
        unapproved = " among the approved scans" if export.left_out else ""
        raise Refused(f"No part has a joint{unapproved}. Add joints in a scan's Motion tab.")
    export.notices += [f"{name} has no joint, so it gives no model." for name in still]


def gltf(export: Export) -> Files:
    for each in finished_scans(export):
        name, unlabelled = each.scan.export_id, np.flatnonzero(each.annotation.face_labels < 0)
        objects = list(rigs(each.surface, each.annotation, only_articulated=False))
        yield (
            f"{name}.glb",
            write_glb(name, objects, each.surface.subset(unlabelled) if len(unlabelled) else None),
        )
        export.exported.append(name)


def scannet(export: Export) -> Files:
    for each in finished_scans(export):
        name, segments = each.scan.export_id, store.load_segments(each.scan.folder, SCANNET_LEVEL)
        for path, data in write_scannet(name, each.surface, each.annotation, segments.astype(np.int64)):
            yield f"{name}/{path}", data
        export.exported.append(name)


FORMATS = {
    "urdf": Format(
        "URDF",
        "A model for each object that has a joint, with meshes, masses and collision shapes.",
        partial(models, write_urdfs),
    ),
    "mjcf": Format("MJCF", "The same models for MuJoCo.", partial(models, write_mjcfs)),
    "gltf": Format("glTF", "A GLB a scan: a node for each part, and an animation for each joint.", gltf),
    "scannet": Format(
        "ScanNet", "A folder a scan: the mesh, its segments, and objects without parts.", scannet
    ),
}
