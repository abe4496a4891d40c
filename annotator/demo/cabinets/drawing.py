"""Draws a design's front as three pictures: its colour, its relief, and which part each pixel belongs to.

The faults of real scans are drawn too: seams that waver and break, mouldings that look like seams, wood
grain, posters, uneven light, and the steps where two photographs meet.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.random import Generator

from .designs import Bay, Bounds, Design

PIXEL = 0.004  # metres
COLORS = [(235, 233, 226), (225, 218, 200), (200, 160, 105), (150, 95, 50), (95, 60, 35), (150, 155, 160)]
COLORS += [(240, 240, 240), (120, 150, 135), (60, 62, 68), (190, 120, 45)]


@dataclass
class Drawing:
    """Row 0 is the bottom. Bay i is label 2i + 1, its handle 2i + 2, and the body 0."""

    color: np.ndarray
    relief: np.ndarray  # metres before the body's face
    labels: np.ndarray
    body_color: np.ndarray


def window(bounds: Bounds, inset: float = 0.0) -> tuple[slice, slice]:
    edges = (np.add(bounds, [inset, inset, -inset, -inset]) / PIXEL).round().clip(0).astype(int)
    return slice(edges[1], edges[3]), slice(edges[0], edges[2])


def noise(random: Generator, shape: tuple[int, ...], rows: float, columns: float) -> np.ndarray:
    """Smooth noise of about unit size, whose blobs are so many metres high and wide."""
    import cv2

    coarse = random.standard_normal((2 + int(shape[0] * PIXEL / rows), 2 + int(shape[1] * PIXEL / columns)))
    return cv2.resize(coarse.astype(np.float32), (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def draw(design: Design, widest_seam: float, roughness: float, random: Generator) -> Drawing:
    """A `roughness` of 0 leaves out the faults of scanning, and 1 has them in full."""
    shape = round(design.size[1] / PIXEL), round(design.size[0] / PIXEL)
    paint = np.array(COLORS[random.integers(len(COLORS))], np.float32) * random.uniform(0.85, 1.05)
    paint = np.minimum(paint, 225)
    body = paint if random.random() < 0.7 else np.array(COLORS[random.integers(len(COLORS))], np.float32)
    color = np.tile(body, (*shape, 1))
    drawing = Drawing(color, np.zeros(shape, np.float32), np.zeros(shape, np.int32), body)
    plinth = window((0, 0, design.size[0], design.plinth))
    drawing.color[plinth] *= random.uniform(0.3, 1)
    drawing.relief[plinth] = -random.uniform(0, 0.06) * (random.random() < 0.6)
    _draw_fronts(drawing, design.bays, paint, random)
    _draw_seams(drawing, design.bays, random.uniform(0.25, 1) * widest_seam, random)
    _draw_handles(drawing, design.bays, random)
    for bay in design.bays:
        if bay.opens == "shelves":
            draw_shelves(drawing, bay, design.size[2], random)
    if roughness > 0.5:
        _draw_clutter(drawing, design.size[1] - max(bay.bounds[3] for bay in design.bays), random)
        _wear_edges(drawing, design, random)
    _photograph(drawing, widest_seam, roughness, random)
    return drawing


def _outline(picture: np.ndarray, bounds: Bounds, inset: float, width: float, value: float) -> None:
    inner = picture[window(bounds, inset + width)].copy()
    picture[window(bounds, inset)] = value
    picture[window(bounds, inset + width)] = inner


def _draw_fronts(drawing: Drawing, bays: list[Bay], paint: np.ndarray, random: Generator) -> None:
    uniform, shape = random.uniform, drawing.relief.shape
    proud, grain = uniform(0, 0.02) * (random.random() < 0.6), uniform(0, 0.09) * (random.random() < 0.45)
    stile, groove = uniform(0.04, 0.11) * (random.random() < 0.45), uniform(0.004, 0.025)
    darkness, variety = uniform(0.5, 0.95), uniform(0, 0.07)
    grains = noise(random, shape, 0.8, 0.015), noise(random, shape, 0.015, 0.8)
    shade = np.ones(shape, np.float32)
    for i, bay in enumerate(bays):
        area, (left, bottom, right, top) = window(bay.bounds), bay.bounds
        tone = 1 + variety * random.normal() + grain * grains[bay.opens == "drawer"][area]
        drawing.color[area], drawing.labels[area] = paint * tone[..., None], 2 * i + 1
        drawing.relief[area] = proud + random.normal(0, 0.0015)
        if not stile or min(right - left, top - bottom) < 2 * stile + 0.08:
            continue
        # A tall framed door has a rail across it, and a wide one may have a stile down its middle.
        rows = np.linspace(bottom, top - stile, 2 + (top - bottom > 1) * int(random.integers(4)))
        columns = np.linspace(left, right - stile, 2 + (right - left > 0.65 and top - bottom > 1.5))
        is_glass = random.random() < 0.08
        for y, next_y in zip(rows, rows[1:] + stile, strict=False):
            for x, next_x in zip(columns, columns[1:] + stile, strict=False):
                field = (x, y, next_x, next_y)
                _outline(shade, field, stile, groove, darkness)
                drawing.relief[window(field, stile)] -= 0.006
                if is_glass:
                    shade[window(field, stile)] = (
                        0.45 + 0.15 * noise(random, shape, 0.1, 0.1)[window(field, stile)]
                    )
    drawing.color *= shade[..., None]


def _draw_seams(drawing: Drawing, bays: list[Bay], width: float, random: Generator) -> None:
    shape, lines = drawing.relief.shape, np.zeros(drawing.relief.shape, np.float32)
    for bay in bays:
        _outline(lines, bay.bounds, -width / 2, width, 1)
    fading = (random.uniform(0.6, 1.6) + 0.5 * noise(random, shape, 0.15, 0.15)).clip(0, 1)
    fading *= (random.uniform(0.5, 1.3) + 0.35 * noise(random, shape, 0.7, 0.7)).clip(0.15, 1)
    if random.random() < 0.2:  # some stretches are brighter than the fronts
        fading *= (0.6 + noise(random, shape, 0.2, 0.5)).clip(-0.5, 1)
    drawing.color *= 1 - (random.uniform(0.12, 0.85) * lines * fading)[..., None]
    if random.random() < 0.3:  # the edge of a door catches the light
        lit = np.roll(lines, 2, axis=(0, 1)) * (1 - lines) * noise(random, shape, 0.4, 0.3).clip(0, 1)
        drawing.color *= 1 + 0.4 * lit[..., None]
    drawing.relief -= lines * random.uniform(0, 0.012) * (random.random() < 0.4)


def _draw_handles(drawing: Drawing, bays: list[Bay], random: Generator) -> None:
    metal, height = random.choice([35, 70, 130, 215]), random.uniform(0, 0.035) * (random.random() < 0.6)
    for i, bay in enumerate(bays):
        for handle in bay.handles if random.random() < 0.9 else ():
            left, bottom, right, top = handle
            drawing.color[window((left, bottom - 0.012, right, top))] *= 0.8
            area = window(handle)
            drawing.color[area] += random.uniform(0.35, 1) * (metal - drawing.color[area])
            drawing.labels[area] = 2 * i + 2
            drawing.relief[area] += height


def draw_shelves(drawing: Drawing, bay: Bay, depth: float, random: Generator) -> None:
    area = window(bay.bounds, 0.015)
    shape = drawing.relief[area].shape
    clutter = noise(random, shape, 0.12, 0.09).clip(0, 1) * (random.random() < 0.7)
    relief = -max(depth, 0.25) * (0.9 - 0.7 * clutter)
    things = 110 + sum(
        noise(random, shape, 0.1, 0.06)[..., None] * random.normal(20, 12, 3) for _ in range(3)
    )
    color = np.where(clutter[..., None] > 0.2, things, drawing.body_color * random.uniform(0.3, 0.8))
    is_shelf = np.arange(1, shape[0] + 1) * PIXEL % random.uniform(0.25, 0.4) > 0.23
    is_shelf &= ~np.roll(is_shelf, 6)
    relief[is_shelf], color[is_shelf] = -0.02, drawing.body_color
    drawing.color[window(bay.bounds)], drawing.labels[window(bay.bounds)] = drawing.body_color, 0
    drawing.color[area], drawing.relief[area] = color, relief


def _draw_clutter(drawing: Drawing, crown: float, random: Generator) -> None:
    (height, width), uniform = np.multiply(drawing.relief.shape, PIXEL), random.uniform
    for _ in range(random.poisson(uniform(0, 0.9) * width * height)):  # a poster, a clock or a towel
        x, y = uniform(0, width), uniform(0, height)
        area = window((x, y, x + uniform(0.05, 0.35), y + uniform(0.05, 0.5)))
        drawing.color[area] = uniform(60, 230) + uniform(-30, 30, 3)
        drawing.relief[area] += uniform(0, 0.03) * (random.random() < 0.3)
    for _ in range(random.poisson(uniform(0, 5) * width * height)):  # a scratch, a cable or a streak of light
        x, y, size = uniform(0, width), uniform(0, height), (uniform(0.004, 0.02), uniform(0.05, 0.5))
        wide, tall = random.permutation(size)
        drawing.color[window((x, y, x + wide, y + tall))] *= uniform(0.75, 1.2)
    if crown > 0.1:  # things that stand on it, and were painted with it
        area = window((0, height - crown + 0.03, width, height))
        shape = drawing.relief[area].shape
        drawing.color[area] = 100 + 45 * noise(random, shape, 0.05, 0.15)[..., None] + uniform(-20, 20, 3)
        drawing.relief[area] = -np.abs(0.1 * noise(random, shape, 0.08, 0.2))


def _wear_edges(drawing: Drawing, design: Design, random: Generator) -> None:
    """A scan rounds an object's edges off, and their colours smear."""
    shape, (width, height, _) = drawing.relief.shape, design.size
    y, x = np.ogrid[: shape[0], : shape[1]]
    inset = np.minimum(np.minimum(x * PIXEL, width - x * PIXEL), np.minimum(y * PIXEL, height - y * PIXEL))
    reach = (random.uniform(0.005, 0.025) + design.bays[0].bounds[0] / 2) * (
        1 + 0.35 * noise(random, shape, 0.15, 0.15)
    )
    worn = (1 - inset / reach.clip(0.004)).clip(0, 1) * (random.random() < 0.65)
    drawing.relief -= random.uniform(0.01, 0.06) * worn**2
    drawing.color *= np.exp(worn * (random.uniform(-1, 0.2) + 0.4 * noise(random, shape, 0.1, 0.1)))[
        ..., None
    ]


def _photograph(drawing: Drawing, widest_seam: float, roughness: float, random: Generator) -> None:
    import cv2

    shape, uniform = drawing.relief.shape, random.uniform
    light = uniform(0.03, 0.22) * noise(random, shape, 0.8, 0.8)
    light += uniform(0, 0.08) * (noise(random, shape, 0.5, 0.5) > 0.3)
    light -= 1.6 * random.random() ** 2 * scipy.special.expit(6 * noise(random, shape, 1.2, 1.2) - 6)
    light += 0.09 * random.random() ** 2 * noise(random, shape, uniform(0.02, 0.15), uniform(0.02, 0.15))
    rows, columns = np.indices(shape, np.float32)
    waver = roughness * uniform(0.001, 0.003 + widest_seam / 5) / PIXEL
    columns, rows = (each + waver * noise(random, shape, 0.25, 0.25) for each in (columns, rows))
    if random.random() < 0.4 * roughness:  # photographs that do not line up
        columns, rows = (
            each + uniform(0, 0.012) / PIXEL * (noise(random, shape, 0.3, 0.3) > 0.5)
            for each in (columns, rows)
        )
    lit = (drawing.color * np.exp(roughness * light)[..., None]).astype(np.float32)
    warped = cv2.remap(
        lit,
        columns.astype(np.float32),
        rows.astype(np.float32),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    blurred = cv2.GaussianBlur(warped, (0, 0), uniform(0.4, 1.5))
    drawing.color = (
        blurred + roughness * uniform(0.5, 3) * noise(random, shape, 0.01, 0.01)[..., None]
    ).clip(0, 255)
