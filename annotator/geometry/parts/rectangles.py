"""Lists the rectangles between candidate lines that may be a door or a drawer, with features of each.

The features tell a front from its look-alikes. Two doors together have a line through them from end to end.
The field of a framed door has corners where both lines stop, and other lines close around it. An open shelf
is not flat. Left and right are given as their lesser and greater, so that a mirror image scores the same.
Handles and shading are left out: they help on generated cabinets, and mislead on real ones.
"""

from dataclasses import dataclass

import numpy as np

from .front_view import MARGIN, FrontView
from .seams import CHANNELS, Lines, find_lines

WIDTHS, HEIGHTS = (0.12, 1.5), (0.075, 2.6)  # metres
SAME_SEAM, STILE = 0.025, 0.135  # metres: nearer lines are one seam, and a door's frame is no wider than this
CORNER = (0.012, 0.045)  # metres from a corner: the stretch that a seam has and a moulding lacks
KEPT_A_SQUARE_METRE, FEWEST_KEPT = 2000, 6000


@dataclass(frozen=True, eq=False)
class Rectangles:
    bounds: np.ndarray  # (n, 4): left, bottom, right and top, in metres
    features: dict[str, np.ndarray]


class Spans:
    """The pairs of lines, of one direction, that are a plausible distance apart."""

    def __init__(self, lines: Lines, lengths: tuple[float, float], pixel: float) -> None:
        self.lines, self.pixel = lines, pixel
        self.gaps = (lines.places - lines.places[:, None]) * pixel
        self.first, self.last = np.nonzero((self.gaps >= lengths[0]) & (self.gaps <= lengths[1]))
        self.start, self.end = lines.places[self.first], lines.places[self.last]
        self.lengths = (self.end - self.start) * pixel

    def along(self, crossing: Lines) -> dict[str, np.ndarray]:
        """(lines, spans): how each crossing line looks over each span."""
        start, end, third = self.start, self.end, (self.end - self.start) // 3
        near, far = (max(round(each / self.pixel), i + 1) for i, each in enumerate(CORNER))
        measures = dict(zip(CHANNELS, crossing.means(start, end, slice(None)), strict=True))
        thirds = [crossing.means(start + k * third, start + (k + 1) * third) for k in range(3)]
        tips = crossing.means(start + near, start + far), crossing.means(end - far, end - near)
        beyond = crossing.means(start - far, start - near), crossing.means(end + near, end + far)
        # A seam that is faint here may be plain further along.
        whole = crossing.totals[:, :, -1:]
        overall = whole[CHANNELS.index("faint")] / (
            crossing.totals.shape[2] - whole[CHANNELS.index("unseen")]
        )
        return measures | {
            "faint_overall": np.broadcast_to(overall.clip(0, 1), measures["any"].shape),
            "weakest_third": np.min(thirds, axis=0),
            "through": np.minimum(measures["any"], np.minimum(*tips)),
            "goes_on_least": np.minimum(*beyond),
            "goes_on_most": np.maximum(*beyond),
        }

    def strongest_near(self, measure: np.ndarray, direction: int) -> np.ndarray:
        """For each line, the greatest measure among the lines within a stile's width on one side."""
        near = (direction * self.gaps > SAME_SEAM) & (direction * self.gaps <= STILE)
        return np.array([measure[each].max(axis=0, initial=0) for each in near])

    def strongest_between(self, measure: np.ndarray, inset: float) -> np.ndarray:
        """For each span, the greatest measure among the lines that are more than `inset` inside it."""
        places, steps = self.lines.places, inset / self.pixel
        lows, highs = places.searchsorted(self.start + steps), places.searchsorted(self.end - steps)
        strongest = np.zeros((len(lows), measure.shape[1]), np.float32)
        for low in np.unique(lows[highs > lows]):
            spans = np.flatnonzero((lows == low) & (highs > low))
            strongest[spans] = np.maximum.accumulate(measure[low : highs[spans].max()])[
                highs[spans] - low - 1
            ]
        return strongest


def find_rectangles(view: FrontView) -> Rectangles:
    upright, level = find_lines(view)
    across, up = Spans(upright, WIDTHS, view.pixel), Spans(level, HEIGHTS, view.pixel)
    sides, ends = up.along(upright), across.along(level)
    columns, rows = _likeliest(view, across, up, sides, ends)
    pixels = np.column_stack([across.start[columns], up.start[rows], across.end[columns], up.end[rows]])

    features, of_sides = _surface_features(view, pixels)
    for name, spans, measures, own, other in (
        ("upright", across, sides, columns, rows),
        ("level", up, ends, rows, columns),
    ):
        for measure in ("any", "dark", "faint", "faint_overall", "weakest_third", "through"):
            features[f"{name}_{measure}_inside"] = spans.strongest_between(measures[measure], STILE)[
                own, other
            ]
        features[f"{name}_through_anywhere"] = spans.strongest_between(measures["through"], 0.05)[own, other]
        for edge, lines, outward in zip(of_sides[name], (spans.first, spans.last), (-1, 1), strict=True):
            edge |= {measure: values[lines[own], other] for measure, values in measures.items()}
            for measure in ("any", "through"):
                for where, direction in (("outside", outward), ("inside", -outward)):
                    edge[f"{measure}_just_{where}"] = spans.strongest_near(measures[measure], direction)[
                        lines[own], other
                    ]
    (left, right), (bottom, top) = of_sides["upright"], of_sides["level"]
    for name in left:
        features[f"lesser_side_{name}"] = np.minimum(left[name], right[name])
        features[f"greater_side_{name}"] = np.maximum(left[name], right[name])
        features[f"bottom_{name}"], features[f"top_{name}"] = bottom[name], top[name]
    return Rectangles(view.bounds(pixels), features)


def _likeliest(
    view: FrontView, across: Spans, up: Spans, sides: dict[str, np.ndarray], ends: dict[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """A quick choice, of rectangles with four strong edges and no line through them."""
    edges = (
        sides["any"][across.first],
        sides["any"][across.last],
        ends["any"][up.first].T,
        ends["any"][up.last].T,
    )
    crossed = (
        across.strongest_between(sides["through"], STILE) + up.strongest_between(ends["through"], STILE).T
    )
    scores = np.minimum.reduce(edges) + sum(edges) / 2 - crossed / 2
    count = FEWEST_KEPT + int(KEPT_A_SQUARE_METRE * view.seen.sum() * view.pixel**2)
    # Small rectangles are many, and would crowd out the large. So each class of size gets its share.
    classes = np.add.outer(3 * np.digitize(across.lengths, (0.27, 0.7)), np.digitize(up.lengths, (0.3, 0.8)))
    kept = []
    for members in (np.flatnonzero(classes == each) for each in range(9)):
        most = min(count // 9, len(members) - 1)
        kept.append(
            members[np.argpartition(-scores.ravel()[members], most)[: most + 1]] if most > 0 else members
        )
    columns, rows = np.divmod(np.concatenate(kept), max(scores.shape[1], 1))
    return columns, rows


Features = dict[str, np.ndarray]


def _surface_features(view: FrontView, pixels: np.ndarray) -> tuple[Features, dict[str, list[Features]]]:
    """Of each rectangle as a whole, and of the bands along its four edges."""
    import cv2

    depth, seen = view.filled[1], view.seen.astype(np.float32)
    depth = (depth - np.median(depth)).astype(np.float32)
    slope = np.hypot(*np.gradient(depth)) / view.pixel
    layers = [seen, depth, depth**2, slope > 0.35, depth > 0.05]
    totals = np.dstack([cv2.integral(seen * each, sdepth=cv2.CV_64F) for each in layers])
    limit = np.tile(seen.shape[::-1], 2)

    def means(*insets: float) -> np.ndarray:
        """(layers, n), over the seen pixels. The first is the share that is seen."""
        a, b, c, d = (pixels + np.multiply(insets, (1, 1, -1, -1)) / view.pixel).clip(0, limit).astype(int).T
        return over(a, b, c, d)

    def over(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
        sums = (totals[d, c] - totals[b, c] - totals[d, a] + totals[b, a]).T
        return np.vstack([sums[0] / np.maximum((c - a) * (d - b), 1), sums[1:] / np.maximum(sums[0], 1)])

    whole, size = means(0.02, 0.02, 0.02, 0.02), (pixels[:, 2:] - pixels[:, :2]) * view.pixel
    features = {
        "log_width": np.log(size[:, 0]),
        "log_height": np.log(size[:, 1]),
        "seen": whole[0],
        "depth": np.tanh(whole[1] / 0.05),
        "log_depth_spread": np.log(np.sqrt((whole[2] - whole[1] ** 2).clip(0)) + 0.003),
        "steep": whole[3],
        "standing_out": whole[4],
    }
    edges = []
    for k, outward in enumerate((-1, -1, 1, 1)):
        bands = []
        for offsets in ((0.015, 0.045), (-0.045, -0.015)):
            band = pixels.astype(float)
            band[:, k % 2 :: 2] = pixels[:, k, None] + np.sort(np.multiply(offsets, outward)) / view.pixel
            bands.append(over(*band.clip(0, limit).astype(int).T))
        outer, inner = bands
        to_outline = np.abs(pixels[:, k] - (MARGIN if outward < 0 else limit[k] - MARGIN)) * view.pixel
        edges.append({
            "seen_outside": outer[0],
            "seen_inside": inner[0],
            "proud": np.tanh((inner[1] - outer[1]) / 0.02) * outer[0] * inner[0],
            "rim_height": np.tanh((inner[1] - whole[1]) / 0.015) * inner[0],
            "to_outline": np.tanh(to_outline / 0.15),
        })  # fmt: skip
    return features, {"upright": edges[::2], "level": edges[1::2]}
