"""A step's pieces, posed together: most are drawn turned as they will be assembled, and twins alike."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from .keypoints import Pose
from .priors import holding
from .search import Candidate, Search
from .shape import Shape

SUPPORT = 0.08  # a piece gives up this much IoU to be turned like the others
FIRMNESS = 0.6
# A symmetric piece's pose tells the viewpoint only up to such half turns.
HALF_TURNS = [np.diag(signs) for signs in ((1.0, 1, 1), (1.0, -1, -1), (-1.0, 1, -1), (-1.0, -1, 1))]


@dataclass
class Member:
    search: Search
    known: Candidate | None = None  # then it is not searched for, but guides the others


def pose_together(members: list[Member], report: Callable[[int], None] = lambda _: None) -> list[list[Pose]]:
    """The best few for each member; none if it is known or nothing fits. It reports how many are done."""
    found = [[member.known] if member.known else [] for member in members]
    for done, i in enumerate(i for i, member in enumerate(members) if not member.known):
        report(done)
        found[i] = members[i].search.candidates()
    posed = [i for i in range(len(members)) if found[i] and found[i][0].iou]
    agreeing = _shared_view([members[i] for i in posed], [found[i] for i in posed])
    for position, each in agreeing.items():
        found[posed[position]].insert(0, each)
    for i in (i for position, i in enumerate(posed) if position not in agreeing and not members[i].known):
        search, twins = members[i].search, [k for k in posed if k != i]
        turns = [
            found[k][0].turn @ way for k in twins for way in _ways_onto(search.shape, members[k].search.shape)
        ]
        tried = [search.turned(turn, holding(turn, FIRMNESS)) for turn in turns[:16]]
        if best := max(tried, key=lambda each: each.merit, default=None):
            found[i].append(replace(search.closely(best, holding(best.turn, FIRMNESS)), support=SUPPORT / 2))
    return [
        member.search.offer(candidates) if not member.known else []
        for member, candidates in zip(members, found, strict=True)
    ]


def _shared_view(members: list[Member], found: list[list[Candidate]]) -> dict[int, Candidate]:
    """Takes the turn that most pieces fit nearly as well as their best. Gives those pieces' candidates."""
    # A piece with breadth and depth tells the viewpoint best, and a person's pose better still.
    telling = sorted(
        range(len(members)),
        key=lambda i: (
            not members[i].known,
            -np.linalg.eigvalsh(members[i].search.shape.spread)[1] * members[i].search.shape.size ** 2,
        ),
    )
    views = [
        each.turn @ half
        for i in telling[:3]
        for each in members[i].search.distinct(found[i], 2)
        for half in HALF_TURNS
    ]
    best: dict[int, Candidate] = {}
    most, bests = (
        0.0,
        [each.search.roughly(own[0], ()).merit for each, own in zip(members, found, strict=True)],
    )
    for view in views if len(members) > 1 else ():
        gains, tried = {}, {}
        for i, member in enumerate(members):
            if member.known:
                gains[i] = 2 * SUPPORT * (1 - member.search.shape.difference(found[i][0].turn, view) / 0.04)
            else:
                tried[i] = member.search.turned(view, holding(view, FIRMNESS))
                strain = FIRMNESS * ((tried[i].turn - view) ** 2).sum() / 2
                gains[i] = tried[i].merit - strain + SUPPORT - bests[i]
        gains = {i: gain for i, gain in gains.items() if gain > 0}
        if len(gains) > 1 and sum(gains.values()) > most:
            most, best, chosen = sum(gains.values()), {i: tried[i] for i in gains if i in tried}, view
    return {
        i: replace(members[i].search.closely(each, holding(chosen, FIRMNESS)), support=SUPPORT)
        for i, each in best.items()
    }


def _ways_onto(shape: Shape, other: Shape) -> Iterator[np.ndarray]:
    """Turns that may take a shape onto its twin. There are none if the two differ in size or spread."""
    (ours, our_axes), (theirs, their_axes) = (
        np.linalg.eigh(each.spread * each.size**2) for each in (shape, other)
    )
    if np.allclose(np.sqrt(np.abs(ours)), np.sqrt(np.abs(theirs)), 0.04, 1e-3 * shape.size):
        for half in HALF_TURNS:
            turn = their_axes @ half @ our_axes.T
            yield turn * np.sign(np.linalg.det(turn))
