"""The export that holds whole captures."""

from itertools import chain

import numpy as np

from annotator.formats.captures.frames import Frames
from annotator.formats.datasets.frames import frame_files, lens_files
from annotator.formats.errors import FormatError
from annotator.projects.exports import Export, Files, Format

from .. import store
from ..annotations import alignment_in
from ..exports.multiscan import multiscan
from ..models import Scan
from ..photos.export import FrameWriter
from ..photos.source import capture_of, reconciled_frames
from ..privacy import private_faces


def with_captures(export: Export) -> Files:
    yield from multiscan(export)
    for done, (name, (scan, _)) in enumerate(export.taken.items()):
        if (capture := capture_of(scan)) is None:
            export.notices.append(f"{name} has no stored capture.")
            continue
        export.report(done / len(export.taken), f"Writing the capture of {name}")
        private = private_faces(scan, export.state_of(scan))
        with reconciled_frames(capture) as frames:
            files = (
                _blanked_files(export, scan, frames, private)
                if private.any()
                else frames.anonymous_files(name)
            )
            try:
                first = next(files)
            except FormatError as error:
                export.notices.append(f"The capture of {name} is left out: {error.cause}")
            else:
                yield from ((f"{name}/{path}", data) for path, data in chain([first], files))


def _blanked_files(export: Export, scan: Scan, frames: Frames, private: np.ndarray) -> Files:
    """In the folder layout, even of a video. A frame with no pose cannot be blanked, so it is left out."""
    state, numbers = export.state_of(scan), frames.usable.tolist()
    if not numbers:
        raise FormatError(scan.export_id, "none of its frames has both a photo and a pose.")
    mesh = store.load_surface(scan.folder, with_textures=False).mesh.transformed(
        alignment_in(state).to_capture
    )
    # The poses stay in the capture's world, as in any other capture of this format.
    writer = FrameWriter(frames, numbers, mesh, private, np.eye(4))
    for count, (each, files) in enumerate(writer.each(frame_files)):
        yield from lens_files(each) if count == 0 else ()
        yield from files
    export.notices.append(
        f"{scan.export_id} has private faces, so its capture is written as blanked pictures."
    )


FORMATS = {
    "multiscan-raw": Format(
        "MultiScan with raw video",
        "Adds each capture's video, depth and cameras. "
        "Private faces are blanked; all else that was filmed shows.",
        with_captures,
    )
}
