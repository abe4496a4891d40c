"""The real IKEA-Manual objects, as the benchmarks need them."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from annotator.formats.bundle import Bundle
from annotator.formats.datasets import ikea
from annotator.formats.meshes.readers import read_mesh
from annotator.formats.pages.pdf import Pdf
from annotator.geometry import Mesh
from tests.harness.data import DATA
from tests.harness.manuals import records_in
from tests.harness.server import Client, Server

FOLDER = DATA / "ikea-manual"
DENSEST = DATA / "hard-manuals/19343_paths_on_page_6.pdf"


def entries() -> list[ikea.Entry]:
    found = ikea.read_index(ikea.INDEX, (FOLDER / ikea.INDEX).read_bytes())
    return [entry for entry in found if isinstance(entry, ikea.Entry)]


def tuning_entries() -> list[ikea.Entry]:
    """Every other object. Whole steps' proposals were tuned and fitted on these."""
    return entries()[::2]


def held_out_entries() -> list[ikea.Entry]:
    return entries()[1::2]


def page_of(entry: ikea.Entry, step: ikea.Step) -> np.ndarray:
    """In grey."""
    name = f"pdfs/{entry.category}/{entry.name}/0.pdf"
    return Pdf(name, (FOLDER / name).read_bytes()).grey(step.page_id - 1)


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


@contextmanager
def served(*paths: Path) -> Iterator[tuple[Client, list[dict[str, Any]]]]:
    """A server that has imported the paths: its admin, and its manuals."""
    with tempfile.TemporaryDirectory() as data, Server(data, "--no-demo") as server:
        admin = server.first_admin()
        if paths:
            server.run("import", *paths, "--project", "Manuals")
        yield admin, admin.get("manuals/?page_size=1000")["results"]


def imported_steps(
    admin: Client, manuals: list[dict[str, Any]]
) -> Iterator[tuple[Any, ikea.Entry, ikea.Step, Any, list[Any]]]:
    """Each step of the dataset with its manual, and with the records of the step and its pieces."""
    by_name = {manual["export_id"]: manual for manual in manuals}
    for entry in entries():
        manual = by_name[f"{entry.category}/{entry.name}"]
        snapshot = admin.get(f"documents/{manual['document']}/")
        for step, record in zip(entry.steps, records_in(snapshot, "step"), strict=True):
            yield (
                manual,
                entry,
                step,
                record,
                [each for each in records_in(snapshot, "piece") if each["step"] == record["id"]],
            )


def timed(admin: Client, path: str, body: Any) -> tuple[Any, float]:
    """The answer to a POST, and its milliseconds."""
    began = time.perf_counter()
    return admin.post(path, body), 1000 * (time.perf_counter() - began)
