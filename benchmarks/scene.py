"""Whole rooms, exported by the command and stepped in MuJoCo."""

import json
import re
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np

from annotator.demo.kitchen import kitchen
from annotator.formats.annotation import Annotation, Label
from annotator.geometry import Mesh
from annotator.geometry.boxes.fitting import Z, box_around
from annotator.geometry.mesh.surface_sampling import sample
from tests.harness.articulated import MODELS, read_model
from tests.harness.data import ROOM
from tests.harness.furniture import FRONT, multiscan_files
from tests.harness.room import room
from tests.harness.server import Server
from tests.harness.simulators import (
    drifts,
    first_collider,
    holds_a_ball,
    name_of,
    opens,
    run,
    save,
    with_balls,
)

from .figures import Figure

NEAR = 0.03  # metres


def exported(server: Server, project: str, format_: str) -> tuple[Path, float]:
    """The folder, and the seconds that it took."""
    out, began = server.data / f"{project}-{format_}", time.perf_counter()
    server.run("export", "--project", project, "--format", format_, "--out", out, "--include-unapproved")
    return out, time.perf_counter() - began


def level_share(model: mujoco.MjModel, mesh: Mesh) -> float:
    """Of the surface within 15 degrees of level, where a ray from outside meets a collider near it."""
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    points, normals = sample(mesh, 4000, np.flatnonzero(np.abs(mesh.normals[:, 2]) > np.cos(np.radians(15))))
    outward = np.sign(normals[:, 2:]) * Z
    gaps = [
        first_collider(model, data, at + NEAR * way, -way)[0] for at, way in zip(points, outward, strict=True)
    ]
    return float(np.mean(np.less_equal(gaps, 2 * NEAR)))


def speed(model: mujoco.MjModel) -> float:
    data, began = mujoco.MjData(model), time.process_time()
    run(model, data, 5)
    return 5 / (time.process_time() - began)


def room_figures(name: str, scene: Path, mesh: Mesh) -> Iterator[Figure]:
    model = mujoco.MjModel.from_xml_path(str(scene))
    yield Figure(
        f"{name}: level surface with a collider within 3 cm", 100 * level_share(model, mesh), "%", at_least=90
    )
    yield Figure(
        f"{name}: largest drift of a body in 5 s", 100 * max(drifts(model, 5).values()), "cm", at_most=2
    )
    yield Figure(f"{name}: stepping, on one core", speed(model), "x real", at_least=10)
    free = (model.jnt_type == mujoco.mjtJoint.mjJNT_FREE).sum()
    yield Figure(f"{name}: of its {free} movable objects, those that start attached", model.neq)


def cad_model(name: str) -> tuple[Mesh, Annotation]:
    mesh, parts, joints = read_model(name)
    names = [
        each["name"].lower() for each in json.loads((MODELS / name / "joints.json").read_text())["parts"]
    ]
    labels = [Label("cabinet", 1, mobility="fixed", box=box_around(mesh.vertices, FRONT, Z))]
    for part in range(1, parts.max() + 1):
        base, joint = joints[part]
        joint = replace(joint, closed_at="upper" if joint.limits[1] == 0 else "lower")
        labels.append(
            Label("drawer" if re.search("drawer|rack", names[part]) else "door", part, 0, base, joint=joint)
        )
    return mesh, Annotation(labels, parts)


def pushed(scene: Path, annotation: Annotation) -> Iterator[tuple[bool, bool | None]]:
    """For each part, whether it opens and, for a drawer, whether it then holds a ball."""
    model, data = with_balls(scene)
    joints = {i: joint for i in annotation.painted() if (joint := annotation.labels[i].joint)}
    for i, joint in joints.items():
        name, is_drawer = name_of(annotation, i), annotation.labels[i].category == "drawer"
        mujoco.mj_resetData(model, data)
        has_opened = opens(model, data, f"{name}_joint", joint.opened)
        if not has_opened:  # it may lie behind a door of its own object
            mujoco.mj_resetData(model, data)
            for door in (
                each for each in joints if annotation.owner(each) == annotation.owner(i) and each != i
            ):
                if joints[door].kind == "rotation":
                    opens(model, data, f"{name_of(annotation, door)}_joint", joints[door].opened)
            has_opened = opens(model, data, f"{name}_joint", joint.opened)
        outward = joint.axis * np.sign(joint.opened - joint.closed)
        yield has_opened, holds_a_ball(model, data, name, outward) if is_drawer else None


def part_figures(name: str, outcomes: list[tuple[bool, bool | None]]) -> Iterator[Figure]:
    held = [holds for _, holds in outcomes if holds is not None]
    opened = 100 * np.mean([each for each, _ in outcomes])
    yield Figure(
        f"{name}: of {len(outcomes)} parts, those that a push opens fully", opened, "%", at_least=100
    )
    yield Figure(
        f"{name}: of {len(held)} open drawers, those that hold a ball", 100 * np.mean(held), "%", at_least=100
    )


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        made = [kitchen(), *(cad_model(each.name) for each in sorted(MODELS.iterdir()))]
        names = [f"scene_{number:05d}_00" for number in range(len(made))]
        for name, each in zip(names, made, strict=True):
            save(multiscan_files(*each, name).items(), server.data / "made")
        server.run("import", server.data / "made", "--project", "made")
        out = exported(server, "made", "mjcf")[0]
        outcomes = [
            list(pushed(out / name / "scene.xml", each[1])) for name, each in zip(names, made, strict=True)
        ]

        server.run("import", ROOM, "--project", "room")
        for format_ in ("usd", "mjcf"):
            rooms, seconds = exported(server, "room", format_)
            yield Figure(f"The room: export as {format_}, with its trial", seconds, "s", at_most=30)
        yield from room_figures("The room", rooms / ROOM.name / "scene.xml", room()[0])
        yield from room_figures("Generated kitchen", out / names[0] / "scene.xml", made[0][0])
        yield from part_figures("Generated kitchen", outcomes[0])
        yield from part_figures("CAD models", [each for own in outcomes[1:] for each in own])
