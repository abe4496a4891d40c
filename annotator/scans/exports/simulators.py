"""A project's scans for simulators and viewers, and in ScanNet's layout."""

import json
from collections.abc import Callable
from functools import partial

import numpy as np

from annotator.core.errors import Refused
from annotator.formats.models import label_sheet
from annotator.formats.simulators import trial
from annotator.formats.simulators.gltf_writer import Json, write_glb
from annotator.formats.simulators.looks import with_baked_colors
from annotator.formats.simulators.mjcf import write_mjcf
from annotator.formats.simulators.rig import Rig, add_insides, rigs
from annotator.formats.simulators.scene import OFFSET_FILE, Scene, build_models, build_scene
from annotator.formats.simulators.urdf import write_urdfs
from annotator.formats.simulators.usd import write_usd
from annotator.projects.exports import Export, Files, Format
from annotator.projects.vocabulary import substances_of

from .multiscan import Finished, finished_scans
from .scannet import scannet


def rooms(write: Callable[[Scene, Json], Files], export: Export) -> Files:
    substances = substances_of(export.project.categories.order_by("id"))
    for done, each in enumerate(finished_scans(export)):
        name, near = each.scan.export_id, each.near_origin()

        def step(
            doing: str, start: float, length: float, share: float, done: int = done, name: str = name
        ) -> None:
            export.report((done + start + length * share) / len(export.taken), f"{doing} {name}")

        surface = with_baked_colors(near.surface)
        scene = build_scene(name, surface, near.annotation, substances, partial(step, "Shaping", 0.1, 0.5))
        step("Writing", 0.6, 0, 0)
        yield from _in_folder(export, each, write(scene, _sheet(near, scene.rigs)))
        attached = (link.index for link in scene.attached if link.index is not None)
        each.report(export, "these start attached, as what hangs or leans does", attached)
        if trial.has_mujoco():
            found = [finding.text for finding in trial.findings(scene, partial(step, "Trying", 0.8, 0.2))]
            export.notices += [
                f"{name}: in MuJoCo, {text}." for text in found or ["it rests, and no joint is blocked"]
            ]
    if not trial.has_mujoco():
        export.notices.append(f"No scene was tried. {trial.MISSING}")


def urdf(export: Export) -> Files:
    substances, still = substances_of(export.project.categories.order_by("id")), []
    for each in finished_scans(export):
        near = each.near_origin()
        articulated = build_models(near.surface, near.annotation, substances)
        if not articulated:
            still.append(each.scan.export_id)
            continue
        files = write_urdfs(articulated, near.surface.shown_materials())
        yield from _in_folder(export, each, _with_sheet(files, _sheet(near, articulated)))
        annotation = each.annotation
        moving = {annotation.owner(i) for i in annotation.painted() if annotation.labels[i].joint}
        rigid = [i for i in annotation.painted_objects() if i not in moving]
        each.report(export, "these have no joint, so they give no model", rigid)
    if still and not export.exported:
        unapproved = " among the approved scans" if export.left_out else ""
        raise Refused(f"No part has a joint{unapproved}. Add joints in a scan's Motion tab.")
    export.notices += [f"{name} has no joint, so it gives no model." for name in still]


def _sheet(near: Finished, models: list[Rig]) -> Json:
    return label_sheet.sheet_json(
        near.annotation, {link.index: link.name for rig in models for link in rig.links}
    )


def _with_sheet(files: Files, sheet: Json) -> Files:
    yield from files
    yield label_sheet.FILE, json.dumps(sheet, indent=1).encode()


def _in_folder(export: Export, finished: Finished, files: Files) -> Files:
    name = finished.scan.export_id
    for path, data in files:
        yield f"{name}/{path}", data
    if finished.offset.any():
        yield f"{name}/{OFFSET_FILE}", json.dumps({"offset": finished.offset.tolist()}).encode()
    finished.report_offset(export, f"{name}/{OFFSET_FILE}")
    export.exported.append(name)


def gltf(export: Export) -> Files:
    for each in finished_scans(export):
        name, unlabelled = each.scan.export_id, np.flatnonzero(each.annotation.face_labels < 0)
        near = each.near_origin()
        objects = list(rigs(near.surface, near.annotation, {}))
        for rig in objects:
            add_insides(rig, near.surface.mesh, near.annotation)
        rest = near.surface.subset(unlabelled) if len(unlabelled) else None
        yield f"{name}.glb", write_glb(name, objects, rest, each.offset, _sheet(near, []))
        each.report_offset(export, "its root node, whose translation adds that again")
        export.exported.append(name)


FORMATS = {
    "urdf": Format(
        "URDF",
        "A model for each object that has a joint, with meshes, masses and collision shapes.",
        urdf,
    ),
    "mjcf": Format(
        "MJCF",
        "Each whole room for MuJoCo, and a model for each object that has a joint.",
        partial(rooms, lambda scene, sheet: _with_sheet(write_mjcf(scene), sheet)),
    ),
    "usd": Format(
        "USD", "Each whole room with UsdPhysics, which Isaac Sim reads.", partial(rooms, write_usd)
    ),
    "gltf": Format("glTF", "A GLB a scan: a node for each part, and an animation for each joint.", gltf),
    "scannet": Format(
        "ScanNet", "A folder a scan: the mesh, its segments, and objects without parts.", scannet
    ),
}
