"""The format `frames`: photos, depth and cameras, with the labels as masks."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from tempfile import TemporaryFile

import numpy as np
from django.conf import settings

from annotator.core.errors import Refused
from annotator.formats.captures.frames import Frames
from annotator.formats.datasets import frames as layout
from annotator.formats.datasets import multiscan
from annotator.formats.datasets.frames import File, Frame, ScanInstances
from annotator.geometry import Mesh
from annotator.geometry.photos.blanking import Blanker
from annotator.geometry.photos.rendering import visible_faces
from annotator.geometry.reconstruction.cameras import Camera
from annotator.geometry.reconstruction.lenses import resampled
from annotator.projects.exports import Export, Files, Format

from ..exports.multiscan import Finished, finished_scans
from ..models import live_scans
from ..privacy import private_faces
from .source import capture_of, placed, reconciled_frames, scale_of, to_scan_from

USUAL_FRAMES = 300  # the most of a scan, unless the export says how far apart they are
THREADS = 2


class FrameWriter:
    """Reads some frames of a capture, and gives them in the scan's frame, with private faces blanked.

    The layout has one lens for all frames, so those that were taken at another focus are resampled.
    """

    def __init__(
        self, frames: Frames, numbers: list[int], mesh: Mesh, private: np.ndarray, to_scan: np.ndarray
    ) -> None:
        self._frames, self._numbers, self._to_scan = frames, numbers, to_scan
        self._blanker = Blanker(mesh, private)
        self._lens = np.median([frames.photo_camera(number).intrinsic for number in numbers], axis=0)

    def each[T](self, encode: Callable[[Frame], T]) -> Iterator[tuple[Frame, T]]:
        """In order. Only a few frames are in memory at a time."""
        frames, numbers = self._frames, self._numbers

        def work(number: int, photo: np.ndarray, depth: tuple[np.ndarray, Camera]) -> tuple[Frame, T]:
            frame = self._prepared(Frame(number, photo, frames.photo_camera(number), *depth))
            return frame, encode(frame)

        with ThreadPoolExecutor(THREADS) as pool:
            yield from pool.map(
                work, numbers, frames.photos(numbers), frames.depths(numbers), buffersize=2 * THREADS
            )

    def _prepared(self, frame: Frame) -> Frame:
        own, own_depth = frame.camera.intrinsic, frame.depth_camera.intrinsic
        camera = placed(replace(frame.camera, intrinsic=self._lens), self._to_scan)
        # The depth camera's focus follows the photo's.
        depth_lens = (
            own_depth if np.allclose(own, self._lens) else own_depth @ np.linalg.inv(own) @ self._lens
        )
        depth_camera = Camera(camera.pose, depth_lens, frame.depth_camera.size)
        photo, depth = self._blanker.blanked(
            camera,
            (resampled(frame.photo, own, self._lens), camera),
            (resampled(frame.depth, own_depth, depth_lens) * scale_of(self._to_scan), depth_camera),
        )
        return Frame(frame.number, photo, camera, depth, depth_camera)


def write_frames(export: Export) -> Files:
    scans = live_scans().filter(scene__project=export.project, document__original=None)
    captures = {scan: capture_of(scan) for scan in scans}
    if not any(captures.values()):
        raise Refused("No scan of this project has stored frames. Import a capture, not only its mesh.")
    if bare := [scan.export_id for scan, capture in captures.items() if not capture]:
        export.notices.append(f"These have no stored frames: {', '.join(bare)}.")
    scratch = settings.FILE_UPLOAD_TEMP_DIR
    with TemporaryFile(dir=scratch) as images, TemporaryFile(dir=scratch) as annotations:
        index = layout.CocoIndex(images, annotations, _vocabulary(export))
        for done, finished in enumerate(
            finished_scans(export, [scan for scan in captures if captures[scan]])
        ):
            capture = captures[finished.scan]
            assert capture
            with reconciled_frames(capture) as frames:
                files = _scan_files(export, finished, frames, index, done)
                yield from ((f"{finished.scan.export_id}/{path}", data) for path, data in files)
        yield from ((layout.INDEX, piece) for piece in index.pieces())


def _vocabulary(export: Export) -> list[tuple[str, str]]:
    """So that a category has one id in every export of the project, whatever the frames show."""
    categories = export.project.categories.order_by("id")
    return [("object", each.name) for each in categories] + [
        ("part", part) for each in categories for part in each.parts
    ]


def _scan_files(
    export: Export, finished: Finished, frames: Frames, index: layout.CocoIndex, done: int
) -> Iterator[File]:
    scan, name, mesh = finished.scan, finished.scan.export_id, finished.surface.mesh
    usable = frames.usable
    if not len(usable):
        export.notices.append(f"{name} has no frame with both a photo and a pose.")
        return
    numbers = usable[:: export.every or -(-len(usable) // USUAL_FRAMES)].tolist()
    private = private_faces(scan, export.state_of(scan))
    writer = FrameWriter(frames, numbers, mesh, private, to_scan_from(finished.alignment.to_capture))
    instances = ScanInstances(finished.annotation, *multiscan.label_ids(finished.annotation))

    def encode(frame: Frame) -> tuple[list[File], list]:
        masks = instances.masks(visible_faces(mesh, frame.camera, frame.depth, frame.depth_camera))
        files = [(f"{kind}/{frame.number}.png", layout.encode_picture(mask)) for kind, mask in masks.items()]
        return layout.frame_files(frame) + files, instances.entries(masks, frame.camera.pose)

    for count, (frame, (files, entries)) in enumerate(writer.each(encode)):
        export.report(
            (done + count / len(numbers)) / len(export.taken),
            f"Writing the {len(numbers):,} frames of {name}",
        )
        yield from layout.lens_files(frame) if count == 0 else ()
        yield from files
        index.add_frame(name, frame.number, frame.camera.size, entries)
    index.add_scan(name, export.split_of(scan), finished.annotation)
    export.notices += [f"{name} has private faces, which are blanked in its photos and depth."] * bool(
        private.any()
    )
    export.exported.append(name)


FORMATS = {
    "frames": Format(
        "Frames with masks",
        "Each capture's photos, depth and cameras, with masks of objects and parts, and one COCO file. "
        "Private faces are blanked; all else that was filmed shows.",
        write_frames,
    )
}
