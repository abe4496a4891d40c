"""Selects an object from a few clicks on and off it.

`ClickModel` chooses whole patches, a click at a time. The border is then settled face by face.
"""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from hashlib import blake2b
from uuid import uuid4

import numpy as np
from numba import njit

from ..mesh.triangles import Mesh
from .click_model import Choice, Click, ClickModel
from .merge_trees import patch_graph
from .superpixels import face_tones, summarise

NUDGE, DAB = 0.045, 0.04  # metres: a click this near the border only moves it, by a dab of this radius
ALIKE = 0.3  # how far in tone a dab reaches
BAND = 3  # rings of faces on each side of the border that may change sides


@lru_cache(maxsize=512)
def _remembered(question: Hashable) -> list[Choice]:
    """A place for the choice after some clicks, since each call repeats the clicks before it."""
    return []


class ClickSelector:
    """Building it takes a second or two; selecting is then quick, and safe from several threads at once.

    `segments` is the finest level of `segment(mesh)`, if that is known already. `face_colors`, from a
    texture for example, replaces the mesh's colours. With `parts`, the mesh is one object, and its parts are
    chosen: doors and drawers end at ridges and dark gaps, which would not part two objects.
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
        self.mesh, self.face_colors, self.tones = mesh, face_colors, face_tones(mesh, face_colors)
        self.patches = patches = summarise(mesh, self.tones, segments)
        self.model = ClickModel(patches, patch_graph(mesh, patches, is_room=not parts), parts)
        self._id = uuid4()  # tells its remembered choices from those of other selectors
        mesh.neighbours  # noqa: B018  (worked out now, not during the first click)

    def for_parts_of(self, faces: np.ndarray) -> "ClickSelector":
        """A selector of parts, on the mesh of only these faces (a bool for each)."""
        colors = None if self.face_colors is None else self.face_colors[faces]
        return ClickSelector(self.mesh.subset(faces), self.patches.of_face[faces], colors, parts=True)

    def select(
        self,
        inside: Sequence[int],
        outside: Sequence[int] = (),
        free: np.ndarray | None = None,
        grow: int = 0,
    ) -> np.ndarray:
        """A bool per face. Only `free` faces can be chosen. Each step of `grow` prefers more, or less."""
        return self._select(
            [[(face, True) for face in inside], [(face, False) for face in outside]], free, grow
        )

    def follow(self, clicks: Sequence[Click], free: np.ndarray | None = None, grow: int = 0) -> np.ndarray:
        """`select`, for clicks whose order is known."""
        return self._select([list(clicks)], free, grow)

    def _select(self, queues: list[list[Click]], free: np.ndarray | None, grow: int) -> np.ndarray:
        mesh, of_face = self.mesh, self.patches.of_face
        if not all(0 <= face < len(of_face) for queue in queues for face, _ in queue):
            raise ValueError("a click is on a face that does not exist")
        settled = np.zeros(len(of_face), bool) if free is None else ~free
        queues = [[click for click in queue if not settled[click[0]]] for queue in queues]
        clicks = [click for queue in queues for click in queue]
        if not any(wanted for _, wanted in clicks):
            return np.zeros(len(of_face), bool)
        taken = np.bincount(of_face[settled], mesh.areas[settled], len(self.patches))
        chosen, nudges = self._choose_patches(queues, taken, grow)
        selected = chosen[of_face]
        faces, wanted = map(np.array, zip(*clicks, strict=True))
        for face, is_wanted in nudges:
            around = self._around(face, DAB)
            rivals = np.append(face, faces[wanted != is_wanted])
            gaps = np.linalg.norm(mesh.centroids[around, None] - mesh.centroids[rivals], axis=2)
            alike = np.linalg.norm(self.tones[around] - self.tones[face], axis=1) < ALIKE
            selected[around[(gaps.argmin(axis=1) == 0) & ((of_face[around] == of_face[face]) & alike)]] = (
                is_wanted
            )
        selected[faces] = wanted
        selected &= ~settled
        settled[faces] = True
        _settle_border(*mesh.neighbours, mesh.normals, mesh.centroids, self.tones, selected, settled)
        return selected

    def _choose_patches(
        self, queues: list[list[Click]], taken: np.ndarray, grow: int
    ) -> tuple[np.ndarray, list[Click]]:
        """The chosen patches, and the clicks that only nudge their border.

        Each queue is in order. Between queues, the click that is furthest from being met goes first.
        """
        of_face, model, choice = self.patches.of_face, self.model, Choice.of_nothing(len(self.patches))
        taken = taken.astype(np.float64)
        grounds = self._id, blake2b(taken.data).digest(), grow
        first = next(click for queue in queues for click in queue if click[1])
        queues, done, nudges = [[first], *(queue[::-1] for queue in queues)], list[Click](), list[Click]()
        while queues := [queue for queue in queues if queue]:
            chosen = choice.chosen
            depths = [model.depth(chosen, of_face[queue[-1][0]], queue[-1][1]) for queue in queues]
            face, wanted = queues[int(np.argmax(depths))].pop()
            patch, near = int(of_face[face]), of_face[self._around(face, NUDGE)]
            if (patch, not wanted) in done or (
                (chosen[near] == wanted).any() and (chosen[near] != wanted).any()
            ):
                nudges.append((face, wanted))
                continue
            done.append((patch, wanted))
            if not (known := _remembered((grounds, tuple(done)))):
                known.append(self._choice_after(choice, done, taken, grow))
            choice = known[0]
        return choice.chosen, nudges

    def _choice_after(self, choice: Choice, clicks: list[Click], taken: np.ndarray, grow: int) -> Choice:
        """`choice` is the one before the last of the clicks."""
        *earlier, (patch, wanted) = clicks
        if choice.chosen[patch] == wanted:
            return choice
        return self.model.apply(choice, self.model.changes(choice, (patch, wanted), earlier, taken), grow)

    def _around(self, face: int, radius: float) -> np.ndarray:
        """The faces that the surface leads to from one, without going further than the radius."""
        (starts, neighbours), centroids, found = self.mesh.neighbours, self.mesh.centroids, {face: None}
        ring = [face]
        while ring and len(found) < 400:
            near = np.unique(np.concatenate([neighbours[starts[each] : starts[each + 1]] for each in ring]))
            near = near[np.linalg.norm(centroids[near] - centroids[face], axis=1) < radius]
            ring = [each for each in near.tolist() if each not in found]
            found |= dict.fromkeys(ring)
        return np.array(list(found))


@njit(cache=True, nogil=True, fastmath=True)
def _settle_border(
    starts: np.ndarray,
    neighbours: np.ndarray,
    normals: np.ndarray,
    centroids: np.ndarray,
    tones: np.ndarray,
    selected: np.ndarray,
    settled: np.ndarray,
) -> None:
    """Lets the choice diffuse in a band along its border, slowly across creases and changes of colour."""
    band, in_band, count = np.empty(len(selected), np.int32), np.zeros(len(selected), np.bool_), 0
    for f in np.flatnonzero(selected):
        for g in neighbours[starts[f] : starts[f + 1]]:
            if not selected[g]:
                for h in (np.int32(f), g):
                    if not in_band[h] and not settled[h]:
                        band[count], in_band[h] = h, True
                        count += 1
    first = 0
    for _ in range(BAND - 1):
        first, ring = count, band[first:count]
        for f in ring:
            for g in neighbours[starts[f] : starts[f + 1]]:
                if not in_band[g] and not settled[g]:
                    band[count], in_band[g] = g, True
                    count += 1

    ties, others = np.zeros((count, 3), np.float32), np.zeros((count, 3), np.int32)
    for i in range(count):
        f = band[i]
        for j, g in enumerate(neighbours[starts[f] : min(starts[f + 1], starts[f] + 3)]):
            turn = bulge = tint = gap = 0.0
            for k in range(3):
                change, step = normals[f, k] - normals[g, k], centroids[f, k] - centroids[g, k]
                turn, bulge, gap = turn + change * change, bulge + change * step, gap + step * step
                tint += (tones[f, k] - tones[g, k]) ** 2
            unlike = np.sqrt(turn) * (1.0 if bulge > 0 else 6.0) + 12 * np.sqrt(tint)
            ties[i, j], others[i, j] = np.exp(-unlike) / (1 + (gap / 0.03**2) ** 2), g
    level = selected.astype(np.float32)
    for _ in range(12):
        for i in range(count):
            total, weight = 0.03 * selected[band[i]], 0.03
            for j in range(3):
                total, weight = total + ties[i, j] * level[others[i, j]], weight + ties[i, j]
            level[band[i]] = total / weight
    for f in band[:count]:
        selected[f] = level[f] > 0.5
