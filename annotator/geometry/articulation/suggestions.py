"""Suggests a part's joint, by scoring a fixed set of hypotheses with rules.

The inputs are a mesh, the part's faces, its base's faces, and optionally the kind of joint that its name
suggests.

1. Describe the part as a panel with a handle (`panels`), and measure `Features` of it and its
   surroundings.
2. Make the hypotheses: pulling out, a hinge at each edge, a slide towards each edge, a pivot for a knob,
   and a hinge that was scanned open.
3. Score each by adding up weighted features, roughly as log odds. For example, a handle far from an edge
   speaks for a hinge there, and a deep part for a drawer.
4. Add a prior from the name, and subtract for collisions with the base (`sweeps`). Return the best few.

The weights are rules of thumb, written where they apply, and no script fits them. They were developed on
the 24 parts of CAD models that `python -m benchmarks joints` measures on, so its figures are optimistic.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..boxes.fitting import upright_axes
from ..mesh.rays import cast
from ..mesh.triangles import Mesh, transform_points
from .joints import Joint, Kind
from .panels import CONTACT, Panel, Setting
from .sweeps import crossings

MAX_SUGGESTIONS = 6
RIGHT_ANGLE = np.pi / 2
WIDEST_OPENING = np.radians(150)
USUAL_DEPTH = 0.5  # metres, of a cabinet whose depth was not scanned
SLIDE_CLEARANCE = 0.012  # metres by which a sliding door clears what it passes
# The score lost if every point of the part hit the base on opening half way, and the most that is taken off.
COLLISION_WEIGHT, MAX_COLLISION_PENALTY = 12, 4
# Metres. A knob's longest side is within the first. A lever is longer, but within the other two.
KNOB_SIZE, LEVER_WIDTH, LEVER_LENGTH = 0.13, 0.07, 0.3
MIN_EXTENSION = 0.06  # metres; a drawer's front that stands out less is taken as closed
MIN_OPENING = 0.15  # radians; a door that is open by less is taken as closed
Edge = tuple[int, int]  # which of a panel's axes leads to it, and in which direction
EDGES: dict[Edge, str] = {(0, -1): "left", (0, 1): "right", (1, -1): "bottom", (1, 1): "top"}
SLIDES = dict(zip(EDGES, ("left", "right", "down", "up"), strict=True))


@dataclass(frozen=True, eq=False)
class Suggestion:
    score: float
    name: str
    joint: Joint


def suggest_joints(
    mesh: Mesh, moving: np.ndarray, base: np.ndarray, usual: Kind | None = None
) -> list[Joint]:
    """Best first. `moving` includes the part's handle. `usual` is the kind that its name suggests."""
    return [each.joint for each in ranked(Setting(mesh, moving, base), usual)]


def ranked(setting: Setting, usual: Kind | None = None) -> list[Suggestion]:
    features = Features(setting)
    found = [
        *_pulls(features),
        *_hinges(features),
        *_slides(features),
        *_pivots(features),
        *_hinges_left_open(features),
    ]
    scored = []
    for each in found:
        joint = each.joint
        blocked = np.isfinite(crossings(setting, joint, (joint.state + joint.opened) / 2, 120)[0]).mean()
        # Doors slide too, but drawers never swing.
        is_pull = joint.kind == "translation" and abs(joint.axis @ setting.panel.axes[2]) > 0.5
        name_bonuses = {
            "translation": 5.0 * is_pull + 3.0 * (joint.kind == usual),
            "rotation": -4.0 * is_pull,
        }
        bonus = name_bonuses[usual] if usual else 0
        scored.append(
            replace(each, score=each.score + bonus - min(COLLISION_WEIGHT * blocked, MAX_COLLISION_PENALTY))
        )
    # Pulling out is always offered: a front that is named a door may still be a drawer's.
    kept = [scored[0], *sorted(scored[1:], key=lambda each: -each.score)[: MAX_SUGGESTIONS - 1]]
    return sorted(kept, key=lambda each: -each.score)


class Features:
    """Measurements of the part and its surroundings, in the panel's coordinates."""

    def __init__(self, setting: Setting) -> None:
        self.setting, self.panel = setting, (panel := setting.panel)
        self.size = np.maximum(panel.size, 1e-3)
        self.has_handle = panel.handle is not None
        self.handle_position = np.zeros(2)  # across and up the panel, each from -1 to 1
        self.handle_direction = 0.0  # 1 for a horizontal bar, -1 for a vertical one, 0 for a knob
        if panel.handle is not None:
            self.handle_position = ((panel.handle.mean(axis=0) - panel.middle) / self.size * 2)[:2]
            width, height, _ = np.ptp(panel.handle, axis=0) + 0.01
            self.handle_direction = float(np.log(width / height).clip(-1, 1))
        base = setting.base_points @ panel.axes.T if len(setting.base_points) else panel.middle[None]
        self.base_low, self.base_high = base.min(axis=0), base.max(axis=0)
        facing = setting.normals @ panel.axes[2]
        # A thin part whose back was scanned too is a door. A front alone might also be a drawer's.
        self.is_whole_leaf = not panel.is_deep and np.mean(facing < -0.8) > 0.75 * np.mean(facing > 0.8)

    def room(self, edge: Edge) -> float:
        """How far the base goes on past an edge, in the part's own widths."""
        k, sign = edge
        beyond = self.base_high - self.panel.high if sign > 0 else self.panel.low - self.base_low
        return float(beyond[k] / self.size[k])

    def outerness(self, edge: Edge) -> float:
        """From -1 to 1: whether this edge is nearer to the end of the base than the opposite one."""
        return float(np.tanh(2 * (self.room(_opposite(edge)) - self.room(edge))))

    def handle_distance(self, edge: Edge) -> float:
        """From -1 to 1: how far the handle lies from this edge."""
        return float(-edge[1] * self.handle_position[edge[0]])

    def depths(self, places: np.ndarray, among: np.ndarray) -> np.ndarray:
        """How far behind the panel's face other surfaces lie at those places. Infinite for none."""
        out, ahead = self.panel.axes[2], 0.12
        starts = self.panel.on_face(places) + ahead * out
        return cast(self.setting.mesh, among, starts, -out * 1.5) * 1.5 - ahead


def _opposite(edge: Edge) -> Edge:
    return edge[0], -edge[1]


def _places(edge: Edge, outward: np.ndarray | list[float], count: int = 7) -> np.ndarray:
    """Rows of places parallel to an edge. At an `outward` of 1 they lie on it."""
    pairs = np.array(list(product(np.multiply(outward, edge[1]), np.linspace(-0.8, 0.8, count))))
    return pairs[:, ::-1] if edge[0] else pairs


def _hinge(panel: Panel, edge: Edge) -> Joint:
    """On the outer face, so that the door clears its neighbours. It opens outward."""
    axis = np.cross(-edge[1] * panel.axes[edge[0]], panel.axes[2])
    return Joint("rotation", panel.on_face(edge[1] * np.eye(2)[edge[0]]), axis + 0.0, (0.0, RIGHT_ANGLE))


def _pulls(features: Features) -> Iterator[Suggestion]:
    panel, (width, height, depth), (across, up) = features.panel, features.size, features.handle_position
    if panel.is_level:
        score = -1 + 3 * features.has_handle * (1 - 2 * np.abs(features.handle_position).max())
    else:
        score = 6 * panel.is_deep - 2.5 * features.is_whole_leaf + 0.5 * (width > 1.3 * height)
        score += np.interp(height, [0.4, 0.6, 1.2], [1, -1.2, -2.5])
        score += features.has_handle * (
            1.3 - 4 * abs(across) + 0.7 * features.handle_direction - 2.5 * (up < -0.45)
        )
        score -= features.handle_direction < -0.5
    state = _drawer_extension(features) if panel.is_deep else 0.0
    room = panel.high[2] - state - features.base_low[2]
    length = room if 0.15 < room < 0.9 else USUAL_DEPTH
    if panel.is_deep and depth - state > 0.5 * length:
        length = depth
    reach = min(0.8 * length, 3 * max(width, height)) if not panel.is_level else min(width, height) / 2
    limits = (0.0, round(max(reach, state, 0.01), 3))
    joint = Joint("translation", panel.on_face(np.zeros(2)), panel.axes[2], limits, state)
    yield Suggestion(score, "Lifts off" if panel.is_level else "Pulls out", joint)


def _drawer_extension(features: Features) -> float:
    """How far a drawer's front stands before the surfaces around it, if that is more than its thickness."""
    panel, setting = features.panel, features.setting
    sideways = np.outer((-1, 1), panel.axes[0]) * (features.size[0] / 2 + 0.15)
    if np.isfinite(cast(setting.mesh, setting.base, panel.on_face(np.zeros(2)), sideways)).all():
        return 0.0  # it lies inside, behind a door
    around = np.concatenate(
        [_places(edge, 1 + np.array([0.02, 0.06]) / features.size[edge[0]]) for edge in EDGES]
    )
    depths = features.depths(around, features.setting.others)
    depths = np.sort(depths[(depths > -CONTACT) & (depths < features.size[2] + 3 * CONTACT)])
    shared = depths[(np.abs(depths[:, None] - depths) < 0.006).sum(axis=1) > 6]
    return round(float(shared[0]), 3) if len(shared) and shared[0] > MIN_EXTENSION else 0.0


def _hinges(features: Features) -> Iterator[Suggestion]:
    panel, (width, height, _) = features.panel, features.size
    base_size = features.base_high - features.base_low
    # The base of a folding door's second leaf is the first leaf.
    is_folding = base_size[2] < 0.25 * base_size[:2].min() and (base_size[:2] < 1.6 * features.size[:2]).all()
    for edge, name in EDGES.items():
        k, sign = edge
        handle_distance, aside = features.handle_distance(edge), abs(features.handle_position[1 - k])
        if panel.is_level:
            starts = panel.on_face(_places(edge, [1])) + 0.05 * panel.axes[2]
            backed = np.isfinite(
                cast(features.setting.mesh, features.setting.others, starts, sign * panel.axes[k] / 3)
            )
            score = (
                3 * handle_distance
                + 1.5 * backed.mean()
                + np.log(features.size[1 - k] / features.size[k]).clip(-0.5, 0.5)
            )
        elif k == 0:
            score = 0.3 + np.log(height / width).clip(-1.2, 1) + 0.6 * features.outerness(edge)
            score += features.has_handle * (
                4 * np.clip(handle_distance, -0.7, 0.7) - 0.6 - 0.6 * features.handle_direction
            )
        else:
            score = -0.8 + 0.5 * (0.4 < height < 0.95) - (width < 0.4) - 2 * (height > 1.1)
            score += features.has_handle * (
                2.3 * handle_distance - 3 * aside + 0.4 + 0.5 * features.handle_direction
            )
            score += (not features.has_handle) * (
                0.5 * features.outerness(edge) + 0.2 * sign + (width > 1.7 * height) / 2
            )
        joint = _hinge(panel, edge)
        if is_folding and features.room(edge) > 0.4 and features.room(_opposite(edge)) < -0.6:
            score, joint = score + 6, replace(joint, axis=-joint.axis)
        yield Suggestion(score, "Hinged at an edge" if panel.is_level else f"Hinged at the {name}", joint)


def _slides(features: Features) -> Iterator[Suggestion]:
    panel, setting = features.panel, features.setting
    for edge, name in SLIDES.items():
        k, sign = edge
        beside = features.depths(_places(edge, [1.4, 1.8, 2.2]), setting.others)
        can_pass = (
            features.room(edge) > 0.7
            and np.mean(np.abs(beside) > SLIDE_CLEARANCE) > 0.75
            and not panel.is_deep
        )
        # A track is a rim, level with the panel or before it, along both the edges on which it runs.
        rims = [
            _places((1 - k, side), 1 + np.array([-0.02, 0.02, 0.06]) / features.size[1 - k])
            for side in (-1, 1)
        ]
        in_track = all(
            np.mean(features.depths(rim, setting.base) < SLIDE_CLEARANCE / 2) > 0.25 for rim in rims
        )
        has_twin = np.mean(np.abs(beside) < 0.08) > 0.75  # a second pane, on the next track
        score = -4.0 - k
        if can_pass:
            trails = max(features.handle_distance(edge), 0) * (features.room(_opposite(edge)) < 0.3)
            score = 0.3 - k + 4.5 * min(trails, 0.7) + in_track * (2 + 2.5 * has_twin)
            score -= (
                1.2
                * min(features.handle_direction * (1 - 2 * k), 0)
                * (abs(features.handle_distance(edge)) < 0.4)
            )
        reach = features.size[k] * np.clip(features.room(edge), 0.7, 0.95)
        joint = Joint("translation", panel.on_face(np.zeros(2)), sign * panel.axes[k], (0.0, round(reach, 3)))
        yield Suggestion(score, "Slides aside" if panel.is_level else f"Slides {name}", joint)


def _pivots(features: Features) -> Iterator[Suggestion]:
    """A knob or a lever rotates about the stem that holds it."""
    setting, (_, middle, longest) = features.setting, np.sort(features.size)
    if not len(setting.base_points) or (
        longest > KNOB_SIZE and (middle > LEVER_WIDTH or longest > LEVER_LENGTH)
    ):
        return
    stem = setting.contact.mean(axis=0)
    near = setting.base_points[np.argsort(np.linalg.norm(setting.base_points - stem, axis=1))[:60]]
    normal = np.linalg.svd(near - near.mean(axis=0), full_matrices=False)[2][-1]
    axes = features.panel.axes
    axis = axes[np.abs(axes @ normal).argmax()]
    yield Suggestion(7, "Turns on its stem", Joint("rotation", stem, axis, (0.0, RIGHT_ANGLE)))


def _hinges_left_open(features: Features) -> Iterator[Suggestion]:
    """A door that was scanned open meets its base along one edge, and nothing along the opposite one."""
    panel, setting = features.panel, features.setting
    if panel.is_deep or not len(setting.base_points):
        return
    for edge in EDGES:
        width = features.size[edge[0]]
        near, far = (np.median(setting.gaps(panel.on_face(_places(edge, [side])), width)) for side in (1, -1))
        beyond = features.depths(_places(_opposite(edge), [1 + 0.08 / width]), setting.others)
        is_free = far > near + max(0.1 * width, CONTACT) and np.mean(np.abs(beyond) < 0.05) < 0.4
        hinge = _hinge(panel, edge)
        if near < 2.5 * CONTACT and is_free and (closing := _closing_angle(setting, hinge, width)):
            state = abs(closing)
            joint = replace(
                hinge, axis=-np.sign(closing) * hinge.axis, limits=(0.0, max(RIGHT_ANGLE, state)), state=state
            )
            yield Suggestion(8 - 20 * near, f"Hinged, {np.degrees(state):.0f}° open", joint)


def _closing_angle(setting: Setting, hinge: Joint, width: float) -> float:
    """The rotation that would close the door, or 0 if it is closed or no angle fits.

    A closed door covers an opening: its rim lies near other surfaces, and its middle does not.
    """
    square = _square_angles(setting, hinge)
    angles = np.concatenate([[0], square, np.linspace(-WIDEST_OPENING, WIDEST_OPENING, 61)])

    def gaps(places: list[np.ndarray], reach: float) -> np.ndarray:
        points = setting.panel.on_face(np.concatenate(places))
        rotated = np.array([transform_points(each, points) for each in hinge.motion(angles)])
        return setting.gaps(rotated, reach, to_anything=True).mean(axis=1) / reach

    rim = gaps([_places(edge, [1]) for edge in EDGES], width / 3)
    middle = gaps([_places((0, 1), [-0.4, 0, 0.4]) * (1, 0.5)], width / 6)
    # It cannot close through its base, such as by way of a cabinet's side.
    low, high = (
        end * np.quantile(crossings(setting, hinge, end, 120)[0].clip(0, 1), 0.3)
        for end in (-WIDEST_OPENING, WIDEST_OPENING)
    )
    unreachable = (angles < low - 0.12) | (angles > high + 0.12)
    misfits = rim - 0.5 * middle + 0.05 * np.abs(angles) - 0.2 * np.isin(angles, square) + unreachable
    best = misfits.argmin()
    return float(angles[best]) if abs(angles[best]) > MIN_OPENING and rim[best] < 0.85 * rim[0] else 0.0


def _square_angles(setting: Setting, hinge: Joint) -> np.ndarray:
    """The angles at which the door would be square to its base."""
    sides = upright_axes(setting.mesh.subset(setting.base))
    side, out = sides[np.abs(sides @ hinge.axis).argmin()], setting.panel.axes[2]
    first = np.arctan2(np.cross(out, side) @ hinge.axis, out @ side) % RIGHT_ANGLE
    return first + np.arange(-2, 2) * RIGHT_ANGLE
