"""MultiScan's three tasks, on a scan's vertices: object instances, part instances and mobility."""

import io
import json
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from annotator.documents.runs import places_of
from annotator.formats.annotation import REMOVE, Annotation
from annotator.formats.multiscan import write_splits
from annotator.formats.predictions import Instance, PredictedJoint, ScanPrediction
from annotator.geometry import Box, Mesh
from annotator.geometry.contacts import chain
from annotator.geometry.joints import Joint
from annotator.geometry.mesh import transform_points, unit
from annotator.geometry.sampling import sample_faces
from annotator.projects.exports import Export, Files, Format
from annotator.projects.models import Category, Project
from annotator.projects.vocabulary import numbered_classes

from .exports import Finished, finished_scans

LEAST_VOLUME = 0.008  # m³, of an object's box
LEAST_POINTS = 4096
STATIC = "static"


@dataclass(frozen=True)
class Classes:
    ids: dict[str, int]
    of_category: dict[str, str]

    @staticmethod
    def of_objects(project: Project) -> "Classes":
        categories = list(project.categories.order_by("id"))
        ids = numbered_classes([(each.benchmark_class, each.benchmark_id) for each in categories])
        return Classes(ids, {each.name: each.benchmark_class for each in categories if each.benchmark_class})

    @staticmethod
    def of_parts(project: Project) -> "Classes":
        ids = numbered_classes([(STATIC, 1), *project.part_classes.values()])
        return Classes(ids, {part: name for part, (name, _) in project.part_classes.items()})

    def meant_by(self, given: str | int | None) -> str | None:
        """By a class, its id, or a category that belongs to it."""
        if isinstance(given, int):
            return next((name for name, number in self.ids.items() if number == given), None)
        name = "_".join((given or "").lower().split())
        return name if name in self.ids else self.of_category.get(name)


@dataclass(frozen=True)
class Target:
    """An instance that a model should find."""

    name: str
    kind: str
    box: Box  # for a part, its object's
    owner: int  # the object's label
    joint: Joint | None = None


@dataclass
class Task:
    targets: list[Target]
    of_face: np.ndarray  # an index into the targets, or -1
    of_point: np.ndarray

    @staticmethod
    def of(mesh: Mesh, annotation: Annotation, targets: list[Target], of_label: np.ndarray) -> "Task":
        """A vertex takes the target of its last face that has one."""
        of_face, of_point = of_label[annotation.face_labels], np.full(len(mesh.vertices), -1, np.int32)
        of_point[mesh.faces[of_face >= 0]] = of_face[of_face >= 0, None]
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
        self._architecture = set(
            project.categories.filter(mobility=Category.Mobility.ARCHITECTURE).values_list("name", flat=True)
        )

    def tasks(self, finished: Finished) -> tuple[Task, Task]:
        """Of objects, and of the parts of those objects that have a moving one."""
        mesh, annotation = finished.surface.mesh, finished.annotation
        labels, bases, painted = annotation.labels, annotation.bases(), annotation.face_counts() > 0
        objects, parts = list[Target](), list[Target]()
        object_of, part_of = np.full((2, len(labels) + 1), -1, np.int32)
        for owner, label in enumerate(labels):
            kind = (
                None if label.category in self._architecture else self.objects.of_category.get(label.category)
            )
            if (
                label.parent is not None
                or not kind
                or not label.box
                or label.box.lengths.prod() < LEAST_VOLUME
            ):
                continue
            members = [each for each in annotation.members(owner) if painted[each]]
            object_of[members] = len(objects)
            objects.append(Target(label.name, kind, label.box, owner))
            moving = [
                each for each in members if each != owner and labels[each].category in self.parts.of_category
            ]
            if not moving:
                continue
            numbers = {each: len(parts) + 1 + i for i, each in enumerate(moving)}
            for member in members:  # a handle belongs to its door
                part_of[member] = next(
                    (numbers[each] for each in chain(member, bases) if each in numbers), len(parts)
                )
            parts.append(Target(label.name, STATIC, label.box, owner))
            for part in (labels[each] for each in moving):
                parts.append(
                    Target(
                        f"{label.name}:{part.name}",
                        self.parts.of_category[part.category],
                        label.box,
                        owner,
                        part.joint,
                    )
                )
        return Task.of(mesh, annotation, objects, object_of), Task.of(mesh, annotation, parts, part_of)


def points(export: Export) -> Files:
    benchmark, splits, listing = Benchmark(export.project), {}, []
    for finished in finished_scans(export):
        name, surface, annotation = finished.scan.export_id, finished.surface, finished.annotation
        (objects, parts), mesh = benchmark.tasks(finished), surface.mesh
        normals = mesh.vertex_normals() if surface.normals is None else surface.normals
        cloud = {"points": mesh.vertices, "normals": normals, "colors": surface.vertex_rgba()[:, :3]}
        debris = annotation.faces_of(
            [i for i, each in enumerate(annotation.labels) if each.category == REMOVE]
        )
        is_debris = np.zeros(len(mesh.vertices), bool)
        is_debris[mesh.faces[debris]] = True
        labels = _labels(objects.targets, objects.of_point, benchmark.objects)
        yield f"objects/{name}.npz", _npz(cloud | labels | {"debris": is_debris & (objects.of_point < 0)})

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
    places, normals, numbers = mesh.vertices[vertices], cloud["normals"][vertices], parts.of_point[vertices]
    if len(vertices) < LEAST_POINTS:
        more, on = sample_faces(mesh, LEAST_POINTS - len(vertices), faces)
        corners = mesh.faces[on]
        # Each stands for its face's nearest corner, if possible one of the same part.
        gaps = np.linalg.norm(mesh.vertices[corners] - more[:, None], axis=2) + 1e6 * (
            parts.of_point[corners] != parts.of_face[on, None]
        )
        vertices = np.append(vertices, corners[np.arange(len(on)), gaps.argmin(axis=1)])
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
