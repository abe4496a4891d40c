"""Poses the pieces of one step together, by a vote on a rotation that they share.

All pieces are modelled in the assembled object's axes, and a manual mostly draws them oriented as they
will be assembled. So most have the same rotation, which settles cases that one silhouette leaves open.

1. Search for each piece alone (`search`), unless its pose is known.
2. Take trial rotations from the three most informative pieces, and fit every piece with each.
3. A piece votes for a rotation if it scores within `AGREEMENT_BONUS` of its own best there. The rotation
   with the greatest total gain wins, if two pieces or more voted for it. Each voter gains a candidate with
   that rotation and the bonus.
4. Each other piece tries to look like its twins, the pieces of the same shape, for half the bonus.
5. A rod's outline hardly shows how it tilts towards the viewer. So each slender piece also tries the
   rotation of the broadest one, for a larger bonus.
6. Each piece offers its best poses, as it would alone.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from .keypoints import Pose
from .priors import rotation_prior
from .search import Candidate, Search, best_first
from .shape import Shape

AGREEMENT_BONUS = 0.08  # the IoU that a piece may give up to share the others' rotation; half for a twin's
SHARED_STIFFNESS = 0.6  # of the prior towards a shared rotation, in IoU per squared radian
ROD_BONUS, ROD_STIFFNESS = 0.22, 4  # the same two for a rod
ROD_BREADTH = 0.06  # of its diagonal
KNOWN_DISTANCE = 0.04  # diagonals; a known pose votes for rotations within this chamfer distance of its own
TWIN_TOLERANCE = 0.04  # twins' extents along their principal axes differ by less than this share
MAX_TWIN_ROTATIONS = 16  # tried for one piece
# The identity, and 180 degrees about each axis. A symmetric piece's pose gives the view only up to these.
AXIS_FLIPS = [np.diag(signs) for signs in ((1.0, 1, 1), (1.0, -1, -1), (-1.0, 1, -1), (-1.0, -1, 1))]


@dataclass
class Member:
    search: Search
    known: Candidate | None = None  # a saved pose; the piece is then not searched for, but guides the others


def pose_together(members: list[Member], report: Callable[[int], None] = lambda _: None) -> list[list[Pose]]:
    """The best few poses for each member; none if it is known or nothing fits.

    `report` is called before each search, with the number of pieces searched so far.
    """
    found = [[member.known] if member.known else [] for member in members]
    for done, i in enumerate(i for i, member in enumerate(members) if not member.known):
        report(done)
        found[i] = members[i].search.candidates()
    posed = [i for i in range(len(members)) if found[i] and found[i][0].iou]
    agreeing = _shared_rotation([members[i] for i in posed], [found[i] for i in posed])
    for position, each in agreeing.items():
        found[posed[position]].insert(0, each)
    for i in (i for position, i in enumerate(posed) if position not in agreeing and not members[i].known):
        search, twins = members[i].search, [k for k in posed if k != i]
        rotations = [
            found[k][0].rotation @ mapping
            for k in twins
            for mapping in _rotations_onto_twin(search.shape, members[k].search.shape)
        ]
        tried = [
            search.from_rotation(rotation, rotation_prior(rotation, SHARED_STIFFNESS))
            for rotation in rotations[:MAX_TWIN_ROTATIONS]
        ]
        if best := max(tried, key=lambda each: each.score, default=None):
            found[i].append(
                replace(
                    search.align_fine(best, rotation_prior(best.rotation, SHARED_STIFFNESS)),
                    agreement_bonus=AGREEMENT_BONUS / 2,
                )
            )
    if posed:
        leader = max(posed, key=lambda i: _breadth(members[i].search.shape))
        view = best_first(found[leader])[0]
        for i in (
            i for i in posed if i != leader and not members[i].known and _is_rod(members[i].search.shape)
        ):
            search, prior = members[i].search, view.prior(ROD_STIFFNESS)
            alike = search.align_fine(search.from_rotation(view.rotation, prior), prior)
            found[i].append(replace(alike, agreement_bonus=ROD_BONUS))
    return [
        member.search.offer(candidates) if not member.known else []
        for member, candidates in zip(members, found, strict=True)
    ]


def _shared_rotation(members: list[Member], found: list[list[Candidate]]) -> dict[int, Candidate]:
    """Steps 2 and 3. Returns the voters' new candidates, by their index in `members`."""
    # Known poses come first, then the broadest pieces: a rod says little about the view.
    informative = sorted(
        range(len(members)),
        key=lambda i: (not members[i].known, -_breadth(members[i].search.shape)),
    )
    views = [
        each.rotation @ flip
        for i in informative[:3]
        for each in members[i].search.distinct(found[i], 2)
        for flip in AXIS_FLIPS
    ]
    best: dict[int, Candidate] = {}
    best_gain = 0.0
    # Scored again at low resolution, as the trials below are.
    own_scores = [
        each.search.align_coarse(own[0], ()).score for each, own in zip(members, found, strict=True)
    ]
    for view in views if len(members) > 1 else ():
        gains, tried = {}, {}
        for i, member in enumerate(members):
            if member.known:
                gains[i] = (
                    2
                    * AGREEMENT_BONUS
                    * (1 - member.search.shape.difference(found[i][0].rotation, view) / KNOWN_DISTANCE)
                )
            else:
                tried[i] = member.search.from_rotation(view, rotation_prior(view, SHARED_STIFFNESS))
                prior_cost = SHARED_STIFFNESS * ((tried[i].rotation - view) ** 2).sum() / 2
                gains[i] = tried[i].score - prior_cost + AGREEMENT_BONUS - own_scores[i]
        gains = {i: gain for i, gain in gains.items() if gain > 0}
        if len(gains) > 1 and sum(gains.values()) > best_gain:
            best_gain, best, chosen = sum(gains.values()), {i: tried[i] for i in gains if i in tried}, view
    return {
        i: replace(
            members[i].search.align_fine(each, rotation_prior(chosen, SHARED_STIFFNESS)),
            agreement_bonus=AGREEMENT_BONUS,
        )
        for i, each in best.items()
    }


def _breadth(shape: Shape) -> float:
    """Its standard deviation along its second principal axis."""
    return float(np.sqrt(abs(np.linalg.eigvalsh(shape.covariance)[1])) * shape.size)


def _is_rod(shape: Shape) -> bool:
    return _breadth(shape) < ROD_BREADTH * shape.size


def _rotations_onto_twin(shape: Shape, other: Shape) -> Iterator[np.ndarray]:
    """The rotations that take one shape's principal axes onto another's; none if their extents differ."""
    (ours, our_axes), (theirs, their_axes) = (
        np.linalg.eigh(each.covariance * each.size**2) for each in (shape, other)
    )
    if np.allclose(np.sqrt(np.abs(ours)), np.sqrt(np.abs(theirs)), TWIN_TOLERANCE, 1e-3 * shape.size):
        for flip in AXIS_FLIPS:
            rotation = their_axes @ flip @ our_axes.T
            yield rotation * np.sign(np.linalg.det(rotation))
