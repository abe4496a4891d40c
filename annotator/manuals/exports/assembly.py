"""A project's manuals as animated models at their real size."""

import msgspec
import numpy as np

from annotator.formats.datasets import assembly
from annotator.geometry import Mesh
from annotator.geometry.assembly.exploded import exploded_offsets
from annotator.projects.exports import Export, Files, Format

from .. import store
from ..models import Manual
from ..naming import rename_unusable
from ..plan import Plan
from .datasets import finished_manuals, fittings_of, readable_json

SCALE_NOTICES = {
    "guessed": "{}'s size is a guess from its file's numbers. Check it under Parts.",
    "unknown": "{} has no real size, so one of its units is written as a metre. Type a length under Parts.",
}


def write(export: Export) -> Files:
    export.notices += rename_unusable(export.project)
    for manual, plan in finished_manuals(export):
        metres = plan.size.metres_per_unit if plan.size else 1.0
        whole = store.load_mesh(manual).transformed(np.diag([metres] * 3 + [1.0]))
        meshes = [whole.subset(faces) for faces in plan.part_faces]
        described = _described(manual, plan, meshes, metres)
        joins = [step.joined_parts for step in plan.joining_steps]
        yield (
            f"{manual.export_id}.glb",
            assembly.write_glb(described.parts, meshes, exploded_offsets(meshes, joins)),
        )
        yield f"{manual.export_id}.json", readable_json(described)
        if notice := SCALE_NOTICES.get(described.scale):
            export.notices.append(notice.format(manual.export_id))
        if faults := plan.tree()[1] + plan.fitting_faults():
            export.notices.append(f"{manual.export_id} is unfinished: {'; '.join(faults)}.")


def _described(manual: Manual, plan: Plan, meshes: list[Mesh], metres: float) -> assembly.Assembly:
    parts = [
        assembly.Part(i, f"part_{i:02d}", name, _size([mesh]))
        for i, (name, mesh) in enumerate(zip(plan.part_names, meshes, strict=True))
    ]
    steps = [
        assembly.Step(
            i,
            step.record.page + 1,
            [piece.parts for piece in step.pieces],
            sorted({(min(pair), max(pair)) for pair in step.joins}),
            (i * assembly.STEP_SECONDS, (i + 1) * assembly.STEP_SECONDS),
        )
        for i, step in enumerate(plan.joining_steps)
    ]
    fittings = [
        msgspec.structs.replace(each, places=(np.reshape(each.places, (-1, 3)) * metres).round(6).tolist())
        for each in fittings_of(plan)
    ]
    wholes = [
        (i, {part for piece in join for part in piece})
        for i, step in enumerate(plan.joining_steps)
        for join in step.joined_parts
    ]
    connections = [
        assembly.Connection(
            pair,
            next((i for i, whole in wholes if whole.issuperset(pair)), None),
            [each for each in fittings if each.parts == pair],
        )
        for pair in sorted({*plan.connections, *(each.parts for each in fittings)})
    ]
    scale = "unknown" if not plan.size else "guessed" if plan.size.is_guessed else "given"
    return assembly.Assembly(
        manual.category, manual.name, scale, _size(meshes), parts, plan.tree()[0], steps, connections
    )


def _size(meshes: list[Mesh]) -> list[float]:
    return np.ptp(np.concatenate([mesh.vertices for mesh in meshes]), axis=0).astype(float).round(6).tolist()


FORMATS = {
    "assembly": Format(
        "Assembly",
        "Manuals: a GLB in metres that plays the steps, with its tree and fittings in JSON.",
        write,
    )
}
