"""Fits the networks that score a front's rectangles, on generated cabinets alone.

    python -m benchmarks.fit_panels

It rewrites `annotator/geometry/parts/weights.json`.
"""

import json

import numpy as np
import scipy

from annotator.demo.cabinets import random_cabinet
from annotator.demo.cabinets.meshing import OUT
from annotator.geometry.parts.front_view import FrontView, squared_view
from annotator.geometry.parts.panel_model import WEIGHTS_FILE, Network, in_context
from annotator.geometry.parts.rectangles import Rectangles, find_rectangles

FIRST_SEED, CABINETS = 10_000, 1200  # tests and benchmarks use lower seeds
MEMBERS, UNITS, BATCH, DECAY = 3, 32, 512, 0.02
# Noisy inputs and a short fit keep it from leaning on the generator's quirks, which real scans lack.
NOISE, DROPOUT, EPOCHS = 0.35, 0.1, 3
TRUTH = "best_iou"  # it travels with the features, and is no input
HOLE_WEIGHT = 0.3
IOUS = (0.72, 0.93)  # with a true front: a rectangle's target rises from 0 to 1 between these


def generated_front(seed: int) -> tuple[FrontView, np.ndarray]:
    """With holes where other things hid it, and the bounds of its fronts. An open door is left out."""
    cabinet, random = random_cabinet(seed, open_share=0.12 * (seed % 3 == 0)), np.random.default_rng(seed)
    mesh, design = cabinet.surface.mesh, cabinet.design
    swung = [i for i, bay in enumerate(design.bays) if bay.opened and bay.opens != "drawer"]
    kept = ~np.isin((cabinet.labels - 1) // 2, swung)
    # Where nothing lies behind its edge, the paint has stopped short of that by a ragged margin.
    places = mesh.centroids[:, ::2] - (0, design.elevation)
    insets = np.minimum(places, design.size[:2] - places).min(axis=1)
    waves = np.sin(places @ random.normal(0, 8, (2, 3)) + random.uniform(0, 7, 3)).mean(axis=1)
    kept &= (insets > random.uniform(0, 0.04) * (0.5 + waves)) | (random.random() < 0.7)
    for _ in range(random.poisson(0.7)):
        center = random.uniform(0, 1, 2) ** (1, 2) * design.size[:2] + (0, design.elevation)
        radii = random.uniform(0.05, 0.35, 2) * design.size[:2]
        kept &= (
            np.linalg.norm((mesh.centroids[:, ::2] - center) / radii, int(random.choice([2, 8])), axis=1) > 1
        )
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


def best_ious(view: FrontView, found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Holes count for little, since nobody can tell where in one a front ends."""
    totals = np.pad(np.where(view.seen, 1, HOLE_WEIGHT).cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))

    def area(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        (left, bottom), (right, top) = (
            np.moveaxis(
                ((each - view.corner) / view.pixel).round().clip(0, view.seen.shape[::-1]), -1, 0
            ).astype(int)
            for each in (low, np.maximum(low, high))
        )
        return totals[top, right] - totals[top, left] - totals[bottom, right] + totals[bottom, left]

    lows, highs = found[:, None, :2], found[:, None, 2:]
    shared = area(np.maximum(lows, truth[:, :2]), np.minimum(highs, truth[:, 2:]))
    return (shared / (area(lows, highs) + area(truth[:, :2], truth[:, 2:]) - shared)).max(axis=1, initial=0)


def fit_ensemble(fronts: list[Rectangles], share: float) -> Network:
    """One wide network, whose log odds are the mean of several fits'."""
    members = [fit(fronts, share, seed) for seed in range(1, 1 + MEMBERS)]
    hidden, biases, output = (
        np.hstack([getattr(each, name) for each in members]) for name in ("hidden", "biases", "output")
    )
    output_bias = sum(each.output_bias for each in members) / MEMBERS
    return Network(members[0].names, hidden, biases, output / MEMBERS, output_bias)


def fit(fronts: list[Rectangles], share: float, seed: int) -> Network:
    """Cross-entropy, minimised by AdamW with a cosine schedule.

    Of the rectangles that match no true front, only a `share` is used.
    """
    random, examples = np.random.default_rng(seed), []
    for rectangles in fronts:
        features = dict(rectangles.features)
        wanted = np.interp(features.pop(TRUTH), IOUS, (0, 1))
        kept = (wanted > 0) | (random.random(len(wanted)) < share)
        examples.append(np.array([*features.values(), wanted], np.float32).T[kept])
    inputs, targets = np.hsplit(np.concatenate(examples), [-1])
    targets, mean, spread = targets.ravel(), inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    inputs = (inputs - mean) / spread
    shapes = (len(mean), UNITS), (UNITS,), (UNITS,), (1,)
    weights = [random.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]
    momenta, variances = ([np.zeros_like(each) for each in weights] for _ in range(2))
    steps, noise = (
        EPOCHS * len(inputs) // BATCH,
        random.normal(0, NOISE, (50_000, len(mean))).astype(np.float32),
    )
    dropout = (random.random(noise.shape) > DROPOUT).astype(np.float32) / (1 - DROPOUT)
    for step in range(steps):
        batch, offset = random.integers(len(inputs), size=BATCH), random.integers(len(noise) - BATCH)
        given = (inputs[batch] + noise[offset : offset + BATCH]) * dropout[offset : offset + BATCH]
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
    return Network(list(features), hidden, weights[1] - mean @ hidden, weights[2], float(weights[3][0]))


def as_json(network: Network) -> str:
    """A line for each feature."""

    def rounded(values: np.ndarray) -> str:
        return json.dumps([float(f"{each:.4g}") for each in values], separators=(",", ":"))

    rows = ",\n".join(
        f'"{name}": {rounded(row)}' for name, row in zip(network.names, network.hidden, strict=True)
    )
    rest = f'"biases": {rounded(network.biases)},\n"output": {rounded(network.output)}'
    return f'{{"hidden": {{\n{rows}\n}},\n{rest},\n"output_bias": {network.output_bias:.4g}}}'


def example(seed: int) -> Rectangles:
    view, truth = generated_front(seed)
    found = find_rectangles(view)
    features = found.features | {TRUTH: best_ious(view, found.bounds, truth)}
    halved = {name: values.astype(np.float16) for name, values in features.items()}  # to fit in memory
    return Rectangles(found.bounds, halved)


def main() -> None:
    fronts = [example(seed) for seed in range(FIRST_SEED, FIRST_SEED + CABINETS)]
    alone = fit_ensemble(fronts, share=0.06)
    second = fit_ensemble([in_context(each, alone) for each in fronts], share=1)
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
