"""Turns an outline in a front view into a part: its faces, its handle's, and its joint."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..articulation.joints import Joint
from ..articulation.openings import EDGES, Cues, drawer_score, hinge_score
from ..articulation.panels import Panel, drawer_length
from ..mesh.triangles import Mesh
from .front_view import FrontView
from .handles import find_handles

Opens = Literal["left", "right", "top", "bottom", "drawer", "fixed"]  # a door by the edge with its hinge
HINGES = {name: edge for edge, name in EDGES.items()}
BEHIND, BEFORE = 0.035, 0.09  # metres from a front's face within which faces belong to it
PULLED_OUT = 0.06  # metres; a front that stands out further is an open drawer's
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
    certainty: float = 1.0


def guess_openings(view: FrontView, bounds: np.ndarray, floor: float) -> list[tuple[Opens, float]]:
    """How each front opens, and by how much that beats the next guess, in log odds."""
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
            scores["drawer"] = drawer_score(cues) + 7 * (_extension(view, own) > 0)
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
    window = view.window(bounds)
    depths = view.depth[window][view.seen[window]]
    return float(np.quantile(depths[:: 1 + len(depths) // 2000], 0.7)) if len(depths) else np.nan


def _extension(view: FrontView, bounds: np.ndarray) -> float:
    """How far a front stands before the nearest rim around it, or 0 if that is no more than its thickness."""
    rims = []
    for k, outward in enumerate((-1, -1, 1, 1)):
        band = bounds.copy()
        band[k % 2 :: 2] = bounds[k] + np.sort(outward * np.array([0.025, 0.2 if k % 2 else 0.07]))
        window = view.window(band)
        if view.seen[window].size and view.seen[window].mean() > 0.4:
            rims.append(np.quantile(view.depth[window][view.seen[window]], 0.9))
    extension = _face_depth(view, bounds) - np.sort(rims)[-2:][0] if rims else 0
    return round(float(extension), 3) if extension > PULLED_OUT else 0.0


def parts_within(
    mesh: Mesh, faces: np.ndarray, view: FrontView, outlines: list[Outline]
) -> list[FoundPart | None]:
    """Among the listed faces, a part for each outline that holds any. A smaller outline lies over a larger."""
    places, free = mesh.centroids[faces] @ view.axes.T, np.ones(len(faces), bool)
    parts: list[FoundPart | None] = [None] * len(outlines)
    for i in np.argsort([np.prod(each.bounds[2:] - each.bounds[:2]) for each in outlines]):
        outline = outlines[i]
        low, high, depth = outline.bounds[:2], outline.bounds[2:], _face_depth(view, outline.bounds)
        extension = _extension(view, outline.bounds) if outline.opens == "drawer" else 0.0
        heights, margin = places[:, 2] - depth, 0.015 * (extension > 0)  # an open drawer's sides are edge on
        offsets = (2 * places[:, :2] - low - high) / (high - low + 2 * margin)
        is_within = np.linalg.norm(offsets, 2 if outline.is_round else np.inf, axis=1) <= 1
        own = free & is_within & (heights > -max(BEHIND, extension - 0.02)) & (heights < BEFORE)
        if not own.any():
            continue
        free &= ~own
        handle = np.zeros(len(faces), bool)
        if outline.opens != "fixed" and (found := find_handles(view, outline.bounds)):
            for bounds in found.bounds + HANDLE_MARGIN * np.array([-1, -1, 1, 1]):
                covered = (
                    own
                    & ((places[:, :2] > bounds[:2]) & (places[:, :2] < bounds[2:])).all(axis=1)
                    & (heights > -0.015)
                )
                flat_area = mesh.areas[faces[covered]] @ np.abs(mesh.normals[faces[covered]] @ view.axes[2])
                handle |= covered & (np.prod(bounds[2:] - bounds[:2]) > MOST_OF_HANDLE * flat_area)
        handle &= (own & ~handle).any()
        panel = Panel(view.axes, np.append(low, depth), np.append(high, depth), None)
        joint = None
        if outline.opens == "drawer":
            joint = panel.slide(
                drawer_length(depth - extension - np.quantile(places[:, 2], 0.002)), extension
            )
        elif outline.opens != "fixed":
            joint = panel.hinge(HINGES[outline.opens])
        parts[i] = FoundPart(faces[own & ~handle], faces[handle], joint, panel.is_level)
    return parts
