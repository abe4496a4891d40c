"""ScanNet's layout: a mesh, a segment for each vertex, and objects as groups of segments. It has no parts."""

import io
import posixpath
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, TypeVar

import msgspec
import numpy as np

from .annotation import REMOVE, Annotation, Label, ScanData, parse_name
from .bundle import Bundle
from .errors import FormatError
from .meshes import read_mesh
from .multiscan_reader import MAX_LABELS, read_json
from .ply import write_ply
from .surface import Surface

MESH, SEGMENTS = "_vh_clean_2", "_vh_clean_2.0.010000.segs.json"
IDENTITY = " ".join(f"{value:g}" for value in np.eye(4).ravel())
Id = Annotated[int, msgspec.Meta(ge=-1, lt=2**62)]
T = TypeVar("T")


class Segments(msgspec.Struct, rename="camel"):
    seg_indices: list[Id]


class Group(msgspec.Struct):
    label: str
    segments: list[Id]


class Aggregation(msgspec.Struct, rename="camel"):
    seg_groups: Annotated[list[Group], msgspec.Meta(max_length=MAX_LABELS)]


def write_scannet(
    scan_id: str, surface: Surface, annotation: Annotation, face_segments: np.ndarray
) -> Iterator[tuple[str, bytes]]:
    """A segment that two objects share is split. A vertex goes to the object with the most area around it."""
    mesh, labels = surface.mesh, annotation.labels
    owners = np.array([i if each.parent is None else each.parent for i, each in enumerate(labels)] + [-1])
    owners[:-1][[labels[owner].category == REMOVE for owner in owners[:-1]]] = -1
    objects = _at_vertices(surface, owners[annotation.face_labels])
    pairs = objects * (int(face_segments.max()) + 2) + _at_vertices(surface, face_segments) + 1
    _, firsts, numbers = np.unique(pairs, return_index=True, return_inverse=True)
    groups = [
        {
            "id": number,
            "objectId": number,
            "segments": np.sort(firsts[objects[firsts] == owner]).tolist(),
            "label": labels[owner].category.replace("_", " "),
        }
        for number, owner in enumerate(np.unique(objects[objects >= 0]))
    ]
    columns = [*mesh.vertices.astype(np.float32).T, *surface.vertex_rgba().T]
    stream = io.BytesIO()
    write_ply(
        stream,
        dict(zip(("x", "y", "z", "red", "green", "blue", "alpha"), columns, strict=True)),
        mesh.faces,
        {},
    )
    yield f"{scan_id}{MESH}.ply", stream.getvalue()
    segments = {"params": {"kThresh": 0.01, "segMinVerts": 20}, "sceneId": scan_id}
    yield f"{scan_id}{SEGMENTS}", msgspec.json.encode(segments | {"segIndices": firsts[numbers].tolist()})
    aggregation = {"sceneId": scan_id, "appId": "Aggregator.v1", "segGroups": groups}
    yield (
        f"{scan_id}.aggregation.json",
        msgspec.json.encode(aggregation | {"segmentsFile": scan_id + SEGMENTS}),
    )
    yield f"{scan_id}.txt", f"axisAlignment = {IDENTITY}\n".encode()


def _at_vertices(surface: Surface, values: np.ndarray) -> np.ndarray:
    """For each vertex, the value with the most area around it, or -1 if no face uses it."""
    mesh, width = surface.mesh, int(values.max()) + 2
    keys, numbers = np.unique(mesh.faces.astype(np.int64) * width + values[:, None] + 1, return_inverse=True)
    keys = keys[np.argsort(np.bincount(numbers.ravel(), mesh.areas.repeat(3)), kind="stable")][::-1]
    vertices, largest = np.unique(keys // width, return_index=True)
    chosen = np.full(len(mesh.vertices), -1)
    chosen[vertices] = keys[largest] % width - 1
    return chosen


def scannet_companions(bundle: Bundle, ply: str) -> dict[str, str]:
    """The files that make a PLY a ScanNet scan, and the scan's other meshes, which are left out."""
    stem = posixpath.splitext(posixpath.basename(ply))[0]
    scan = stem.removesuffix(MESH)
    wanted = {"aggregation": f"{scan}.aggregation.json", "segments": f"{stem}.0.010000.segs.json"}
    wanted |= {"painted": f"{stem}.labels.ply", "dense": f"{scan}_vh_clean.ply"}
    found = {role: name for role, path in wanted.items() if (name := bundle.find(path, ply))}
    return found if "aggregation" in found and not stem.endswith("_vh_clean") else {}


def read_scannet(bundle: Bundle, ply: str, files: dict[str, str]) -> ScanData:
    """A face takes the object of two or more of its corners, or else that of its first."""
    surface, stem = read_mesh(bundle, ply), posixpath.splitext(posixpath.basename(ply))[0]
    if "segments" not in files:
        cause = f"its objects are made of segments, but {stem}.0.010000.segs.json did not come with it."
        raise FormatError(files["aggregation"], cause)
    segments = np.array(_read(bundle, files["segments"], Segments).seg_indices, np.int64)
    if len(segments) != len(surface.mesh.vertices):
        counts = f"{len(segments):,} vertices, but the PLY has {len(surface.mesh.vertices):,}"
        raise FormatError(files["segments"], f"it has segments for {counts}. The two do not match.")
    known, numbers = np.unique(segments, return_inverse=True)
    owners, counts_by_category = np.full(len(known), -1, np.int32), Counter[str]()
    labels: list[Label] = []
    seen = set()
    for group in _read(bundle, files["aggregation"], Aggregation).seg_groups:
        if (key := (group.label, frozenset(group.segments))) in seen:  # some files list each object twice
            continue
        seen.add(key)
        places = np.searchsorted(known, np.array(group.segments, np.int64)).clip(0, len(known) - 1)
        if (known[places] != group.segments).any():
            cause = (
                f'"{group.label[:80]}" has a segment that {files["segments"]} lacks. The two do not match.'
            )
            raise FormatError(files["aggregation"], cause)
        category = parse_name(group.label.replace(".", " "))[0]
        counts_by_category[category] += 1
        owners[places] = len(labels)
        labels.append(Label(category, counts_by_category[category]))
    a, b, c = owners[numbers][surface.mesh.faces].T
    annotation = Annotation(labels, np.where(b == c, b, a))
    return ScanData(stem.removesuffix(MESH), surface, annotation, upright_metres=True)


def _read(bundle: Bundle, file: str, shape: type[T]) -> T:
    try:
        return msgspec.convert(read_json(bundle, file), shape, strict=False)
    except msgspec.ValidationError as error:
        raise FormatError(file, f"it is not in ScanNet's layout: {error}.") from error
