import json
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from annotator.demo.kitchen import MOVED, OPENED, kitchen
from annotator.geometry import Mesh, transfer_labels
from annotator.geometry.articulation.two_states import joint_from_states
from annotator.geometry.boxes.fitting import Z
from annotator.geometry.mesh.triangles import transform_points, unit
from annotator.geometry.registration.icp import rotation_about, shift_by
from tests.harness.articulated import MODELS, read_model
from tests.harness.data import ROOM
from tests.harness.rescans import remeshed, rescan, split_until
from tests.harness.room import ious, room

from .figures import Figure

TRIALS, MOVED_IN_EACH = 4, 6


def moves(mesh: Mesh, labels: np.ndarray, seed: int) -> dict[int, np.ndarray]:
    """Some of the movable objects, clear of the rest.

    With an even seed each is turned any way and put 0.3 to 1.5 m away. With an odd one it is only nudged.
    """
    reach, turn = ((0.03, 0.3), 0.6) if seed % 2 else ((0.3, 1.5), np.pi)
    random = np.random.default_rng(seed)
    objects = json.loads((ROOM / f"{ROOM.name}.annotations.json").read_text())["objects"]
    movable = [each["objectId"] for each in objects if each["mobilityType"] == "movable"]
    others, poses = KDTree(mesh.centroids[::5]), {}
    for label in random.choice(movable, MOVED_IN_EACH, replace=False).tolist():
        points = mesh.centroids[labels == label][::10]
        tries = [
            shift_by(unit([*random.normal(size=2), 0]) * random.uniform(*reach))
            @ rotation_about(points.mean(axis=0), Z, random.uniform(-turn, turn))
            for _ in range(4)
        ]
        poses[label] = min(
            tries, key=lambda pose: np.mean(others.query(transform_points(pose, points))[0] < 0.03)
        )
    return poses


def rooms() -> Iterator[Figure]:
    mesh, labels = room()
    corner = mesh.centroids[:, 0] < np.quantile(mesh.centroids[:, 0], 0.1)
    transfer_labels(
        mesh.subset(corner), labels[corner], rescan(mesh.subset(corner), labels[corner], {}, 0).mesh
    )  # warms up
    rows = []
    for seed in range(TRIALS):
        moved = moves(mesh, labels, seed)
        second = rescan(mesh, labels, moved, seed)
        began = time.perf_counter()
        found = transfer_labels(Mesh(mesh.vertices, mesh.faces, mesh.colors), labels, second.mesh)
        row = [time.perf_counter() - began]
        nearest = KDTree(transform_points(second.matrix, mesh.centroids)).query(second.mesh.centroids)[1]
        for each in (found, labels[nearest]):
            row.append(100 * np.average(each == second.labels, weights=second.mesh.areas))
            row.append(ious(second.mesh, each, second.labels)[np.array(list(moved)) - 1].mean())
        rows.append(row)
    taken, right, iou, plain_right, plain_iou = np.mean(rows, axis=0)
    yield Figure("The room rescanned: area labelled right", right, "%", plain_right, at_least=98.7)
    yield Figure("Mean IoU of the moved objects", iou, baseline=plain_iou, at_least=0.85)
    yield Figure("Aligning and carrying over", taken, "s", at_most=5)

    (first, before), (second_mesh, after) = kitchen(), kitchen(rescan=True)
    found, truth = transfer_labels(first, before.face_labels + 1, second_mesh), after.face_labels + 1
    names = [
        each.name if each.parent is None else f"{after.labels[each.parent].name}:{each.name}"
        for each in after.labels
    ]
    changed = [names.index(name) for name in (*MOVED, *OPENED)]
    right = 100 * np.average(found == truth, weights=second_mesh.areas)
    yield Figure("The demo kitchen's second scan: area labelled right", right, "%")
    yield Figure(
        "Mean IoU of what moved or opened, unseen sides included",
        ious(second_mesh, found, truth)[changed].mean(),
    )


def joint_errors() -> Iterator[tuple[float, float | None]]:
    """For each part of 20 cm or more: the axis's error in degrees, and the hinge line's in centimetres."""
    random = np.random.default_rng(0)
    for folder in sorted(MODELS.iterdir()):
        mesh, parts, joints = read_model(folder.name)
        heading = rotation_about(np.zeros(3), Z, random.uniform(0, 2 * np.pi))
        for number, (_, joint) in joints.items():
            part = mesh.subset(parts == number)
            if len(part.faces) == 0 or np.linalg.norm(np.ptp(part.vertices, axis=0)) < 0.2:
                continue
            true, slides = (
                replace(joint, axis=unit(joint.axis)).transformed(heading),
                joint.kind == "translation",
            )
            amount = np.clip(max(joint.limits, key=abs), -np.pi / 2, np.pi / 2) * random.uniform(0.4, 1)
            fine = split_until(part.transformed(heading), 0.015)
            states = (fine, fine.transformed(true.motion(amount)))
            try:
                found = joint_from_states(*(remeshed(each, 0.015, 0.003, random)[0] for each in states)).joint
            except ValueError:  # a round knob looks the same in every state
                found = None
            if found is None or found.kind != true.kind:
                yield 90.0, None if slides else 100.0
                continue
            degrees = float(np.degrees(np.arccos(min(abs(found.axis @ true.axis), 1))))
            beside = true.origin + true.axis * (true.axis @ (fine.vertices.mean(axis=0) - true.origin))
            yield (
                degrees,
                None if slides else 100 * float(np.linalg.norm(np.cross(beside - found.origin, found.axis))),
            )


def measure() -> Iterator[Figure]:
    yield from rooms()
    axes, lines = zip(*joint_errors(), strict=True)
    hinges = [each for each in lines if each is not None]
    yield Figure(
        f"A joint from two states: median axis error, {len(axes)} parts",
        np.median(axes),
        "degrees",
        at_most=1,
    )
    yield Figure(f"Median hinge-line error, {len(hinges)} hinges", float(np.median(hinges)), "cm", at_most=1)
    yield Figure("Parts whose axis is within 5 degrees", 100 * np.mean(np.array(axes) < 5), "%")
