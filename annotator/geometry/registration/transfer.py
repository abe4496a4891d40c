"""Carries labels from one scan of a room to another, by registering each object and part on its own.

The inputs are a labelled source, a target, and the pose that aligns the two rooms. The outputs are a label
for each face of the target, with 0 for none, and a `Fate` for each label: where it went, and how surely.

1. Map the source's colours to the target's lighting, and mark the target's samples that the source does not
   explain. Whatever moved must be among those.
2. Take the objects from largest to smallest, each before its parts. One that scores well in place is still.
3. Otherwise try other poses, refined by ICP: the motions of what has moved already, likely hinges and slides,
   its known joint, and for an object, Hough votes among the unexplained samples. The best must beat staying.
4. What fits nowhere is missing, or unseen if the target never looked there. A part that moved gets a joint.
5. Move the source's samples by their poses, and give each face of the target the label of the nearest.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..articulation.joints import Joint
from ..articulation.two_states import JointFit, joint_of, likely_motions, oddness, opened, pose_of
from ..mesh.triangles import Mesh, unit
from ..segmentation.superpixels import most_common
from ..segmentation.tidying import fill_scraps
from .alignment import SampledScan, align
from .hough import hough_vote
from .icp import (
    ANY,
    UPRIGHT,
    IcpTarget,
    agreement,
    displacement,
    icp,
    levelled,
    residual,
    score,
    scores,
    weighted_by_rarity,
)
from .oriented_points import Grid, Samples, joined

# Thresholds on `icp.score`, which runs from 0 to 1.
IN_PLACE = 0.88  # a body that matches this well where it stood is not looked for elsewhere
FOUND, BETTER = 0.45, 0.08  # how well it must match elsewhere, and by how much more than in place
CERTAIN = 0.8  # replaces FOUND if it is built in, or the target never looked where it was
GONE = 0.2  # below this, a body that is found nowhere else is missing or unseen
AMBIGUOUS = 0.08  # a distant pose that comes this close to the best makes the result ambiguous
LEAST_NOVELTY = 0.35  # the share of a pose's gain in score that must come from unexplained samples
UNEXPLAINED = 0.3  # a sample of the target is unexplained while its agreement with the source is below this
SHELL_SHARE, SHELL_AREA = 0.6, 0.8  # a label with this share on the shell, and this many m², never moves
DISTINCTIVE_AREA = 0.05  # m²; a smaller thing fits by chance, so it is sought only if it has left its place
LONGEST_SLIDE = 0.8  # metres that any part may travel; a large one may go twice its size
STILL = 0.025  # metres; less than this is the scanners' drift
SAME_MOTION = 0.04  # metres; two parts whose poses differ by less move together
REACH = 0.04  # metres from a labelled surface within which a face takes its label
DOOR_THICKNESS = 0.06  # metres
COLOR_SCALE = np.array([0.45, 0.14, 0.14])  # the least that a surface's log colour differs between two scans


@dataclass
class LabelRelations:
    """What is known of the labels besides their faces."""

    owners: dict[int, int] = field(default_factory=dict)  # each part's object
    bases: dict[int, int] = field(default_factory=dict)  # what a part rides on, if that is another part
    joints: dict[int, Joint] = field(default_factory=dict)
    fixed: set[int] = field(default_factory=set)  # objects that are built in

    def carrier(self, part: int) -> int:
        return self.bases.get(part, self.owners[part])

    def riders(self, label: int) -> list[int]:
        """The label and all that moves with it, each after its carrier."""
        direct = [part for part in self.owners if self.carrier(part) == label]
        return [label, *(each for part in direct for each in self.riders(part))]


@dataclass
class Fate:
    """What became of one label."""

    pose: np.ndarray  # from the source to the target
    status: Literal["still", "moved", "missing", "unseen"] = "still"  # moved: against its carrier
    match: float = 1.0  # the share of it that was found
    displacement: float = 0.0  # metres
    ambiguous: bool = False  # it fits about as well somewhere else
    joint: JointFit | None = None  # in the target


@dataclass
class Transfer:
    labels: np.ndarray
    fates: dict[int, Fate]


def transfer_labels(source: Mesh, labels: np.ndarray, target: Mesh) -> np.ndarray:
    """A label per face of the target, 0 for none. All are 0 if the two are not scans of one room."""
    labels = np.asarray(labels)
    if labels.shape != (len(source.faces),):
        raise ValueError("labels must hold one entry for each face of the source")
    names, numbers = np.unique(np.append(labels, 0), return_inverse=True)
    order = np.argsort(names != 0, kind="stable")
    before, after = SampledScan(source, np.argsort(order)[numbers[:-1]]), SampledScan(target)
    fit = align(before, after)
    if not fit.same_room:
        return np.zeros(len(target.faces), names.dtype)
    return names[order][carry(before, after, fit.matrix).labels]


def carry(
    source: SampledScan,
    target: SampledScan,
    matrix: np.ndarray,
    relations: LabelRelations | None = None,
    report: Callable[[float], None] = lambda share: None,
    only: int | None = None,
) -> Transfer:
    """`matrix` lays the source over the target. With `only`, just that object is followed."""
    search = _Search(source, target, matrix, relations or LabelRelations())
    objects = [label for label in search.objects() if only in (None, label)]
    for done, label in enumerate(objects):
        report(done / len(objects))
        search.follow_object(label)
    labels = search.paint()
    return Transfer(
        labels, {label: replace(fate, pose=fate.pose @ matrix) for label, fate in search.fates.items()}
    )


def _match_lighting(
    before: Samples, after: Samples, pairs: tuple[Samples, Samples]
) -> tuple[Samples, Samples]:
    """Both with colours in the light of `after`, scaled so that one surface differs by about 1.

    `pairs` are samples of the two at the same places, from which a gain and an offset are estimated.
    """
    old, new = (each.colors for each in pairs)
    if len(old) < 20 or not old.any() or not new.any():
        before, after = (replace(each, colors=np.zeros(each.colors.shape)) for each in (before, after))
        return before, after
    spreads = [np.diff(np.quantile(each, (0.1, 0.9), axis=0), axis=0)[0] + 0.05 for each in (old, new)]
    gain = spreads[1] / spreads[0]
    offset = np.median(new - old * gain, axis=0)
    scale = np.maximum(4 * np.median(np.abs(new - old * gain - offset), axis=0), COLOR_SCALE)
    relit = before.colors * gain + offset
    return replace(before, colors=relit / scale), replace(after, colors=after.colors / scale)


class _Search:
    """The state of one transfer. Everything here is in the target's frame."""

    def __init__(
        self, source: SampledScan, target: SampledScan, matrix: np.ndarray, relations: LabelRelations
    ) -> None:
        self.target, self.relations = target, relations
        self.joints = {label: joint.transformed(matrix) for label, joint in relations.joints.items()}
        before = source.dense.moved(matrix)
        probes, counterparts = before.few(20_000).thinned(0.002), target.dense.thinned(0.02)
        found = Grid(counterparts, 0.02).match(probes, 0.8, 0)
        pairs = probes[found >= 0], counterparts[found[found >= 0]]
        self.before, self.after = _match_lighting(before, target.dense, pairs)
        self.icp_target = IcpTarget.of(self.after)
        self.thin = self.before.thinned(0.02)
        # What the target shows that nothing in the source accounts for yet.
        self.is_unexplained = agreement(self.icp_target.fine.samples, Grid(self.thin, 0.035))[0] < UNEXPLAINED
        sparse = source.sparse
        count = max([int(before.labels.max()), *relations.owners, *relations.owners.values()]) + 1
        self.areas = np.bincount(self.thin.labels, self.thin.areas, count)
        on_shell = np.bincount(sparse.labels, sparse.areas * source.on_shell, count)
        self.is_shell = (on_shell > SHELL_SHARE * self.areas) & (self.areas > SHELL_AREA)
        self.fates: dict[int, Fate] = {}

    def objects(self) -> list[int]:
        """The largest first, since small things stand on them."""
        owners = {self.relations.owners.get(label, label) for label in np.flatnonzero(self.areas).tolist()}
        return sorted(owners - {0}, key=lambda label: -self.areas[self.relations.riders(label)].sum())

    def follow_object(self, label: int) -> None:
        """Finds the fate of an object by what is rigid in it, and then of each part from its carrier's."""
        family = self.relations.riders(label)
        jointed = {each for part in family[1:] if part in self.joints for each in self.relations.riders(part)}
        rigid = [each for each in family if each not in jointed]
        if self.areas[label] > 0.25 * self.areas[rigid].sum():
            rigid = [label]  # any of its parts may have moved
        self.fates[label] = self._follow(rigid, np.eye(4)) if self.areas[rigid].any() else Fate(np.eye(4))
        if self.fates[label].status in ("missing", "unseen") and len(rigid) < len(family):
            self.fates[label] = max(
                self.fates[label], self._follow(family, np.eye(4)), key=lambda each: each.match
            )
        for part in family[1:]:
            carrier, riders = self.fates[self.relations.carrier(part)], self.relations.riders(part)
            if carrier.status in ("missing", "unseen") or not self.areas[riders].any():
                self.fates[part] = replace(
                    carrier, joint=None, status="still" if carrier.status == "moved" else carrier.status
                )
            else:
                self.fates[part] = self._follow(riders, carrier.pose)

    def paint(self) -> np.ndarray:
        """A label for each face of the target, from the fates found so far."""
        labels = self.before.labels
        order = np.argsort(labels, kind="stable")
        starts = np.searchsorted(labels[order], np.arange(len(self.areas) + 1))
        pieces = [self.before[order[: starts[1]]]]
        for label, fate in self.fates.items():
            if fate.status != "missing":
                pieces.append(self.before[order[starts[label] : starts[label + 1]]].moved(fate.pose))
        placed = joined(pieces)
        if len(placed) == 0:
            return np.zeros(len(self.target.mesh.faces), np.int64)
        nearest = Grid(placed, REACH / 2).match(self.after, 0.0, 0.1)
        unsure = np.flatnonzero(nearest < 0)
        nearest[unsure] = Grid(placed, REACH).match(self.after[unsure], 0.6, 0.1)
        # Counted from 1, so that a face with no match differs from one that matches an unlabelled face.
        found = np.where(nearest >= 0, placed.labels[nearest] + 1, 0)
        for label, fate in self.fates.items():
            if fate.status == "moved" and fate.joint:
                hidden = np.flatnonzero(found == 0)
                found[hidden[self._was_hidden(label, fate.joint, self.after.points[hidden])]] = label + 1
        filled = fill_scraps(
            self.target.mesh,
            most_common(self.target.faces, found, self.after.areas, len(self.target.mesh.faces)),
            0.002,
        )
        return np.maximum(filled - 1, 0)

    def _follow(self, labels: list[int], start: np.ndarray) -> Fate:
        """Finds the first of the labels, with the help of the others, which move with it."""
        label, fine = labels[0], self.icp_target.fine
        whole = self.thin[np.isin(self.thin.labels, labels)]
        body = weighted_by_rarity(whole.few(500))
        # What lies beyond the target's edge says nothing about whether it has moved.
        is_in_view = self.target.covers(body.moved(start).points)
        was_looked_at = bool(is_in_view.mean() > 0.5)
        shown = body[is_in_view] if is_in_view.mean() > 0.25 else body
        pose, match = start, score(shown, fine, start)
        if match < IN_PLACE:
            nudged = icp(shown, fine, start, UPRIGHT)
            if (
                displacement(body, nudged, start) < STILL
                and (better := score(shown, fine, nudged)) > match + 0.05
            ):
                pose, match = nudged, better
        fate = Fate(pose, match=match)
        if match < IN_PLACE and not self.is_shell[label] and (was_looked_at or whole.area > DISTINCTIVE_AREA):
            # A handle is not loose just because its door was found a little off.
            is_attached = label in self.relations.bases and label not in self.joints
            least = CERTAIN if is_attached or label in self.relations.fixed or not was_looked_at else FOUND
            fate = self._search_elsewhere(label, body, start, match, least) or fate
        if fate.status == "moved":
            body = weighted_by_rarity(whole.few(3000))
            fate.pose = icp(body, fine, fate.pose, ANY, 20)
            # Most things stay upright, and their boxes should not lean by a fraction of a degree.
            level = icp(body, fine, levelled(fate.pose, whole.centre), UPRIGHT)
            fate.pose = level if score(body, fine, level) > score(body, fine, fate.pose) - 0.02 else fate.pose
            left = np.flatnonzero(self.is_unexplained)
            placed = Grid(whole.moved(fate.pose), 0.035)
            self.is_unexplained[left] = agreement(fine.samples[left], placed)[0] < UNEXPLAINED
        elif match < GONE and not self.is_shell[label]:
            seen = self.icp_target.coarse.match(body.moved(start), -1, 0) >= 0
            # What it stood on or against is still there, unless this scan never looked.
            fate.status = "missing" if seen.any() and was_looked_at else "unseen"
        if label in self.relations.owners and fate.status in ("still", "moved"):
            fate.joint = self._joint(label, whole.moved(start), start, fate)
        return fate

    def _search_elsewhere(
        self, label: int, body: Samples, start: np.ndarray, match: float, least: float
    ) -> Fate | None:
        """The best other pose that scores over `least`, if any. `match` is the score at `start`."""
        icp_target, here = self.icp_target, body.moved(start)
        is_part = label in self.relations.owners
        tried = [fate.pose @ np.linalg.inv(start) for fate in self.fates.values() if fate.status == "moved"]
        tried = [pose for pose in tried if score(here, icp_target.coarse, pose) > FOUND]
        tried += icp_target.settle_promising(here, [np.eye(4), *likely_motions(here, icp_target.coarse, 4)])
        if label in self.joints:
            tried.append(self._fit_joint_state(self.joints[label].transformed(start), here)[0])
        if not is_part:
            unexplained = icp_target.fine.samples[self.is_unexplained].thinned(0.035).few(30_000)
            starts = hough_vote(here.few(200), unexplained, 0.05, 36, 10)
            tried += [
                icp(here, icp_target.fine, pose)
                for pose in icp_target.settle_promising(here, starts, UPRIGHT)
            ]

        longest = max(LONGEST_SLIDE, 2 * here.diagonal) if is_part else np.inf
        ranked = []
        for pose in tried:
            agrees, found = agreement(here.moved(pose), icp_target.fine)
            fit, novelty = here.areas @ agrees, here.areas @ (agrees * self.is_unexplained[found])
            distance = displacement(here, pose)
            # Novelty rules out an identical object that never moved, and the wall that a flat thing fits.
            if (
                fit > max(least, match + BETTER)
                and novelty > LEAST_NOVELTY * (fit - match)
                and STILL / 2 < distance < longest
            ):
                joint = joint_of(pose, here)
                penalty = oddness(joint, here) + displacement(here, pose, pose_of(joint))
                ranked.append(
                    (fit - 0.02 * distance - (penalty if is_part else min(penalty, 0.03)), fit, pose)
                )
        if not ranked:
            return None
        ranked.sort(key=lambda each: -each[0])
        merit, fit, pose = ranked[0]
        close = [
            each.mean(axis=0)
            for each in (here.moved(p).points for m, _, p in ranked if m > merit - AMBIGUOUS)
        ]
        ambiguous = bool(np.linalg.norm(close - close[0], axis=1).max() > 0.5 * here.diagonal)
        return Fate(pose @ start, "moved", float(fit), displacement(here, pose), ambiguous)

    def _fit_joint_state(self, joint: Joint, part: Samples) -> tuple[np.ndarray, float]:
        """The motion of a known joint that fits best, and its state, by a coarse-to-fine grid search."""
        spare = 0.6 if joint.kind == "rotation" else 0.2  # radians or metres beyond the limits
        values = np.linspace(joint.limits[0] - spare, joint.limits[1] + spare, 80)
        for grid in (self.icp_target.coarse, self.icp_target.fine, self.icp_target.fine):
            fits = scores(part.few(300), grid, joint.motion(values))
            best, step = float(values[fits.argmax()]), values[1] - values[0]
            values = np.linspace(best - 2 * step, best + 2 * step, 17)
        return joint.motion(best), best

    def _joint(self, label: int, part: Samples, start: np.ndarray, fate: Fate) -> JointFit | None:
        if label in self.joints:
            known = self.joints[label].transformed(start)
            motion, state = (
                (np.eye(4), known.state) if fate.status == "still" else self._fit_joint_state(known, part)
            )
            limits = (min(known.limits[0], state), max(known.limits[1], state))
            joint, first = replace(known, state=state, limits=limits), known.state
        elif fate.status == "moved":
            fitted = joint_of(fate.pose @ np.linalg.inv(start), part)
            motion = pose_of(fitted)
            if any(self._moves_with(other, part, start, fate) for other in self.fates if other != label):
                return None
            base = self.thin[self.thin.labels == self.relations.carrier(label)].moved(start)
            joint, first = opened(fitted, part, base)
        else:
            return None
        fine = self.icp_target.fine
        return JointFit(joint, first, residual(part.moved(motion), fine), score(part, fine, motion))

    def _moves_with(self, other: int, part: Samples, start: np.ndarray, fate: Fate) -> bool:
        """Whether the part moved with another that has a joint, as a handle does with its door."""
        theirs = self.fates[other]
        back = part.moved(np.linalg.inv(start))
        return (
            bool(theirs.joint)
            and theirs.status == "moved"
            and displacement(back, theirs.pose, fate.pose) < SAME_MOTION
        )

    def _was_hidden(self, label: int, fit: JointFit, points: np.ndarray) -> np.ndarray:
        """Which points lie just behind an opened part: the back of a door, or the box of a drawer."""
        part, joint = self.thin[self.thin.labels == label].moved(self.fates[label].pose), fit.joint
        if len(part) < 3:
            return np.zeros(len(points), bool)
        out, depth = unit(part.areas @ part.normals), DOOR_THICKNESS
        drawn = joint.state - fit.other_state
        if joint.kind == "translation" and (joint.axis @ out) * drawn > 0.7 * abs(drawn):
            out, depth = joint.axis * np.sign(drawn), abs(drawn)
        side = unit(np.cross(out, joint.axis if joint.kind == "rotation" else (0, 0, 1)))
        axes = np.array([out, side, np.cross(out, side)])
        low, high = np.quantile(part.points @ axes.T, (0.01, 0.99), axis=0)
        low[0] = min(low[0], np.median(part.points @ out) - depth)
        local = points @ axes.T
        return ((local > low - 0.012) & (local < high + 0.012)).all(axis=1) & side.any()
