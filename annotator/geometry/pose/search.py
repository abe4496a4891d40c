"""One piece's search. Each round spends more on fewer candidates."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import scipy

from ..mesh.triangles import Mesh
from .contour_alignment import Ties, polish, snap
from .keypoints import Pose, PoseError
from .priors import holding, levelling, uprightness
from .shape import Shape, facing
from .starts import rough_poses, state_for
from .target import Evidence, Target

OFFERED = 4
# Mean distances between two turned shapes, in diagonals. Below the first, the search keeps only one of them;
# from the second on, both are worth offering; from the third on, they are rivals and not mere variants.
SAME, ALIKE, RIVAL = 0.013, 0.02, 0.035
LINES, UPRIGHT = 0.2, 0.1  # what each is worth, in IoU
TILTS = np.radians([-24, -11, 11, 24])
TRIES = np.random.default_rng(0).normal(size=(120, 7))
FREE = Ties()
Keypoints = tuple[np.ndarray, np.ndarray]  # on the piece, and on the page


@dataclass
class Candidate:
    turn: np.ndarray
    state: np.ndarray
    iou: float = 0  # with what may be hidden discounted
    lines: float = 0  # the share of inner lines that agree
    support: float = 0  # from the step's other pieces

    @cached_property
    def seen(self) -> np.ndarray:
        """Its turn with the line of sight brought onto +z."""
        return facing(*self.state[:2] * self.state[3]).T @ self.turn

    def held(self, firmness: float) -> Ties:
        return holding(self.turn, firmness, self.state[3])

    @cached_property
    def merit(self) -> float:
        return self.iou + LINES * self.lines + UPRIGHT * float(uprightness(self.turn)) + self.support


def best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted((each for each in candidates if each.iou), key=lambda each: -each.merit)


class Search:
    """Reaches are shares of the mask's radius: how far a line looks for its match."""

    def __init__(
        self,
        mesh: Mesh,
        mask: np.ndarray,
        drawing: np.ndarray,
        covers: np.ndarray | None = None,
        near: Pose | None = None,
    ) -> None:
        including = near.project(mesh.vertices)[:, :2] if near else None
        self.shape, self.evidence = Shape(mesh), Evidence(mask, drawing, covers, including)
        self._coarse, self._fine = self.evidence.target(2500, 4, 128), self.evidence.target(20_000, 12, 384)
        self._whole = self.evidence.target(20_000, 12, 384, is_bare=False)

    def candidates(self) -> list[Candidate]:
        """Those that fit best, and those that fit best while they are held upright.

        A thin part's outline says little of its tilt, and a model is often thinner than its drawing.
        """
        turns, states = rough_poses(self.shape, self.evidence)
        starts = best_first(
            [self.roughly(Candidate(*each), (0.1,)) for each in zip(turns[:240], states, strict=False)]
        )
        free = [self.roughly(each, (0.1, 0.05, 0.03)) for each in starts[:100]]
        starts.sort(key=lambda each: -each.merit - 0.15 * uprightness(each.turn))
        level = [self.roughly(each, (0.2, 0.1, 0.05, 0.05), levelling(each.turn)) for each in starts[:40]]
        found = [self.closely(each) for each in self.distinct(best_first(free), 14)]
        return best_first(
            found + [self.closely(each, levelling(each.turn)) for each in self.distinct(best_first(level), 6)]
        )

    def at(self, pose: Pose) -> Candidate:
        return self.roughly(Candidate(*self.shape.camera(pose, self.evidence.middle)), ())

    def turned(self, turn: np.ndarray, ties: Ties) -> Candidate:
        start = Candidate(turn, state_for(self.shape, self.evidence, turn))
        return self.roughly(start, (0.3, 0.2, 0.1, 0.05, 0.05), ties)

    def roughly(self, start: Candidate, reaches: tuple[float, ...], ties: Ties = FREE) -> Candidate:
        return self._snapped(start, self._coarse, reaches, ties)

    def closely(self, start: Candidate, ties: Ties = FREE) -> Candidate:
        return self._snapped(start, self._fine, (0.08, 0.04, 0.02), ties)

    def distinct(self, ranked: list[Candidate], count: int, within: float = SAME) -> list[Candidate]:
        """The first few that differ, up to the shape's symmetry."""
        kept, turns = list[Candidate](), list[np.ndarray]()
        for each in ranked:
            if len(kept) < count and not any(
                self.shape.is_alike(each.seen, other, within) for other in turns
            ):
                kept.append(each)
                turns.append(each.seen)
        return kept

    def offer(self, candidates: list[Candidate]) -> list[Pose]:
        """The best few, fitted to the whole mask. Only the first may turn for that."""
        if not (ranked := best_first(candidates)):
            return []
        turned = [
            replace(ranked[0], turn=ranked[0].turn @ turn, support=0) for turn in self.shape.near_symmetries
        ]
        best, *variants = best_first([ranked[0], *(self.closely(each, each.held(10)) for each in turned)])
        first = self._finished(best, best.held(1.5) if best.support else FREE)

        def plausibility(each: Candidate) -> float:
            return each.merit + UPRIGHT * uprightness(each.turn) - 0.25 * self.shape.foreshortening(each.seen)

        pool = best_first(ranked + self._tilted(best))
        pool = sorted(
            (each for each in pool if each.merit > best.merit - 0.3), key=plausibility, reverse=True
        )
        others = self.distinct([first, *pool], OFFERED - bool(variants), ALIKE)
        others = self.distinct([*others, *pool], OFFERED - bool(variants))[1:]
        others += variants[: OFFERED - 1 - len(others)]
        finished = [first, *(self._finished(each, each.held(30), 30) for each in others)]
        rivals = (each for each in ranked if not self.shape.is_alike(each.seen, best.seen, RIVAL))
        runner_up = max((each.merit for each in (*islice(rivals, 1), *variants[:1])), default=0.0)
        leads = [best.merit - runner_up, *(each.merit - best.merit for each in others)]
        return [
            replace(self.shape.pose(each.turn, each.state, self.evidence.middle), lead=lead)
            for each, lead in zip(finished, leads, strict=True)
        ]

    def _tilted(self, start: Candidate) -> list[Candidate]:
        """With one end of the mask nearer or further, which its outline shows least."""
        across = np.append(np.linalg.eigh(self.evidence.spread)[1][:, 0], 0)
        turns = scipy.spatial.transform.Rotation.from_rotvec(np.outer(TILTS, across)).as_matrix() @ start.turn
        return [self.closely(self.turned(turn, holding(turn, 5)), holding(turn, 5)) for turn in turns]

    def refine(self, start: Candidate, keypoints: Keypoints | None = None) -> Pose:
        """Keypoints may end up half as far off again as they are, and a pixel more."""
        ties = FREE
        if keypoints and len(keypoints[0]):
            pose = self.shape.pose(start.turn, start.state, self.evidence.middle)
            rms = np.sqrt(((pose.project(keypoints[0])[:, :2] - keypoints[1]) ** 2).sum(axis=1).mean())
            points, pixels = (
                (keypoints[0] - self.shape.centre) / self.shape.size,
                keypoints[1] - self.evidence.middle,
            )
            ties = Ties(points, pixels, float(len(points) * (1.5 * min(rms, 8) + 1) ** 2))
        placed = replace(start, state=state_for(self.shape, self.evidence, start.turn))
        tried = [start] + [
            self.roughly(each, reaches, ties)
            for each in ((start, placed) if ties is FREE else (start,))
            for reaches in ((0.3, 0.2, 0.1, 0.1, 0.05), (0.1, 0.05, 0.05))
        ]
        tried = [self._snapped(each, self._whole, (0.08, 0.04, 0.02), ties) for each in tried]
        best = max(
            (self._finished(each, ties) for each in best_first(tried)[:2]),
            key=lambda each: each.iou,
            default=None,
        )
        if best is None:
            raise PoseError("This pose lies too far from the piece's mask. Drag it closer first.")
        return self.shape.pose(best.turn, best.state, self.evidence.middle)

    def _finished(self, start: Candidate, ties: Ties, tries: int | None = None) -> Candidate:
        each = self._snapped(start, self._whole, (0.03, 0.02), ties)
        polish(self.shape.fine, self._whole, ties, TRIES[:tries], each.turn, each.state)
        return self._snapped(each, self._whole, (), ties)

    def _snapped(self, start: Candidate, target: Target, reaches: tuple[float, ...], ties: Ties) -> Candidate:
        each, radius = replace(start, turn=start.turn.copy(), state=start.state.copy()), self.evidence.radius
        pixels = np.maximum(np.array(reaches, float) * radius, min(self.evidence.thickness, 0.05 * radius))
        solid = self.shape.coarse if target is self._coarse else self.shape.fine
        each.iou, each.lines = snap(solid, target, ties, pixels, each.turn, each.state)
        return each


def poses_from_mask(
    mesh: Mesh, mask: np.ndarray, drawing: np.ndarray, covers: np.ndarray | None = None
) -> list[Pose]:
    """The few poses that best explain a mask and the lines inside it, best first; none if nothing fits.

    `drawing` is the page in grey. `covers` marks the other pieces, which may hide this one.
    """
    search = Search(mesh, mask, drawing, covers)
    return search.offer(search.candidates())


def refine_pose(
    mesh: Mesh,
    pose: Pose,
    mask: np.ndarray,
    drawing: np.ndarray,
    covers: np.ndarray | None = None,
    keypoints: Keypoints | None = None,
) -> Pose:
    """The best pose near a rough one."""
    search = Search(mesh, mask, drawing, covers, pose)
    return search.refine(search.at(pose), keypoints)
