"""Fits one of the models in `annotator/geometry/segmentation/weights.json`.

    python -m benchmarks.fitting segment_merge | objects | parts  [--write | --held-out]

A fit is seeded and does not start from the shipped weights. The command says if it gave them again, which
it may not on another machine.
After new weights for `segment_merge`, fit the other two again, since they use segments.
"""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from annotator.geometry import ClickSelector
from annotator.geometry.segmentation.click_model import Rankers
from annotator.geometry.segmentation.network import Network
from annotator.geometry.segmentation.weights import WEIGHTS_FILE, load_weights
from tests.harness.real_furniture import CATEGORIES
from tests.harness.room import room

from .. import casual, clicks
from ..figures import Figure
from . import training_data
from .clicks import fit_smart_select
from .segments import fit_merge_weights

OBJECT_SESSIONS, PART_SESSIONS = (2, 6, 4, 2, 1, 1, 1), (3, 4, 4, 1)  # the clicks of each on one thing
HALVES = (range(1, 34, 2), range(2, 34, 2))  # of the room's objects
FURNITURE_HALVES = (("cab1r", "coffeemachine_2r", "mac_1r"), ("cab_1r_1p", "microwave"))


def fit(model: str) -> dict[str, Any]:
    if model == "segment_merge":
        return fit_merge_weights(training_data.rooms_with_plates())._asdict()
    if model == "objects":
        real, kitchen = training_data.rooms()
        boundary, rankers = fit_smart_select([*real, kitchen], OBJECT_SESSIONS)
    else:
        examples = [*training_data.made_furniture(), *training_data.real_furniture(CATEGORIES)]
        boundary, rankers = fit_smart_select(examples, PART_SESSIONS)
    return {"boundary": boundary.to_json()} | {kind: each.to_json() for kind, each in rankers.items()}


def held_out(model: str) -> Iterator[Figure]:
    """Scores each half of the real objects with weights that were fitted without it."""
    if model == "segment_merge":
        scans = training_data.rooms_with_plates()
        ious = [
            scans[0].ious(fit_merge_weights([each.without(half) for each in scans]))[1, half]
            for half in HALVES
        ]
        yield Figure("The room's objects: mean IoU at the second level", np.concatenate(ious).mean())
    elif model == "objects":
        (real, kitchen), (mesh, labels), cases = training_data.rooms(), room(), []
        for half in HALVES:
            fitted = fit_smart_select([*(each.without(half) for each in real), kitchen], OBJECT_SESSIONS)
            cases.append((_using(ClickSelector(mesh), *fitted), [labels == each for each in half]))
        yield from casual.of_objects(cases)
        yield from clicks.of_objects(cases)
    else:
        made, fits = list(training_data.made_furniture()), dict[str, tuple[Network, Rankers]]()
        for scored, fitted_on in (FURNITURE_HALVES, FURNITURE_HALVES[::-1]):
            fits |= dict.fromkeys(
                scored, fit_smart_select([*made, *training_data.real_furniture(fitted_on)], PART_SESSIONS)
            )
        yield from casual.of_furniture(
            lambda name, mesh: _using(ClickSelector(mesh, parts=True), *fits[name])
        )


def _using(selector: ClickSelector, boundary: Network, rankers: Rankers) -> ClickSelector:
    selector.boundary, selector.rankers = boundary, rankers
    return selector


def write(model: str, weights: dict[str, Any]) -> None:
    document = json.loads(WEIGHTS_FILE.read_bytes())
    document["models"][model]["weights"] = weights
    on_one_line = re.sub(
        r"\[[^][{}]*\]", lambda found: json.dumps(json.loads(found[0])), json.dumps(document, indent=2)
    )
    WEIGHTS_FILE.write_text(on_one_line + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.fitting", description="Fits a model of segmentation."
    )
    parser.add_argument("model", choices=("segment_merge", "objects", "parts"))
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--write", action="store_true", help="put the result in weights.json")
    action.add_argument(
        "--held-out", action="store_true", help="score real objects with fits that leave them out"
    )
    asked = parser.parse_args()
    if asked.held_out:
        for figure in held_out(asked.model):
            print(str(figure).rstrip(), flush=True)
    elif asked.write:
        write(asked.model, fit(asked.model))
    elif fit(asked.model) == load_weights(asked.model):
        print("The fit gives the shipped weights.")
    else:
        sys.exit("The fit differs from the shipped weights. --write replaces them.")


if __name__ == "__main__":
    main()
