"""Writes ScanNet's layout: a mesh, a segment for each vertex, and objects as groups of segments."""

import colorsys
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from annotator.geometry import Mesh

from ..annotation import Annotation, Label, parse_name
from ..meshes.ply import write_ply
from ..surface import Surface
from .scannet_classes import OTHER_PROP, nyu40_id, scannet_label

MESH, SEGMENTS = "_vh_clean_2", "_vh_clean_2.0.010000.segs.json"
SPLIT_FILES = {split: f"scannetv2_{split}.txt" for split in ("train", "val", "test")}
IDENTITY = " ".join(f"{value:g}" for value in np.eye(4).ravel())


def category_of(label: str) -> str:
    return parse_name(label.replace(".", " "))[0]


def folder_of(name: str, split: str) -> str:
    return f"{'scans_test' if split == 'test' else 'scans'}/{name}"


def write_splits(splits: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    for split, file in SPLIT_FILES.items():
        yield file, "".join(f"{name}\n" for name in sorted(splits) if splits[name] == split).encode()


def write_facts(name: str, offset: np.ndarray, room_type: str) -> tuple[str, bytes]:
    """Mask3D takes the last line for the scene's type."""
    lines = [f"axisAlignment = {IDENTITY}"]
    if offset.any():
        lines.append("offset = " + " ".join(f"{value:.0f}" for value in offset))
    lines.append(f"sceneType = {' '.join(room_type.replace('=', ' ').split()) or 'Misc.'}")
    return f"{name}.txt", "".join(f"{line}\n" for line in lines).encode()


@dataclass
class ScanNetScan:
    surface: Surface
    annotation: Annotation
    other_names: Mapping[str, Sequence[str]]  # what else each category is called

    @cached_property
    def owners(self) -> np.ndarray:
        """For each vertex, the object with the most area around it, or -1."""
        return _at_vertices(self.surface.mesh, self.annotation.face_objects())

    @cached_property
    def labels(self) -> dict[int, str]:
        """ScanNet's label for each object that has a vertex."""
        objects = np.unique(self.owners[self.owners >= 0]).tolist()
        return {owner: self._label(self.annotation.labels[owner]) for owner in objects}

    def files(self, name: str, face_segments: np.ndarray) -> Iterator[tuple[str, bytes]]:
        """A segment that two objects share is split."""
        mesh, owners = self.surface.mesh, self.owners
        yield f"{name}{MESH}.ply", _ply(mesh, self.surface.vertex_rgba(), {})
        class_ids = np.zeros(len(self.annotation.labels) + 1, np.uint16)
        class_ids[list(self.labels)] = [nyu40_id(label) for label in self.labels.values()]
        classes = class_ids[owners]
        yield f"{name}{MESH}.labels.ply", _ply(mesh, _class_colors()[classes], {"label": classes})

        pairs = owners * (int(face_segments.max()) + 2) + _at_vertices(mesh, face_segments) + 1
        _, firsts, numbers = np.unique(pairs, return_index=True, return_inverse=True)
        segments = {"params": {"kThresh": 0.01, "segMinVerts": 20}, "sceneId": name}
        yield name + SEGMENTS, msgspec.json.encode(segments | {"segIndices": firsts[numbers].tolist()})
        groups = []
        for number, (owner, label) in enumerate(self.labels.items()):
            own = np.sort(firsts[owners[firsts] == owner]).tolist()
            groups.append({"id": number, "objectId": number, "segments": own, "label": label})
            if (category := self.annotation.labels[owner].category) != category_of(label):
                groups[-1]["category"] = category
        aggregation = {"sceneId": name, "appId": "Aggregator.v1", "segGroups": groups}
        yield f"{name}.aggregation.json", msgspec.json.encode(aggregation | {"segmentsFile": name + SEGMENTS})

    def _label(self, label: Label) -> str:
        imported = label.source.scannet_label
        if imported and category_of(imported) == label.category:
            return imported
        return scannet_label([label.category, *self.other_names.get(label.category, ())])


def _ply(mesh: Mesh, rgba: np.ndarray, more: dict[str, np.ndarray]) -> bytes:
    names, stream = ("x", "y", "z", "red", "green", "blue", "alpha"), io.BytesIO()
    columns = dict(zip(names, [*mesh.vertices.astype(np.float32).T, *rgba.T], strict=True))
    write_ply(stream, columns | more, mesh.faces, {})
    return stream.getvalue()


def _class_colors() -> np.ndarray:
    """Only for looking at. Black is no class, and hues are a golden angle apart."""
    hues = (colorsys.hsv_to_rgb(number * 0.382 % 1, 0.7, 0.95) for number in range(OTHER_PROP))
    return (np.array([(0, 0, 0, 1), *((*hue, 1) for hue in hues)]) * 255).astype(np.uint8)


def _at_vertices(mesh: Mesh, values: np.ndarray) -> np.ndarray:
    """For each vertex, the value with the most area around it, or -1 if no face uses it."""
    width = int(values.max()) + 2
    keys, numbers = np.unique(mesh.faces.astype(np.int64) * width + values[:, None] + 1, return_inverse=True)
    keys = keys[np.argsort(np.bincount(numbers.ravel(), mesh.areas.repeat(3)), kind="stable")][::-1]
    vertices, largest = np.unique(keys // width, return_index=True)
    chosen = np.full(len(mesh.vertices), -1)
    chosen[vertices] = keys[largest] % width - 1
    return chosen
