"""Smart select: interactive segmentation of an object, or a part, from a few clicks on and off it.

The inputs are a mesh in metres with Z up; clicks, each a face and whether it is wanted; and the faces that
are "free" to select, which are by default all. The output is a bool for each face. Once for each mesh:

1. Group the faces into superpixels (`segments`, `superpixels`), and link the neighbours (`superpixel_graph`).
2. Estimate how likely each border between two regions is to be an object's boundary (`boundaries`).
3. Merge them bottom-up into an ensemble of trees, whose nodes are candidate objects (`merge_trees`).

Then for each list of clicks, starting from an empty selection:

4. Take the clicks one by one. Each adds or removes whole superpixels, by a weighted vote among the tree
   nodes that contain it (`click_candidates`, `click_model`). A click that the selection already meets changes
   nothing, but later clicks may not undo it.
5. Within an object, clicks on a closed door or drawer choose among the rectangles between its seams instead
   (`parts.picking`). A first click on a door that stands open takes that whole (`parts.leaves`).
6. A click close to the selection's border, or in a superpixel that an opposite click has claimed, is a
   "nudge". It skips step 4, and afterwards paints a small dab of faces.
7. Refine the border face by face (`border_refinement`).

A clicked face always ends as its click asks, and a face that is not free is never selected.
"""

from collections.abc import Hashable, Sequence
from functools import cached_property, lru_cache
from hashlib import blake2b
from uuid import uuid4

import numpy as np

from ..mesh.appearance import ColorsAt, vertex_colors_at
from ..mesh.triangles import Mesh
from ..parts.finding import PartFinder
from ..parts.picking import FrontPicker
from .border_refinement import refine_border
from .boundaries import OBJECT_BOUNDARY, PART_BOUNDARY
from .click_candidates import CandidateFinder, Click, Selection
from .click_model import OBJECT_RANKERS, PART_RANKERS, after_click
from .log_colors import face_log_colors
from .seams import seam_strengths
from .segments import level_sizes, segment_levels
from .superpixel_graph import superpixel_graph
from .superpixels import build_superpixels

MOST_SUPERPIXELS_OF_OBJECT = 2500
NUDGE_DISTANCE = 0.045  # metres; a click this near the border only nudges it
DAB_RADIUS = 0.04  # metres
DAB_COLOR_TOLERANCE = 0.3  # the distance in log colour from the clicked face that a dab still paints
MOST_FACES_AROUND = 400  # a search around a click stops after the ring that reaches this many
MOSTLY = 0.7  # the share of an open door that is selected while its exact outline is kept


@lru_cache(maxsize=512)
def _cache_slot(key: Hashable) -> list[Selection]:
    """A list, empty at first, in which to keep the selection after some clicks, since each request repeats
    the earlier ones. Caching a method instead would keep its selector, of 100 MB, alive."""
    return []


class ClickSelector:
    """Building it takes a second or two; selecting is then quick, and safe from several threads at once.

    `segments` is the finest level of `segment(mesh)`, if that is known already. `face_colors`, from a
    texture for example, replaces the mesh's colours. With `parts`, the mesh is one object, and its parts are
    selected: doors and drawers end at ridges and seams, which would not separate two objects. Seams are
    looked for in `colors_at`, or else in the mesh's colours.
    """

    def __init__(
        self,
        mesh: Mesh,
        segments: np.ndarray | None = None,
        face_colors: np.ndarray | None = None,
        parts: bool = False,
        colors_at: ColorsAt | None = None,
    ) -> None:
        if len(mesh.faces) == 0:
            raise ValueError("the mesh has no faces")
        self.mesh, self.log_colors = mesh, face_log_colors(mesh, face_colors)
        seams = seam_strengths(mesh, colors_at or vertex_colors_at(mesh) if parts else None)
        if segments is None:
            most = min(
                MOST_SUPERPIXELS_OF_OBJECT if parts else len(mesh.faces), level_sizes(len(mesh.faces))[0]
            )
            (segments,) = segment_levels(mesh, self.log_colors, seams, [most])
        self.superpixels = build_superpixels(mesh, self.log_colors, segments)
        self.graph = superpixel_graph(mesh, self.superpixels, seams, is_room=not parts)
        self.boundary, self.rankers = (
            (PART_BOUNDARY, PART_RANKERS) if parts else (OBJECT_BOUNDARY, OBJECT_RANKERS)
        )
        self.found_parts = np.zeros(len(mesh.faces), np.int32)  # the number of each face's open door, or 0
        self._picker = None
        if parts:
            found = PartFinder(mesh, self.found_parts == 0, colors_at)
            self._picker = FrontPicker(found)
            for number, leaf in enumerate(found.leaves, 1):
                self.found_parts[leaf.faces] = number
        self._id = uuid4()  # tells its cached selections from those of other selectors

    @cached_property
    def finder(self) -> CandidateFinder:
        return CandidateFinder(self.graph, self.boundary)

    def prepared(self) -> ClickSelector:
        """Itself, after the work that the first click would otherwise do."""
        self.finder, self.mesh.neighbours  # noqa: B018
        return self

    def select(
        self,
        inside: Sequence[int],
        outside: Sequence[int] = (),
        free: np.ndarray | None = None,
        grow: int = 0,
    ) -> np.ndarray:
        """A bool per face, from clicks on the faces `inside` and `outside` the object.

        Only `free` faces can be selected. `grow`, from about -6 to 6, prefers a smaller selection or a
        larger. The order of the clicks matters, so how the two lists interleave is guessed.
        """
        return self._select(
            [[(face, True) for face in inside], [(face, False) for face in outside]], free, grow
        )

    def follow(self, clicks: Sequence[Click], free: np.ndarray | None = None, grow: int = 0) -> np.ndarray:
        """`select`, for clicks whose order is known, as it is in the page."""
        return self._select([list(clicks)], free, grow)

    def _select(self, queues: list[list[Click]], free: np.ndarray | None, grow: int) -> np.ndarray:
        mesh, of_face = self.mesh, self.superpixels.of_face
        if not all(0 <= face < len(of_face) for queue in queues for face, _ in queue):
            raise ValueError("a click is on a face that does not exist")
        blocked = np.zeros(len(of_face), bool) if free is None else ~free
        queues = [[click for click in queue if not blocked[click[0]]] for queue in queues]
        clicks = [click for queue in queues for click in queue]
        if not any(wanted for _, wanted in clicks):
            return np.zeros(len(of_face), bool)
        faces, wanted = map(np.array, zip(*clicks, strict=True))
        if (front := None if grow else self._front(clicks)) is not None:
            selected, fixed = front, np.ones(len(front), bool)
            nudges = [click for click in clicks if front[click[0]] != click[1]]
        else:
            superpixels, nudges = self._select_superpixels(queues, self._areas_of(blocked), grow)
            selected, fixed = self._with_exact_parts(superpixels, faces[wanted])
        for face, is_wanted in nudges:
            selected[self._dab(face, faces[wanted != is_wanted])] = is_wanted
        selected[faces], fixed[faces] = wanted, True
        selected &= ~blocked
        refine_border(
            *mesh.neighbours, mesh.normals, mesh.centroids, self.log_colors, selected, fixed | blocked
        )
        return selected

    def _front(self, clicks: list[Click]) -> np.ndarray | None:
        wanted_first = sorted(clicks, key=lambda click: not click[1])
        is_on_leaf = self.found_parts[wanted_first[0][0]] > 0
        return self._picker.pick(wanted_first) if self._picker and not is_on_leaf else None

    def _areas_of(self, faces: np.ndarray) -> np.ndarray:
        """The area of these faces, a bool for each, in each superpixel."""
        superpixels = self.superpixels
        return np.bincount(superpixels.of_face[faces], self.mesh.areas[faces], len(superpixels)).astype(float)

    def _mostly_in(self, faces: np.ndarray) -> np.ndarray:
        return self._areas_of(faces) > 0.5 * self.superpixels.areas

    def _with_exact_parts(
        self, superpixels: np.ndarray, clicked: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The selected faces, in which a found part that was clicked has its own outline, and not that of its
        superpixels; and the faces that this has decided."""
        of_face, areas = self.superpixels.of_face, self.mesh.areas
        selected, exact = superpixels[of_face], np.zeros(len(of_face), bool)
        for number in set(self.found_parts[clicked].tolist()) - {0}:
            part = self.found_parts == number
            exact |= part & (areas @ (part & selected) > MOSTLY * (areas @ part))
        if not exact.any():
            return selected, exact
        decided = (superpixels == self._mostly_in(exact))[of_face]
        return np.where(decided, exact, selected), decided

    def _select_superpixels(
        self, queues: list[list[Click]], blocked_areas: np.ndarray, grow: int
    ) -> tuple[np.ndarray, list[Click]]:
        """A bool for each superpixel, and the clicks that only nudge the border.

        The first wanted click goes first. After it, each queue keeps its order, and between queues the next
        is the click that is farthest from being met.
        """
        of_face, selection = self.superpixels.of_face, Selection.empty(len(self.superpixels))
        first = next(click for queue in queues for click in queue if click[1])
        part = int(self.found_parts[first[0]]) * (grow == 0)
        cache_key = self._id, blake2b(blocked_areas.data).digest(), grow, part
        queues = [[first], *(queue[::-1] for queue in queues)]  # reversed, so that pop() gives the next
        done: list[Click] = []  # of superpixels
        nudges: list[Click] = []  # of faces
        while queues := [queue for queue in queues if queue]:
            selected = selection.selected
            depths = [self._error_depth(selected, of_face[queue[-1][0]], queue[-1][1]) for queue in queues]
            face, wanted = queues[int(np.argmax(depths))].pop()
            superpixel, near = int(of_face[face]), of_face[self._around(face, NUDGE_DISTANCE)]
            is_near_border = selected[near].any() and not selected[near].all()
            if is_near_border or (superpixel, not wanted) in done:
                nudges.append((face, wanted))
                continue
            done.append((superpixel, wanted))
            if not (known := _cache_slot((cache_key, tuple(done)))):
                known.append(
                    self._selection_of(part, superpixel)
                    if part and len(done) == 1
                    else self._selection_after(selection, done, blocked_areas, grow)
                )
            selection = known[0]
        return selection.selected, nudges

    def _selection_of(self, part: int, clicked: int) -> Selection:
        selected = self._mostly_in(self.found_parts == part)
        selected[clicked] = True
        return Selection(selected, np.where(selected, 0.95, 0.0))

    def _selection_after(
        self, selection: Selection, clicks: list[Click], blocked_areas: np.ndarray, grow: int
    ) -> Selection:
        """`selection` is the one before the last of the clicks."""
        *earlier, (superpixel, wanted) = clicks
        if selection.selected[superpixel] == wanted:
            return selection
        finder = self.finder
        candidates = finder.candidates(selection, (superpixel, wanted), earlier, blocked_areas)
        return after_click(finder.forest, finder.areas, selection, candidates, self.rankers, grow)

    def _error_depth(self, selected: np.ndarray, superpixel: int, wanted: bool) -> float:
        """Metres, at most 10, from a click to the nearest superpixel on the side it wants; 0 if it is met."""
        if selected[superpixel] == wanted:
            return 0.0
        offsets = self.superpixels.centroids[selected == wanted] - self.superpixels.centroids[superpixel]
        return float(np.sqrt(np.einsum("ij,ij->i", offsets, offsets).min(initial=100))) + 1e-9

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
