"""A model's predictions for a manual, offered a step at a time."""

import base64
from collections.abc import Iterator
from uuid import UUID, uuid4

import msgspec
import numpy as np

from annotator.documents.patch import Op, Paint, Set
from annotator.documents.reading import read_state
from annotator.documents.runs import to_runs
from annotator.documents.state import State
from annotator.formats.datasets import ikea
from annotator.formats.datasets.predictions import StepPrediction
from annotator.projects.predictions import kept

from .. import store
from ..exports.scoring import KeptPrediction, place_of, seen_pixels
from ..imports.dataset import box_around
from ..models import Manual
from ..plan import Plan, Step, shape_of
from ..records import pixels_array


class PredictedStep(msgspec.Struct):
    """Post `ops` to accept it. `picture` is a PNG's data URL: masks are filled, and poses outlined."""

    step_id: int
    step: UUID
    notes: list[str]
    ops: list[Op]
    picture: str


class NextPrediction(msgspec.Struct):
    """`outdated` counts the predicted steps whose parts have changed since. They are not offered."""

    next: PredictedStep | None
    outdated: int = 0


def next_prediction(manual: Manual, first: int) -> NextPrediction:
    """The first from that step_id on that adds something to the manual as it is now."""
    state, prediction = read_state(manual.document), kept(manual, KeptPrediction)
    plan = Plan(manual, state)
    present = {shape_of(faces): index for index, faces in enumerate(plan.part_faces)}
    shapes = prediction.part_shapes or list(present)
    indices = {index: present[shape] for index, shape in enumerate(shapes) if shape in present}
    steps = [
        _reindexed(step, indices)
        for step in sorted(prediction.steps, key=lambda step: step.step_id)
        if all(part in indices for name in step.parts for part in ikea.indices_in(name))
    ]
    offers = (_offer(manual, plan, state, step) for step in steps if step.step_id >= first)
    return NextPrediction(next(filter(None, offers), None), len(prediction.steps) - len(steps))


def _reindexed(step: StepPrediction, indices: dict[int, int]) -> StepPrediction:
    """With the indices that its parts have now."""
    names = {name: ikea.piece_name([indices[part] for part in ikea.indices_in(name)]) for name in step.parts}
    connections = [(names[a], names[b]) for a, b in step.connections if a in names and b in names]
    return msgspec.structs.replace(step, parts=list(names.values()), connections=connections)


def _offer(manual: Manual, plan: Plan, state: State, given: StepPrediction) -> PredictedStep | None:
    step, page = place_of(manual, plan, given)
    if page is None:
        return None
    shape = manual.pages[page].shape
    taken = plan.masks(step).ravel() > 0 if step else np.zeros(shape[0] * shape[1], bool)
    ids = {piece.name: piece.id for piece in step.pieces} if step else {name: uuid4() for name in given.parts}
    key, ops, drawn = step.id if step else uuid4(), list[Op](), np.zeros((2, len(taken)), np.uint8)
    notes: dict[str, list[str]] = {name: [] for name in given.parts}
    for name, pixels in given.pixels("The predictions", shape).items():
        if name in ids and ("mask", ids[name]) not in state.records and len(pixels := pixels[~taken[pixels]]):
            ops += [
                Set("mask", ids[name], {"made": "imported"}),
                Paint(pixels_array(page, key), ids[name], to_runs(pixels)),
            ]
            taken[pixels], drawn[0, pixels] = True, given.parts.index(name) + 1
            notes[name].append("a mask")
    for name, camera in given.cameras().items():
        if name in ids and ("pose", ids[name]) not in state.records:
            ops.append(Set("pose", ids[name], {"intrinsic": camera[0], "extrinsic": camera[1]}))
            drawn[1, seen_pixels(manual, plan, name, camera, shape)] = given.parts.index(name) + 1
            notes[name].append("a pose")
    if step and not ops:
        return None
    masks, poses = drawn.reshape(2, *shape)
    box = box_around(masks | poses, None)
    lines = [f"Piece {name}: {' and '.join(each)}" for name, each in notes.items() if each]
    if not step:
        ops = [*_new_step(plan, given, key, ids, {"page": page, "box": box}), *ops]
        lines.insert(0, f"A new step on page {page + 1}, with the pieces {'; '.join(given.parts)}")
    return PredictedStep(given.step_id, key, lines, ops, _picture(manual, page, box, masks, poses))


def _new_step(
    plan: Plan, given: StepPrediction, key: UUID, ids: dict[str, UUID], place: dict
) -> Iterator[Op]:
    before = [step for step in plan.steps if step.record.page <= place["page"]]
    yield Set("step", key, place | {"order": _order_after(before[-1] if before else None, plan.steps)})
    parts = list(plan.indices)
    for order, name in enumerate(given.parts):
        own = ikea.indices_in(name)
        yield Set(
            "piece",
            ids[name],
            {"step": key, "parts": [parts[each] for each in own], "order": order, "shape": plan.shape(own)},
        )
    for a, b in given.connections:
        if a != b:
            yield Set("join", uuid4(), {"a": ids[a], "b": ids[b]})


def _order_after(step: Step | None, steps: list[Step]) -> float:
    orders = [each.record.order for each in steps]
    low = step.record.order if step else min(orders, default=1) - 2
    return (low + min((each for each in orders if each > low), default=low + 2)) / 2


def _picture(manual: Manual, page: int, box: list[float], masks: np.ndarray, poses: np.ndarray) -> str:
    picture = store.draw_page(manual, manual.pages[page]).astype(np.float32)
    is_edge = (poses != np.roll(poses, 2, axis=0)) | (poses != np.roll(poses, 2, axis=1))
    outlines = is_edge * np.maximum.reduce([poses, np.roll(poses, 2, axis=0), np.roll(poses, 2, axis=1)])
    colors = np.array([ikea.hue(position)[::-1] for position in range(-1, max(masks.max(), poses.max()))])
    picture[masks > 0] *= (colors[masks[masks > 0]] / 255 + 1.5) / 2.5
    picture[is_edge] = 0.7 * colors[outlines[is_edge]]
    left, top, right, bottom = map(int, box)
    png = store.png(picture[top:bottom, left:right].astype(np.uint8))
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
