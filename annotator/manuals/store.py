"""A manual's stored files. Each is written once, so what is read from them can be cached."""

import io
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from uuid import uuid4

import numpy as np
from django.core.files.storage import default_storage
from django.db import transaction
from PIL import Image

from annotator.core.errors import Refused
from annotator.formats.packed import pack_arrays, unpack_arrays
from annotator.formats.pages.pdf import Pdf
from annotator.geometry import Mesh
from annotator.geometry.drawings.strokes import Strokes
from annotator.geometry.mesh.frames import frame_matrix
from annotator.geometry.mesh.raster import dollhouse
from annotator.geometry.mesh.triangles import joined
from annotator.projects.storage import read_file, write_file

from .models import Manual, Page

MAX_FACES = 2_000_000
THUMBNAIL = (320, 200)


@dataclass(frozen=True, eq=False)
class Keyed:
    """Lets a cache know large or unhashable arguments by a small key."""

    key: Any
    value: Any

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Keyed) and self.key == other.key


def save_mesh(folder: str, mesh: Mesh) -> tuple[str, int]:
    """Returns its entry for `Manual.meshes`."""
    name = uuid4().hex
    write_file(
        f"{folder}/mesh-{name}", pack_arrays({}, vertices=mesh.vertices, faces=mesh.faces.astype("<u4"))
    )
    return name, len(mesh.faces)


def add_mesh(manual: Manual, mesh: Mesh) -> int:
    """Returns the number of its first face. Its faces join the model once a patch gives them a part."""
    if manual.face_count + len(mesh.faces) > MAX_FACES:
        raise Refused(f"A manual can store {MAX_FACES:,} faces, earlier versions of its parts included.")
    entry = save_mesh(manual.folder, mesh)
    with transaction.atomic():
        manual.meshes = Manual.objects.select_for_update().get(pk=manual.pk).meshes
        first = manual.face_count
        manual.meshes.append(list(entry))
        manual.save(update_fields=["meshes"])
    return first


def load_mesh(manual: Manual) -> Mesh:
    """All the stored faces."""
    return _load_mesh(manual.folder, tuple(name for name, _ in manual.meshes))


@lru_cache(maxsize=8)
def _load_mesh(folder: str, names: tuple[str, ...]) -> Mesh:
    return joined([Mesh(**unpack_arrays(read_file(f"{folder}/mesh-{name}"))[1]) for name in names])


def save_strokes(folder: str, page: int, strokes: Strokes, texts: list[str]) -> None:
    """`texts` holds the SVG outlines of the first paths, which came from a dataset."""
    arrays = {"points": strokes.points.astype("<f4"), "starts": strokes.starts.astype("<u4")}
    arrays |= {"widths": strokes.widths.astype("<f4"), "paths": strokes.paths.astype("<u4")}
    write_file(f"{folder}/strokes-{page}", pack_arrays({"texts": texts}, **arrays))


@lru_cache(maxsize=32)
def load_strokes(folder: str, page: int) -> tuple[Strokes, list[str]]:
    header, arrays = unpack_arrays(read_file(f"{folder}/strokes-{page}"))
    starts = arrays["starts"].astype(np.int64)
    return Strokes(arrays["points"], starts, arrays["widths"], arrays["paths"]), header["texts"]


@lru_cache(maxsize=8)
def _pdf(folder: str, number: int, page: int) -> Pdf:
    """One for each page, since a Pdf keeps only its latest page parsed."""
    return Pdf(f"{number}.pdf", read_file(f"{folder}/pdf-{number}"))


def draw_page(
    manual: Manual, page: Page, scale: float = 1, window: tuple[float, float, int, int] | None = None
) -> np.ndarray:
    """BGR. A window is a corner on the page and a size in the picture's pixels."""
    left, top, width, height = window or (0, 0, *(max(round(side * scale), 1) for side in page.shape[::-1]))
    if page.pdf is None:
        return np.full((height, width, 3), 255, np.uint8)
    pdf = _pdf(manual.folder, page.pdf, page.index)
    return pdf.draw(page.index, scale, left + page.left, top, width, height)[..., :3]


def grey_page(manual: Manual, number: int) -> np.ndarray:
    return _grey_page(Keyed((manual.folder, number), (manual, manual.pages[number])))


@lru_cache(maxsize=16)
def _grey_page(page: Keyed) -> np.ndarray:
    import cv2

    return cv2.cvtColor(draw_page(*page.value), cv2.COLOR_BGR2GRAY)


def png(picture: np.ndarray) -> bytes:
    import cv2

    return cv2.imencode(".png", np.ascontiguousarray(picture))[1].tobytes()


def tinted_png(opacities: np.ndarray, color: tuple[int, int, int]) -> bytes:
    """One colour, at each pixel's opacity."""
    picture, out = Image.fromarray(opacities, "P"), io.BytesIO()
    picture.putpalette(bytes(color) * 256)
    picture.save(out, "PNG", transparency=bytes(range(256)), compress_level=1)
    return out.getvalue()


def thumbnail(manual: Manual) -> str:
    """The name of the stored picture of the model as it was imported. It is drawn if it is missing."""
    name = f"{manual.folder}/thumbnail.webp"
    if not default_storage.exists(name):
        mesh = _load_mesh(manual.folder, (manual.meshes[0][0],)).transformed(frame_matrix("+y", 1))
        both_sides = Mesh(mesh.vertices, np.concatenate([mesh.faces, mesh.faces[:, ::-1]]))
        picture = io.BytesIO()
        pixels = dollhouse(both_sides, None, 2 * THUMBNAIL[0], 2 * THUMBNAIL[1])
        Image.fromarray(pixels).reduce(2).save(picture, "WEBP", quality=85, method=1)
        write_file(name, picture.getvalue())
    return name
