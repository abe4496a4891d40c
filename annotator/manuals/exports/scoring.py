"""Scores a model's predictions for manuals."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec
import numpy as np

from annotator.documents.reading import read_state
from annotator.formats.datasets.ikea import Extrinsic, Intrinsic, indices_in
from annotator.formats.datasets.predictions import ManualPrediction, Predictions, StepPrediction
from annotator.formats.errors import FormatError
from annotator.geometry import Pose
from annotator.geometry.assembly.plans import Tree, baselines, leaves, plan_hits
from annotator.geometry.metrics.instances import ious_by_key, mean_of
from annotator.geometry.pose.projection import silhouette
from annotator.projects.models import Project
from annotator.projects.predictions import Scoring, Table

from .. import store
from ..models import Manual, live_manuals
from ..plan import Plan, Step, shape_of
from .datasets import finished_manuals

PLAN_COLUMNS = [
    f"{measure}, {matching}" for matching in ("parts", "pieces") for measure in ("Precision", "Recall", "F1")
]
MODEL = "The model"
MASK, POSE, POSE_ON_MASK, TRUE_POSE_ON_MASK = (
    "Mask IoU",
    "Pose IoU",
    "Pose IoU with the mask",
    "The same for the approved poses",
)


class KeptPrediction(ManualPrediction):
    """Predictions name parts by index, so they are kept with the shape that each index then stood for."""

    part_shapes: list[str] | None = None  # earlier versions kept none


def score(scoring: Scoring) -> list[Table]:
    export, predictions = scoring.export, scoring.predictions
    rows = live_manuals().filter(project=export.project)
    given = [each for _, each in predictions.manuals.values()]
    steps = [step for each in given for step in each.steps]
    wanted = [MASK] * any(step.masks for step in steps)
    wanted += [POSE, POSE_ON_MASK, TRUE_POSE_ON_MASK] * any(step.intrinsics for step in steps)
    plans: dict[str, list[list[float]]] = defaultdict(list)
    pieces: dict[str, list[float]] = defaultdict(list)
    names = [row.export_id for row in rows] if scoring.baselines else predictions.manuals
    for manual, plan in finished_manuals(export, scoring.rows_among(rows, names), "Scoring"):
        file, prediction = predictions.manuals.get(manual.export_id, ("", None))
        if prediction:
            _check_parts(file, prediction, plan)
        trees: dict[str, Tree] = {}
        if any(each.assembly_tree is not None for each in given):
            trees[MODEL] = (prediction and prediction.assembly_tree) or []
        if trees or scoring.baselines:
            trees |= baselines([store.load_mesh(manual).subset(faces) for faces in plan.part_faces])
        for name, tree in trees.items():
            plans[name].append(plan_figures(tree, plan.tree()[0], plan.twins))

        by_id = {step.step_id: step for step in (prediction.steps if prediction else [])}
        for step_id, step in enumerate(plan.joining_steps if wanted else []):
            for name, ious in _step_ious(file, manual, plan, step, by_id.pop(step_id, None), POSE in wanted):
                pieces[name] += ious
        if wanted and by_id:
            export.notices.append(f"{manual.export_id} has no step_id {', '.join(map(str, by_id))}.")
    tables = [
        Table(
            "Assembly plans",
            PLAN_COLUMNS,
            {name: np.mean(each, axis=0).tolist() for name, each in plans.items()},
        )
    ]
    tables += [
        Table("Masks and poses", ["Mean of pieces"], {name: [mean_of(pieces[name])] for name in wanted})
    ]
    return [table for table in tables if table.rows]


def checked(project: Project, predictions: Predictions) -> Iterator[tuple[Manual, ManualPrediction]]:
    for manual in live_manuals().filter(project=project, document__original=None):
        if manual.export_id in predictions.manuals:
            file, prediction = predictions.manuals[manual.export_id]
            _check_parts(file, prediction, plan := Plan(manual, read_state(manual.document)))
            for step in prediction.steps:
                if (page := place_of(manual, plan, step)[1]) is not None:
                    step.pixels(f"{file}, {manual.export_id}", manual.pages[page].shape)
            if not prediction.steps:
                cause = f"it predicts no steps for {manual.export_id}, and only steps can be offered."
                raise FormatError(file, cause)
            shapes = [shape_of(faces) for faces in plan.part_faces]
            yield manual, KeptPrediction(**msgspec.structs.asdict(prediction), part_shapes=shapes)


def place_of(manual: Manual, plan: Plan, given: StepPrediction) -> tuple[Step | None, int | None]:
    """The step that has one of the predicted pieces already, and the page that the prediction is about."""
    for step in plan.steps:
        if any(piece.name in given.parts for piece in step.pieces):
            return step, step.record.page
    return None, given.page_id - 1 if given.page_id and 0 < given.page_id <= len(manual.pages) else None


def plan_figures(found: Tree, truth: Tree, twins: list[list[int]]) -> list[float]:
    """In the order of PLAN_COLUMNS."""
    return [
        figure for hits in plan_hits(found, truth, twins) for figure in (hits.precision, hits.recall, hits.f1)
    ]


def seen_pixels(
    manual: Manual, plan: Plan, piece: str, camera: tuple[Intrinsic, Extrinsic], shape: tuple[int, int]
) -> np.ndarray:
    mesh = store.load_mesh(manual).subset(
        np.concatenate([plan.part_faces[part] for part in indices_in(piece)])
    )
    return np.flatnonzero(silhouette(mesh, Pose(np.array(camera[0]), np.array(camera[1]), 0), shape))


def _step_ious(
    file: str, manual: Manual, plan: Plan, step: Step, given: StepPrediction | None, with_poses: bool
) -> Iterator[tuple[str, list[float]]]:
    shape, masks = step.page.shape, plan.mask_pixels(step)
    yield MASK, ious_by_key(given.pixels(f"{file}, {manual.export_id}", shape) if given else {}, masks)
    if with_poses:
        cameras = {
            piece.name: (piece.pose.intrinsic, piece.pose.extrinsic) for piece in step.pieces if piece.pose
        }
        found, true = (
            {
                name: seen_pixels(manual, plan, name, camera, shape)
                for name, camera in each.items()
                if name in cameras
            }
            for each in (given.cameras() if given else {}, cameras)
        )
        posed = {name: masks[name] for name in cameras}
        yield from (
            (POSE, ious_by_key(found, true)),
            (POSE_ON_MASK, ious_by_key(found, posed)),
            (TRUE_POSE_ON_MASK, ious_by_key(true, posed)),
        )


def _check_parts(file: str, prediction: ManualPrediction, plan: Plan) -> None:
    used = [part for step in prediction.steps for name in step.parts for part in indices_in(name)]
    if (last := max([*used, *leaves(prediction.assembly_tree or [])], default=0)) >= len(plan.part_faces):
        name, count = f"{prediction.category}/{prediction.name}", len(plan.part_faces)
        raise FormatError(file, f"it names part {last} of {name}, whose {count} parts count from 0.")
