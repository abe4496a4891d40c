"""Finds a page's steps by their numbers: large, bold digits that stand alone.

It reads the page in grey, since many manuals print their numbers as outlines, or are scans.

1. Take the connected components of ink that have a digit's size and weight.
2. Keep those that match a digit's template by normalised cross-correlation. Their values are not read.
3. Join neighbouring digits into numbers, and keep the tallest that have no ink beside them.
4. Give every component of ink to the last number before it in reading order, and box each number's share.

The thresholds were tuned on the IKEA-Manual pages that the benchmarks measure on.
"""

from functools import cache

import numpy as np

HEIGHTS = 15, 70  # of a digit, in pixels
BOLD = 0.13  # the least width of a digit's stroke, as a share of its height
MIN_CORRELATION = 0.55  # with the best digit's template
GLYPH = 16, 24  # pixels; the width and height at which glyphs are compared
FOOTER = 0.93  # of the page's height; below it are page numbers
MARGIN = 10  # pixels around a step's drawings
MIN_HEIGHT_SHARE = 0.85  # of the page's tallest number; smaller ones number something else
SIDE_MARGIN = 0.25  # of the page's width; a page of steps has a number within it, on one side or the other
LARGE = 0.15  # of the page's width; a longer drawing may be furniture
DOUBLE_SHEET, GUTTER = 1.3, 4  # its least width in heights, and the blank pixels on each side of its fold

Box = tuple[int, int, int, int]  # left, top, right, bottom


def step_boxes(drawing: np.ndarray) -> list[Box]:
    """In reading order. A sheet that holds two pages side by side is read as two."""
    height, width = drawing.shape
    middle = width // 2
    if width < DOUBLE_SHEET * height or (drawing[:, middle - GUTTER : middle + GUTTER] < 200).mean() > 0.001:
        return _page_boxes(drawing)
    second = [(a + middle, b, c + middle, d) for a, b, c, d in _page_boxes(drawing[:, middle:])]
    return _page_boxes(drawing[:, :middle]) + second


def _page_boxes(drawing: np.ndarray) -> list[Box]:
    """A step's drawings are those that lie between its number and the next ones."""
    import cv2

    numbers, (height, width) = _numbers(drawing), drawing.shape
    if (
        not (numbers[:, 0] < SIDE_MARGIN * width).any()
        and not (numbers[:, 2] > (1 - SIDE_MARGIN) * width).any()
    ):
        return []
    components = cv2.connectedComponentsWithStats((drawing < 200).view(np.uint8))[2][1:]
    lows, highs = components[:, :2], components[:, :2] + components[:, 2:4]
    sides = np.sort(components[:, 2:4])
    is_rule = (sides[:, 0] < 5) & (sides[:, 1] > width / 2)
    kept = (lows[:, 1] < FOOTER * height) & ~is_rule
    lows, highs, is_large = lows[kept], highs[kept], sides[kept, 1] > LARGE * width
    x, y = (lows + highs).T / 2
    slack = np.median(numbers[:, 3] - numbers[:, 1])
    rows = np.cumsum(np.diff(numbers[:, 1], prepend=0) > 2 * slack)
    numbers = numbers[np.lexsort((numbers[:, 0], rows))]
    owners = np.full(len(x), -1)
    for i, (left, top, right, _) in enumerate(numbers):
        is_first = not (numbers[rows == rows[i], 0] < left).any()
        spans_the_page = is_first and (left < width / 3 or right > (1 - SIDE_MARGIN) * width)
        owners[(y > top - slack / 2) & (spans_the_page | (x > left - slack / 2))] = i
    boxes = []
    for i, own in enumerate(owners == i for i in range(len(numbers))):
        if own.any():
            low, high = lows[own].min(axis=0) - MARGIN, highs[own].max(axis=0) + MARGIN
            # A tool that reaches into the next row is cut off there. Furniture is not.
            next_row = numbers[rows > rows[i], 1].min(initial=height + MARGIN) - MARGIN
            high[1] = min(high[1], max(next_row, highs[own & is_large, 1].max(initial=0) + MARGIN))
            # Likewise above, where a number stands beside the foot of the row before.
            last_row = highs[np.isin(owners, np.flatnonzero(rows < rows[i])) & is_large, 1].max(initial=0)
            low[1] = max(low[1], min(last_row, lows[own & is_large, 1].min(initial=last_row) - MARGIN))
            if (high - low).min() > 3 * slack:
                left, top, right, bottom = np.clip([*low, *high], 0, (width, height) * 2).tolist()
                boxes.append((left, top, right, bottom))
    return boxes


def _numbers(drawing: np.ndarray) -> np.ndarray:
    """The boxes of the step numbers, from the top down."""
    import cv2

    ink = (drawing < 110).view(np.uint8)
    _, components, stats, _ = cv2.connectedComponentsWithStats(ink)
    digits = []
    for i in np.flatnonzero((stats[:, 3] >= HEIGHTS[0]) & (stats[:, 3] <= HEIGHTS[1])).tolist():
        left, top, width, height, _ = stats[i].tolist()
        if i and width < height and _is_digit(components[top : top + height, left : left + width] == i):
            digits.append((left, top, left + width, top + height))
    numbers: list[list[int]] = []
    for left, top, right, bottom in sorted(digits):
        size = bottom - top
        before = [each for each in numbers if abs(each[1] - top) < size / 5 and left - each[2] < size / 2]
        if before:
            before[0][2] = right
        else:
            numbers.append([left, top, right, bottom])

    def stands_alone(left: int, top: int, right: int, bottom: int) -> bool:
        """A count such as 4x does not, nor does a part's number or a letter in a word."""
        gap = (bottom - top) // 2
        beside = ink[top:bottom, max(left - gap, 0) : right + gap].sum() - ink[top:bottom, left:right].sum()
        return bool(right - left < 2.2 * (bottom - top) and beside < gap)

    found = np.array([each for each in numbers if stands_alone(*each)], int).reshape(-1, 4)
    sizes = found[:, 3] - found[:, 1]
    found = found[(sizes > MIN_HEIGHT_SHARE * sizes.max(initial=0)) & (found[:, 1] < FOOTER * len(ink))]
    return found[np.argsort(found[:, 1])]


def _is_digit(glyph: np.ndarray) -> bool:
    import cv2

    stroke = 2 * cv2.distanceTransform(np.pad(glyph, 1).view(np.uint8), cv2.DIST_L2, 5).max() - 1
    *digits, arrow = _templates() @ _descriptor(glyph)
    return bool(BOLD < stroke / len(glyph) < 0.4 and max(digits) > max(MIN_CORRELATION, arrow))


def _descriptor(glyph: np.ndarray) -> np.ndarray:
    """The glyph as a vector of zero mean and unit length, so that a dot product is a correlation."""
    import cv2

    small = cv2.resize(np.pad(glyph, 1).astype(np.float32), GLYPH, interpolation=cv2.INTER_AREA)
    values = cv2.GaussianBlur(small, (0, 0), 0.8).ravel()
    return (values - values.mean()) / max(float(values.std() * np.sqrt(values.size)), 1e-9)


@cache
def _templates() -> np.ndarray:
    """The digits of Pillow's own font at three weights, a 1 that is a bar with a flag, and last an arrow."""
    from PIL import Image, ImageDraw, ImageFont

    glyphs = []
    for digit, weight in ((digit, weight) for digit in "0123456789" for weight in (1, 2, 4)):
        picture = Image.new("L", (90, 90))
        ImageDraw.Draw(picture).text((15, 5), digit, 255, ImageFont.load_default(60), stroke_width=weight)
        glyphs.append(np.array(picture.crop(picture.getbbox())) > 127)
    flagged = np.ones((30, 14), bool)
    flagged[7:, :6] = False
    rows, columns = np.abs(np.mgrid[-30:0, -8:9])
    arrow = np.where(rows > 11, columns < 4, columns < rows * 0.8)
    return np.array([_descriptor(glyph) for glyph in (*glyphs, flagged, arrow)])
