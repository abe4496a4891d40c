"""Fits the networks that score a front's rectangles, on generated cabinets alone.

    python -m benchmarks.fit_panels

It rewrites `annotator/geometry/parts/weights.json`.
"""

import json
from collections.abc import Iterable

import numpy as np
import scipy

from annotator.demo.cabinets import random_cabinet
from annotator.demo.cabinets.meshing import OUT
from annotator.geometry.parts.front_view import FrontView, squared_view
from annotator.geometry.parts.panel_model import WEIGHTS_FILE, Network, areas, in_context, shared_areas
from annotator.geometry.parts.rectangles import Rectangles, find_rectangles

FIRST_SEED, CABINETS = 10_000, 900  # tests and benchmarks use lower seeds
UNITS, EPOCHS, BATCH, DECAY = 48, 10, 512, 0.02
IOUS = (0.72, 0.93)  # with a true front: a rectangle's target rises from 0 to 1 between these


def generated_front(seed: int) -> tuple[FrontView, np.ndarray]:
    """With holes where other things hid it, and the bounds of its fronts. An open door is left out."""
    cabinet, random = random_cabinet(seed, open_share=0.12 * (seed % 3 == 0)), np.random.default_rng(seed)
    mesh, design = cabinet.surface.mesh, cabinet.design
    swung = [i for i, bay in enumerate(design.bays) if bay.opened and bay.opens != "drawer"]
    kept = ~np.isin((cabinet.labels - 1) // 2, swung)
    for _ in range(random.poisson(0.7)):
        center = random.uniform(0, 1, 2) ** (1, 2) * design.size[:2] + (0, design.elevation)
        radii = random.uniform(0.05, 0.35, 2) * design.size[:2]
        kept &= np.linalg.norm((mesh.centroids[:, ::2] - center) / radii, random.choice([2, 8]), axis=1) > 1
    view = squared_view(mesh, np.flatnonzero(kept), OUT, cabinet.surface.colors_at)
    bounds = []
    for i, bay in enumerate(design.bays):
        if bay.opens != "shelves" and i not in swung:
            x, z = np.array(bay.bounds[::2]), np.array(bay.bounds[1::2]) + design.elevation
            middles = np.array(
                [[x[0], x.mean(), x[1], x.mean()], [-bay.opened] * 4, [z.mean(), z[0], z.mean(), z[1]]]
            )
            bounds.append((view.axes @ middles)[[0, 1, 0, 1], range(4)])
    return view, np.reshape(bounds, (-1, 4))


def best_ious(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    shared = shared_areas(found[:, None], truth)
    return (shared / (areas(found)[:, None] + areas(truth) - shared)).max(axis=1, initial=0)


def fit(fronts: Iterable[tuple[Rectangles, np.ndarray]], share: float) -> Network:
    """Cross-entropy, minimised by AdamW with a cosine schedule. Noise on the inputs keeps the fit smooth.

    Of the rectangles that match no true front, only a `share` is used.
    """
    random, examples = np.random.default_rng(0), []
    for rectangles, truth in fronts:
        wanted = np.interp(best_ious(rectangles.bounds, truth), IOUS, (0, 1))
        kept = (wanted > 0) | (random.random(len(wanted)) < share)
        examples.append(np.array([*rectangles.features.values(), wanted], np.float32).T[kept])
    inputs, targets = np.hsplit(np.concatenate(examples), [-1])
    targets, mean, spread = targets.ravel(), inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    inputs = (inputs - mean) / spread
    shapes = (len(mean), UNITS), (UNITS,), (UNITS,), (1,)
    weights = [random.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]
    momenta, variances = ([np.zeros_like(each) for each in weights] for _ in range(2))
    steps, noise = (
        EPOCHS * len(inputs) // BATCH,
        random.normal(0, 0.2, (50_000, len(mean))).astype(np.float32),
    )
    for step in range(steps):
        batch, offset = random.integers(len(inputs), size=BATCH), random.integers(len(noise) - BATCH)
        given = inputs[batch] + noise[offset : offset + BATCH]
        hidden = (given @ weights[0] + weights[1]).clip(0)
        errors = (scipy.special.expit(hidden @ weights[2] + weights[3]) - targets[batch]) / BATCH
        back = np.outer(errors, weights[2]) * (hidden > 0)
        gradients = given.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(keepdims=True)
        rate = 0.002 * (1 + np.cos(np.pi * step / steps)) * min(1, step / 100)
        for weight, gradient, momentum, variance in zip(weights, gradients, momenta, variances, strict=True):
            momentum += 0.1 * (gradient - momentum)
            variance += 0.01 * (gradient**2 - variance)
            weight -= rate * (momentum / (np.sqrt(variance) + 1e-8) + DECAY * weight)
    hidden = weights[0] / spread[:, None]
    return Network(
        list(rectangles.features), hidden, weights[1] - mean @ hidden, weights[2], float(weights[3][0])
    )


def as_json(network: Network) -> str:
    """A line for each feature."""

    def rounded(values: np.ndarray) -> str:
        return json.dumps([float(f"{each:.4g}") for each in values], separators=(",", ":"))

    rows = ",\n".join(
        f'"{name}": {rounded(row)}' for name, row in zip(network.names, network.hidden, strict=True)
    )
    rest = f'"biases": {rounded(network.biases)},\n"output": {rounded(network.output)}'
    return f'{{"hidden": {{\n{rows}\n}},\n{rest},\n"output_bias": {network.output_bias:.4g}}}'


def main() -> None:
    fronts = []
    for seed in range(FIRST_SEED, FIRST_SEED + CABINETS):
        view, truth = generated_front(seed)
        found = find_rectangles(view)
        features = {
            name: values.astype(np.float16) for name, values in found.features.items()
        }  # to fit in memory
        fronts.append((Rectangles(found.bounds, features), truth))
    alone = fit(fronts, share=0.1)
    second = fit(((in_context(rectangles, alone), truth) for rectangles, truth in fronts), share=1)
    WEIGHTS_FILE.write_text(f"""{{
"fitted_on": "{CABINETS} cabinets from annotator.demo.cabinets, and no real scan",
"terms": "MIT, as the rest of Joinery",
"command": "python -m benchmarks.fit_panels",
"alone": {as_json(alone)},
"in_context": {as_json(second)}
}}
""")


if __name__ == "__main__":
    main()
