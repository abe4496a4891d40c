"""A project's manuals as datasets."""

import itertools
import json
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from annotator.formats.datasets import ikea
from annotator.geometry.assembly.plans import groups_of
from annotator.projects.exports import Export, Files, Format
from annotator.projects.storage import read_file

from .. import store
from ..models import Manual, live_manuals
from ..naming import rename_unusable
from ..plan import Plan, Step

NO_CAMERA: tuple[Any, Any] = (((0.0,) * 3,) * 3, ((0.0,) * 4,) * 4)
UNNUMBERED = -1


def ikea_manual(export: Export) -> Files:
    export.notices += rename_unusable(export.project)
    entries: dict[int, ikea.Entry] = {}
    extras: dict[str, ikea.Extras] = {}
    for manual, plan in finished_manuals(export):
        yield from _parts(manual, plan)
        for number in range(manual.pdf_count):
            yield f"pdfs/{manual.export_id}/{number}.pdf", read_file(f"{manual.folder}/pdf-{number}")
        steps: list[ikea.Step] = []
        for step_id, step in enumerate(plan.joining_steps):
            masks, name = plan.masks(step), f"{manual.export_id}/step_{step_id}"
            strokes, texts = store.load_strokes(manual.folder, step.record.page)
            page = step.page.width, step.page.height
            yield f"mask/{name}_mask.png", ikea.write_mask_picture(masks, len(step.pieces))
            yield f"line_seg/{name}.svg", ikea.write_line_seg(page, strokes, plan.strokes(step), texts)
            steps.append(_step(plan, step, masks, step_id))
        export.notices += _unfinished(manual, plan)
        tree = plan.tree()[0]
        if plan.original and _unordered(plan.original.tree) == _unordered(tree):
            tree = plan.original.tree
        relations = plan.connections, _equivalence(plan)
        entries[manual.pk] = ikea.Entry(
            manual.category, manual.name, steps, *relations, tree, len(plan.part_faces)
        )
        own = ikea.Extras(fittings=fittings_of(plan))
        if plan.size:
            own.metres_per_unit, own.is_guessed = plan.size.metres_per_unit, plan.size.is_guessed
        if own != ikea.Extras():
            extras[manual.export_id] = own
    yield ikea.INDEX, readable_json(_numbered(entries))
    if extras:
        yield ikea.EXTRAS, readable_json(extras)


def readable_json(value: object) -> bytes:
    return json.dumps(msgspec.to_builtins(value), indent=4).encode()


def fittings_of(plan: Plan) -> list[ikea.Fitting]:
    return [
        ikea.Fitting(step_id, each.parts, each.record.kind, each.record.count, each.record.places)
        for step_id, step in enumerate(plan.joining_steps)
        for each in step.fittings
        if each.parts
    ]


def _numbered(entries: dict[int, ikea.Entry]) -> list[ikea.Entry]:
    """Gives each step a `step_id_global` of its own. `entries` are by their manuals' ids.

    An imported step keeps its number, unless a manual that was imported earlier has it. The other steps
    are numbered after the highest, and manuals that have only such steps come last.
    """
    taken: set[int] = set()
    for step in (step for _, entry in sorted(entries.items()) for step in entry.steps):
        if step.step_id_global in taken:
            step.step_id_global = UNNUMBERED
        taken.add(step.step_id_global)
    ordered = sorted(
        entries.values(), key=lambda entry: all(step.step_id_global == UNNUMBERED for step in entry.steps)
    )
    numbers = itertools.count(max(taken, default=UNNUMBERED) + 1)
    for step in (step for entry in ordered for step in entry.steps if step.step_id_global == UNNUMBERED):
        step.step_id_global = next(numbers)
    return ordered


def _unfinished(manual: Manual, plan: Plan) -> list[str]:
    """A notice of all that is missing or doubtful in the manual, if anything is."""
    faults = plan.tree()[1] + plan.fitting_faults()
    for number, step in enumerate(plan.steps, 1):
        if not step.joins:
            faults.append(f"step {number} joins nothing and is left out")
            continue
        masks = plan.masks(step)
        for position, piece in enumerate(step.pieces, 1):
            where = f"{piece.name} in step {number}"
            if not (masks == position).any():
                faults.append(f"{where} has an empty mask")
            if not piece.pose:
                faults.append(f"{where} has no pose")
            elif piece.has_changed:
                faults.append(f"{where} changed after it was posed, so its pose may be wrong")
    return [f"{manual.export_id} is unfinished: {'; '.join(faults)}."] if faults else []


def coco(export: Export) -> Files:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    licences: dict[str, int] = {}
    export.notices += rename_unusable(export.project)
    for manual, plan in finished_manuals(export, needs_masks=True):
        export.notices += _unfinished(manual, plan)
        for number, step in enumerate(plan.joining_steps):
            masks, name = plan.masks(step), f"images/{manual.export_id}/step_{number}.png"
            if not masks.any():
                continue
            yield name, store.png(store.draw_page(manual, step.page))
            image = {
                "id": len(images) + 1,
                "file_name": name,
                "width": masks.shape[1],
                "height": masks.shape[0],
            }
            image["license"] = licences.setdefault(manual.licence, len(licences) + 1)
            images.append(image | {"manual": manual.export_id, "step_id": number, "source": manual.source})
            for position, piece in enumerate(step.pieces, 1):
                if (mask := masks == position).any():
                    rows, columns = (np.flatnonzero(mask.any(axis)).tolist() for axis in (1, 0))
                    annotation: dict[str, Any] = {
                        "id": len(annotations) + 1,
                        "image_id": len(images),
                        "category_id": 1 if len(piece.parts) == 1 else 2,
                        "segmentation": ikea.encode_mask(mask),
                        "area": int(mask.sum()),
                        "bbox": [columns[0], rows[0], columns[-1] + 1 - columns[0], rows[-1] + 1 - rows[0]],
                        "iscrowd": 0,
                        "parts": piece.parts,
                    }
                    if piece.pose:
                        annotation |= {"intrinsic": piece.pose.intrinsic, "extrinsic": piece.pose.extrinsic}
                    annotations.append(annotation)
    categories = [
        {"id": i, "name": name, "supercategory": "piece"} for i, name in ((1, "part"), (2, "subassembly"))
    ]
    dataset = {
        "info": {"description": export.project.name},
        "licenses": [{"id": number, "name": name, "url": ""} for name, number in licences.items()],
        "images": images,
        "annotations": annotations,
        "categories": categories,
    }
    yield "annotations.json", json.dumps(msgspec.to_builtins(dataset)).encode()


def finished_manuals(
    export: Export, among: list[Manual] | None = None, doing: str = "Writing", needs_masks: bool = False
) -> Iterator[tuple[Manual, Plan]]:
    rows = live_manuals().filter(project=export.project) if among is None else among
    manuals = export.choose(sorted(rows, key=lambda each: (each.category, each.name)))
    for done, manual in enumerate(manuals):
        export.report(done / len(manuals), f"{doing} {manual.export_id}")
        state = export.state_of(manual)
        manual.refresh_from_db(fields=["meshes"])  # a part may have been added meanwhile
        plan = Plan(manual, state)
        if not plan.part_faces:
            export.notices.append(f"{manual.export_id} has no parts and is left out.")
        elif needs_masks and not any(plan.masks(step).any() for step in plan.joining_steps):
            export.notices.append(f"{manual.export_id} has no joining step with a mask, and is left out.")
        else:
            yield manual, plan
            export.exported.append(manual.export_id)


def _parts(manual: Manual, plan: Plan) -> Files:
    """A dataset's part that is still as it came is written as it came."""
    files = {span: number for number, span in enumerate(plan.original.parts)} if plan.original else {}
    for index, faces in enumerate(plan.part_faces):
        name = f"parts/{manual.export_id}/{index:02d}.obj"
        number = files.get((int(faces[0]), len(faces))) if faces[-1] - faces[0] == len(faces) - 1 else None
        if number is not None and number < len(manual.files) - manual.pdf_count:
            yield name, read_file(f"{manual.folder}/source-{number}")
        else:
            yield name, ikea.write_part(store.load_mesh(manual).subset(faces))


def _step(plan: Plan, step: Step, masks: np.ndarray, step_id: int) -> ikea.Step:
    imported = plan.original.steps if plan.original else {}
    page, page_id, step_id_global = imported.get(step.id, (-1, 0, UNNUMBERED))
    names = [piece.name for piece in step.pieces]
    cameras = [
        (piece.pose.intrinsic, piece.pose.extrinsic) if piece.pose else NO_CAMERA for piece in step.pieces
    ]
    joins = {frozenset(pair): pair for pair in step.joins}  # two people may each have made the same one
    return ikea.Step(
        names,
        [(names[a], names[b]) for a, b in (step.joins if page >= 0 else joins.values())],
        page_id if page == step.record.page else step.record.page + 1,
        step_id,
        [ikea.encode_mask(masks == position + 1) for position in range(len(names))],
        [intrinsic for intrinsic, _ in cameras],
        [extrinsic for _, extrinsic in cameras],
        step.record.split,
        step_id_global,
    )


def _equivalence(plan: Plan) -> dict[str, list[str]]:
    """Each part's twins. An imported table omits parts, but is kept until the parts or their twins change."""
    count = len(plan.part_faces)
    if plan.original and [(int(faces[0]), len(faces)) for faces in plan.part_faces] == plan.original.parts:
        given = plan.original.equivalence
        names = list(map(str, range(count)))
        pairs = [(int(a), int(b)) for a, twins in given.items() for b in twins if a in names and b in names]
        if groups_of(range(count), pairs) == plan.twins:
            return given
    classes = {str(part): sorted(map(str, twins)) for twins in plan.twins for part in twins}
    return dict(sorted(classes.items()))


def _unordered(tree: ikea.Tree) -> Any:
    return frozenset(map(_unordered, tree)) if isinstance(tree, list) else str(tree)


FORMATS = {
    "ikea-manual": Format(
        "IKEA-Manual", "Manuals: main_data.json, part meshes, PDFs, masks and labelled strokes.", ikea_manual
    ),
    "coco": Format("COCO", "Manuals: a picture of each step, with its pieces' masks as instances.", coco),
}
