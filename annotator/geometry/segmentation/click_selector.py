"""Smart select: interactive segmentation of an object, or a part, from a few clicks on and off it.

The inputs are a mesh in metres with Z up, and clicks, each a face and whether it is wanted. The output is a
bool for each face. Once for each mesh:

1. Group the faces into superpixels (`segments`, `superpixels`).
2. Measure how likely each border between two of them is to be an object's boundary (`boundaries`).
3. Merge them bottom-up into an ensemble of trees, whose nodes are candidate objects (`merge_trees`).

Then for each list of clicks, starting from an empty selection:

4. Take the clicks one by one. Each adds or removes whole superpixels, by a weighted vote among the tree
   nodes that contain it (`click_model`). A click that the selection already meets only binds later ones.
5. A click close to the selection's border, or in a superpixel that an opposite click has claimed, is a
   "nudge" instead. It skips step 4, and afterwards paints a small dab of faces.
6. Refine the border face by face, by diffusion that slows at creases and colour edges (`_refine_border`).

A clicked face always ends as its click asks, and a face that is not free is never selected.
"""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from hashlib import blake2b
from uuid import uuid4

import numpy as np
from numba import njit

from ..mesh.triangles import Mesh
from .boundaries import superpixel_graph
from .click_model import Click, ClickModel, Selection
from .superpixels import build_superpixels, face_log_colors

NUDGE_DISTANCE = 0.045  # metres; a click this near the border only nudges it
DAB_RADIUS = 0.04  # metres
DAB_COLOR_TOLERANCE = 0.3  # the distance in log colour from the clicked face that a dab still paints
MOST_FACES_AROUND = 400  # a search around a click stops after the ring that reaches this many
BAND_RINGS = 3  # rings of faces on each side of the border that may change sides
DIFFUSION_SWEEPS = 12
# Two faces' affinity is exp(-cost). The cost is these times the differences in normal and in log colour.
CONVEX_COST, CONCAVE_COST, COLOR_COST = 1.0, 6.0, 12
AFFINITY_DISTANCE = 0.03  # metres between two faces' centres at which their affinity is halved
ANCHOR_WEIGHT = 0.03  # a face's affinity to the side that it started on


@lru_cache(maxsize=512)
def _cache_slot(key: Hashable) -> list[Selection]:
    """A list, empty at first, for the selection after some clicks. Each request repeats earlier clicks."""
    return []


class ClickSelector:
    """Building it takes a second or two; selecting is then quick, and safe from several threads at once.

    `segments` is the finest level of `segment(mesh)`, if that is known already. `face_colors`, from a
    texture for example, replaces the mesh's colours. With `parts`, the mesh is one object, and its parts are
    selected: doors and drawers end at ridges and dark gaps, which would not separate two objects.
    """

    def __init__(
        self,
        mesh: Mesh,
        segments: np.ndarray | None = None,
        face_colors: np.ndarray | None = None,
        parts: bool = False,
    ) -> None:
        if len(mesh.faces) == 0:
            raise ValueError("the mesh has no faces")
        self.mesh, self.face_colors, self.log_colors = mesh, face_colors, face_log_colors(mesh, face_colors)
        self.superpixels = superpixels = build_superpixels(mesh, self.log_colors, segments)
        self.model = ClickModel(superpixels, superpixel_graph(mesh, superpixels, is_room=not parts), parts)
        self._id = uuid4()  # tells its cached selections from those of other selectors
        mesh.neighbours  # noqa: B018  (worked out now, not during the first click)

    def for_parts_of(self, faces: np.ndarray) -> "ClickSelector":
        """A selector of parts, on the mesh of only these faces (a bool for each)."""
        colors = None if self.face_colors is None else self.face_colors[faces]
        return ClickSelector(self.mesh.subset(faces), self.superpixels.of_face[faces], colors, parts=True)

    def select(
        self,
        inside: Sequence[int],
        outside: Sequence[int] = (),
        free: np.ndarray | None = None,
        grow: int = 0,
    ) -> np.ndarray:
        """A bool per face, from clicks on the faces `inside` and `outside` the object.

        Only `free` faces can be selected. A positive `grow` prefers a larger selection, a negative a smaller.
        """
        return self._select(
            [[(face, True) for face in inside], [(face, False) for face in outside]], free, grow
        )

    def follow(self, clicks: Sequence[Click], free: np.ndarray | None = None, grow: int = 0) -> np.ndarray:
        """`select`, for clicks whose order is known."""
        return self._select([list(clicks)], free, grow)

    def _select(self, queues: list[list[Click]], free: np.ndarray | None, grow: int) -> np.ndarray:
        mesh, of_face = self.mesh, self.superpixels.of_face
        if not all(0 <= face < len(of_face) for queue in queues for face, _ in queue):
            raise ValueError("a click is on a face that does not exist")
        settled = np.zeros(len(of_face), bool) if free is None else ~free
        queues = [[click for click in queue if not settled[click[0]]] for queue in queues]
        clicks = [click for queue in queues for click in queue]
        if not any(wanted for _, wanted in clicks):
            return np.zeros(len(of_face), bool)
        taken = np.bincount(of_face[settled], mesh.areas[settled], len(self.superpixels))
        superpixels, nudges = self._select_superpixels(queues, taken, grow)
        selected = superpixels[of_face]
        faces, wanted = map(np.array, zip(*clicks, strict=True))
        for face, is_wanted in nudges:
            selected[self._dab(face, faces[wanted != is_wanted])] = is_wanted
        selected[faces] = wanted
        selected &= ~settled
        settled[faces] = True  # refining the border must not undo a click
        _refine_border(*mesh.neighbours, mesh.normals, mesh.centroids, self.log_colors, selected, settled)
        return selected

    def _select_superpixels(
        self, queues: list[list[Click]], taken: np.ndarray, grow: int
    ) -> tuple[np.ndarray, list[Click]]:
        """A bool for each superpixel, and the clicks that only nudge the border.

        `taken` is each superpixel's area that is not free. The first wanted click goes first. After it, each
        queue keeps its order, and between queues the click that lies deepest in an error is next.
        """
        of_face, model = self.superpixels.of_face, self.model
        selection = Selection.empty(len(self.superpixels))
        taken = taken.astype(np.float64)
        cache_key = self._id, blake2b(taken.data).digest(), grow
        first = next(click for queue in queues for click in queue if click[1])
        queues = [[first], *(queue[::-1] for queue in queues)]  # reversed, so that pop() gives the next
        done: list[Click] = []  # of superpixels
        nudges: list[Click] = []  # of faces
        while queues := [queue for queue in queues if queue]:
            selected = selection.selected
            depths = [model.error_depth(selected, of_face[queue[-1][0]], queue[-1][1]) for queue in queues]
            face, wanted = queues[int(np.argmax(depths))].pop()
            superpixel, near = int(of_face[face]), of_face[self._around(face, NUDGE_DISTANCE)]
            is_near_border = selected[near].any() and not selected[near].all()
            if is_near_border or (superpixel, not wanted) in done:
                nudges.append((face, wanted))
                continue
            done.append((superpixel, wanted))
            if not (known := _cache_slot((cache_key, tuple(done)))):
                known.append(self._selection_after(selection, done, taken, grow))
            selection = known[0]
        return selection.selected, nudges

    def _selection_after(
        self, selection: Selection, clicks: list[Click], taken: np.ndarray, grow: int
    ) -> Selection:
        """`selection` is the one before the last of the clicks."""
        *earlier, (superpixel, wanted) = clicks
        if selection.selected[superpixel] == wanted:
            return selection
        candidates = self.model.candidates(selection, (superpixel, wanted), earlier, taken)
        return self.model.apply(selection, candidates, grow)

    def _dab(self, face: int, opposite_clicks: np.ndarray) -> np.ndarray:
        """The faces that a nudge paints: nearby, in its superpixel, of its colour, and nearer to it than to
        any opposite click."""
        centroids, of_face, colors = self.mesh.centroids, self.superpixels.of_face, self.log_colors
        around = self._around(face, DAB_RADIUS)
        gaps = np.linalg.norm(centroids[around, None] - centroids[np.append(face, opposite_clicks)], axis=2)
        alike = np.linalg.norm(colors[around] - colors[face], axis=1) < DAB_COLOR_TOLERANCE
        return around[(gaps.argmin(axis=1) == 0) & (of_face[around] == of_face[face]) & alike]

    def _around(self, face: int, radius: float) -> np.ndarray:
        """The faces connected to one, by a breadth-first search that stays within `radius` metres of it."""
        (starts, neighbours), centroids, found = self.mesh.neighbours, self.mesh.centroids, {face: None}
        ring = [face]
        while ring and len(found) < MOST_FACES_AROUND:
            near = np.unique(np.concatenate([neighbours[starts[each] : starts[each + 1]] for each in ring]))
            near = near[np.linalg.norm(centroids[near] - centroids[face], axis=1) < radius]
            ring = [each for each in near.tolist() if each not in found]
            found |= dict.fromkeys(ring)
        return np.array(list(found))


@njit(cache=True, nogil=True, fastmath=True)
def _refine_border(
    starts: np.ndarray,
    neighbours: np.ndarray,
    normals: np.ndarray,
    centroids: np.ndarray,
    log_colors: np.ndarray,
    selected: np.ndarray,
    settled: np.ndarray,
) -> None:
    """Moves the border of `selected`, in place, towards nearby creases and colour edges.

    Each face in a band along the border starts at 1 if selected, or else 0, and is repeatedly set to the mean
    of its neighbours, weighted by affinity (Gauss-Seidel). Those above a half end up selected. Faces that
    are `settled` keep their side.
    """
    # The band: the faces on either side of the border, and then further rings around those.
    band, in_band, count = np.empty(len(selected), np.int32), np.zeros(len(selected), np.bool_), 0
    for f in np.flatnonzero(selected):
        for g in neighbours[starts[f] : starts[f + 1]]:
            if not selected[g]:
                for h in (np.int32(f), g):
                    if not in_band[h] and not settled[h]:
                        band[count], in_band[h] = h, True
                        count += 1
    first = 0
    for _ in range(BAND_RINGS - 1):
        first, ring = count, band[first:count]
        for f in ring:
            for g in neighbours[starts[f] : starts[f + 1]]:
                if not in_band[g] and not settled[g]:
                    band[count], in_band[g] = g, True
                    count += 1

    affinities, adjacent = np.zeros((count, 3), np.float32), np.zeros((count, 3), np.int32)
    for i in range(count):
        f = band[i]
        for j, g in enumerate(neighbours[starts[f] : min(starts[f + 1], starts[f] + 3)]):
            normal_step = convexity = color_step = gap = 0.0
            for k in range(3):
                change, step = normals[f, k] - normals[g, k], centroids[f, k] - centroids[g, k]
                normal_step += change * change
                convexity += change * step
                gap += step * step
                color_step += (log_colors[f, k] - log_colors[g, k]) ** 2
            cost = np.sqrt(normal_step) * (
                CONVEX_COST if convexity > 0 else CONCAVE_COST
            ) + COLOR_COST * np.sqrt(color_step)
            affinities[i, j] = np.exp(-cost) / (1 + (gap / AFFINITY_DISTANCE**2) ** 2)
            adjacent[i, j] = g
    level = selected.astype(np.float32)
    for _ in range(DIFFUSION_SWEEPS):
        for i in range(count):
            total, weight = ANCHOR_WEIGHT * selected[band[i]], ANCHOR_WEIGHT
            for j in range(3):
                total += affinities[i, j] * level[adjacent[i, j]]
                weight += affinities[i, j]
            level[band[i]] = total / weight
    for f in band[:count]:
        selected[f] = level[f] > 0.5
