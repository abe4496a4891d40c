"""ASTM E57. Its scans become one cloud, one after the other, each moved by its pose."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from annotator.geometry.mesh.triangles import transform_points

from ..bundle import Bundle
from ..errors import library_errors, require
from ..surface import to_bytes
from .cloud import CHUNK, Cloud, Container, Marks, blanked, check_count, greys

# The standard has no field for labels, but lets a file declare its own.
PREFIX, NAMESPACE = "joinery", "urn:joinery:labels"
CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
RGB = ("colorRed", "colorGreen", "colorBlue")
Chunk = dict[str, np.ndarray]


@contextmanager
def _opened(bundle: Bundle, file: str) -> Iterator[tuple[Any, list[Any]]]:
    """The file, and the headers of its scans. The library reads only from a path."""
    require("pye57", file)
    import pye57

    with tempfile.TemporaryDirectory() as folder:
        with bundle.open(file) as stream, (path := Path(folder, "cloud.e57")).open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        with library_errors(file, "E57"), pye57.E57(str(path)) as e57:
            scans = [e57.get_header(number) for number in range(e57.scan_count)]
            check_count(file, sum(each.point_count for each in scans))
            yield e57, [each for each in scans if each.point_count]


def _buffers(e57: Any, names: list[str]) -> tuple[Chunk, Any]:
    from pye57 import libe57

    arrays, buffers = {name: np.zeros(CHUNK) for name in names}, libe57.VectorSourceDestBuffer()
    for name, array in arrays.items():
        buffers.append(libe57.SourceDestBuffer(e57.image_file, name, array, CHUNK, True, True))
    return arrays, buffers


def _chunks(e57: Any, scan: Any, names: list[str]) -> Iterator[Chunk]:
    arrays, buffers = _buffers(e57, names)
    reader = scan.points.reader(buffers)
    try:
        while count := reader.read():
            yield {name: array[:count] for name, array in arrays.items()}
    finally:
        reader.close()


def _standard_fields(scan: Any) -> list[str]:
    return [name for name in scan.point_fields if ":" not in name]


def _read(bundle: Bundle, file: str) -> Cloud:
    with _opened(bundle, file) as (e57, scans):
        points, done = np.empty((sum(each.point_count for each in scans), 3)), 0
        shared = set.intersection(*(set(each.point_fields) for each in scans))
        looks = RGB if shared.issuperset(RGB) else shared.intersection(["intensity"])
        ids = [name for name in shared if name.startswith(f"{PREFIX}:")]
        fields = {name: np.empty(len(points), np.float32) for name in (*looks, *ids)}
        for scan in scans:
            pose = _pose(scan)
            for chunk in _chunks(e57, scan, _standard_fields(scan) + ids):
                own = transform_points(pose, _positions(chunk))
                rows = slice(done, done := done + len(own))
                points[rows] = own
                for name, values in fields.items():
                    values[rows] = chunk[name]
    colors = None
    if looks:
        colors = (
            to_bytes(np.stack([fields[name] for name in RGB], axis=1))
            if looks is RGB
            else greys(fields["intensity"])
        )
    own_fields = {name.partition(":")[2]: fields[name] for name in ids}
    return Cloud(points, colors, fields=own_fields, declared_up="+z", in_metres=True)


def _pose(scan: Any) -> np.ndarray:
    """By the names of its numbers. pye57 goes by their order, which scanners differ in."""
    from scipy.spatial.transform import Rotation

    pose = np.eye(4)
    if scan.node.isDefined("pose/rotation"):
        quaternion = [scan["pose"]["rotation"][axis].value() for axis in "xyzw"]
        pose[:3, :3] = Rotation.from_quat(quaternion if any(quaternion) else (0, 0, 0, 1)).as_matrix()
    if scan.node.isDefined("pose/translation"):
        pose[:3, 3] = [scan["pose"]["translation"][axis].value() for axis in "xyz"]
    return pose


def _positions(chunk: Chunk) -> np.ndarray:
    if CARTESIAN[0] in chunk:
        points, states = (
            np.column_stack([chunk[name] for name in CARTESIAN]),
            chunk.get("cartesianInvalidState"),
        )
    else:
        (distance, azimuth, elevation), states = (
            (chunk[name] for name in SPHERICAL),
            chunk.get("sphericalInvalidState"),
        )
        level = distance * np.cos(elevation)
        points = np.column_stack(
            [level * np.cos(azimuth), level * np.sin(azimuth), distance * np.sin(elevation)]
        )
    if states is not None:
        points[states > 0] = np.nan
    return points


def _write(bundle: Bundle, file: str, marks: Marks, path: Path) -> None:
    """Without the panoramas, which would show what is private, and without the scanner's serial number."""
    with _opened(bundle, file) as (source, scans):
        import pye57
        from pye57 import libe57

        with pye57.E57(str(path), "w") as target:
            image, done = target.image_file, 0
            image.extensionsAdd(PREFIX, NAMESPACE)
            for scan in scans:
                names, node, prototype = (
                    _standard_fields(scan),
                    libe57.StructureNode(image),
                    libe57.StructureNode(image),
                )
                for name in ("guid", "name", "pose", "indexBounds", "colorLimits", "intensityLimits"):
                    if scan.node.isDefined(name):
                        node.set(name, _copied(scan[name], image))
                for name in names:
                    prototype.set(name, _copied(libe57.StructureNode(scan.points.prototype())[name], image))
                for name in marks.ids:
                    prototype.set(f"{PREFIX}:{name}", libe57.IntegerNode(image, 0, 0, 2**16 - 1))
                points = libe57.CompressedVectorNode(image, prototype, libe57.VectorNode(image, True))
                node.set("points", points)
                target.data3d.append(node)
                arrays, buffers = _buffers(target, [*names, *(f"{PREFIX}:{name}" for name in marks.ids)])
                writer = points.writer(buffers)
                for chunk in _chunks(source, scan, names):
                    count = len(chunk[names[0]])
                    rows = slice(done, done := done + count)
                    for name, values in chunk.items():
                        lowest = getattr(prototype[name], "scaledMinimum", prototype[name].minimum)()
                        arrays[name][:count] = np.maximum(
                            blanked(name, values, marks.is_private[rows]), lowest
                        )
                    for name, ids in marks.ids.items():
                        arrays[f"{PREFIX}:{name}"][:count] = ids[rows]
                    writer.write(count)
                writer.close()


def _copied(node: Any, image: Any) -> Any:
    from pye57 import libe57

    match type(node):
        case libe57.StructureNode:
            copy = libe57.StructureNode(image)
            for name in (node.get(number).elementName() for number in range(node.childCount())):
                if ":" not in name:
                    copy.set(name, _copied(node[name], image))
            return copy
        case libe57.FloatNode:
            return libe57.FloatNode(image, node.value(), node.precision(), node.minimum(), node.maximum())
        case libe57.IntegerNode:
            return libe57.IntegerNode(image, node.value(), node.minimum(), node.maximum())
        case libe57.ScaledIntegerNode:
            bounds = node.minimum(), node.maximum()
            return libe57.ScaledIntegerNode(image, node.rawValue(), *bounds, node.scale(), node.offset())
    return libe57.StringNode(image, node.value())


E57 = Container(_read, _write)
