"""Rough poses to start from: the outline from every direction, spun about it and aligned with the mask's."""

import numpy as np

from ..mesh.triangles import unit
from .contour_alignment import USUAL_NEARNESS, Ties, align_outlines
from .priors import FIRM_FOCAL, uprightness
from .rendering import look
from .shape import Shape, facing
from .target import Evidence

VIEWS = 320
OUTLINE_POINTS = 64
MAYBE_HIDDEN = 0.8  # the weight of an outline's point, before it is known where that falls


def state_for(shape: Shape, evidence: Evidence, turn: np.ndarray) -> np.ndarray:
    """Puts the turned shape where the mask is, at about its size."""
    zoom = evidence.radius / np.sqrt(np.trace(turn[:2] @ shape.spread @ turn[:2].T) + 1e-9)
    return np.array([*evidence.centre, zoom, USUAL_NEARNESS])


def rough_poses(shape: Shape, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """Turns and states, the likeliest first."""
    target = evidence.target(2500, 4, OUTLINE_POINTS)
    sight, spins = facing(*evidence.centre * USUAL_NEARNESS), _spins(evidence.spread)
    rims, lengths, turns, states = [], [], [], []
    for view in _views():
        turn = _spun(_heading(evidence.spread) - _heading(view[:2] @ shape.spread @ view[:2].T)) @ view
        state = state_for(shape, evidence, turn)
        for shrunk in (state, state * (1, 1, 0.6, 1)):  # it may not fit into the target's window
            _, rim, length, _, _ = look(shape.coarse, target, sight @ turn, shrunk, OUTLINE_POINTS)
            if len(rim):
                rim[:, 6] = MAYBE_HIDDEN
                rims.append(np.resize(rim, (OUTLINE_POINTS, 7)))
                lengths.append(length / shrunk[2])
                turns += [sight @ spin @ turn for spin in spins]
                states += [state] * len(spins)
                break
    cameras = np.reshape(turns, (-1, 3, 3)), np.reshape(states, (-1, 4))
    outlines = np.reshape(rims, (-1, OUTLINE_POINTS, 7)), np.array(lengths)
    fits = align_outlines(*outlines, target, Ties(focal=FIRM_FOCAL), *cameras)
    order = np.argsort(-fits - 0.15 * uprightness(cameras[0]))
    return cameras[0][order], cameras[1][order]


def _views() -> np.ndarray:
    """Turns whose lines of sight lie on a Fibonacci spiral."""
    heights, angles = (2 * np.arange(VIEWS) + 1) / VIEWS - 1, np.arange(VIEWS) * np.pi * (3 - np.sqrt(5))
    forward = unit(np.column_stack([np.cos(angles), np.sin(angles), heights / np.sqrt(1 - heights**2)]))
    right = unit(np.cross(forward, (0, 0, 1)))
    return np.stack([right, np.cross(forward, right), forward], axis=1)


def _spins(spread: np.ndarray) -> list[np.ndarray]:
    """A long mask leaves only the two ways along it."""
    small, large = np.linalg.eigvalsh(spread)
    degrees = [0] if large > 40 * small else [-20, 0, 20] if large > 6 * small else range(0, 180, 30)
    return [_spun(np.radians(angle + way)) for angle in degrees for way in (0, 180)]


def _heading(spread: np.ndarray) -> float:
    return float(np.arctan2(2 * spread[0, 1], spread[0, 0] - spread[1, 1]) / 2)


def _spun(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
