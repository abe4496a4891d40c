"""Moving parts whose joints are known, as CAD models and as a scanner sees them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotator.demo.cabinets import random_cabinet
from annotator.demo.kitchen import kitchen
from annotator.geometry import Joint, Mesh
from annotator.geometry.boxes.fitting import Z
from annotator.geometry.mesh.appearance import ColorsAt
from annotator.geometry.mesh.rays import cast
from annotator.geometry.mesh.triangles import unit
from tests.harness.articulated import MODELS, read_model
from tests.harness.real_fronts import REAL_OBJECTS
from tests.harness.real_furniture import CATEGORIES, furniture

TURNS = 3
NOISE = 0.001
SMALLEST = 0.2
SCANNED_EDGE = 0.04


@dataclass
class Case:
    name: str
    mesh: Mesh
    moving: np.ndarray
    base: np.ndarray
    truth: Joint
    colors_at: ColorsAt | None = None

    @property
    def diagonal(self) -> float:
        return float(np.linalg.norm(np.ptp(self.mesh.subset(self.moving).vertices, axis=0)))


def subdivided(mesh: Mesh, parts: np.ndarray) -> tuple[Mesh, np.ndarray]:
    """Halves long edges, so that a face is either seen or hidden."""
    done, todo = [], (mesh.vertices[mesh.faces], parts)
    while len(todo[0]):
        corners, ids = todo
        lengths = np.linalg.norm(corners - np.roll(corners, -1, axis=1), axis=2)
        areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
        long = (lengths.max(axis=1) > SCANNED_EDGE) & (areas > 1e-4)
        done.append((corners[~long], ids[~long]))
        order = (lengths[long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(corners[long], order[..., None], axis=1).swapaxes(0, 1)
        halves = [np.stack(each, axis=1) for each in ((a, (a + b) / 2, c), ((a + b) / 2, b, c))]
        todo = np.concatenate(halves), np.tile(ids[long], 2)
    corners, ids = map(np.concatenate, zip(*done, strict=True))
    vertices, faces = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    return Mesh(vertices, faces.reshape(-1, 3)), ids


def as_scanned(mesh: Mesh, parts: np.ndarray) -> tuple[Mesh, np.ndarray]:
    """The faces that three or more of 40 views, from around and above, can see."""
    mesh, parts = subdivided(mesh, parts)
    turns = np.arange(40) * 2.39996
    views = unit(np.column_stack([np.cos(turns), np.sin(turns), np.linspace(-0.2, 1.2, 40)]))
    everything, seen = np.ones(len(parts), bool), np.zeros(len(parts), int)
    for view in views:
        open_ = np.flatnonzero((seen < 3) & (mesh.normals @ view > 0.1))
        seen[open_] += np.isinf(cast(mesh, everything, mesh.centroids[open_] + view * 1e-4, view * 10))
    return mesh.subset(seen >= 3), parts[seen >= 3]


def model_cases(scanned: bool) -> Iterator[Case]:
    random = np.random.default_rng(0)
    for name in sorted(path.name for path in MODELS.iterdir() if "oven" not in path.name):
        mesh, parts, joints = read_model(name)
        if scanned:
            mesh, parts = as_scanned(mesh, parts)
        for _ in range(TURNS):
            turn = Joint("rotation", np.zeros(3), Z, (0, 0)).motion(random.uniform(0, 2 * np.pi))
            noisy = Mesh(
                mesh.transformed(turn).vertices + random.normal(0, NOISE, mesh.vertices.shape), mesh.faces
            )
            for part, (parent, joint) in joints.items():
                base = parts == (parent if (parts == parent).any() else 0)
                case = Case(f"{name} {part}", noisy, parts == part, base, joint.transformed(turn))
                if case.moving.any() and case.diagonal >= SMALLEST:
                    yield case


def kitchen_cases() -> Iterator[Case]:
    for rescan in (False, True):
        mesh, annotation = kitchen(rescan)
        for i, label in enumerate(annotation.labels):
            if label.joint and label.parent is not None:
                riders = [j for j, each in enumerate(annotation.labels) if each.base == i]
                moving, base = annotation.faces_of([i, *riders]), annotation.faces_of([label.parent])
                yield Case(
                    f"{annotation.labels[label.parent].name}:{label.name}", mesh, moving, base, label.joint
                )


def real_cases() -> Iterator[Case]:
    for name in CATEGORIES:
        made = furniture(name)
        for part, joint in made.joints.items():
            yield Case(f"{name} {part}", made.mesh, made.parts == part, made.parts == 0, joint)
    for thing in REAL_OBJECTS:
        parts = [thing.faces(part.region) for part in thing.parts]
        base = thing.faces() & ~np.any(parts, axis=0)
        for i, (part, faces) in enumerate(zip(thing.parts, parts, strict=True)):
            if part.opens:
                yield Case(f"{thing.name} {i}", thing.surface.mesh, faces, base, thing.joint(part))


def cabinet_cases(seeds: range) -> Iterator[Case]:
    """Up to three parts of each generated cabinet."""
    for seed in seeds:
        cabinet = random_cabinet(seed, open_share=0.2 * (seed % 2))
        surface, labels, random = cabinet.surface, cabinet.labels, np.random.default_rng(seed)
        for label in random.permutation(list(cabinet.joints))[:3]:
            if (moving := np.isin(labels, (label, label + 1))).any():
                name = f"cabinet {seed}, {cabinet.design.bays[label // 2]}"
                yield Case(name, surface.mesh, moving, labels == 0, cabinet.joints[label], surface.colors_at)
