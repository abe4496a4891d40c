"""Objects whose doors, drawers and panels are known, and how to score the parts that are found on them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotator.demo.cabinets import random_cabinet
from annotator.formats.surface import Surface
from annotator.geometry.parts.finding import find_parts
from tests.harness.real_fronts import REAL_OBJECTS
from tests.harness.real_furniture import CATEGORIES, furniture

MATCH = 0.75  # the IoU from which a found part is the true one


@dataclass
class PanelCase:
    """Faces are given as a bool for each. A part's include its handle's."""

    name: str
    category: str
    surface: Surface
    faces: np.ndarray
    closed: list[np.ndarray]
    standing_open: list[np.ndarray]
    unclear: list[np.ndarray]
    file: str = ""

    def found(self) -> list[np.ndarray]:
        """With no help from its category."""
        parts = find_parts(self.surface.mesh, self.faces, self.surface.colors_at)
        return [np.isin(np.arange(len(self.faces)), [*each.faces, *each.handle]) for each in parts]

    def ious(self, found: list[np.ndarray], truth: list[np.ndarray]) -> np.ndarray:
        areas = self.surface.mesh.areas
        ious = [areas[one & other].sum() / areas[one | other].sum() for one in found for other in truth]
        return np.reshape(ious, (len(found), len(truth)))

    def counts(self, found: list[np.ndarray]) -> np.ndarray:
        """Closed parts that were found, wrong finds, closed parts missed; open parts found, and missed.

        A find that lies mostly on an open part, or on something unclear, is not held against closed ones.
        """
        areas = self.surface.mesh.areas
        closed, opened = (self.ious(found, each) >= MATCH for each in (self.closed, self.standing_open))
        elsewhere = np.any([np.zeros_like(self.faces), *self.standing_open, *self.unclear], axis=0)
        wrong = [
            not matches.any() and areas[faces & elsewhere].sum() < 0.5 * areas[faces].sum()
            for faces, matches in zip(found, closed, strict=True)
        ]
        hit, hit_open = closed.any(axis=0), opened.any(axis=0)
        return np.array([hit.sum(), sum(wrong), (~hit).sum(), hit_open.sum(), (~hit_open).sum()])


def f1(counts: np.ndarray) -> float:
    return float(2 * counts[0] / (2 * counts[0] + counts[1] + counts[2]))


def room_cases() -> Iterator[PanelCase]:
    for thing in REAL_OBJECTS:
        closed, opened = (
            [thing.faces(part.region) for part in thing.parts if part.is_open == is_open]
            for is_open in (False, True)
        )
        unclear = [thing.faces(region) for region in thing.unclear]
        yield PanelCase(
            thing.name, thing.category, thing.surface, thing.faces(), closed, opened, unclear, thing.scan
        )


def furniture_cases() -> Iterator[PanelCase]:
    """Each as its file poses it, with its parts open."""
    for name, category in CATEGORIES.items():
        real = furniture(name, posed=True)
        parts = [real.parts == each for each in real.joints]
        yield PanelCase(name, category, Surface(real.mesh), real.parts >= 0, [], parts, [], f"{name}.glb")


def generated_cases(seeds: range) -> Iterator[PanelCase]:
    for seed in seeds:
        cabinet = random_cabinet(seed, open_share=0.15 * (seed % 2))
        closed, opened = (
            [
                np.isin(cabinet.labels, (label, label + 1))
                for label, joint in cabinet.joints.items()
                if bool(joint.state) == is_open
            ]
            for is_open in (False, True)
        )
        name, category = f"cabinet {seed}", cabinet.design.category
        yield PanelCase(name, category, cabinet.surface, cabinet.labels >= 0, closed, opened, [])
