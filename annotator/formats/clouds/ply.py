"""A PLY with no faces: a cloud, or the Gaussians of a splat."""

from pathlib import Path

import numpy as np

from ..bundle import Bundle
from ..meshes.ply import COLOR_NAMES, read_header, read_tables, write_ply
from ..surface import to_bytes
from .cloud import Cloud, Container, Marks, blanked, check_count, greys

SPHERICAL_HARMONIC = 0.28209479  # of degree 0, which holds a Gaussian's colour
SPLAT = (
    "It is a Gaussian splat. Its surface is made of the centres of the {:,} opaque Gaussians among {:,}, "
    "with their colours."
)


def is_cloud(bundle: Bundle, file: str) -> bool:
    counts = {each.name: each.count for each in read_header(bundle, file).elements}
    return bool(counts.get("vertex")) and not (counts.get("face") or counts.get("tristrips"))


def _read(bundle: Bundle, file: str) -> Cloud:
    header = read_header(bundle, file)
    check_count(file, sum(each.count for each in header.elements if each.name == "vertex"))
    vertex = read_tables(bundle, file, header)["vertex"]
    columns = {name: each for name, each in vertex.columns.items() if name not in vertex.sizes}
    cloud = Cloud(vertex.positions(file), normals=vertex.stack("nx ny nz"), fields=columns)
    harmonics, colors = vertex.stack("f_dc_0 f_dc_1 f_dc_2"), vertex.stack(*COLOR_NAMES)
    if harmonics is not None and "opacity" in columns:
        cloud.colors = to_bytes((0.5 + SPHERICAL_HARMONIC * harmonics).clip(0, 1))
        cloud.solid, cloud.normals = columns["opacity"] > 0, None  # it is a logit
        cloud.notices.append(SPLAT.format(cloud.solid.sum(), len(cloud.solid)))
    elif colors is not None:
        cloud.colors = to_bytes(colors)
    elif intensities := [each for name, each in columns.items() if name.lower().endswith("intensity")]:
        cloud.colors = greys(intensities[0])
    return cloud


def _write(bundle: Bundle, file: str, marks: Marks, path: Path) -> None:
    header = read_header(bundle, file)
    vertex = read_tables(bundle, file, header)["vertex"]
    declared = next(each.properties for each in header.elements if each.name == "vertex")
    columns = {}
    for each in (each for each in declared if not each.size_type):
        values = vertex.columns[each.name]
        # A text file's positions may have more digits than its header's type.
        values = values if each.name in ("x", "y", "z") and each.type[0] == "f" else values.astype(each.type)
        columns[each.name] = blanked(each.name, values, marks.is_private)
    with path.open("wb") as stream:
        write_ply(stream, columns | {name: ids.astype(np.uint16) for name, ids in marks.ids.items()})


PLY = Container(_read, _write)
