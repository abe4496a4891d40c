"""Decides which superpixels one click adds to a selection, or removes from it.

The method is a softmax over candidate changes, followed by the decision with the best expected IoU. The
inputs are the selection so far, and the candidates from `click_candidates`.

1. Score each candidate by a `Network`. The first click, later adding clicks and removing clicks each have
   their own, and so do objects and parts. A softmax turns the scores into probabilities.
2. Let the candidates vote: each superpixel gets the probability that the click meant it to change.
3. Change the superpixels above a threshold on that. The threshold is the one under which the selection has
   the highest IoU with what the candidates would leave, on average. So a doubtful click makes a small change,
   and does not throw away a good selection.
"""

import numpy as np

from .click_candidates import FEATURES, Candidates, ClickKind, Selection
from .merge_trees import Forest
from .network import Network
from .tree_queries import count_votes, sum_by_class
from .weights import load_weights

Rankers = dict[ClickKind, Network]
OBJECT_RANKERS, PART_RANKERS = (
    {kind: Network.from_json(load_weights(model)[kind], names) for kind, names in FEATURES.items()}
    for model in ("objects", "parts")
)
BLOCKED_PENALTY = 3  # the exponent of a candidate's free share: what is labelled is not what is asked for
GROW_STEP = 0.6  # what one step of `grow` adds to a score, for each unit of the change's log area
THRESHOLDS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98])
NEGLIGIBLE = 1e-3  # of the likeliest candidate's probability
CONFIDENCE = 1.5  # a factor on the scores, which the ridge penalty of their fit leaves too close together


def after_click(
    forest: Forest,
    areas: np.ndarray,
    selection: Selection,
    candidates: Candidates,
    rankers: Rankers,
    grow: int = 0,
) -> Selection:
    """`areas` are the superpixels'."""
    (selected, before), removing = selection, candidates.kind == "remove"
    scores = CONFIDENCE * rankers[candidates.kind](candidates.features) + BLOCKED_PENALTY * np.log(
        candidates.free_shares.clip(1e-4)
    )
    scores += GROW_STEP * (-grow if removing else grow) * np.log(candidates.areas + 0.002)
    shares = np.exp(scores - scores.max())
    likely = shares > NEGLIGIBLE
    shares = shares[likely] / shares[likely].sum()
    nodes = (
        forest.order,
        forest.spans,
        candidates.trees[likely],
        candidates.nodes[likely],
        candidates.inverted[likely],
    )
    votes = count_votes(*nodes, shares).clip(0, 1) * (selected == removing)

    # Column k is about changing the superpixels whose votes pass more than k thresholds.
    passed, open_areas = THRESHOLDS.searchsorted(votes), areas * (selected == removing)
    common = sum_by_class(*nodes, passed, open_areas)[:, :0:-1].cumsum(axis=1)[:, ::-1]
    changed = np.bincount(passed, open_areas)[:0:-1].cumsum()[::-1]
    either, now = candidates.areas[likely, None] + changed - common, areas @ selected
    ious = (now - either) / np.maximum(now - common, 1e-12) if removing else (now + common) / (now + either)
    changing = passed > np.argmax(shares @ ious)
    return Selection(selected ^ changing, before * (1 - votes) if removing else before + (1 - before) * votes)
