"""Gives the bodies of a room their collision shapes, such that nothing overlaps and everything rests.

1. Sample each body, and close the floor and the surfaces under loose objects (`floors`).
2. Cover each body with slabs (`slabs`), and add its made-up inside (`insides`).
3. Hollow out the cavities, and clear the way of each moving part (`clearing`).
4. From the lowest loose object up, cut away what overlaps anything else, and stand it on feet (`resting`).
   One that cannot stand is attached where it is.
"""

from collections.abc import Callable

import numpy as np
import scipy

from ..boxes.fitting import Z, upright_axes
from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh, joined
from .bodies import Body
from .carving import carved
from .clearing import Obstacle, clear_sweeps
from .floors import floor_of, underside
from .insides import Inside
from .oriented_boxes import Boxes, bounds_of, overlapping, within
from .resting import stance
from .samples import UPWARD, Samples
from .slabs import slabs

FINEST, COARSEST = 0.005, 0.02  # metres between samples, which follows a body's size
SAMPLES_ACROSS = 30  # a body's diagonal
MOST_SAMPLES = 700_000  # a larger scan is sampled more coarsely
SCRAP = 0.02  # square metres; a smaller static slab gives way to a loose object, whose fringe it may be
FLOOR_ROUGHNESS = 0.025  # metres
TOUCHING = 0.04  # metres
LIFTS = np.arange(
    0, 0.031, 0.005
)  # metres by which a thin object's shapes may be raised out of what it lies on
KEPT_SHARE = 0.5  # of their area, which is enough


def add_shapes(
    bodies: list[Body], floor: Body | None, report: Callable[[float], None] = lambda share: None
) -> None:
    """Each body comes after its parent. `floor`, if given, gets the floor's boxes."""
    meshes = {body: body.mesh for body in bodies if body.mesh and body.mesh.areas.sum() > 0}
    if not meshes:
        return
    area = sum(mesh.areas.sum() for mesh in meshes.values())
    coarsest = max(COARSEST, float(np.sqrt(area / MOST_SAMPLES)))
    spacings = {body: _spacing(mesh, coarsest) for body, mesh in meshes.items()}
    samples = {body: Samples.of(mesh, spacings[body]) for body, mesh in meshes.items()}
    # Thinned, so that each body's share goes by its area alone.
    room = Samples.joined(each[:: round((coarsest / spacings[body]) ** 2)] for body, each in samples.items())
    if floor:
        thinned = [
            Mesh(mesh.vertices, mesh.faces[:: 1 + len(mesh.faces) // 5000]) for mesh in meshes.values()
        ]
        floor.shapes, patch = floor_of(room, upright_axes(joined(thinned)))
        floor.patches = [patch] if patch else []
    ground = floor.shapes if floor else Boxes()

    closed = _with_undersides(samples, spacings, ground)
    done, articulated = 0.0, {body.root for body in bodies if body.joint}
    for body, own in closed.items():
        report(0.8 * done / area)
        given = [body.inside.panel, body.inside.tray] if body.inside else []
        # The floor's roughness would trip wheels. An articulated object is also used without the floor.
        if body.is_static and body.root not in articulated:
            own = own[~ground.contains(own.points, FLOOR_ROUGHNESS)]
        body.shapes = Boxes.joined([*given, slabs(own, spacings[body], room.points, Boxes.joined(given))])
        done += meshes[body].areas.sum()
    insides = [(body.parent.carrier, body.inside) for body in bodies if body.inside and body.parent]
    obstacles = _hollow_out(bodies, insides, samples, spacings)
    report(0.8)
    clear_sweeps(bodies, obstacles, ground)
    for base, inside in insides:  # these give way to nothing, so a drawer that opens inward is blocked
        base.shapes = Boxes.joined([base.shapes, inside.end])
    report(0.9)
    _settle(bodies, samples, ground)


def _spacing(mesh: Mesh, coarsest: float) -> float:
    diagonal = float(np.linalg.norm(np.ptp(mesh.vertices, axis=0)))
    return float(np.clip(diagonal / SAMPLES_ACROSS, FINEST * coarsest / COARSEST, coarsest))


def _loose(samples: dict[Body, Samples]) -> dict[Body, np.ndarray]:
    """The points of each free object with its parts. What lies lowest comes first."""
    roots = dict.fromkeys(body.root for body in samples if body.root.is_free)
    points = {
        root: np.concatenate([own.points for body, own in samples.items() if body.root is root])
        for root in roots
    }
    return dict(sorted(points.items(), key=lambda item: np.quantile(item[1][:, 2], (0.01, 0.5)) @ (0.8, 0.2)))


def _with_undersides(
    samples: dict[Body, Samples], spacings: dict[Body, float], floor: Boxes
) -> dict[Body, Samples]:
    bodies, closed = list(samples), dict(samples)
    upward = [each.points[each.normals[:, 2] > UPWARD] for each in samples.values()]
    tops, owners = np.concatenate(upward), np.repeat(np.arange(len(bodies)), [len(each) for each in upward])
    frames = [body.axes for body in bodies]
    for root, points in _loose(samples).items():
        others = np.array([body.root is not root for body in bodies])[owners]
        spacing = max(spacings[body] for body in bodies if body.root is root)
        if found := underside(points, spacing, tops[others], owners[others], frames):
            supporter, beneath = bodies[found.supporter], found.beneath
            if len(beneath) and floor.contains(beneath.points, TOUCHING / 2).mean() < 0.5:
                closed[supporter] = Samples.joined([closed[supporter], beneath])
                supporter.patches += [found.patch] if found.patch else []
            if root in closed:
                closed[root] = Samples.joined([closed[root], found.sole])
    return closed


def _hollow_out(
    bodies: list[Body],
    insides: list[tuple[Body, Inside]],
    samples: dict[Body, Samples],
    spacings: dict[Body, float],
) -> dict[Body, Obstacle]:
    """Builds each cavity into its base. Returns what a part may run into, which includes those boards."""
    extents = np.array([each.shapes.bounds() for each in bodies])
    for base, inside in insides:
        for other in (bodies[i] for i in overlapping(extents, inside.hollow.bounds())):
            if other.is_static or other.carrier is base:
                other.shapes = carved(other.shapes, inside.hollow, 0.0)
    obstacles = {body: Obstacle(own.points, spacings[body]) for body, own in samples.items()}
    for base, inside in (each for each in insides if len(each[1].walls)):
        base.shapes = Boxes.joined([base.shapes, inside.walls])
        own, boards = obstacles.get(base, Obstacle(np.zeros((0, 3)), COARSEST)), inside.walls.mesh()
        points = sample(boards, min(int(boards.areas.sum() / own.spacing**2 / 4) + 1, 5000))[0]
        obstacles[base] = Obstacle(np.concatenate([own.points, points]), own.spacing)
    return obstacles


def _settle(bodies: list[Body], samples: dict[Body, Samples], floor: Boxes) -> None:
    loose = _loose(samples)
    everything_loose = Boxes.joined(body.shapes for body in bodies if body.root in loose)
    for body in (each for each in bodies if each.is_static):
        is_scrap = (body.shapes.areas < SCRAP) & (body.shapes.axes[:, 2, 2] < UPWARD)
        body.shapes = Boxes.joined([body.shapes[~is_scrap], carved(body.shapes[is_scrap], everything_loose)])
    placed = Boxes.joined([floor, *(body.shapes for body in bodies if not body.root.is_free)])
    sampled, extents = list(samples), np.array([bounds_of(each.points) for each in samples.values()])
    for root, points in loose.items():
        members = [body for body in bodies if body.root is root]
        _cut_clear(members, placed)
        around = (sampled[i] for i in overlapping(extents, bounds_of(points), TOUCHING))
        touched, upper = _touching(root, points, {body: samples[body] for body in around})
        on_floor = floor.contains(points, TOUCHING).any()
        found = None
        if not root.is_attached:
            found = stance(
                Boxes.joined(body.shapes for body in members if body.carrier is root),
                root.axes,
                mass_center(members),
                placed,
                is_held=upper and not (on_floor or root.has_legs or root.is_attached is False),
                may_lack_legs=root.has_legs or touched is None,
            )
        if found:
            root.feet, root.shapes = found.feet, Boxes.joined([root.shapes, found.posts])
        if root.is_attached is None:
            root.is_attached = found is None
        # Two that are attached to each other would fall together.
        if (root.is_attached and touched and not touched.is_static and touched.root.is_attached is False) or (
            root.is_attached and touched and not touched.root.is_free and touched.carrier.joint
        ):
            root.holder = touched.carrier
        feet = Boxes.between(
            np.stack([root.feet[:, :3] + sign * root.feet[:, 3:] for sign in (-1, 1)], 1), np.eye(3)
        )
        placed = Boxes.joined([placed, feet, *(body.shapes for body in members)])


def mass_center(members: list[Body]) -> np.ndarray:
    """Of an object whose mass is spread evenly over its scanned surface."""
    mesh = joined([body.mesh for body in members if body.mesh])
    return np.average(mesh.centroids, axis=0, weights=mesh.areas)


def _cut_clear(members: list[Body], placed: Boxes) -> None:
    def top_area(many: list[Boxes]) -> float:
        return sum(float(each.areas[each.axes[:, 2, 2] > -UPWARD].sum()) for each in many)

    whole, tried = top_area([body.shapes for body in members]), []
    for lift in LIFTS:
        tried.append([carved(body.shapes.shifted(lift * Z), placed) for body in members])
        if top_area(tried[-1]) >= KEPT_SHARE * whole:
            break
    for body, shapes in zip(members, max(tried, key=top_area), strict=True):
        body.shapes = shapes


def _touching(root: Body, points: np.ndarray, samples: dict[Body, Samples]) -> tuple[Body | None, bool]:
    """What touches an object most, with high places counting more; and whether anything touches its top."""
    bounds, tree = bounds_of(points), scipy.spatial.KDTree(points)
    scores, upper = {}, False
    for body, own in samples.items():
        if body.root is not root and len(near := own.points[within(own.points, bounds, TOUCHING)]):
            near = near[np.isfinite(tree.query(near, distance_upper_bound=TOUCHING)[0])]
            shares = (near[:, 2] - bounds[0, 2]) / max(np.ptp(bounds[:, 2]), 0.01)
            if len(near):
                scores[body], upper = (
                    float((0.2 + shares.clip(0, 1)).sum()),
                    upper or bool(shares.max() > 0.7),
                )
    return max(scores, key=lambda body: scores[body], default=None), upper
