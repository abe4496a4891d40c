"""Smart select under clicks as people make them: anywhere in what is missed or extra, whichever is larger."""

from collections.abc import Callable, Iterator

import numpy as np

from annotator.demo.cabinets import random_cabinet
from annotator.formats.surface import Surface
from annotator.geometry import ClickSelector, Mesh
from tests.harness.clicking import Case, casual_runs, means, spoilt_share
from tests.harness.real_fronts import BEDROOM, REAL_OBJECTS, real_scan
from tests.harness.real_furniture import CATEGORIES, furniture
from tests.harness.rescans import remeshed
from tests.harness.room import room

from .figures import Figure


def of_objects(cases: list[Case]) -> Iterator[Figure]:
    runs = [run for case in cases for run in casual_runs(*case, each=4)]
    first, third, _, count = means(runs)
    yield Figure("The room's objects: mean IoU after 1 casual click", first, at_least=0.62)
    yield Figure("After 3", third, at_least=0.85)
    yield Figure("Casual clicks to reach 0.8", count, at_most=3)
    yield Figure("Clicks that take an IoU of 0.7 or more down by over 0.2", 100 * spoilt_share(runs), "%")


def of_parts(
    what: str, cases: list[Case], each: int, targets: tuple[float | None, ...] = (None, None)
) -> Iterator[Figure]:
    first, _, third = np.mean([run for case in cases for run in casual_runs(*case, each, most=3)], axis=0)
    yield Figure(f"{what}: mean IoU after 1", first, at_least=targets[0])
    yield Figure("After 3", third, at_least=targets[1])


def furniture_mesh(name: str, is_fused: bool) -> tuple[Mesh, np.ndarray]:
    """A real object, and each face's part. In its file the mesh is cut around each part, which gives the part
    away. Fused, it is one skin, as in a scan of a room."""
    real = furniture(name)
    if not is_fused:
        return real.mesh, real.parts
    mesh, kept = remeshed(real.mesh, 0.012, 0, np.random.default_rng(0))
    return mesh, real.parts[kept]


def of_furniture(selector_for: Callable[[str, Mesh], ClickSelector]) -> Iterator[Figure]:
    for is_fused, what in ((False, "Parts of real furniture"), (True, "The same, fused into one skin")):
        cases = []
        for name in CATEGORIES:
            mesh, parts = furniture_mesh(name, is_fused)
            cases.append((selector_for(name, mesh), [parts == part for part in range(1, parts.max() + 1)]))
        yield from of_parts(what, cases, 10, (None, 0.8))


def selector_of(surface: Surface) -> ClickSelector:
    return ClickSelector(surface.mesh, None, surface.face_colors(), True, surface.colors_at)


def measure() -> Iterator[Figure]:
    mesh, objects = room()
    yield from of_objects([(ClickSelector(mesh), [objects == each for each in range(1, objects.max() + 1)])])
    bedroom, things = real_scan(BEDROOM), [each.faces() for each in REAL_OBJECTS if each.scan == BEDROOM]
    selector = ClickSelector(bedroom.mesh, None, bedroom.face_colors())
    yield from of_parts("Six objects of the bedroom, not fitted on", [(selector, things)], 12)
    yield from of_furniture(lambda _, mesh: ClickSelector(mesh, parts=True))
    closed, standing_open = list[Case](), list[Case]()
    for real in REAL_OBJECTS:
        selector = selector_of(real.surface.subset(faces := real.faces()))
        for cases, is_open in ((closed, False), (standing_open, True)):
            cases.append(
                (selector, [real.faces(part.region)[faces] for part in real.parts if part.is_open == is_open])
            )
    yield from of_parts("Closed doors, drawers and panels of real rooms", closed, 4, (0.75, 0.85))
    yield from of_parts("Those that stand open", standing_open, 6)
    cabinets = [random_cabinet(seed) for seed in range(1000, 1012)]
    fronts = [
        (selector_of(each.surface), [np.isin(each.labels, (n, n + 1)) for n in each.joints])
        for each in cabinets
    ]
    yield from of_parts("Closed fronts of generated cabinets", fronts, 2)
