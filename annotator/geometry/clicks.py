"""Selects an object from a few clicks on and off it.

Clicks are taken one at a time. Each asks for a change: to add a region around it, or to cut one away. The
candidates are the nodes above the click in two dozen merge trees. A linear model weighs them, they vote on
each patch, and the border is then settled face by face. `python -m benchmarks.fit_clicks` fits the model.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numba import njit

from .hierarchy import APART, ON_SHELL, PARTS_APART, grow_forest, patch_graph
from .mesh import Mesh
from .patches import face_tones, summarise

# A row a cue. The columns are for the first click, for one that adds, and for one that cuts away.
WEIGHTS = np.array(
    [
        [1.33, 0.16, 1.2],  # the node is apart from its best match
        [0.71, 1.34, -0.04],  # and from its average neighbour
        [-0.34, 0.21, -0.03],  # and within itself
        [-2.2, -1.43, -0.59],  # log area
        [0.67, 0.11, -0.04],  # share on the floor, ceiling or walls
        [-0.51, -0.01, -0.35],  # the click is off its middle
        [-0.16, 0.14, -0.1],  # it is spread thin
        [-1.11, -0.27, 0.91],  # it is tiny
        [0.15, -0.06, -0.21],  # it is flat
        [1.21, 0.68, 0.97],  # log of the room around the click
        [0.0, -1.68, -0.75],  # it is large for a click so near the border
        [0.0, -0.51, -0.14],  # it is small for a click so far from the border
        [0.0, -0.14, 0.68],  # it is large beside the rest of the choice
        [0.0, -0.14, 0.06],  # it differs from the rest in being floor, ceiling or wall
        [0.0, -0.25, 0.33],  # and in tone
        [0.0, 0.99, 0.73],  # adding: the node holds the choice; cutting: only the node is kept
        [0.0, -0.15, 0.36],  # log area, times the clicks in a row that have asked for more of the same
        [0.0, 0.77, 1.05],  # it leaves the click less room than it had from the border
    ]
)
SIZE = 3  # the row of the log area
TAKEN_WEIGHT = 3  # of the last cue, which is not fitted
PART_MODESTY = 0.4  # how strongly a part is kept from being all of its object
MAJORITY = 0.5
GROWTH = 0.6  # what one step of growing adds to the weight of the log area
NUDGE, DAB = 0.03, 0.04  # metres: a click this near the border only moves it, by a dab of this radius
ALIKE = 0.3  # how far in tone a dab reaches
BAND = 3  # rings of faces on each side of the border that may change sides
# The columns of a patch's moments. All but the first are multiplied by its area.
AREA, PLACE, SQUARE, SHELL, TONE, NORMAL, TAKEN, FORBIDDEN = 0, 1, 4, 5, 6, 9, 12, 13

Click = tuple[int, bool]  # a face or patch, and whether it is wanted


class Changes(NamedTuple):
    """What a click may have meant. Each change is to a node's patches, or else to all the others."""

    trees: np.ndarray
    nodes: np.ndarray
    others: np.ndarray
    cues: np.ndarray  # a row a change, to be weighed by a column of WEIGHTS
    column: int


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
        self.modesty = PART_MODESTY if parts else 0.0
        self.graph = patch_graph(mesh, patches, is_room=not parts)
        self.forest = grow_forest(self.graph, PARTS_APART if parts else APART)
        self.places = places = patches.centroids - patches.centroids[0]
        squares, shell = (places**2).sum(axis=1) + patches.areas / 6, self.graph.sums[:, ON_SHELL] > 0
        ones, zeros = np.ones(len(patches)), np.zeros((len(patches), 2))
        self.moments = (
            np.column_stack([ones, places, squares, shell, patches.tones, patches.normals, zeros])
            * patches.areas[:, None]
        )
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
        of_face, chosen = self.patches.of_face, np.zeros(len(self.patches), bool)
        first = next(click for queue in queues for click in queue if click[1])
        queues, done, nudges = [[first], *(queue[::-1] for queue in queues)], list[Click](), list[Click]()
        while queues := [queue for queue in queues if queue]:
            depths = [self._depth(chosen, of_face[queue[-1][0]], queue[-1][1]) for queue in queues]
            face, wanted = queues[int(np.argmax(depths))].pop()
            patch, near = int(of_face[face]), of_face[self._around(face, NUDGE)]
            if (patch, not wanted) in done or (
                (chosen[near] == wanted).any() and (chosen[near] != wanted).any()
            ):
                nudges.append((face, wanted))
                continue
            if chosen[patch] != wanted:
                chosen = self.apply(chosen, self.changes(chosen, (patch, wanted), done, taken), grow)
            done.append((patch, wanted))
        return chosen, nudges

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

    def changes(self, chosen: np.ndarray, click: Click, earlier: list[Click], taken: np.ndarray) -> Changes:
        """The click must be one that `chosen` does not meet."""
        (patch, adding), forest = click, self.forest
        moments = self.moments.copy()
        moments[:, TAKEN] = taken
        moments[[each for each, wanted in earlier if wanted != adding], FORBIDDEN] = 1
        whole = moments[chosen].sum(axis=0)
        trees, nodes, outer, inner = _sums_above(*forest, patch, chosen, moments, adding)
        sums, others = outer if adding else inner, np.zeros(len(nodes), bool)
        if not adding:  # it may also mean that only something around the first click was wanted
            first = next(each for each, wanted in earlier if wanted and chosen[each])
            more_trees, more_nodes, _, kept = _sums_above(*forest, first, chosen, moments, False)
            spans, at = forest.spans[more_trees, more_nodes], forest.spans[more_trees, patch, 0]
            fits = (at < spans[:, 0]) | (at >= spans[:, 1])
            trees, nodes = np.append(trees, more_trees[fits]), np.append(nodes, more_nodes[fits])
            sums, others = np.concatenate([sums, whole - kept[fits]]), np.append(others, fits[fits])
            inner = np.concatenate([inner, kept[fits]])
        allowed = sums[:, FORBIDDEN] < 0.5
        trees, nodes, others, sums, inner = (each[allowed] for each in (trees, nodes, others, sums, inner))

        distances = np.linalg.norm(self.places - self.places[patch], axis=1)
        nearest = np.argsort(distances.astype(np.float32))
        room = _room_around(forest.spans, trees, nodes, others, nearest, chosen == adding)
        area = np.maximum(sums[:, AREA], 1e-12)
        mean = sums / area[:, None]
        centre = mean[:, PLACE:SQUARE]
        radius = np.sqrt(np.maximum(mean[:, SQUARE] - (centre**2).sum(axis=1), 1e-8))
        rest = whole - (0 if adding else sums) + np.zeros_like(sums)
        rest_area = np.maximum(rest[:, AREA], 1e-12)
        is_first = not chosen.any()
        clearance = min(self._depth(chosen, *click), 2)
        depth = np.log(np.sqrt(area) / (clearance + 0.01))
        streak = len(list(takewhile(lambda each: each[1] == adding, earlier[:0:-1])))
        grown = (whole[AREA] + area) * adding
        later = [
            np.maximum(depth - 1, 0),
            np.maximum(-depth, 0),
            np.minimum(np.log(area / rest_area + 1), 1.5),
            np.abs(mean[:, SHELL] - rest[:, SHELL] / rest_area),
            np.tanh(np.linalg.norm(mean[:, TONE:NORMAL] - rest[:, TONE:NORMAL] / rest_area[:, None], axis=1)),
            inner[:, AREA] / max(whole[AREA], 1e-12) if adding else others,
            np.log(area + 0.002) * min(streak, 4),
            np.minimum(np.log(distances[nearest[room]] + 0.01) - np.log(min(clearance, 1) + 0.01), 0),
        ]
        cues = np.column_stack(
            [
                forest.traits[trees, nodes].clip(-4, 3),
                np.log(area + 0.002),
                mean[:, SHELL],
                np.minimum(np.linalg.norm(centre - self.places[patch], axis=1) / radius, 1.5),
                np.log(radius**2 / area),
                np.maximum(-np.log(area + 0.002) - 2.5, 0),
                np.linalg.norm(mean[:, NORMAL:TAKEN], axis=1),
                np.log(np.minimum(distances[nearest[room]], 1) + 0.02),
                *(each * (not is_first) for each in later),
                # A region that reaches far into what is taken is not the one that is being asked for, and
                # a part is not its whole object.
                np.log(np.maximum(1 - mean[:, TAKEN], 1e-4))
                + self.modesty * np.log(np.maximum(1 - grown / moments[:, AREA].sum(), 1e-4)),
            ]
        )
        return Changes(trees, nodes, others, cues, 0 if is_first else 1 if adding else 2)

    def apply(self, chosen: np.ndarray, changes: Changes, grow: int = 0) -> np.ndarray:
        weights = np.append(WEIGHTS[:, changes.column], TAKEN_WEIGHT)
        weights[SIZE] += GROWTH * grow * (-1 if changes.column == 2 else 1)
        merits = changes.cues @ weights
        shares = np.exp(merits - merits.max())
        # Where the candidates differ in size, a blend would fit none of them, so one size is favoured.
        sizes = changes.cues[:, SIZE]
        alike = np.exp(-np.abs(np.linspace(sizes.min(), sizes.max(), 40)[:, None] - sizes))
        shares *= alike[np.argmax(alike @ shares)] ** 2
        votes = _count_votes(
            *self.forest, changes.trees, changes.nodes, changes.others, shares / shares.sum()
        )
        return chosen & (votes < MAJORITY) if changes.column == 2 else chosen | (votes > MAJORITY)

    def _depth(self, chosen: np.ndarray, patch: int, wanted: bool) -> float:
        """How far a click is from the nearest patch that is as it wants; 0 if it is met."""
        if chosen[patch] == wanted:
            return 0.0
        offsets = self.places[chosen == wanted] - self.places[patch]
        return float(np.sqrt(np.einsum("ij,ij->i", offsets, offsets).min(initial=100))) + 1e-9


@njit(cache=True, nogil=True, fastmath=True)
def _sums_above(
    parents: np.ndarray,
    traits: np.ndarray,
    order: np.ndarray,
    spans: np.ndarray,
    patch: int,
    chosen: np.ndarray,
    moments: np.ndarray,
    with_outer: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Every node above the patch, with its tree, and the moments of its unchosen and its chosen patches."""
    found = []
    for tree in range(len(parents)):
        node = patch
        while node >= 0:
            found.append((tree, node))
            node = parents[tree, node]
    trees, nodes = np.array([each[0] for each in found]), np.array([each[1] for each in found])
    sums = np.zeros((len(found), 2, moments.shape[1]))
    start = end = 0
    for i in range(len(found)):
        tree, (low, high) = trees[i], spans[trees[i], nodes[i]]
        if nodes[i] == patch:
            start = end = low
        else:
            sums[i] = sums[i - 1]
        for first, last in ((np.int64(low), np.int64(start)), (np.int64(end), np.int64(high))):
            for each in order[tree, first:last]:
                if with_outer or chosen[each]:
                    side = 1 if chosen[each] else 0
                    for k in range(moments.shape[1]):
                        sums[i, side, k] += moments[each, k]
        start, end = low, high
    return trees, nodes, sums[:, 0], sums[:, 1]


@njit(cache=True, nogil=True)
def _room_around(
    spans: np.ndarray,
    trees: np.ndarray,
    nodes: np.ndarray,
    others: np.ndarray,
    nearest: np.ndarray,
    unchanged: np.ndarray,
) -> np.ndarray:
    """For each change, the rank in `nearest` of the first patch that it leaves alone."""
    ranks, rank = np.empty(len(nodes), np.int64), 0
    for i in range(len(nodes)):
        low, high = spans[trees[i], nodes[i]]
        if i == 0 or trees[i] != trees[i - 1] or others[i]:
            rank = 0  # otherwise this change holds the one before
        while rank < len(nearest) - 1 and not unchanged[nearest[rank]]:
            if (low <= spans[trees[i], nearest[rank], 0] < high) == others[i]:
                break
            rank += 1
        ranks[i] = rank
    return ranks


@njit(cache=True, nogil=True)
def _count_votes(
    parents: np.ndarray,
    traits: np.ndarray,
    order: np.ndarray,
    spans: np.ndarray,
    trees: np.ndarray,
    nodes: np.ndarray,
    others: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    steps = np.zeros((len(order), order.shape[1] + 1), np.float32)
    for i in range(len(nodes)):
        share = -shares[i] if others[i] else shares[i]
        steps[trees[i], spans[trees[i], nodes[i], 0]] += share
        steps[trees[i], spans[trees[i], nodes[i], 1]] -= share
    votes = np.full(order.shape[1], shares[others].sum())
    for tree in range(len(order)):
        level = 0.0
        for at in range(order.shape[1]):
            level += steps[tree, at]
            votes[order[tree, at]] += level
    return votes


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
