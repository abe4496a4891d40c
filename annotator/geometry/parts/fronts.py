"""Turns an outline in a front view into a part: its faces, its handle's, and its joint."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from ..articulation.joints import Joint, Kind
from ..articulation.openings import EDGES, Cues, drawer_score, hinge_score
from ..articulation.panels import Panel, drawer_length
from ..mesh.triangles import Mesh
from .front_view import FrontView
from .handles import find_handles

Opens = Literal["left", "right", "top", "bottom", "drawer", "fixed"]  # a door by the edge with its hinge
HINGES = {name: edge for edge, name in EDGES.items()}
BEHIND, BEFORE = 0.035, 0.09  # metres from a front's face within which faces belong to it
PULLED_OUT = 0.06  # metres; a front that stands out further is an open drawer's
OVERHANG = 0.06  # metres by which an open drawer may reach beyond its outline
RECESS = 0.08  # metres; what lies further behind three of its rims is inside the body
FLUSH = 0.05  # metres by which the edges of neighbours may differ
HANDLE_MARGIN = 0.006  # metres around a handle's blob
MOST_OF_HANDLE = 0.3  # the share of a handle's faces' area that its blob must be, or they are too coarse


@dataclass(frozen=True, eq=False)
class Outline:
    bounds: np.ndarray  # left, bottom, right and top, in a view's places
    opens: Opens
    is_round: bool = False


@dataclass(frozen=True, eq=False)
class FoundPart:
    """Faces are indices, in ascending order."""

    faces: np.ndarray
    handle: np.ndarray
    joint: Joint | None
    is_lid: bool
    opens: Opens | None = None  # none for a door or a lid that stands open
    certainty: float = 1.0  # from 0 to 1, that it is a part
    is_joint_sure: bool = True


def guess_openings(
    view: FrontView, bounds: np.ndarray, floor: float, kinds: Collection[Kind]
) -> list[tuple[Opens, float]]:
    """How each front opens, and by how much that beats the next guess, in log odds.

    `kinds` are the joints that such an object usually has.
    """
    if not kinds:
        return [("fixed", np.inf)] * len(bounds)
    guesses: list[tuple[Opens, float]] = []
    for own in bounds:
        depth = _face_depth(view, own)
        elevation = np.array([own[::2].mean(), own[1], depth]) @ view.axes[:, 2] - floor
        cues = Cues(own, _row_of(own, bounds), float(elevation))
        if handles := find_handles(view, own):
            cues.note_handles(handles.bounds, handles.certainty)
        scores: dict = {name: hinge_score(cues, edge) for edge, name in EDGES.items()}
        if view.axes[2, 2] > 0.8:  # a lid, whose hinge is at the back
            scores["top"] += 3
        else:
            scores["drawer"] = drawer_score(cues) + 7 * is_pulled_out(view, own)
            scores["drawer"] += 3 * (("translation" in kinds) - ("rotation" in kinds))
        best, second = sorted(scores, key=lambda name: -scores[name])[:2]
        guesses.append((best, scores[best] - scores[second]))
    return guesses


def _row_of(own: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The bounds of the fronts of its size that stand side by side with it."""
    widths = bounds[:, 2] - bounds[:, 0]
    is_alike = (np.abs(bounds - own)[:, 1::2] < 2 * FLUSH).all(axis=1) & (
        np.abs(widths / (own[2] - own[0]) - 1) < 0.25
    )
    row = own.copy()
    for _ in range(is_alike.sum()):
        touching = bounds[is_alike & (bounds[:, 0] < row[2] + FLUSH) & (bounds[:, 2] > row[0] - FLUSH)]
        row[::2] = touching[:, 0].min(), touching[:, 2].max()
    return row


def _face_depth(view: FrontView, bounds: np.ndarray) -> float:
    """A glass door's is that of its frame, which is nearer than what is seen through it."""
    depths = view.depths_within(bounds)
    return float(np.quantile(depths[:: 1 + len(depths) // 2000], 0.7)) if len(depths) else np.nan


def _rims(view: FrontView, bounds: np.ndarray) -> np.ndarray:
    """How far the surface to the left, below, to the right and above lies before a front. NaN for none."""
    rims = np.full(4, np.nan)
    for k, outward in enumerate((-1, -1, 1, 1)):
        band = bounds.copy()
        band[k % 2 :: 2] = bounds[k] + np.sort(outward * np.array([0.02, 0.2 if k % 2 else 0.07]))
        if len(depths := view.depths_within(band)) > 0.25 * view.seen[view.window(band)].size:
            rims[k] = np.quantile(depths, 0.9)
    return rims - _face_depth(view, bounds)


def is_recessed(view: FrontView, bounds: np.ndarray) -> bool:
    return bool((_rims(view, bounds) > RECESS).sum() >= 3)


def is_pulled_out(view: FrontView, bounds: np.ndarray) -> bool:
    return _extension(view, bounds) > 0


def _extension(view: FrontView, bounds: np.ndarray) -> float:
    """How far a front stands before the body, or 0 if that is no more than its thickness."""
    rims = np.sort(-_rims(view, bounds))
    # One neighbour may be open as well.
    extension = rims[1] if np.isfinite(rims[2]) else rims[0]
    if not extension > PULLED_OUT and (rims > PULLED_OUT).sum() >= 2:
        # The outline may fall short of the front's ends, so compare it with all the rest.
        rest = view.seen.copy()
        rest[view.window(bounds + OVERHANG * np.array([-1, -1, 1, 1]))] = False
        extension = _face_depth(view, bounds) - np.quantile(view.depth[rest], 0.9) if rest.any() else 0
    return round(float(extension), 3) if extension > PULLED_OUT else 0.0


def parts_within(
    mesh: Mesh, faces: np.ndarray, view: FrontView, outlines: list[Outline]
) -> list[FoundPart | None]:
    """A part for each outline that holds any of the listed faces. A smaller one lies over a larger."""
    places, free = mesh.centroids[faces] @ view.axes.T, np.ones(len(faces), bool)
    parts: list[FoundPart | None] = [None] * len(outlines)
    for i in np.argsort([np.prod(each.bounds[2:] - each.bounds[:2]) for each in outlines]):
        outline = outlines[i]
        low, high, depth = outline.bounds[:2], outline.bounds[2:], _face_depth(view, outline.bounds)
        extension = _extension(view, outline.bounds) if outline.opens == "drawer" else 0.0
        heights = places[:, 2] - depth
        # An open drawer's sides are edge on, and all around it that is clear of the body belongs to it.
        margin = np.where(heights > BEHIND - extension, OVERHANG, 0.02)[:, None] * (extension > 0)
        offsets = (2 * places[:, :2] - low - high) / (high - low + 2 * margin)
        is_within = np.linalg.norm(offsets, 2 if outline.is_round else np.inf, axis=1) <= 1
        is_inside = (np.abs(offsets) < 0.85).all(axis=1) & (extension > 0)  # what shows of it within the body
        own = free & is_within & ((heights > -max(BEHIND, extension - 0.01)) | is_inside) & (heights < BEFORE)
        if not own.any():
            continue
        free &= ~own
        handle = np.zeros(len(faces), bool)
        if outline.opens != "fixed":
            handle[own] = handle_among(mesh, faces[own], view, outline.bounds)
        panel = Panel(view.axes, np.append(low, depth), np.append(high, depth), None)
        joint = None
        if outline.opens == "drawer":
            joint = panel.slide(
                drawer_length(depth - extension - np.quantile(places[:, 2], 0.002)), extension
            )
        elif outline.opens != "fixed":
            joint = panel.hinge(HINGES[outline.opens])
        parts[i] = FoundPart(faces[own & ~handle], faces[handle], joint, panel.is_level, outline.opens)
    return parts


def handle_among(
    mesh: Mesh, faces: np.ndarray, view: FrontView, front: np.ndarray, least_certainty: float = 0
) -> np.ndarray:
    """Which of the listed faces of a front, whose bounds are given, are its handle's. Never all of them."""
    places, handle = mesh.centroids[faces] @ view.axes.T, np.zeros(len(faces), bool)
    if (found := find_handles(view, front)) and found.certainty >= least_certainty:
        is_in_front = places[:, 2] - _face_depth(view, front) > -0.015
        for bounds in found.bounds + HANDLE_MARGIN * np.array([-1, -1, 1, 1]):
            covered = is_in_front & ((places[:, :2] > bounds[:2]) & (places[:, :2] < bounds[2:])).all(axis=1)
            flat_area = mesh.areas[faces[covered]] @ np.abs(mesh.normals[faces[covered]] @ view.axes[2])
            handle |= covered & (np.prod(bounds[2:] - bounds[:2]) > MOST_OF_HANDLE * flat_area)
    return handle & ~handle.all()


def outline_of(view: FrontView, faces: np.ndarray, joint: Joint | None) -> Outline | None:
    """Of a part that is painted already, if it is one of this view's fronts. `faces` are indices."""
    rows, columns = np.nonzero(np.isin(view.faces, faces))
    if len(rows) < 100:
        return None
    low, high = np.quantile([columns, rows], [0.01, 0.99], axis=1)
    bounds, filled = view.bounds(np.concatenate([low, high + 1])), len(rows) / np.prod(high + 1 - low)
    if filled < 0.5 or (high - low).min() * view.pixel < 0.04:
        return None
    if joint is None:
        return Outline(bounds, "fixed")
    axis, origin = np.abs(view.axes @ joint.axis), view.axes @ joint.origin
    if joint.kind == "translation":
        return Outline(bounds, "drawer") if axis[2] > 0.7 else None
    k = int(axis[0] > axis[1])
    edge = k, 1 if origin[k] > bounds[k::2].mean() else -1
    is_closed = axis[2] < 0.3 and abs(joint.state - joint.closed) < 0.2
    return Outline(bounds, cast(Opens, EDGES[edge])) if is_closed else None
