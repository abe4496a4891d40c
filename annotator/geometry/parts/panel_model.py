"""Chooses the doors and drawers among a front view's rectangles.

A small neural network, with one hidden layer, scores each rectangle from its own features. A second one
scores the best of them again, knowing how the others scored: fronts lie edge to edge, repeat in size, and do
not hold other fronts. The best are then taken greedily, as long as they do not overlap. `weights.json` says
what the networks were fitted on.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import scipy

from .front_view import FrontView
from .rectangles import Rectangles, find_rectangles

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
LEAST_SCORE = 0.2  # from 0 to 1
MOST_IN_CONTEXT, MOST_KEPT = 900, 4000
OF_THE_REST = 0.1  # the factor on the first score of those that are not scored again
ALIGNED = 0.035  # metres by which two edges or sizes may differ and be the same
MOST_OVERLAP = 0.15  # of the smaller of two rectangles; they may share a thick seam


@dataclass(frozen=True, eq=False)
class Network:
    names: list[str]
    hidden: np.ndarray  # (features, units)
    biases: np.ndarray
    output: np.ndarray
    output_bias: float

    def scores(self, features: dict[str, np.ndarray]) -> np.ndarray:
        inputs = np.array([features[name] for name in self.names], np.float32).T
        return scipy.special.expit(
            (inputs @ self.hidden + self.biases).clip(0) @ self.output + self.output_bias
        )


@cache
def fitted_network(name: str) -> Network:
    stored = json.loads(WEIGHTS_FILE.read_bytes())[name]
    rows = list(stored["hidden"].values()), stored["biases"], stored["output"]
    hidden, biases, output = (np.array(each, np.float32) for each in rows)
    return Network(list(stored["hidden"]), hidden, biases, output, stored["output_bias"])


def score_rectangles(view: FrontView) -> tuple[np.ndarray, np.ndarray]:
    """Each one's left, bottom, right and top in metres, and its score."""
    every, alone = find_rectangles(view), fitted_network("alone")
    best, first_scores = in_context(every, alone), alone.scores(every.features)
    rest = np.argsort(-first_scores)[len(best.bounds) : MOST_KEPT]
    scores = fitted_network("in_context").scores(best.features)
    return np.vstack([best.bounds, every.bounds[rest]]), np.append(scores, OF_THE_REST * first_scores[rest])


def in_context(rectangles: Rectangles, network: Network) -> Rectangles:
    """The best by that network, with features that say how they lie among the others."""
    scores = network.scores(rectangles.features)
    best = np.argsort(-scores)[: min(MOST_IN_CONTEXT, 100 + (scores > 0.03).sum())]
    bounds, scores = rectangles.bounds[best].astype(np.float32), scores[best]
    shared, own = shared_areas(bounds[:, None], bounds), areas(bounds)
    covers, covered = shared / own, shared / own[:, None]  # at [i, j]: the share of j in i, and of i in j
    is_apart, is_same = np.maximum(covers, covered) < MOST_OVERLAP, np.minimum(covers, covered) > 0.8
    is_inner = (covers > 0.85) & (covered < 0.8)
    aligned = [np.abs(each[:, None] - each) < ALIGNED for each in bounds.T]
    same_width, same_height = (
        np.abs(each[:, None] - each) < ALIGNED for each in (bounds[:, 2:] - bounds[:, :2]).T
    )
    in_line = aligned[1] & aligned[3], aligned[0] & aligned[2]  # in one row, and in one column
    relations = {
        "same": is_same,
        "rival": ~is_apart & ~is_same,
        "inner": is_inner,
        "outer": is_inner.T,
        "outer_of_like_size": is_inner.T & (covers > 0.45),
        "twin": is_apart & same_width & same_height,
        "as_wide": is_apart & same_width,
        "in_row": is_apart & in_line[0],
        "in_column": is_apart & in_line[1],
    }
    features = {name: values[best] for name, values in rectangles.features.items()}
    features |= {
        f"best_{name}": (related * scores).max(axis=1, initial=0) for name, related in relations.items()
    }
    for k, direction in enumerate(("row", "column")):
        gaps = bounds[:, k] - bounds[:, k + 2, None]
        follows = in_line[k] & (gaps > -ALIGNED) & (gaps < 2 * ALIGNED)
        pieces = is_inner & in_line[k]
        for name, ends in (
            ("neighbour", (follows, follows.T)),
            ("piece", (pieces & aligned[k], pieces & aligned[k + 2])),
        ):
            one, other = ((each * scores).max(axis=1, initial=0) for each in ends)
            features[f"lesser_{name}_in_{direction}"] = np.minimum(one, other)
            features[f"greater_{name}_in_{direction}"] = np.maximum(one, other)
    features |= {
        "score": scores,
        "log_score": np.log(scores + 0.01),
        "best_of_all": scores * 0 + scores.max(initial=0),
    }
    return Rectangles(bounds, features)


def choose(bounds: np.ndarray, scores: np.ndarray) -> list[int]:
    waiting, chosen = np.argsort(-scores)[: (scores >= LEAST_SCORE).sum()], []
    while len(waiting):
        chosen.append(best := int(waiting[0]))
        smaller = np.minimum(areas(bounds[waiting]), areas(bounds[best]))
        waiting = waiting[shared_areas(bounds[waiting], bounds[best]) < MOST_OVERLAP * smaller]
    return chosen


def areas(bounds: np.ndarray) -> np.ndarray:
    return (bounds[..., 2:] - bounds[..., :2]).clip(0).prod(axis=-1)


def shared_areas(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(axis=-1)
