"""A usual scan, manual and capture, each any number of times over."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2

from annotator.demo.kitchen import kitchen
from annotator.formats.annotation import Annotation, Label
from annotator.formats.bundle import Bundle
from annotator.formats.datasets import ikea
from annotator.formats.discovery import find_scans
from annotator.geometry import Mesh
from annotator.geometry.mesh.triangles import joined
from annotator.geometry.registration.icp import shift_by
from tests.harness.captures import folder_files, real_shots
from tests.harness.data import ROOM
from tests.harness.rescans import remeshed
from tests.harness.simulators import save

from ..ikea import FOLDER, entries, parts_of

Files = dict[str, bytes]
MANUAL = "Chair/bekvam_3017"


def write(files: Files, folder: Path) -> Path:
    save(files.items(), folder)
    return folder


@cache
def _rooms() -> list[tuple[Mesh, Annotation]]:
    bundle = Bundle.of_folder(ROOM)
    data = find_scans(bundle, bundle.members)[0][0].read(bundle)
    assert data.annotation
    mesh, kept = remeshed(data.surface.mesh, 0.0365, 0, np.random.default_rng(0))
    order = kept.argsort()
    thinned = Mesh(mesh.vertices, mesh.faces[order], mesh.colors)
    return [
        (thinned, Annotation(data.annotation.labels, data.annotation.face_labels[kept[order]])),
        kitchen(False, 0.032),
    ]


def flats(times: int) -> tuple[Mesh, Annotation]:
    """One flat is the room at a lower resolution, beside the demo kitchen, which has doors and drawers."""
    meshes, face_labels, labels = [], [], list[Label]()
    for number, (mesh, annotation) in enumerate(_rooms() * times):
        shift, first = (
            shift_by(np.array([number % 4, number // 4, 0]) * 7 - mesh.vertices.min(axis=0)),
            len(labels),
        )
        meshes.append(mesh.transformed(shift))
        face_labels.append(np.where(annotation.face_labels < 0, -1, annotation.face_labels + first))
        for each in annotation.transformed(shift).labels:
            parent, base = (None if index is None else index + first for index in (each.parent, each.base))
            own = each.number + 100 * number * (parent is None)
            labels.append(Label(each.category, own, parent, base, each.mobility, each.box, each.joint))
    whole, colors = joined(meshes), np.concatenate([mesh.colors for mesh in meshes])
    return Mesh(whole.vertices, whole.faces, colors), Annotation(labels, np.concatenate(face_labels))


def manual_files(times: int) -> Files:
    """An IKEA-Manual folder with one object, which is a row of step stools."""
    (index,) = (
        each
        for each in json.loads((FOLDER / ikea.INDEX).read_text())
        if "{category}/{name}".format(**each) == MANUAL
    )
    parts = parts_of(next(each for each in entries() if each.name == index["name"]))
    pdf, files, steps = FOLDER / f"pdfs/{MANUAL}/0.pdf", {}, list[dict[str, Any]]()
    for copy in range(times):
        shift, first = shift_by(np.array([copy, 0, 0])), copy * len(parts)

        def renamed(piece: str, first: int = first) -> str:
            return ikea.piece_name([first + each for each in ikea.indices_in(piece)])

        files[f"pdfs/{MANUAL}/{copy}.pdf"] = pdf.read_bytes()
        for number, part in enumerate(parts, first):
            files[f"parts/{MANUAL}/{number:02d}.obj"] = ikea.write_part(part.transformed(shift))
        for step in index["steps"]:
            drawing = FOLDER / f"line_seg/{MANUAL}/step_{step['step_id']}.svg"
            files[f"line_seg/{MANUAL}/step_{len(steps)}.svg"] = drawing.read_bytes()
            changes = {
                "step_id": len(steps),
                "page_id": step["page_id"] + copy * len(pypdfium2.PdfDocument(pdf)),
            }
            changes["parts"] = list(map(renamed, step["parts"]))
            changes["connections"] = [list(map(renamed, pair)) for pair in step["connections"]]
            changes["extrinsics"] = (step["extrinsics"] @ np.linalg.inv(shift)).tolist()
            steps.append(step | changes)
    index |= {"steps": steps, "parts_ct": times * len(parts)}
    return files | {ikea.INDEX: json.dumps([index]).encode()}


def capture_files(times: int) -> Files:
    """The real frames, taken again every five metres."""
    shots = real_shots()
    poses = np.concatenate([shift_by(np.array([5 * copy, 0, 0])) @ shots.poses for copy in range(times)])
    return folder_files(replace(shots, photos=shots.photos * times, depths=shots.depths * times, poses=poses))
