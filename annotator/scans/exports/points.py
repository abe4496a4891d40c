"""MultiScan's three tasks, on a scan's points: object instances, part instances and mobility.

The points are a mesh's vertices, or those of the cloud that the scan was made from.
"""

import io
import json
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import scipy

from annotator.documents.runs import places_of
from annotator.formats.annotation import Annotation
from annotator.formats.datasets.multiscan import in_id_order, kept_vertices, write_splits
from annotator.formats.datasets.predictions import Instance, PredictedJoint, ScanPrediction
from annotator.geometry import Box, Mesh
from annotator.geometry.articulation.contacts import chain
from annotator.geometry.articulation.joints import Joint
from annotator.geometry.mesh.surface_sampling import sample_faces
from annotator.geometry.mesh.triangles import transform_points, unit
from annotator.projects.exports import Export, Files, Format
from annotator.projects.models import Project

from .. import lineage
from ..annotations import frame_in
from ..clouds import ScanCloud
from .classes import STATIC, Classes
from .clouds import cloud_arrays, labelled_cloud, private_points
from .multiscan import Finished, finished_scans

LEAST_VOLUME = 0.008  # m³, of an object's box
LEAST_POINTS = 4096


@dataclass(frozen=True)
class Target:
    """An instance that a model should find."""

    name: str
    kind: str
    box: Box  # for a part, its object's
    owner: int  # the object's label
    part: int | None = None  # a moving part's label
    joint: Joint | None = None


@dataclass
class Task:
    targets: list[Target]
    of_face: np.ndarray  # an index into the targets, or -1
    of_point: np.ndarray

    @staticmethod
    def of(targets: list[Target], of_face: np.ndarray, of_point: np.ndarray) -> Task:
        # A target of a few faces may have lost all its vertices to its neighbours.
        is_kept = np.bincount(of_point + 1, minlength=len(targets) + 1)[1:] > 0
        numbers = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, -1), -1).astype(np.int32)
        return Task(
            [each for each, kept in zip(targets, is_kept, strict=True) if kept],
            numbers[of_face],
            numbers[of_point],
        )

    def points(self) -> list[np.ndarray]:
        """Of each target."""
        return list(places_of(self.of_point, self.of_point >= 0).values())


class Benchmark:
    """A project's tasks."""

    def __init__(self, project: Project) -> None:
        self.objects, self.parts = Classes.of_objects(project), Classes.of_parts(project)

    def tasks(self, finished: Finished, source: ScanCloud | None, export: Export) -> tuple[Task, Task]:
        """Of objects, and of the parts of those objects that have a moving one. The rest is reported."""
        annotation = finished.annotation
        labels, targets = annotation.labels, []
        things = [
            i for i in annotation.painted_objects() if labels[i].category not in self.objects.architecture
        ]
        classless = [i for i in things if labels[i].category not in self.objects.of_category]
        for owner in (i for i in things if i not in classless):
            label = labels[owner]
            if label.box and label.box.lengths.prod() >= LEAST_VOLUME:
                targets.append(Target(label.name, self.objects.of_category[label.category], label.box, owner))
        of_object = np.full(len(labels) + 1, -1, np.int32)
        of_object[[each.owner for each in targets]] = np.arange(len(targets))
        objects = Task.of(
            targets, of_object[annotation.face_objects()], of_object[_point_objects(finished, source)]
        )
        parts = self._parts(finished, source, objects.targets)

        found = {*classless, *(each.owner for each in objects.targets)}
        found_parts = {each.part for each in parts.targets}
        unmoved = [i for i in annotation.painted() if labels[i].joint and i not in found_parts]
        finished.report(
            export, "these are no instances, as their categories have no benchmark class", classless
        )
        finished.report(
            export, "these are no instances, as they are too small", (i for i in things if i not in found)
        )
        finished.report(export, "these joints are left out, as their parts are no part instances", unmoved)
        return objects, parts

    def _parts(self, finished: Finished, source: ScanCloud | None, objects: list[Target]) -> Task:
        mesh, annotation = finished.surface.mesh, finished.annotation
        labels, bases, painted = annotation.labels, annotation.bases(), annotation.face_counts() > 0
        targets, of_label = list[Target](), np.full(len(labels) + 1, -1, np.int32)
        for whole in objects:
            members = [i for i in annotation.members(whole.owner) if painted[i]]
            mapped = (i for i in members if labels[i].category in self.parts.of_category)
            moving = [i for i in mapped if i != whole.owner or labels[i].joint]
            if not moving:
                continue
            numbers = {part: number for number, part in enumerate(moving, len(targets) + 1)}
            for member in members:  # a handle belongs to its door
                of_label[member] = next(
                    (numbers[i] for i in chain(member, bases) if i in numbers), len(targets)
                )
            targets.append(replace(whole, kind=STATIC))
            for i in moving:
                kind = self.parts.of_category[labels[i].category]
                targets.append(
                    replace(whole, name=annotation.full_name(i), kind=kind, part=i, joint=labels[i].joint)
                )
        of_face, of_point = of_label[annotation.face_labels], np.full(len(mesh.vertices), -1, np.int32)
        of_point[mesh.faces[of_face >= 0]] = of_face[of_face >= 0, None]  # the last face's target stays
        return Task.of(targets, of_face, source.per_point(of_face) if source else of_point)


def _point_objects(finished: Finished, source: ScanCloud | None) -> np.ndarray:
    """Each point's object, or -1. At a vertex on a border the higher id wins, as in MultiScan's scripts."""
    mesh, annotation = finished.surface.mesh, finished.annotation
    if source:
        return source.per_point(annotation.face_objects().astype(np.int32))
    objects = in_id_order(annotation, annotation.painted_objects())
    ranks = np.full(len(annotation.labels) + 1, -1, np.int32)
    ranks[objects] = np.arange(len(objects))
    highest = np.full(len(mesh.vertices), -1, np.int32)
    np.maximum.at(highest, mesh.faces.ravel(), ranks[annotation.face_objects()].repeat(3))
    return np.array([*objects, -1])[highest]


def _scan_cloud(
    finished: Finished,
    source: ScanCloud | None,
    cloud: dict[str, np.ndarray],
    objects: Task,
    classes: Classes,
) -> dict[str, Any]:
    """Architecture and small things have a class, though they are no instances."""
    annotation = finished.annotation
    ids = [classes.ids.get(classes.of_category.get(label.category, ""), -1) for label in annotation.labels]
    return {
        **cloud,
        **_labels(objects.targets, objects.of_point, classes),
        "points": cloud["points"] - finished.offset,
        "offset": finished.offset,
        "classes": np.array([*ids, -1], np.int32)[_point_objects(finished, source)],
        "debris": ~kept_points(annotation, finished.surface.mesh, source),
        **({} if source else _source_faces(finished)),
    }


def kept_points(annotation: Annotation, mesh: Mesh, source: ScanCloud | None) -> np.ndarray:
    """Those that are no debris."""
    if source is None:
        return kept_vertices(annotation, mesh)
    return ~source.per_point(
        annotation.faces_of([i for i in annotation.painted() if annotation.is_debris(i)]), False
    )


def _source_faces(finished: Finished) -> dict[str, np.ndarray]:
    """Of a scan with finer triangles: for each point, one of the imported faces that it lies on, or -1."""
    mesh, origin = finished.surface.mesh, lineage.load(finished.scan.folder)
    if origin is None:
        return {}
    of_point = np.full(len(mesh.vertices), -1, np.int32)
    of_point[mesh.faces] = origin.source_faces[:, None]
    return {"source_faces": of_point}


def points(export: Export) -> Files:
    benchmark, splits, listing = Benchmark(export.project), {}, []
    for finished in finished_scans(export):
        name, surface, annotation = finished.scan.export_id, finished.surface, finished.annotation
        source, mesh = ScanCloud.of(finished.scan), surface.mesh
        objects, parts = benchmark.tasks(finished, source, export)
        if source:
            state = export.state_of(finished.scan)
            frame, is_private = frame_in(state), private_points(finished, source, state)
            yield from labelled_cloud(finished, source, frame, is_private)
            cloud = cloud_arrays(finished, source, frame, is_private)
        else:
            normals = mesh.vertex_normals() if surface.normals is None else surface.normals
            cloud = {"points": mesh.vertices, "normals": normals, "colors": surface.vertex_rgba()[:, :3]}
        yield f"objects/{name}.npz", _npz(_scan_cloud(finished, source, cloud, objects, benchmark.objects))
        finished.report_offset(export, f"`offset` in objects/{name}.npz")

        splits[name] = export.split_of(finished.scan)
        for number, owner in enumerate(dict.fromkeys(each.owner for each in parts.targets), 1):
            file, own = (
                f"parts/{name}/{number}.npz",
                [i for i, each in enumerate(parts.targets) if each.owner == owner],
            )
            yield file, _npz(_object_cloud(mesh, cloud, parts, own, benchmark.parts))
            listing.append(
                {"file": file, "scan": name, "object": annotation.labels[owner].name, "split": splits[name]}
            )
        answer = ScanPrediction(_instances(objects), _instances(parts))
        yield f"answers/{name}.json", msgspec.json.encode(answer)
        export.exported.append(name)
    yield write_splits(splits)
    index = {"object_classes": benchmark.objects.ids, "part_classes": benchmark.parts.ids, "parts": listing}
    yield "index.json", json.dumps(index, indent=2).encode()


def _object_cloud(
    mesh: Mesh, cloud: dict[str, np.ndarray], parts: Task, own: list[int], classes: Classes
) -> dict[str, Any]:
    """The targets `own` are consecutive."""
    vertices, faces = (
        np.flatnonzero((each >= own[0]) & (each <= own[-1])) for each in (parts.of_point, parts.of_face)
    )
    places, normals, numbers = cloud["points"][vertices], cloud["normals"][vertices], parts.of_point[vertices]
    if len(vertices) < LEAST_POINTS:
        more, on = sample_faces(mesh, LEAST_POINTS - len(vertices), faces)
        # Each stands for the nearest point of the same part, so the part is a fourth coordinate.
        given = scipy.spatial.KDTree(np.column_stack([places, 1e6 * numbers]))
        vertices = np.append(
            vertices, vertices[given.query(np.column_stack([more, 1e6 * parts.of_face[on]]))[1]]
        )
        places, normals, numbers = (
            np.concatenate(pair)
            for pair in ((places, more), (normals, mesh.normals[on]), (numbers, parts.of_face[on]))
        )
    targets = [parts.targets[each] for each in own]
    box, to_scan = targets[0].box, np.eye(4)
    up = unit(box.up)
    side = unit(np.cross(up, box.front))
    to_scan[:3] = np.column_stack([side, up, np.cross(side, up), box.center])
    to_object = np.linalg.inv(to_scan)
    joints = [each.joint and each.joint.transformed(to_object) for each in targets]
    return {
        "points": transform_points(to_object, places),
        "normals": normals @ to_scan[:3, :3],
        "colors": cloud["colors"][vertices],
        **_labels(targets, numbers - own[0], classes),
        "vertices": vertices.astype(np.int32),
        "to_scan": to_scan,
        "joint_types": [each.kind if each else "" for each in joints],
        "joint_axes": [unit(each.axis) if each else np.zeros(3) for each in joints],
        "joint_origins": [each.origin if each else np.zeros(3) for each in joints],
        "joint_ranges": [each.limits if each else (0.0, 0.0) for each in joints],
        "joint_states": [each.state if each else 0.0 for each in joints],
    }


def _labels(targets: list[Target], of_point: np.ndarray, classes: Classes) -> dict[str, Any]:
    ids = np.array([*(classes.ids[each.kind] for each in targets), -1], np.int32)
    return {
        "instances": of_point,
        "classes": ids[of_point],
        "names": np.array([each.name for each in targets], str),
    }


def _instances(task: Task) -> list[Instance]:
    def plain(joint: Joint) -> PredictedJoint:
        lower, upper = map(float, joint.limits)
        return PredictedJoint(
            joint.kind, joint.axis.tolist(), joint.origin.tolist(), (lower, upper), float(joint.state)
        )

    return [
        Instance(
            kind=target.kind, points=points.tolist(), joint=plain(target.joint) if target.joint else None
        )
        for target, points in zip(task.targets, task.points(), strict=True)
    ]


def _npz(arrays: dict[str, Any]) -> bytes:
    stream = io.BytesIO()
    np.savez(stream, **arrays | {name: arrays[name].astype(np.float32) for name in ("points", "normals")})
    return stream.getvalue()


FORMATS = {
    "points": Format(
        "Point clouds", "Scans, prepared for training: object instances, part instances and mobility.", points
    )
}
