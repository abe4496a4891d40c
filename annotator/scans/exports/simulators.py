"""A project's scans for simulators and viewers, and in ScanNet's layout."""

import json
from collections.abc import Callable
from functools import partial

import numpy as np

from annotator.core.errors import Refused
from annotator.formats.simulators.gltf_writer import write_glb
from annotator.formats.simulators.mjcf import write_mjcfs
from annotator.formats.simulators.rig import Rig, rigs
from annotator.formats.simulators.urdf import write_urdfs
from annotator.formats.surface import Material
from annotator.projects.exports import Export, Files, Format

from .multiscan import finished_scans
from .scannet import scannet

OFFSET_FILE = "offset.json"


def models(write: Callable[[list[Rig], list[Material]], Files], export: Export) -> Files:
    still = []
    for each in finished_scans(export):
        name, near = each.scan.export_id, each.near_origin()
        articulated = list(rigs(near.surface, near.annotation, only_articulated=True))
        if not articulated:
            still.append(name)
            continue
        for path, data in write(articulated, near.surface.shown_materials()):
            yield f"{name}/{path}", data
        if each.offset.any():
            yield f"{name}/{OFFSET_FILE}", json.dumps({"offset": each.offset.tolist()}).encode()
        each.report_offset(export, f"{name}/{OFFSET_FILE}")
        annotation = each.annotation
        moving = {annotation.owner(i) for i in annotation.painted() if annotation.labels[i].joint}
        rigid = [i for i in annotation.painted_objects() if i not in moving]
        each.report(export, "these have no joint, so they give no model", rigid)
        export.exported.append(name)
    if still and not export.exported:
        unapproved = " among the approved scans" if export.left_out else ""
        raise Refused(f"No part has a joint{unapproved}. Add joints in a scan's Motion tab.")
    export.notices += [f"{name} has no joint, so it gives no model." for name in still]


def gltf(export: Export) -> Files:
    for each in finished_scans(export):
        name, unlabelled = each.scan.export_id, np.flatnonzero(each.annotation.face_labels < 0)
        near = each.near_origin()
        objects = list(rigs(near.surface, near.annotation, only_articulated=False))
        rest = near.surface.subset(unlabelled) if len(unlabelled) else None
        yield f"{name}.glb", write_glb(name, objects, rest, each.offset)
        each.report_offset(export, "its root node, whose translation adds that again")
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
