"""Makes up what a scanner cannot see of a closed door or drawer: its back, its tray, and the cavity behind.

The inputs are the room's mesh, the part's faces and joint, and the faces of the rest of its object.

1. Close the part, and fit a rectangle to its front. A drawer's front is across its axis; that of a door or a
   lid has the part's main normal. Knobs and wheels have no inside.
2. Cast rays inward. Where they show that a back, a tray or a cavity was scanned, propose none.
3. The depth is that of the object behind the front. A built-in object shows only its front, so it reaches to
   the wall that is seen around it. Nothing reaches past a scanned surface.
4. Build boards of those sizes, or of the sizes that someone typed.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..articulation.joints import Joint
from ..boxes.fitting import Z, body_of, main_normal
from ..mesh.rays import cast, faces_near, facing
from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh, unit
from .oriented_boxes import Boxes, within
from .slabs import LEVEL

# All in metres.
BOARD = 0.015
INSET = 0.01  # of made-up boards from the front's outline, so that they stay hidden while it is closed
PLAY = 0.007  # between a tray and its cavity
FRONT_THICKNESS, PASSAGE_THICKNESS = 0.02, 0.04
SMALLEST_FRONT = 0.06
SHALLOWEST = 0.06  # a shallower cavity is none
BUILT_IN = 0.15  # an object that shows less depth than this shows only its front
USUAL_DEPTH, DEEPEST = 0.45, 0.9
SURROUNDINGS = 0.7  # how far around a front the wall behind it is looked for
SHELF_PITCH = 0.34
RAYS = 7  # a side


@dataclass(frozen=True)
class Sizes:
    """In metres. The first three are the cavity's. A depth or a thickness of 0 means none."""

    width: float
    height: float
    depth: float
    thickness: float
    shelves: int


@dataclass(frozen=True, eq=False)
class Inside:
    """`panel`, `back` and `tray` move with the part, and lie where it was scanned."""

    kind: Literal["door", "drawer"]
    proposed: Sizes
    sizes: Sizes
    panel: Boxes  # the front at its whole thickness, and a scanned tray's bottom; these are not shown
    back: Boxes  # as much of that as lies behind the scanned skin, to show
    tray: Boxes
    walls: Boxes  # of the cavity, with its shelves
    end: Boxes  # its rear wall
    trim: Boxes  # strips around its opening, which are only shown
    hollow: Boxes  # the space in it

    @property
    def cavity(self) -> Boxes:
        return Boxes.joined([self.walls, self.end, self.trim])


@dataclass(frozen=True, eq=False)
class Front:
    """Of the closed part. The coordinates are along `axes`: across, up and outward."""

    kind: Literal["door", "drawer"]
    axes: np.ndarray
    low: np.ndarray  # its depth is that of the deepest dent
    high: np.ndarray  # its depth is that of the face
    points: np.ndarray
    normals: np.ndarray

    @property
    def is_upright(self) -> bool:
        return bool(abs(self.axes[2, 2]) < 0.5)

    def grid(self, depth: float) -> np.ndarray:
        """Points across its middle, in the room."""
        steps = (np.linspace(0.2, 0.8, RAYS) * (self.high - self.low)[:2, None]) + self.low[:2, None]
        return (
            np.stack([*np.meshgrid(*steps), np.full((RAYS, RAYS), depth)], axis=-1).reshape(-1, 3) @ self.axes
        )


def inside_of(
    mesh: Mesh,
    part: np.ndarray,
    moving: np.ndarray,
    rest: np.ndarray,
    joint: Joint,
    typed: dict[str, Any],
    is_passage: bool = False,
    is_fixed: bool = True,
) -> Inside | None:
    """`moving` is the part with what rides on it, and `rest` the rest of its object.

    `typed` replaces fields of the proposed sizes. A passage, such as a room's door, has no cavity.
    """
    if joint.continuous or mesh.areas[part].sum() < SMALLEST_FRONT**2:
        return None
    if (front := _front(body_of(mesh, part), joint)) is None:
        return None
    fullness = _fullness(front)
    # A round lid covers a smaller rectangle than its own.
    width, height = (front.high - front.low)[:2] * (1 if fullness > 0.85 else 0.72) - 2 * (INSET + BOARD)
    has_back = np.mean(front.normals[:, 2] < -0.7) > 0.6 * np.mean(front.normals[:, 2] > 0.7)
    thickness = 0.0 if has_back or fullness < 0.85 else PASSAGE_THICKNESS if is_passage else FRONT_THICKNESS
    depth = 0.0
    if not (is_passage or _was_seen_inside(mesh, rest, front, joint, bool(has_back))):
        depth = _depth(mesh, moving, rest, front, joint, is_fixed)
    if depth and front.is_upright:
        height = _headroom(mesh, moving, front, height, depth)
    is_upright_door = front.kind == "door" and front.is_upright
    shelves = max(round(height / SHELF_PITCH) - 1, 0) if is_upright_door and depth else 0
    proposed = Sizes(round(float(width), 3), round(float(height), 3), round(depth, 3), thickness, shelves)
    return _built(front, joint, proposed, replace(proposed, **typed))


def _front(part: Mesh, joint: Joint) -> Front | None:
    points, normals = sample(part.transformed(joint.motion(joint.closed)), 3000)
    axis, out = unit(joint.axis), main_normal(normals)
    opening = np.sign(joint.opened - joint.closed)
    kind: Literal["door", "drawer"] = "door"
    if joint.kind == "rotation":
        if abs(out @ axis) > 0.7:
            return None
        away = np.cross(axis, points.mean(axis=0) - joint.origin) * opening
    elif abs(out @ axis) > 0.7 or np.ptp(np.quantile(points @ out, (0.05, 0.95))) > SMALLEST_FRONT:
        kind, out, away = "drawer", axis, axis * opening
    else:  # a sliding door, whose handle is on the outside
        depths = points @ out
        away = out * (depths.max() + depths.min() - 2 * np.median(depths))
    # A skin faces outward, whichever way its joint was set to go.
    seen_from = normals.mean(axis=0)
    out = out * (np.sign(out @ (seen_from if abs(seen_from @ out) > 0.5 else away)) or 1)
    if abs(out[2]) < 0.8:
        across = unit(np.cross(Z, out))
    else:
        level = np.cross(axis, out) if kind == "door" else np.eye(3)[0]
        across = unit(np.cross(out, level))
    axes = np.array([across, np.cross(out, across), out])
    points, normals = points @ axes.T, normals @ axes.T

    outward = points[normals[:, 2] > 0.7]
    if len(outward) < 30:
        return None
    # A whole drawer's rear board faces outward too, and a handle stands in front.
    outward = outward[outward[:, 2] > np.quantile(outward[:, 2], 0.8) - SMALLEST_FRONT]
    face = np.median(outward[:, 2])
    skin = outward[np.abs(outward[:, 2] - face) < 2 * FRONT_THICKNESS]
    low, high = np.quantile(skin, (0.01, 0.99), axis=0)
    low[:2], high[:2], high[2] = low[:2] - 0.01 * (high - low)[:2], high[:2] + 0.01 * (high - low)[:2], face
    return Front(kind, axes, low, high, points, normals) if (high - low)[:2].min() > SMALLEST_FRONT else None


def _fullness(front: Front) -> float:
    """The share of its rectangle that lies within its outline."""
    import cv2

    outline = cv2.convexHull(
        (front.points[:, :2] - front.low[:2]).clip(0, (front.high - front.low)[:2]).astype(np.float32)
    )
    return cv2.contourArea(outline) / float((front.high - front.low)[:2].prod())


def _was_seen_inside(mesh: Mesh, rest: np.ndarray, front: Front, joint: Joint, has_back: bool) -> bool:
    """Whether the mesh has the inside already, as a CAD model does, or a cupboard that was scanned open."""
    is_closed = abs(joint.state - joint.closed) <= 0.05 * np.ptp(joint.limits)
    if front.kind == "drawer":
        body = front.high[2] - np.quantile(front.points[:, 2], 0.01)
        if body < max(0.8 * np.ptp(joint.limits), SHALLOWEST):
            return False
        if is_closed:
            return True
    elif is_closed and has_back:
        return True
    # Walls that are seen from within face the rays.
    ways = front.axes[:1] * [[1], [-1]] if front.kind == "drawer" else -front.axes[2:]
    starts = front.grid(front.low[2] - (3 * SHALLOWEST if front.kind == "drawer" else BOARD))
    seen = [
        cast(mesh, facing(mesh, np.flatnonzero(rest), -way, 0.3), starts, 2 * DEEPEST * way) for way in ways
    ]
    return bool(np.isfinite(seen).mean() > (0.6 if is_closed or front.kind == "drawer" else 0.3))


def _depth(
    mesh: Mesh, moving: np.ndarray, rest: np.ndarray, front: Front, joint: Joint, is_fixed: bool
) -> float:
    out, rear = front.axes[2], front.high[2] - FRONT_THICKNESS
    travel = float(np.ptp(joint.limits)) if front.kind == "drawer" else 0.0
    own = mesh.centroids[np.flatnonzero(rest)] @ front.axes.T
    own = own[within(own[:, :2], np.array([front.low, front.high])[:, :2], SURROUNDINGS)]
    depth = rear - np.quantile(own[:, 2], 0.005) if len(own) else 0.0
    if is_fixed and front.is_upright and depth < max(BUILT_IN, travel):
        depth = _to_wall(mesh, front) or max(USUAL_DEPTH, travel + 2 * BOARD)
    # Just behind the front there may be scraps of its own skin.
    shares = cast(mesh, ~moving, front.grid(rear - SHALLOWEST), -2 * DEEPEST * out)
    room = SHALLOWEST + np.sort(shares)[len(shares) // 2] * 2 * DEEPEST
    depth = min(depth, room, max(DEEPEST, travel + 0.1)) - BOARD - INSET
    return float(depth) if depth >= SHALLOWEST else 0.0


def _to_wall(mesh: Mesh, front: Front) -> float | None:
    """The depth at which most surface around the front faces the same way."""
    span = np.array([front.low - SURROUNDINGS, front.high + SURROUNDINGS])
    span[:, 2] = front.high[2] - DEEPEST, front.high[2] - BUILT_IN
    faces = faces_near(mesh, Boxes.between(span, front.axes).bounds(), 0)
    faces = faces[mesh.normals[faces] @ front.axes[2] > 0.9]
    local = mesh.centroids[faces] @ front.axes.T
    near = within(local, span)
    areas, edges = np.histogram(local[near, 2], 25, tuple(span[:, 2]), weights=mesh.areas[faces[near]])
    return float(front.high[2] - FRONT_THICKNESS - edges[areas.argmax() + 1]) if areas.max() > 0.03 else None


def _headroom(mesh: Mesh, moving: np.ndarray, front: Front, height: float, depth: float) -> float:
    """The height that is left under what hangs into the cavity, such as a sink."""
    floor = front.low[1] + INSET + BOARD
    across = front.low[0] + (front.high - front.low)[0] * np.linspace(0.1, 0.9, RAYS)
    inward = front.high[2] - FRONT_THICKNESS - depth * np.linspace(0.15, 0.85, RAYS)
    starts = np.stack(np.meshgrid(across, floor + height / 2, inward), axis=-1).reshape(-1, 3) @ front.axes
    near = faces_near(mesh, starts, height / 2)
    shares = np.sort(
        cast(mesh, facing(mesh, near[~moving[near]], Z, 0.7), starts, front.axes[1] * (height / 2))
    )
    share = shares[len(shares) // 10]
    return float(height * (1 + share) / 2 - 3 * BOARD) if np.isfinite(share) else height


def _built(front: Front, joint: Joint, proposed: Sizes, sizes: Sizes) -> Inside:
    inset = np.array([INSET / 2, INSET / 2, 0])
    (left, bottom, dent), (right, top, face) = front.low + inset, front.high - inset
    rear = min(face - (sizes.thickness or FRONT_THICKNESS), dent - 0.006)
    panel = [((left, bottom, rear), (right, top, face))] if sizes.thickness else []
    back = [((left, bottom, rear), (right, top, dent - 0.003))] if sizes.thickness else []

    low = np.append(
        (front.low + front.high)[:2] / 2 - np.array([sizes.width, sizes.height]) / 2, rear - sizes.depth
    )
    if front.is_upright:
        low[1] = front.low[1] + INSET + BOARD
    high = np.array([low[0] + sizes.width, low[1] + sizes.height, rear - PLAY])
    hollow, end, walls, tray, trim = (list[Any]() for _ in range(5))
    if min(sizes.width, sizes.height, sizes.depth) > 2 * PLAY:
        hollow = [(low, np.append(high[:2], face))]
        outer = np.array([low - BOARD, np.add(high, (BOARD, BOARD, 0))])
        *walls, last = _boards(outer[0], outer[1], [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0)])
        end = [last]
        # Behind the front, boards close the rest of the opening.
        opening = np.array([front.low, front.high])
        opening[:, 2] = high[2] - BOARD, high[2]
        for axis, side in ((1, 0), (1, 1), (0, 0), (0, 1)) if front.is_upright else ():
            board = opening.copy()
            board[1 - side, axis] = opening[side, axis] = outer[side, axis]
            if (narrowest := (board[1] - board[0])[:2].min()) > 0.001:
                (walls if narrowest > 2 * BOARD else trim).append(board)
        for level in np.linspace(low[1], high[1], sizes.shelves + 2)[1:-1] if front.kind == "door" else ():
            walls.append(((low[0], level - BOARD / 2, low[2]), (high[0], level + BOARD / 2, high[2] - PLAY)))
        if front.kind == "drawer" and (high - low).min() > 2 * PLAY + BOARD:
            rim = high[1] - max(PLAY, 0.1 * sizes.height)
            sides = [(1, 0), (0, 0), (0, 1), (2, 0), *[(2, 1)] * (not sizes.thickness)]
            tray = _boards(low + PLAY, np.array([high[0] - PLAY, rim, rear]), sides)
    if front.kind == "drawer" and not tray:
        panel += _lining(front)

    def fixed(spans: list) -> Boxes:
        return Boxes.between(spans, front.axes)

    def moving(spans: list) -> Boxes:
        return fixed(spans).moved(np.linalg.inv(joint.motion(joint.closed)))

    return Inside(
        front.kind,
        proposed,
        sizes,
        moving(panel),
        moving(back),
        moving(tray),
        _levelled(fixed(walls)) if front.kind == "door" else fixed(walls),
        fixed(end),
        fixed(trim),
        fixed(hollow),
    )


def _levelled(boards: Boxes) -> Boxes:
    """A scanned door leans a little, but nothing should roll off the shelves behind it."""
    axes, is_shelf = boards.axes.copy(), (boards.halves.argmin(axis=1) == 1) & (boards.axes[:, 1, 2] > LEVEL)
    axes[is_shelf, 1], axes[is_shelf, 2] = Z, np.cross(axes[is_shelf, 0], Z)
    return replace(boards, axes=axes)


def _lining(front: Front) -> list:
    """One board under a tray that was scanned, which may have gaps or be made of wire."""
    body = front.points[:, 2] < front.high[2] - SHALLOWEST
    if (body & (front.normals[:, 1] > 0.7)).sum() < 30:
        return []
    low, high = np.quantile(front.points[body], (0.01, 0.99), axis=0)
    level = np.quantile(front.points[body & (front.normals[:, 1] > 0.7), 1], 0.2)
    return [((low[0], level - BOARD, low[2]), (high[0], level, front.high[2] - FRONT_THICKNESS))]


def _boards(low: np.ndarray, high: np.ndarray, sides: list[tuple[int, int]]) -> list:
    """Boards just inside some sides of a box, each given as an axis and an end. None overlaps another."""
    left, boards = np.array([low, high], float), []
    for axis, end in sides:
        board = left.copy()
        board[1 - end, axis] = left[end, axis] = left[end, axis] + BOARD * (1 - 2 * end)
        boards.append(board)
    return boards
