"""Suggests a part's joint, by scoring a fixed set of hypotheses with rules.

The inputs are a mesh, the part's faces, its base's faces, and optionally the kind of joint that its name
suggests.

1. Describe the part as a panel with a handle (`panels`), and measure `Features` of it and its
   surroundings.
2. Make the hypotheses: pulling out, a hinge at each edge, a slide towards each edge, a pivot for a knob,
   and a hinge that was scanned open (`open_hinges`).
3. Score each by adding up weighted features, roughly as log odds (`openings`). For example, a handle far
   from an edge speaks for a hinge there, and a deep part for a drawer.
4. Add a prior from the name, and subtract for collisions with the base (`sweeps`). Return the best few.

The weights are rules of thumb, written where they apply, and no script fits them. They were developed on
the parts that the benchmarks `joints` and `real-joints` measure on, so those figures are optimistic.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..mesh.rays import cast
from ..mesh.triangles import Mesh
from ..parts.front_view import draw_view
from ..parts.handles import EDGE, THICKEST, Handles, find_handles
from .joints import Joint, Kind
from .open_hinges import open_hinges
from .openings import EDGES, Cues, drawer_score, floor_height, hinge_score, opposite
from .panels import CONTACT, RIGHT_ANGLE, Setting, drawer_length, edge_places
from .sweeps import crossings

MAX_SUGGESTIONS = 6
SLIDE_CLEARANCE = 0.012  # metres by which a sliding door clears what it passes
# The score lost if every point of the part hit the base on opening half way, and the most that is taken off.
COLLISION_WEIGHT, MAX_COLLISION_PENALTY = 12, 4
# Metres. A knob's longest side is within the first. A lever is longer, but within the other two.
KNOB_SIZE, LEVER_WIDTH, LEVER_LENGTH = 0.13, 0.07, 0.3
BAR_HEIGHT, BAR_LENGTH = 0.02, 0.15  # metres; a slender ridge of this size is a handle, and no bump
MIN_EXTENSION = 0.06  # metres; a drawer's front that stands out less is taken as closed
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
        *_hinges_left_open(setting),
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
        base = setting.base_points @ panel.axes.T if len(setting.base_points) else panel.middle[None]
        self.base_low, self.base_high = base.min(axis=0), base.max(axis=0)
        self.cues = Cues(
            np.concatenate([panel.low[:2], panel.high[:2]]),
            np.concatenate([self.base_low[:2], self.base_high[:2]]),
            setting.points[:, 2].min() - floor_height(setting.mesh),
        )
        if handles := _handles(setting):
            self.cues.note_handles(handles.bounds, handles.certainty)
        facing = setting.normals @ panel.axes[2]
        # A thin part whose back was scanned too is a door. A front alone might also be a drawer's.
        self.is_whole_leaf = not panel.is_deep and np.mean(facing < -0.8) > 0.75 * np.mean(facing > 0.8)

    def depths(self, places: np.ndarray, among: np.ndarray) -> np.ndarray:
        """How far behind the panel's face other surfaces lie at those places. Infinite for none."""
        out, ahead = self.panel.axes[2], 0.12
        starts = self.panel.on_face(places) + ahead * out
        return cast(self.setting.mesh, among, starts, -out * 1.5) * 1.5 - ahead


def _handles(setting: Setting) -> Handles | None:
    """A plain bar, or else from the part's picture, since a real scan's bumps are as high as most handles."""
    panel, found = setting.panel, None
    if panel.handle is not None:
        (thickness, length), height = (
            np.sort(np.ptp(panel.handle[:, :2], axis=0)),
            panel.handle[1, 2] - panel.high[2],
        )
        if height > BAR_HEIGHT and length > max(3 * thickness, BAR_LENGTH) and thickness < THICKEST:
            inset = np.minimum(panel.handle[0] - panel.low, panel.high - panel.handle[1])[:2].min()
            if inset > EDGE:  # else it is a curled rim
                return Handles(panel.handle[:, :2].reshape(1, 4), 1.0)
    if setting.colors_at:
        view = draw_view(setting.mesh, np.flatnonzero(setting.moving), panel.axes, setting.colors_at)
        found = find_handles(view, np.concatenate([panel.low[:2], panel.high[:2]]))
    if found or panel.handle is None:
        return found
    return Handles(panel.handle[:, :2].reshape(1, 4), 0.3 if setting.colors_at else 1.0)


def _pulls(features: Features) -> Iterator[Suggestion]:
    panel, cues, depth = features.panel, features.cues, features.size[2]
    if panel.is_level:
        score = -1 + 3 * cues.handle_certainty * (1 - 2 * np.abs(cues.handle_position).max())
    else:
        score = drawer_score(cues) + 7 * panel.is_deep - 2.5 * features.is_whole_leaf
    state = _drawer_extension(features) if panel.is_deep else 0.0
    length = drawer_length(panel.high[2] - state - features.base_low[2])
    if panel.is_deep and depth - state > 0.5 * length:
        length = depth
    yield Suggestion(score, "Lifts off" if panel.is_level else "Pulls out", panel.slide(length, state))


def _drawer_extension(features: Features) -> float:
    """How far a drawer's front stands before the surfaces around it, if that is more than its thickness."""
    panel, setting = features.panel, features.setting
    sideways = np.outer((-1, 1), panel.axes[0]) * (features.size[0] / 2 + 0.15)
    if np.isfinite(cast(setting.mesh, setting.base, panel.on_face(np.zeros(2)), sideways)).all():
        return 0.0  # it lies inside, behind a door
    around = np.concatenate(
        [edge_places(edge, 1 + np.array([0.02, 0.06]) / features.size[edge[0]]) for edge in EDGES]
    )
    depths = features.depths(around, features.setting.others)
    depths = np.sort(depths[(depths > -CONTACT) & (depths < features.size[2] + 3 * CONTACT)])
    shared = depths[(np.abs(depths[:, None] - depths) < 0.006).sum(axis=1) > 6]
    return round(float(shared[0]), 3) if len(shared) and shared[0] > MIN_EXTENSION else 0.0


def _hinges(features: Features) -> Iterator[Suggestion]:
    panel, cues = features.panel, features.cues
    base_size = features.base_high - features.base_low
    # The base of a folding door's second leaf is the first leaf.
    is_folding = base_size[2] < 0.25 * base_size[:2].min() and (base_size[:2] < 1.6 * features.size[:2]).all()
    for edge, name in EDGES.items():
        k, sign = edge
        if panel.is_level:
            starts = panel.on_face(edge_places(edge, [1])) + 0.05 * panel.axes[2]
            backed = np.isfinite(
                cast(features.setting.mesh, features.setting.others, starts, sign * panel.axes[k] / 3)
            )
            score = (
                3 * cues.handle_distance(edge)
                + 1.5 * backed.mean()
                + np.log(features.size[1 - k] / features.size[k]).clip(-0.5, 0.5)
            )
        else:
            score = hinge_score(cues, edge)
        joint = panel.hinge(edge)
        if is_folding and cues.room(edge) > 0.4 and cues.room(opposite(edge)) < -0.6:
            score, joint = score + 6, replace(joint, axis=-joint.axis)
        yield Suggestion(score, "Hinged at an edge" if panel.is_level else f"Hinged at the {name}", joint)


def _slides(features: Features) -> Iterator[Suggestion]:
    panel, setting, cues = features.panel, features.setting, features.cues
    for edge, name in SLIDES.items():
        k, sign = edge
        beside = features.depths(edge_places(edge, [1.4, 1.8, 2.2]), setting.others)
        can_pass = (
            cues.room(edge) > 0.7 and np.mean(np.abs(beside) > SLIDE_CLEARANCE) > 0.75 and not panel.is_deep
        )
        # A track is a rim, level with the panel or before it, along both the edges on which it runs.
        rims = [
            edge_places((1 - k, side), 1 + np.array([-0.02, 0.02, 0.06]) / features.size[1 - k])
            for side in (-1, 1)
        ]
        in_track = all(
            np.mean(features.depths(rim, setting.base) < SLIDE_CLEARANCE / 2) > 0.25 for rim in rims
        )
        has_twin = np.mean(np.abs(beside) < 0.08) > 0.75  # a second pane, on the next track
        score = -4.0 - k
        if can_pass:
            trails = max(cues.handle_distance(edge), 0) * (cues.room(opposite(edge)) < 0.3)
            score = 0.3 - k + 4.5 * min(trails, 0.7) + in_track * (2 + 2.5 * has_twin)
            score -= (
                1.2 * min(cues.handle_direction * (1 - 2 * k), 0) * (abs(cues.handle_distance(edge)) < 0.4)
            )
        reach = features.size[k] * np.clip(cues.room(edge), 0.7, 0.95)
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


def _hinges_left_open(setting: Setting) -> Iterator[Suggestion]:
    for each in open_hinges(setting):
        name = f"Hinged, {np.degrees(each.joint.state):.0f}° open"
        yield Suggestion(12 - 20 * each.gap - 4 * each.misfit, name, each.joint)
