"""The real IKEA-Manual objects, as the benchmarks need them."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from annotator.formats import ikea
from annotator.formats.bundle import Bundle
from annotator.formats.meshes import read_mesh
from annotator.geometry import Mesh
from tests.harness.data import DATA

FOLDER = DATA / "ikea-manual"
DENSEST = DATA / "hard-manuals/19343_paths_on_page_6.pdf"


def entries() -> list[ikea.Entry]:
    found = ikea.read_index(ikea.INDEX, (FOLDER / ikea.INDEX).read_bytes())
    return [entry for entry in found if isinstance(entry, ikea.Entry)]


def steps() -> Iterator[tuple[ikea.Entry, ikea.Step]]:
    return ((entry, step) for entry in entries() for step in entry.steps)


def parts_of(entry: ikea.Entry) -> list[Mesh]:
    return _parts(f"{entry.category}/{entry.name}")


@cache
def _parts(name: str) -> list[Mesh]:
    bundle = Bundle.of_folder(FOLDER / "parts" / name)
    return [read_mesh(bundle, file).mesh for file in sorted(bundle.members)]


def masks_of(step: ikea.Step) -> np.ndarray:
    masks = np.sum(
        [ikea.decode_mask("", mask) * i for i, mask in enumerate(step.masks, 1)], axis=0, dtype=np.uint8
    )
    return np.asarray(masks)
