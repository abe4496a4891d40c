"""Finds the lines in a front view that may be seams, and measures any stretch of them.

Each pixel gets evidence for an upright line through it: a thin dark or bright ridge (morphological
black-hat and top-hat), a step in colour, a groove or a step in depth, and the object's outline. Evidence is
widened a little, since seams waver. Peaks of its sum are the candidate lines. Level lines are found in the
same way, in the transposed picture.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from .front_view import MARGIN, FrontView

# The contrast at which each kind of evidence is 0.5: in log brightness, or in metres of depth.
HALF_EVIDENCE = {"dark": 0.08, "bright": 0.08, "color_step": 0.2, "groove": 0.003, "depth_step": 0.012}
CHANNELS = (*HALF_EVIDENCE, "outline", "faint", "unseen", "any")
IMPORTANCE = np.array([1.0, 0.5, 0.7, 0.7, 1.0, 1.0, 0.6, 0.0], np.float32)
RIDGE = 9  # pixels; anything wider is no ridge
FAINT_LENGTH, FAINT_CONTRAST = 21, 0.02  # a faint ridge shows in the mean of this many pixels along it
WAVER = 5  # pixels within which a line may wander
SHORTEST_SEAM = 0.25  # metres; a line is a candidate by its best stretch of this length, or by its whole
LINE_SPACING = 0.018  # metres
LINES_A_METRE, FEWEST_LINES, MOST_LINES = 16, 12, 110


@dataclass(frozen=True, eq=False)
class Lines:
    """The candidates of one direction."""

    places: np.ndarray  # columns, or rows, in ascending order
    totals: np.ndarray  # (channels, lines, length + 1): cumulative evidence along each

    def means(self, starts: np.ndarray, ends: np.ndarray, channel: int | slice = -1) -> np.ndarray:
        """(..., lines, stretches): the mean evidence of each line over each stretch of pixels."""
        totals = self.totals[channel]
        starts, ends = (each.clip(0, totals.shape[-1] - 1) for each in (starts, ends))
        return (totals[..., ends] - totals[..., starts]) / np.maximum(ends - starts, 1).astype(np.float32)


def find_lines(view: FrontView) -> tuple[Lines, Lines]:
    """The upright ones and the level ones."""
    log_color, depth = view.filled
    pictures = log_color, (depth - np.median(depth)).astype(np.float32), view.seen.astype(np.float32)
    transposed = (np.ascontiguousarray(each.swapaxes(0, 1)) for each in pictures)
    return _lines(_evidence(*pictures), view.pixel), _lines(_evidence(*transposed), view.pixel)


def _evidence(log_color: np.ndarray, depth: np.ndarray, seen: np.ndarray) -> list[np.ndarray]:
    import cv2

    log_color, depth = cv2.blur(log_color, (1, 5)), cv2.blur(depth, (1, 5))
    brightness, ridge = cv2.cvtColor(log_color, cv2.COLOR_RGB2GRAY), np.ones((1, RIDGE), np.uint8)
    difference = np.array([[-1, -1, 0, 0, 0, 0, 0, 1, 1]], np.float32) / 2
    contrasts = (
        cv2.morphologyEx(brightness, cv2.MORPH_BLACKHAT, ridge),
        cv2.morphologyEx(brightness, cv2.MORPH_TOPHAT, ridge),
        cv2.transform(np.abs(cv2.filter2D(log_color, -1, difference)), np.full((1, 3), 1 / 3)),
        cv2.morphologyEx(depth, cv2.MORPH_BLACKHAT, ridge),
        np.abs(cv2.filter2D(depth, -1, difference)),
    )
    evidence = [
        seen * each / (each + half) for each, half in zip(contrasts, HALF_EVIDENCE.values(), strict=True)
    ]
    outline = np.abs(cv2.filter2D(seen, -1, np.array([[-1, 0, 1]], np.float32)))
    # Against the ridges beside it, so that wood grain does not count.
    faint = cv2.morphologyEx(cv2.blur(brightness, (1, FAINT_LENGTH)), cv2.MORPH_BLACKHAT, ridge) * seen
    faint /= faint + FAINT_CONTRAST + 2 * cv2.blur(faint, (41, FAINT_LENGTH))
    return [*evidence, outline, faint, 1 - seen]


def _lines(evidence: list[np.ndarray], pixel: float) -> Lines:
    import cv2

    # Steps answer over several pixels, and would draw a line away from its seam.
    dark, bright, color_step, groove, depth_step, outline, faint, _ = evidence
    sharp = dark + 0.5 * faint + 0.4 * (bright + color_step) + 0.6 * (groove + depth_step) + 1.5 * outline
    sharp = cv2.GaussianBlur(sharp, (5, 1), 1)
    profile = cv2.blur(sharp, (1, round(SHORTEST_SEAM / pixel) + 1)).max(axis=0) + 2 * sharp.mean(axis=0)
    peaks, found = scipy.signal.find_peaks(profile, distance=max(LINE_SPACING / pixel, 1), prominence=0.015)
    most = min(FEWEST_LINES + int(LINES_A_METRE * len(profile) * pixel), MOST_LINES)
    places = peaks[np.argsort(-found["prominences"] - 0.3 * profile[peaks])[:most]]
    ends = [end for end in (MARGIN, len(profile) - MARGIN) if not (np.abs(places - end) < 3).any()]
    places = np.sort(np.append(places, ends)).astype(int)

    near = (places[:, None] + np.arange(WAVER) - WAVER // 2).clip(0, len(profile) - 1)
    along = np.array([each.T[near].max(axis=1) for each in evidence])
    either = 1 - np.prod(1 - along * IMPORTANCE[:, None, None], axis=0)
    return Lines(
        places, np.pad(np.concatenate([along, either[None]]).cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
    )
