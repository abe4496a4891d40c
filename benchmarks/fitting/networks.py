"""Fits a `Network` to any loss on its scores, by L-BFGS with a ridge penalty, from a seeded start."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize

from annotator.geometry.segmentation.network import Network

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # from scores to the value and its gradient


def linear_network(names: Sequence[str], weights: dict[str, float], offset: float = 0.0) -> Network:
    """A model to start from, so that a fit does not depend on the one before it."""
    direct, none = np.array([weights.get(name, 0) for name in names], np.float32), np.zeros(0, np.float32)
    return Network(tuple(names), direct, np.zeros((len(names), 0), np.float32), none, none, offset)


def fit_network(
    names: Sequence[str], features: np.ndarray, loss: Loss, units: int, ridge: float, steps: int = 80
) -> Network:
    """The result is rounded as it is in `weights.json`, so that what is scored is what is shipped."""
    count, means, spreads = (
        len(names),
        features.mean(axis=0, dtype=float),
        features.std(axis=0, dtype=float) + 1e-2,
    )
    inputs = np.ones((count + 1, len(features)), np.float32)  # standardised, with a last row for the biases
    inputs[:count] = ((features - means.astype(np.float32)) / spreads.astype(np.float32)).T

    def split(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The direct weights above those of each hidden unit; and the output weights."""
        return flat[units:].reshape(units + 1, count + 1), flat[:units]

    penalty = np.full((units + 1) * (count + 1) + units, ridge)
    split(penalty)[0][:, count] = 0

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        first, output = split(flat.astype(np.float32))
        layer = first @ inputs
        hidden = np.maximum(layer[1:], 0, out=layer[1:])
        value, slopes = loss(layer[0] + output @ hidden)
        layer[0] = slopes
        by_output = hidden @ layer[0]
        np.multiply(hidden > 0, layer[0], out=hidden)
        by_first = (layer @ inputs.T) * np.append(1, output)[:, None]
        return value + penalty @ flat**2, np.append(by_output, by_first) + 2 * penalty * flat

    start = np.random.default_rng(0).normal(0, 0.15, len(penalty))
    split(start)[0][0] = 0
    first, output = split(
        minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": steps}).x
    )
    weights = (first[:, :count] / spreads).round(3)
    biases = first[:, count] - weights @ means
    exact = Network(tuple(names), weights[0], weights[1:].T, biases[1:], output, biases[0])
    return Network.from_json(exact.to_json(), names)
