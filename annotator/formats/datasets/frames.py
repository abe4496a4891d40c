"""Writes frames in the folder layout of captures, and lists what their masks show in COCO's format."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from typing import IO, Any

import numpy as np

from annotator.geometry.reconstruction.cameras import Camera

from ..annotation import Annotation
from ..details_json import details_to_json
from ..text import format_rows

INDEX = "annotations.json"
JPEG_QUALITY = 95
LOST_POSE = b"-inf -inf -inf -inf\n" * 4  # as ScanNet writes it
Json = dict[str, Any]
File = tuple[str, bytes]


@dataclass
class Frame:
    number: int
    photo: np.ndarray  # RGB
    camera: Camera
    depth: np.ndarray  # metres, or 0
    depth_camera: Camera


def encode_picture(pixels: np.ndarray, quality: int = JPEG_QUALITY) -> bytes:
    """RGB as JPEG, and 16-bit grey as PNG."""
    import cv2

    if pixels.ndim == 2:
        return cv2.imencode(".png", pixels)[1].tobytes()
    colors = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", colors, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def lens_files(frame: Frame) -> Iterator[File]:
    for kind, camera in (("color", frame.camera), ("depth", frame.depth_camera)):
        padded = np.eye(4)
        padded[:3, :3] = camera.intrinsic
        yield f"intrinsic/intrinsic_{kind}.txt", format_rows(b"", padded)


def frame_files(frame: Frame) -> list[File]:
    millimetres, pose = np.rint(frame.depth * 1000), frame.camera.pose
    depth = np.where(millimetres < 2**16 - 1, millimetres, 0).astype(np.uint16)
    return [
        (f"color/{frame.number}.jpg", encode_picture(frame.photo)),
        (f"depth/{frame.number}.png", encode_picture(depth)),
        (f"pose/{frame.number}.txt", format_rows(b"", pose) if np.isfinite(pose).all() else LOST_POSE),
    ]


def regions_of(mask: np.ndarray) -> dict[int, Json]:
    """COCO's segmentation, area and bbox of each id but 0, from one pass over the pixels."""
    import cv2
    from pycocotools import mask as coco

    height, width = mask.shape
    by_column = cv2.transpose(mask).ravel()
    starts = np.append(0, np.flatnonzero(by_column[1:] != by_column[:-1]) + 1)
    runs, ids = np.column_stack([starts, np.append(starts[1:], mask.size)]), by_column[starts]
    regions = {}
    for each in np.unique(ids[ids > 0]).tolist():
        counts = np.diff(np.unique(np.append(runs[ids == each], mask.size)), prepend=0)
        rle = coco.frPyObjects({"size": [height, width], "counts": counts.tolist()}, height, width)
        regions[each] = {
            "segmentation": {"size": [height, width], "counts": rle["counts"].decode()},
            "area": int(counts[1::2].sum()),
            "bbox": coco.toBbox(rle).tolist(),
        }
    return regions


class ScanInstances:
    """One scan's objects and parts, under the ids of the MultiScan format."""

    def __init__(self, annotation: Annotation, object_ids: np.ndarray, part_ids: np.ndarray) -> None:
        self._annotation, self._ids = annotation, {"instance": object_ids, "part": part_ids}
        self._face_ids = {
            kind: np.append(ids[annotation.face_labels], ids[-1]) for kind, ids in self._ids.items()
        }
        labels = annotation.labels
        # An object's own faces are a part in the masks, but are no instance besides the object.
        parts = [
            i for i in annotation.painted() if labels[i].parent is not None and not annotation.is_debris(i)
        ]
        self._labels = {"instance": annotation.painted_objects(), "part": parts}

    def masks(self, faces: np.ndarray) -> dict[str, np.ndarray]:
        """By their folders, from the face at each pixel."""
        return {kind: ids[faces] for kind, ids in self._face_ids.items()}

    def entries(self, masks: dict[str, np.ndarray], pose: np.ndarray) -> list[tuple[tuple[str, str], Json]]:
        """Each instance that shows, with its category."""
        found, to_camera = [], np.linalg.inv(pose)
        for kind, listed in self._labels.items():
            regions = regions_of(masks[kind]) if listed else {}
            shown = (i for i in listed if self._ids[kind][i] in regions)
            found += [
                (self._category(i), self._entry(i, to_camera) | regions[self._ids[kind][i]]) for i in shown
            ]
        return found

    def _category(self, index: int) -> tuple[str, str]:
        label = self._annotation.labels[index]
        return "object" if label.parent is None else "part", label.category

    def _entry(self, index: int, to_camera: np.ndarray) -> Json:
        annotation, label = self._annotation, self._annotation.labels[index]
        entry: Json = {"label": annotation.full_name(index), "object_id": int(self._ids["instance"][index])}
        entry["iscrowd"] = int(not annotation.is_scored(index))  # which COCO's scoring ignores
        if label.parent is not None:
            entry["part_id"] = int(self._ids["part"][index])
        if label.attributes:
            entry["attributes"] = label.attributes
        if label.joint:
            joint = label.joint.transformed(to_camera)
            entry["joint"] = {
                "type": joint.kind,
                "origin": joint.origin.tolist(),
                "axis": (joint.axis / np.linalg.norm(joint.axis)).tolist(),
                "range": joint.limits,
                "state": joint.state,
                "closed_at": joint.closed_at,
                "continuous": joint.continuous,
            }
        return entry


class CocoIndex:
    """The entries wait in two scratch files, a line each, so that memory does not grow with the frames."""

    def __init__(self, images: IO[bytes], annotations: IO[bytes], categories: list[tuple[str, str]]) -> None:
        self._lists = {"images": images, "annotations": annotations}
        self._counts = dict.fromkeys(self._lists, 0)
        self._categories: dict[tuple[str, str], int] = {}
        self._scans: list[Json] = []
        self._number(categories)

    def add_scan(self, name: str, split: str, annotation: Annotation) -> None:
        self._scans.append({"id": name, "split": split} | details_to_json(annotation))

    def add_frame(
        self, scan: str, number: int, size: tuple[int, int], entries: list[tuple[tuple[str, str], Json]]
    ) -> None:
        about = {"file_name": f"{scan}/color/{number}.jpg", "width": size[0], "height": size[1]}
        image = self._append("images", about | {"scan": scan, "frame": number})
        self._number([category for category, _ in entries])
        for category, entry in entries:
            self._append(
                "annotations", {"image_id": image, "category_id": self._categories[category]} | entry
            )

    def pieces(self) -> Iterator[bytes]:
        categories = [
            {"id": number, "name": name, "supercategory": kind}
            for (kind, name), number in self._categories.items()
        ]
        head = {
            "info": {"description": "Frames with instance masks"},
            "licenses": [],
            "categories": categories,
        }
        yield _ascii_json(head | {"scans": self._scans})[:-1]
        for name, file in self._lists.items():
            yield f',\n"{name}": ['.encode()
            file.seek(0)
            yield from (b"".join(lines) for lines in batched(file, 1000, strict=False))
            yield b"]"
        yield b"}\n"

    def _number(self, categories: list[tuple[str, str]]) -> None:
        for each in categories:
            self._categories.setdefault(each, len(self._categories) + 1)

    def _append(self, name: str, entry: Json) -> int:
        self._counts[name] = number = self._counts[name] + 1
        self._lists[name].write(b"," * (number > 1) + b"\n" + _ascii_json({"id": number} | entry))
        return number


def _ascii_json(value: Json) -> bytes:
    """pycocotools reads a file in the system's own encoding."""
    return json.dumps(value).encode()
