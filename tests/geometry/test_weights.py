import json

import numpy as np

from annotator.geometry import ClickSelector
from annotator.geometry.segmentation.boundaries import PairFeatures, in_column_order
from annotator.geometry.segmentation.click_model import Selection
from annotator.geometry.segmentation.weights import WEIGHTS_FILE, load_weights
from tests.harness.meshes import sheet


def test_every_set_of_weights_credits_what_it_was_fitted_on():
    document = json.loads(WEIGHTS_FILE.read_bytes())
    for model in document["models"].values():
        sources = [document["training_data"][name] for name in model["fitted_on"]]
        assert sources
        assert all(source["credit"] and source["terms"] for source in sources)


def test_boundary_weights_are_matched_to_features_by_name():
    for weights in map(load_weights, ("object_boundary", "part_boundary")):
        assert set(weights) == set(PairFeatures._fields)
        assert (in_column_order(dict(reversed(weights.items()))) == in_column_order(weights)).all()


def test_click_weights_are_matched_to_features_by_name():
    model = ClickSelector(sheet((0, 0, 0), (1, 0, 0), (0, 1, 0))).model
    empty = Selection.empty(len(model.graph))
    candidates = model.candidates(empty, (0, True), [], np.zeros(len(model.graph)))
    assert all(set(weights) == set(candidates.features) for weights in model.weights.values())
    belief = model.apply(empty, candidates).belief
    model.weights = {kind: dict(reversed(weights.items())) for kind, weights in model.weights.items()}
    assert (model.apply(empty, candidates).belief == belief).all()
