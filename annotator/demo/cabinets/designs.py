"""Where the doors, drawers and handles of a random piece of furniture are. Lengths are in metres."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

Bounds = tuple[float, float, float, float]  # left, bottom, right, top
STYLES = (*2 * ("base", "chest", "wall"), "wardrobe", "built_in", "single", "fridge", "panelled", "passage")
UNDIVIDED = ("single", "panelled", "passage")  # each of their columns is one door
HANDLES = ("knob", "upright", "level", "level", "upright", "none")


@dataclass(frozen=True)
class Bay:
    bounds: Bounds
    opens: str  # "left", "right", "top" or "bottom" for a door's hinge, "drawer", or "shelves" for no front
    handles: tuple[Bounds, ...] = ()
    opened: float = 0.0  # radians or metres


@dataclass(frozen=True)
class Design:
    category: str
    size: tuple[float, float, float]  # width, height, depth
    elevation: float
    plinth: float
    bays: list[Bay]


def random_design(random: Generator, style: str | None = None, open_share: float = 0.0) -> Design:
    style = style or str(random.choice(STYLES))
    uniform = random.uniform
    category, height, depth, columns = {
        "base": ("cabinet", uniform(0.6, 0.85), uniform(0.35, 0.6), random.integers(1, 5)),
        "wall": ("wall_cabinet", uniform(0.35, 0.95), uniform(0.28, 0.38), random.integers(1, 5)),
        "chest": ("chest_of_drawers", uniform(0.35, 1.2), uniform(0.35, 0.5), random.integers(1, 3)),
        "wardrobe": ("wardrobe", uniform(1.6, 2.1), uniform(0.5, 0.6), random.integers(1, 4)),
        "built_in": ("wardrobe", uniform(2.0, 2.5), uniform(0.1, 0.6), random.integers(2, 5)),
        "single": ("cabinet", uniform(0.4, 2.0), uniform(0.05, 0.6), np.int64(1)),
        "panelled": ("wardrobe", uniform(1.9, 2.5), uniform(0.05, 0.1), random.integers(2, 4)),
        "passage": ("door", uniform(1.75, 2.1), uniform(0.05, 0.1), np.int64(1)),
        "fridge": ("refrigerator", uniform(1.2, 1.9), uniform(0.55, 0.65), np.int64(1)),
    }[style]
    frame = uniform(0.015, 0.1) * (random.random() < 0.6)
    rail = uniform(0.012, 0.045) * (frame > 0) * (random.random() < 0.5)
    plinth = uniform(0.04, 0.15) * (style not in ("wall", "passage")) * (random.random() < 0.7)
    crown = (
        frame + uniform(0.02, 0.08) * (random.random() < 0.35) + uniform(0.05, 0.2) * (random.random() < 0.12)
    )
    usual_width, loft = uniform(0.3, 0.6), uniform(0.35, 0.6) * (style == "built_in")
    handle_style, left, bays = str(random.choice(HANDLES)), frame, list[Bay]()
    if style == "panelled":
        usual_width, handle_style = uniform(0.5, 1.25), "none"
    bottom, drawer_height = plinth + frame * (style != "passage"), uniform(0.12, 0.22)
    top = bottom + height
    for _ in range(int(columns)):
        width = usual_width if random.random() < 0.6 else uniform(0.25, 0.65)
        is_pair = style not in UNDIVIDED and random.random() < 0.5
        width = min(width * 2, 1.15) if is_pair else width + uniform(0, 0.3) * (columns == 1)
        width = uniform(0.68, 0.95) if style == "passage" else width
        rows = _rows(random, style, height - loft, drawer_height) + [("door", loft)] * (loft > 0)
        low = bottom
        for kind, tall in rows:
            bounds = (left, low + rail * (low > bottom), left + width, low + tall)
            bays += _divided(random, bounds, kind, is_pair)
            low += tall
        left += width + rail
    elevation = uniform(1.35, 1.55) * (style == "wall")
    length, is_doubled = 0.08 + 0.25 * random.random() ** 2, random.random() < 0.4
    bays = [_with_handle(each, handle_style, length, elevation, is_doubled) for each in bays]
    for i, bay in enumerate(bays):
        if bay.opens != "shelves" and random.random() < open_share:
            opened = uniform(0.1, 0.7 * max(depth, 0.3)) if bay.opens == "drawer" else uniform(0.4, 2.0)
            bays[i] = replace(bay, opened=opened)
    return Design(category, (left - rail + frame, top + crown, depth), elevation, plinth, bays)


def _rows(random: Generator, style: str, height: float, drawer: float) -> list[tuple[str, float]]:
    """A column's fronts from the bottom up, each with its height."""
    choice = random.random()
    if style == "fridge":
        share = float(random.choice([0.35, 0.7])) + random.uniform(-0.05, 0.05)
        return [("door", share * height), ("door", (1 - share) * height)]
    if style == "chest" or (style == "base" and choice < 0.3):
        count = int(np.clip(round(height / random.uniform(0.12, 0.3)), 1, 6))
        shares = np.linspace(random.choice([1, 1, 1.8]), 1, count)
        return [("drawer", height * share / shares.sum()) for share in shares]
    if style == "base" and choice < 0.55:
        return [("door", height - drawer), ("drawer", drawer)]
    if style == "base" and choice < 0.62:
        return [("bottom", height)]
    if style == "wall" and height < 0.45 and choice < 0.5:
        return [("top", height)]
    if style in ("wardrobe", "built_in") and choice < 0.3:
        count = int(random.integers(1, 4))
        return [("drawer", drawer)] * count + [("door", height - count * drawer)]
    if style not in UNDIVIDED and choice > 0.85:
        share = random.uniform(0.4, 0.6)
        return [("door", share * height), (str(random.choice(["shelves", "door"])), (1 - share) * height)]
    return [("door", height)]


def _divided(random: Generator, bounds: Bounds, kind: str, is_pair: bool) -> Iterator[Bay]:
    left, bottom, right, top = bounds
    if is_pair and (kind == "door" or (kind == "drawer" and random.random() < 0.15)):
        middle = (left + right) / 2
        yield Bay((left, bottom, middle, top), "left" if kind == "door" else kind)
        yield Bay((middle, bottom, right, top), "right" if kind == "door" else kind)
    else:
        yield Bay(bounds, str(random.choice(["left", "right"])) if kind == "door" else kind)


def _with_handle(bay: Bay, style: str, length: float, elevation: float, is_doubled: bool) -> Bay:
    left, bottom, right, top = bay.bounds
    if style == "none" or bay.opens == "shelves":
        return bay
    is_door = bay.opens in ("left", "right")
    wide, tall = (0.016, length) if style == "upright" and is_door else (length, 0.016)
    wide, tall = (0.03, 0.03) if style == "knob" else (wide, tall)
    wide, tall = min(wide, 0.6 * (right - left)), min(tall, 0.5 * (top - bottom))
    inset = 0.04 + wide / 2
    x = {"left": right - inset, "right": left + inset}.get(bay.opens, (left + right) / 2)
    # Handles are as near to the hand's height as the door allows.
    y = float(np.clip(1.05 - elevation, bottom + 0.05 + tall / 2, top - 0.05 - tall / 2))
    y = (bottom + top) / 2 if bay.opens == "drawer" and top - bottom < 0.22 else y
    has_two = is_doubled and bay.opens == "drawer" and right - left > max(0.45, 4 * wide)
    places = [x - 0.3 * (right - left), x + 0.3 * (right - left)] if has_two else [x]
    return replace(
        bay, handles=tuple((x - wide / 2, y - tall / 2, x + wide / 2, y + tall / 2) for x in places)
    )
