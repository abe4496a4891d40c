"""Scores a model's predictions for scans."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from annotator.documents.reading import read_state
from annotator.formats.annotation import Annotation
from annotator.formats.datasets.predictions import Instance, Predictions, ScanPrediction
from annotator.geometry.clouds.surfacing import nearest_points
from annotator.geometry.mesh.triangles import transform_points
from annotator.geometry.metrics.instances import (
    AP_THRESHOLDS,
    FOUND,
    Detections,
    Overlap,
    consistency,
    mean_of,
    overlap,
    pair_up,
)
from annotator.geometry.metrics.mobility import Mobility, MovingPart
from annotator.projects.models import Project
from annotator.projects.predictions import Scoring, Table, listed

from .. import lineage, store
from ..annotations import annotation_in, frame_in
from ..clouds import ScanCloud
from ..models import Scan, live_scans
from .classes import STATIC, Classes
from .multiscan import finished_scans
from .points import Benchmark, Task, kept_points


def score(scoring: Scoring) -> list[Table]:
    export, predictions = scoring.export, scoring.predictions
    scans = scoring.rows_among(live_scans().filter(scene__project=export.project), predictions.scans)
    tally = _Tally(Benchmark(export.project))
    for finished in finished_scans(export, scans, "Scoring"):
        name, mesh = finished.scan.export_id, finished.surface.mesh
        given, source = ScanPrediction(), ScanCloud.of(finished.scan)
        if name in predictions.scans:
            kept = [kept_points(finished.annotation, mesh, source)]
            given = _given(finished.scan, predictions, source, kept)
        # A model that saw a coarser mesh is scored on the vertices that it saw.
        seen = slice(None if source else lineage.vertices_seen(given, finished.scan.folder))
        tasks = tally.benchmark.tasks(finished, source, export)
        objects, parts = (_scored(each, finished.annotation, seen) for each in tasks)
        tally.add_objects(finished.scan, objects, given.objects)
        frame = frame_in(export.state_of(finished.scan)).matrix()
        tally.add_parts(
            transform_points(frame, source.cloud.points) if source else mesh.vertices, parts, given.parts
        )
        export.exported.append(name)
    if tally.unknown:
        export.notices.append(
            f"These are not classes of the benchmark, and are ignored: {listed(sorted(tally.unknown))}."
        )
    return list(tally.tables())


def _given(
    scan: Scan, predictions: Predictions, source: ScanCloud | None, kept: list[np.ndarray]
) -> ScanPrediction:
    if source:
        return predictions.of_scan(scan.export_id, len(kept[0]), kept)
    return lineage.prediction_for(scan, predictions, len(kept[0]), kept)


def _scored(task: Task, annotation: Annotation, seen: slice) -> Task:
    """What is left out of scoring becomes void: missing it and finding it both count for nothing."""
    labels = (each.owner if each.part is None else each.part for each in task.targets)
    numbers = np.array([*(n if annotation.is_scored(i) else -1 for n, i in enumerate(labels)), -1])
    return Task.of(task.targets, task.of_face, numbers[task.of_point[seen]])


def checked(project: Project, predictions: Predictions) -> Iterator[tuple[Scan, ScanPrediction]]:
    for scan in live_scans().filter(scene__project=project, document__original=None):
        if scan.export_id in predictions.scans:
            mesh, document = store.load_surface(scan.folder, with_textures=False).mesh, scan.document
            # The model may have seen an export of the approved state, or of the latest.
            states = (
                read_state(document, each) for each in dict.fromkeys([document.approved_revision, None])
            )
            source = ScanCloud.of(scan)
            given = _given(
                scan, predictions, source, [kept_points(annotation_in(each), mesh, source) for each in states]
            )
            if source:
                yield scan, lineage.following(given, nearest_points(source.cloud.points, mesh.vertices))
            else:
                yield scan, lineage.on_all_vertices(given, scan.folder)


class _Tally:
    def __init__(self, benchmark: Benchmark) -> None:
        self.benchmark = benchmark
        self.objects, self.parts, self.mobility = Detections(), Detections(), Mobility()
        self.scenes: dict[int, list[dict[str, bool]]] = defaultdict(list)  # whether each object was found
        self.attempted: set[object] = set()
        self.unknown: set[str] = set()

    def add_objects(self, scan: Scan, task: Task, given: list[Instance] | None) -> None:
        if given is not None:
            self.attempted.add(self.objects)
        met = self._detect(self.objects, self.benchmark.objects, task, given or [])
        found = {column for _, column in pair_up(met.ious, FOUND)}
        self.scenes[scan.scene_id].append({each.name: i in found for i, each in enumerate(task.targets)})

    def add_parts(self, places: np.ndarray, task: Task, given: list[Instance] | None) -> None:
        if given == [] or any(each.kind is not None for each in given or []):
            self.attempted.add(self.parts)
        met = self._detect(self.parts, self.benchmark.parts, task, given or [])
        joints = {row: each.joint.joint(np.zeros(3)) for row, each in enumerate(given or []) if each.joint}
        if joints:
            self.attempted.add(self.mobility)
        # Nothing is known of how these move: what lies outside the task, and a door that was given no joint.
        unknown = [each.kind != STATIC and not each.joint for each in task.targets]
        rows = [row for row in joints if max(met.void[row], met.ious[row, unknown].max(initial=0)) <= FOUND]
        truth = {
            column: MovingPart(each.joint, places[points], float(np.linalg.norm(each.box.lengths)))
            for column, (each, points) in enumerate(zip(task.targets, task.points(), strict=True))
            if each.joint
        }
        self.mobility.add(met.ious[rows][:, list(truth)], [joints[row] for row in rows], list(truth.values()))

    def _detect(self, detections: Detections, classes: Classes, task: Task, given: list[Instance]) -> Overlap:
        met = overlap(
            [np.unique(np.array(each.points, np.int64)) for each in given], task.of_point, len(task.targets)
        )
        kinds = [classes.meant_by(each.kind) for each in given]
        self.unknown |= {
            str(each.kind)
            for each, kind in zip(given, kinds, strict=True)
            if not kind and each.kind is not None
        }
        detections.add(
            met,
            [kind or "" for kind in kinds],
            [each.score for each in given],
            [each.kind for each in task.targets],
        )
        return met

    def tables(self) -> Iterator[Table]:
        if self.objects in self.attempted:
            yield _precision_table("Object instances", self.objects)
            scenes = [each for each in map(consistency, self.scenes.values()) if each is not None]
            yield Table("Consistency across scans", ["Consistency"], {"Mean of scenes": [mean_of(scenes)]})
        if self.parts in self.attempted:
            yield _precision_table("Part instances", self.parts)
        if self.mobility in self.attempted:
            means = self.mobility.means()
            yield Table("Mobility of matched parts", list(means), {"Mean": list(means.values())})
            hits = self.mobility.hits().items()
            yield Table(
                "Mobility",
                ["Recall", "Precision", "F1"],
                {level: [each.recall, each.precision, each.f1] for level, each in hits},
            )


def _precision_table(title: str, detections: Detections) -> Table:
    rows = detections.by_class()
    means = [mean_of([row[i] for row in rows.values()]) for i in range(len(AP_THRESHOLDS))]
    return Table(
        title, list(AP_THRESHOLDS), {"Mean of classes": means} | {name: [*row] for name, row in rows.items()}
    )
