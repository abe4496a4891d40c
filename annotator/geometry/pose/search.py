"""Finds a piece's camera from its mask, with no keypoints: a coarse-to-fine search by render and compare.

The inputs are the piece's mesh (prepared in `shape`), and its mask, the page in grey and optionally the
other pieces' masks (prepared in `target`). Each stage spends more on fewer candidates:

1. `starts` matches the silhouette from all around with the mask's outline, and ranks the results.
2. The best starts are rendered, aligned once and scored. The score is the IoU, plus bonuses for inner
   lines that agree and for standing upright (`priors`).
3. The best of those are aligned further at low resolution by contour ICP (`contour_alignment`), in two
   groups: one free, and one held upright.
4. The best distinct ones of each group are aligned at high resolution. That ends `Search.candidates`.
5. `Search.offer` tries the winner's near symmetries (rotations that change only a detail of the shape),
   picks up to three alternatives, and polishes each by hill climbing on the IoU with the painted mask.

A high IoU does not prove the rotation right: it is what the search maximises, and different rotations can
share a silhouette. So each pose carries its `lead` over its best rival, and a small lead asks for a
person's eye. The package's docstring says what the constants were tuned on.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import scipy

from ..mesh.triangles import Mesh
from .contour_alignment import Constraints, align_contours, maximise_iou
from .keypoints import Pose, PoseError
from .priors import rotation_prior, upright_prior, uprightness
from .shape import Shape, rotation_to_ray
from .starts import initial_placement, starting_poses
from .target import Evidence, Target

OFFERED = 4  # poses at most

# How many candidates each stage takes on.
RENDERED_STARTS = 240
COARSE_FREE, COARSE_UPRIGHT = 100, 40
FINE_FREE, FINE_UPRIGHT = 14, 6

# Chamfer distances between the shape under two rotations, in diagonals (`Shape.difference`).
DUPLICATE_DISTANCE = 0.013  # closer candidates are one pose, and only the better is kept
VARIANT_DISTANCE = 0.02  # closer ones are offered only if there are too few others
RIVAL_DISTANCE = 0.035  # from here on, a candidate is another answer, and counts against the best one's lead

# Weights of terms that run from 0 to 1, in units of IoU.
LINES_WEIGHT = 0.2
UPRIGHT_WEIGHT = 0.1
EXTRA_UPRIGHT_WEIGHT = 0.15  # added in choosing the starts that are held upright
FORESHORTENING_WEIGHT = 0.25  # against alternatives that show the piece end on
MAX_SCORE_GAP = 0.3  # a candidate that scores this far below the best is not offered

# Stiffnesses of the priors that keep a candidate's rotation, in IoU per squared radian.
SHARED_POLISH_STIFFNESS = 6  # or polishing would tilt a piece away from the rotation that it shares
TILT_STIFFNESS, SYMMETRY_STIFFNESS = 5, 10
ALTERNATIVE_STIFFNESS = 30  # stiff, or an alternative would slide into the best pose

# In `refine`, the keypoints' RMS error may grow by this factor, plus one pixel, at no cost.
KEYPOINT_SLACK = 1.5
MAX_KEYPOINT_RMS = 8  # pixels; a worse start earns no more slack than this

# Schedules of contour ICP, as kernel widths in radii of the mask. A wide kernel reaches far, and a narrow
# one is exact. The shape is rendered anew for each width.
START_WIDTHS = (0.1,)
FREE_WIDTHS = 0.1, 0.05, 0.03
UPRIGHT_WIDTHS = 0.2, 0.1, 0.05, 0.05
PLACING_WIDTHS = 0.3, 0.2, 0.1, 0.05, 0.05
REFINING_WIDTHS = (
    (0.3, 0.2, 0.1, 0.1, 0.05),
    (0.1, 0.05, 0.05),
)  # for a start that is far off, and a close one
FINE_WIDTHS = 0.08, 0.04, 0.02
POLISHING_WIDTHS = 0.03, 0.02
NO_ALIGNING = ()  # the camera is only scored

ALTERNATIVE_CLIMB_TRIES = 30  # of CLIMB_DIRECTIONS; the best pose tries all
TILTS = np.radians([-24, -11, 11, 24])  # of the best pose, to make alternatives
CLIMB_DIRECTIONS = np.random.default_rng(0).normal(size=(120, 7))  # seeded, so that a search repeats exactly
UNCONSTRAINED = Constraints()
Keypoints = tuple[np.ndarray, np.ndarray]  # on the piece, and on the page


@dataclass
class Candidate:
    """A camera, as `levenberg_marquardt` defines it, with the terms of its score."""

    rotation: np.ndarray
    placement: np.ndarray
    iou: float = 0  # allowing for occlusion, as `render` gives it; 0 for a camera that cannot be used
    line_agreement: float = 0  # the share of inner lines that agree
    agreement_bonus: float = 0  # for sharing a rotation with the step's other pieces; see `whole_step`

    @cached_property
    def allocentric(self) -> np.ndarray:
        """The rotation relative to the viewing ray, which fixes how the piece looks anywhere on the page."""
        return rotation_to_ray(*self.placement[:2] * self.placement[3]).T @ self.rotation

    def prior(self, stiffness: float) -> Constraints:
        """Holds a camera near this one's rotation and focal length."""
        return rotation_prior(self.rotation, stiffness, self.placement[3])

    @cached_property
    def score(self) -> float:
        return (
            self.iou
            + LINES_WEIGHT * self.line_agreement
            + UPRIGHT_WEIGHT * float(uprightness(self.rotation))
            + self.agreement_bonus
        )


def best_first(candidates: list[Candidate]) -> list[Candidate]:
    """Sorted by score, without those that miss the mask or could not be rendered."""
    return sorted((each for each in candidates if each.iou), key=lambda each: -each.score)


class Search:
    """The search for one piece. `near` is a pose that must fit into the window that is searched."""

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
        self._coarse = self.evidence.target(pixels=2500, across=4, samples=128)
        self._fine = self.evidence.target(pixels=20_000, across=12, samples=384)
        # Those two use the mask inset to the middle of its outline's stroke, which gives truer rotations.
        # The IoU that people see is with the mask as painted, so polishing uses that.
        self._painted = self.evidence.target(pixels=20_000, across=12, samples=384, is_inset=False)

    def candidates(self) -> list[Candidate]:
        """Stages 1 to 4: the cameras that fit best, free or held upright, best first.

        The upright group is needed because a thin part's outline says little of its tilt. A model is often
        thinner than its drawing, too, and a free fit would tilt it to make up for that.
        """
        rotations, placements = starting_poses(self.shape, self.evidence)
        starts = best_first(
            [
                self.align_coarse(Candidate(*each), START_WIDTHS)
                for each in zip(rotations[:RENDERED_STARTS], placements, strict=False)
            ]
        )
        free = [self.align_coarse(each, FREE_WIDTHS) for each in starts[:COARSE_FREE]]
        starts.sort(key=lambda each: -each.score - EXTRA_UPRIGHT_WEIGHT * uprightness(each.rotation))
        upright = [
            self.align_coarse(each, UPRIGHT_WIDTHS, upright_prior(each.rotation))
            for each in starts[:COARSE_UPRIGHT]
        ]
        found = [self.align_fine(each) for each in self.distinct(best_first(free), FINE_FREE)]
        found += [
            self.align_fine(each, upright_prior(each.rotation))
            for each in self.distinct(best_first(upright), FINE_UPRIGHT)
        ]
        return best_first(found)

    def at(self, pose: Pose) -> Candidate:
        """A given pose as a candidate, scored but not moved."""
        return self.align_coarse(Candidate(*self.shape.camera(pose, self.evidence.middle)), NO_ALIGNING)

    def from_rotation(self, rotation: np.ndarray, constraints: Constraints) -> Candidate:
        """Places the shape on the mask with this rotation, and aligns it at low resolution."""
        start = Candidate(rotation, initial_placement(self.shape, self.evidence, rotation))
        return self.align_coarse(start, PLACING_WIDTHS, constraints)

    def align_coarse(
        self, start: Candidate, kernel_widths: tuple[float, ...], constraints: Constraints = UNCONSTRAINED
    ) -> Candidate:
        return self._aligned(start, self._coarse, kernel_widths, constraints)

    def align_fine(self, start: Candidate, constraints: Constraints = UNCONSTRAINED) -> Candidate:
        return self._aligned(start, self._fine, FINE_WIDTHS, constraints)

    def distinct(
        self, ranked: list[Candidate], count: int, within: float = DUPLICATE_DISTANCE
    ) -> list[Candidate]:
        """The first `count` whose rotations differ by `within` or more, up to the shape's symmetry."""
        kept, rotations = list[Candidate](), list[np.ndarray]()
        for each in ranked:
            if len(kept) < count and not any(
                self.shape.is_alike(each.allocentric, other, within) for other in rotations
            ):
                kept.append(each)
                rotations.append(each.allocentric)
        return kept

    def offer(self, candidates: list[Candidate]) -> list[Pose]:
        """Stage 5: the best pose and its alternatives, polished.

        The first one's `lead` is its score minus that of its best rival or near symmetry. The others' is
        their score minus the first one's. Both are from before polishing.
        """
        if not (ranked := best_first(candidates)):
            return []
        symmetric = [
            replace(ranked[0], rotation=ranked[0].rotation @ rotation, agreement_bonus=0)
            for rotation in self.shape.near_symmetries
        ]
        best, *variants = best_first(
            [ranked[0], *(self.align_fine(each, each.prior(SYMMETRY_STIFFNESS)) for each in symmetric)]
        )
        first = self._polished(
            best, best.prior(SHARED_POLISH_STIFFNESS) if best.agreement_bonus else UNCONSTRAINED
        )

        def plausibility(each: Candidate) -> float:
            """Orders the alternatives. Uprightness counts twice here, since the score has it already."""
            return (
                each.score
                + UPRIGHT_WEIGHT * uprightness(each.rotation)
                - FORESHORTENING_WEIGHT * self.shape.foreshortening(each.allocentric)
            )

        pool = best_first(ranked + self._tilted(best))
        pool = sorted(
            (each for each in pool if each.score > best.score - MAX_SCORE_GAP), key=plausibility, reverse=True
        )
        # Clearly different poses come first, then closer ones. One place is kept for a near symmetry.
        others = self.distinct([first, *pool], OFFERED - bool(variants), VARIANT_DISTANCE)
        others = self.distinct([*others, *pool], OFFERED - bool(variants))[1:]
        others += variants[: OFFERED - 1 - len(others)]
        finished = [
            first,
            *(
                self._polished(each, each.prior(ALTERNATIVE_STIFFNESS), tries=ALTERNATIVE_CLIMB_TRIES)
                for each in others
            ),
        ]
        rivals = (
            each
            for each in ranked
            if not self.shape.is_alike(each.allocentric, best.allocentric, RIVAL_DISTANCE)
        )
        runner_up = max((each.score for each in (*islice(rivals, 1), *variants[:1])), default=0.0)
        leads = [best.score - runner_up, *(each.score - best.score for each in others)]
        return [
            replace(self.shape.pose(each.rotation, each.placement, self.evidence.middle), lead=lead)
            for each, lead in zip(finished, leads, strict=True)
        ]

    def _tilted(self, start: Candidate) -> list[Candidate]:
        """The candidate tilted about the mask's minor axis: the change that its outline shows least."""
        minor_axis = np.append(np.linalg.eigh(self.evidence.covariance)[1][:, 0], 0)
        rotations = (
            scipy.spatial.transform.Rotation.from_rotvec(np.outer(TILTS, minor_axis)).as_matrix()
            @ start.rotation
        )
        priors = [rotation_prior(rotation, TILT_STIFFNESS) for rotation in rotations]
        return [
            self.align_fine(self.from_rotation(rotation, prior), prior)
            for rotation, prior in zip(rotations, priors, strict=True)
        ]

    def refine(self, start: Candidate, keypoints: Keypoints | None = None) -> Pose:
        """The best pose near `start`, with no global search. Keypoints, if any, limit how far it moves.

        It aligns from a wide kernel and from a narrow one. Without keypoints it also tries the same
        rotation moved onto the mask. The best two results are polished.
        """
        constraints = UNCONSTRAINED
        if keypoints and len(keypoints[0]):
            pose = self.shape.pose(start.rotation, start.placement, self.evidence.middle)
            rms = np.sqrt(((pose.project(keypoints[0])[:, :2] - keypoints[1]) ** 2).sum(axis=1).mean())
            points = (keypoints[0] - self.shape.centre) / self.shape.size
            pixels = keypoints[1] - self.evidence.middle
            constraints = Constraints(
                points, pixels, float(len(points) * (KEYPOINT_SLACK * min(rms, MAX_KEYPOINT_RMS) + 1) ** 2)
            )
        placed = replace(start, placement=initial_placement(self.shape, self.evidence, start.rotation))
        tried = [start] + [
            self.align_coarse(each, kernel_widths, constraints)
            for each in ((start, placed) if constraints is UNCONSTRAINED else (start,))
            for kernel_widths in REFINING_WIDTHS
        ]
        tried = [self._aligned(each, self._painted, FINE_WIDTHS, constraints) for each in tried]
        best = max(
            (self._polished(each, constraints) for each in best_first(tried)[:2]),
            key=lambda each: each.iou,
            default=None,
        )
        if best is None:
            raise PoseError("This pose lies too far from the piece's mask. Drag it closer first.")
        return self.shape.pose(best.rotation, best.placement, self.evidence.middle)

    def settle(self, start: Candidate) -> Pose:
        """Fits a camera to the mask, and keeps about its rotation."""
        prior = start.prior(SHARED_POLISH_STIFFNESS)
        near = self._aligned(start, self._painted, FINE_WIDTHS, prior)
        best = self._polished(near, prior, tries=ALTERNATIVE_CLIMB_TRIES)
        return self.shape.pose(best.rotation, best.placement, self.evidence.middle)

    def _polished(self, start: Candidate, constraints: Constraints, tries: int | None = None) -> Candidate:
        """Aligns with the painted mask, climbs the IoU in `tries` directions (by default all), and scores."""
        each = self._aligned(start, self._painted, POLISHING_WIDTHS, constraints)
        maximise_iou(
            self.shape.fine,
            self._painted,
            constraints,
            CLIMB_DIRECTIONS[:tries],
            each.rotation,
            each.placement,
        )
        return self._aligned(each, self._painted, NO_ALIGNING, constraints)

    def _aligned(
        self, start: Candidate, target: Target, kernel_widths: tuple[float, ...], constraints: Constraints
    ) -> Candidate:
        """A copy of `start`, aligned with the target by contour ICP and scored there."""
        each = replace(start, rotation=start.rotation.copy(), placement=start.placement.copy())
        radius = self.evidence.radius
        # No kernel is narrower than the mask is thick, unless that exceeds a twentieth of its radius.
        pixels = np.maximum(
            np.array(kernel_widths, float) * radius, min(self.evidence.thickness, 0.05 * radius)
        )
        mesh = self.shape.coarse if target is self._coarse else self.shape.fine
        each.iou, each.line_agreement = align_contours(
            mesh, target, constraints, pixels, each.rotation, each.placement
        )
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
