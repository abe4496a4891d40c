"""The form of smart select's fitted models: a linear function of named features, plus one small hidden layer.

The score of features x is `x @ direct + max(x @ hidden + bias, 0) @ output + offset`. The weights are in
`weights.json`, which also says what each model was fitted on. `benchmarks/fitting` fits them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Network:
    names: tuple[str, ...]  # of the features, in column order
    direct: np.ndarray  # (features,)
    hidden: np.ndarray  # (features, units)
    bias: np.ndarray  # (units,)
    output: np.ndarray  # (units,)
    offset: float

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """A score for each row."""
        return features @ self.direct + self._units(features) @ self.output + self.offset

    def _units(self, features: np.ndarray) -> np.ndarray:
        units = features @ self.hidden
        units += self.bias
        return np.maximum(units, 0, out=units)

    def perturbed(self, random: np.random.Generator, spread: float) -> Network:
        """With each direct and output weight multiplied by a log-normal factor."""
        direct, output = (
            (each * random.lognormal(0, spread, len(each))).astype(np.float32)
            for each in (self.direct, self.output)
        )
        return replace(self, direct=direct, output=output)

    def to_json(self) -> dict[str, Any]:
        """A feature's list has its direct weight, and then its weight in each hidden unit."""

        def rounded(values: np.ndarray) -> list[float]:
            return [round(each, 3) + 0.0 for each in values.tolist()]

        rows = np.column_stack([self.direct, self.hidden])
        return {
            "by_feature": dict(zip(self.names, map(rounded, rows), strict=True)),
            "bias": rounded(self.bias),
            "output": rounded(self.output),
            "offset": round(float(self.offset), 3),
        }

    @staticmethod
    def from_json(stored: dict[str, Any], names: Sequence[str]) -> Network:
        """Weights are matched to the features by name, so the order in the file does not matter."""
        rows = np.array([stored["by_feature"][name] for name in names], np.float32)
        bias, output = (np.array(stored[key], np.float32) for key in ("bias", "output"))
        return Network(tuple(names), rows[:, 0].copy(), rows[:, 1:].copy(), bias, output, stored["offset"])
