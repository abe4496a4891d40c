import json

import numpy as np

from annotator.geometry.segmentation.boundaries import FEATURES, OBJECT_BOUNDARY
from annotator.geometry.segmentation.network import Network
from annotator.geometry.segmentation.weights import WEIGHTS_FILE, load_weights
from benchmarks.fitting.networks import fit_network


def test_every_set_of_weights_credits_what_it_was_fitted_on():
    document = json.loads(WEIGHTS_FILE.read_bytes())
    for model in document["models"].values():
        sources = [document["training_data"][name] for name in model["fitted_on"]]
        assert sources
        assert all(source["credit"] and source["terms"] for source in sources)


def test_weights_are_matched_to_features_by_name():
    stored = load_weights("objects")["boundary"]
    shuffled = stored | {"by_feature": dict(reversed(stored["by_feature"].items()))}
    features = np.random.default_rng(0).random((5, len(FEATURES)), np.float32)
    assert set(stored["by_feature"]) == set(FEATURES)
    assert (Network.from_json(shuffled, FEATURES)(features) == OBJECT_BOUNDARY(features)).all()


def test_a_fit_repeats_itself_and_learns_what_no_line_can():
    features = np.random.default_rng(0).uniform(3, 5, (400, 2)).astype(np.float32)
    truth = np.abs(features[:, 0] - features[:, 1])

    def loss(scores):
        return np.mean((scores - truth) ** 2), 2 * (scores - truth) / len(truth)

    first, second = (fit_network(("a", "b"), features, loss, 4, 1e-5) for _ in range(2))
    assert first.to_json() == second.to_json()
    assert np.abs(first(features) - truth).max() < 0.05
