"""Which pieces a step's drawing shows, and where: a greedy search for the scene that explains it best.

1. `templates` finds an anchor in the drawing: what has been built so far, or else a large part. A piece that
   has a pose already is the anchor.
2. A manual draws the other pieces as they will be assembled, each pulled away along one line. So each piece
   that touches the scene is slid along a few lines, under the anchor's camera.
3. The piece that raises the scene's score most is added, until none does.
4. That is done from several anchors, since a symmetric one leaves the view open, and the best scene wins.
5. A piece that is known to be in the step, and is still missing, is looked for on its own.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...mesh.triangles import Mesh, unit
from ..keypoints import Pose, to_camera
from .fitting import FREE, IN_SCENE, slide
from .lines import Lines
from .scene import Body, Placed, body_of, explanation, score
from .templates import ROUGH_WIDTHS, best_first, distinct, find_again, find_body

Parts = tuple[int, ...]
Option = tuple[Parts, Placed, float]  # a piece in one place, with the cost of adding it
PULLS = np.arange(0.012, 0.6, 0.012)  # diagonals; how far from its place a piece may be drawn
PULL_COST = 250  # a diagonal, in the score's pixels of line
ASIDE = (
    np.mgrid[-0.45:0.46:0.015, -0.45:0.46:0.015].reshape(2, -1).T
)  # the same across the page, off those lines
ASIDE_COST = 100
TRIED_PULLS, TRIED_ASIDE = 3, 2
APART = 12  # pixels between two places that are tried
LEAST_SLID_FIT = 0.2
BUILT_BONUS = 400  # for going on with a subassembly, and not starting another
ANCHORS, ANCHOR_SHARE = 6, 0.6  # how many are grown, of those that score this share of the best one
ANCHOR_PARTS = 3  # how many loose parts are looked for
FOUND_FIT = 0.5  # an anchor with this share of its contours on lines is taken to be in the drawing
LEAST_GAIN, LEAST_GAIN_SHARE = 70, 0.4  # a piece must add this many pixels, and this share of its contours
GIVEN_GAIN = -100  # the same for a piece that is known to be in the step
SECOND_PIECE = (
    -140
)  # a numbered drawing mostly joins something, so a lone anchor takes a piece that gains this
HOPELESS = -100  # a place that gains less is not tried again beside further pieces
SETTLING_WIDTHS = 12, 9, 7, 5, 4, 3


@dataclass
class Model:
    parts: list[Mesh]
    connections: list[tuple[int, int]]

    @cached_property
    def diagonal(self) -> float:
        return float(np.linalg.norm(np.ptp(np.concatenate([part.vertices for part in self.parts]), axis=0)))

    def body(self, parts: Parts) -> Body:
        return body_of(tuple(self.parts[i] for i in parts), self.diagonal)

    def touch(self, one: Parts, other: Parts) -> bool:
        return any((a in one and b in other) or (b in one and a in other) for a, b in self.connections)


@dataclass
class Scene:
    pieces: dict[Parts, Placed]  # the anchor first
    score: float
    runner_up: Option | None = None  # the likeliest piece that was left out
    near_miss: float = -np.inf  # and what it would have gained

    @property
    def anchor(self) -> Placed:
        return next(iter(self.pieces.values()))


@dataclass
class StepSearch:
    """`loose` are the pieces to choose from, latest built first. With `are_given` the step has them all.

    `earlier` has the camera under which an earlier step drew a piece, or the nearest thing to it.
    """

    model: Model
    lines: Lines
    middle: np.ndarray  # the page's
    loose: list[Parts]
    are_given: bool
    earlier: dict[Parts, Pose]
    report: Callable[[], None] = lambda: None

    def best_scene(self, known: dict[Parts, Pose]) -> Scene | None:
        """`known` are the step's pieces that have a pose."""
        scene = self.around(known) if known else self._from_anchors()
        if scene and len(scene.pieces) == 1 and scene.runner_up and scene.near_miss > SECOND_PIECE:
            scene.pieces[scene.runner_up[0]] = scene.runner_up[1]
        if scene and self.are_given:
            for parts in [parts for parts in self.loose if parts not in scene.pieces][:ANCHOR_PARTS]:
                self._add_best(scene, [(parts, each, 0) for each in self._anchors(parts)])
        return scene

    def around(self, known: dict[Parts, Pose]) -> Scene:
        """The scene that grows from pieces with a pose. The broadest one's camera serves for the others."""
        ordered = sorted(known, key=lambda parts: -_breadth(self.model.body(parts)))
        return self._grown(
            {parts: self._placed(parts, known[parts]).aligned(SETTLING_WIDTHS, FREE) for parts in ordered}
        )

    def _from_anchors(self) -> Scene | None:
        by_size = sorted(self.loose, key=lambda parts: -_breadth(self.model.body(parts)))
        kinds: dict[tuple[float, ...], list[Parts]] = {}  # parts of one size and direction look alike
        for parts in (parts for parts in by_size if len(parts) == 1 or self.are_given):
            kinds.setdefault(tuple(np.ptp(self.model.body(parts).mesh.vertices, axis=0).round(2)), []).append(
                parts
            )
        built = [[parts] for parts in self.loose if len(parts) > 1][:2]
        rounds = [[*kinds.values()][:2]] if self.are_given else [built, [*kinds.values()][:ANCHOR_PARTS]]
        best = None
        for wanted in rounds:
            found = [
                (alike, each, score([each])) for alike in wanted for each in self._anchors(alike[0])[:ANCHORS]
            ]
            for alike, each, own in found:
                top = max(other for its, _, other in found if its is alike)
                for parts in alike[:2] if own >= top - (1 - ANCHOR_SHARE) * abs(top) else ():
                    twin = replace(each, body=self.model.body(parts))
                    scene = self._grown(
                        {parts: each if parts == alike[0] else twin.aligned(ROUGH_WIDTHS, FREE)}
                    )
                    scene.score += BUILT_BONUS * (len(parts) > 1)
                    best = scene if not best or scene.score > best.score else best
            if best and best.anchor.fit > FOUND_FIT:
                break
        return best

    def _anchors(self, parts: Parts) -> list[Placed]:
        self.report()
        found = find_body(self.model.body(parts), self.lines, 2 * self.middle[0])
        if pose := self.earlier.get(parts):
            before = self._placed(parts, pose)
            found = found + find_again(before.body, self.lines, before.rotation, before.placement)
        return distinct(best_first(found), ANCHORS)

    def _placed(self, parts: Parts, pose: Pose) -> Placed:
        body, diagonal = self.model.body(parts), self.model.diagonal
        return Placed(
            body, self.lines, *to_camera(pose, self.middle, body.centre * diagonal, diagonal), np.ones(3)
        )

    def _grown(self, start: dict[Parts, Placed]) -> Scene:
        """Steps 2 and 3."""
        self.report()
        scene, tried, options = Scene(dict(start), score([*start.values()])), set(start), list[Option]()
        # Some models' parts touch nothing, and then any piece may come next.
        tries_all = self.are_given or not any(
            self.model.touch(a, b) for a in start for b in self.loose if a != b
        )
        while True:
            worth = 1 - 0.8 * explanation([*scene.pieces.values()])[1]
            for parts in (parts for parts in self.loose if parts not in tried):
                if tries_all or any(self.model.touch(parts, other) for other in scene.pieces):
                    tried.add(parts)
                    for placed, cost in _pulled(scene.anchor, self.model.body(parts), worth):
                        doubt = LEAST_GAIN + LEAST_GAIN_SHARE * placed.imprint.costs.sum()
                        options.append((parts, placed, cost + (GIVEN_GAIN if self.are_given else doubt)))
            count = len(scene.pieces)
            options = self._add_best(scene, options)
            if len(scene.pieces) == count:
                return scene

    @staticmethod
    def _add_best(scene: Scene, options: list[Option]) -> list[Option]:
        """Adds the option that gains most, if any gains. Returns those that are worth another try."""
        present = [*scene.pieces.values()]
        before = score(present)
        gains = [score([*present, placed]) - before - cost for _, placed, cost in options]
        if not options:
            return []
        best, gain = options[int(np.argmax(gains))], max(gains)
        if gain > 0:
            scene.pieces[best[0]], scene.score = best[1], scene.score + gain
        else:
            scene.runner_up, scene.near_miss = best, gain
        return [
            each
            for each, gain in zip(options, gains, strict=True)
            if each[0] not in scene.pieces and gain > HOPELESS
        ]


def _pulled(anchor: Placed, body: Body, worth: np.ndarray) -> list[tuple[Placed, float]]:
    """The body's likeliest places under the anchor's camera, each with the cost of being so far from home."""
    home = anchor.beside(body)
    points = home.contours(80)[0]
    away = body.centre - anchor.body.centre
    directions = np.array([axis for axis in (*np.eye(3), *-np.eye(3), unit(away)) if axis @ away > -0.05])
    along_lines = np.concatenate([np.zeros((1, 3)), (directions[:, None] * PULLS[:, None]).reshape(-1, 3)])
    anywhere = ASIDE @ anchor.rotation[:2]
    chosen = [(home.placement, 0.0)]
    for offsets, count, cost, every in (
        (along_lines, TRIED_PULLS, 0, 2),
        (anywhere, TRIED_ASIDE, ASIDE_COST, 5),
    ):
        placements, pulls = anchor.placements_at(body.centre + offsets), np.linalg.norm(offsets, axis=1)
        fits = slide(anchor.lines, worth, points[::every].copy(), anchor.rotation, placements) - 0.2 * pulls
        for _ in range(count):
            for placement, _ in chosen:
                fits[np.abs(placements[:, :2] - placement[:2]).max(axis=1) < APART] = -1
            if fits.max() > LEAST_SLID_FIT:
                chosen.append((placements[fits.argmax()], cost + PULL_COST * pulls[fits.argmax()]))
    return [
        (replace(home, placement=placement).aligned(SETTLING_WIDTHS, IN_SCENE, points), cost)
        for placement, cost in chosen
    ]


def _breadth(body: Body) -> float:
    """The area of its box's largest side: a broad piece says more about the view than a rod."""
    return float(np.sort(np.ptp(body.mesh.vertices, axis=0))[1:].prod())
