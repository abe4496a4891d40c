"""The one export that holds raw frames."""

from contextlib import suppress
from itertools import chain

from annotator.formats.errors import FormatError
from annotator.geometry.reconstruction.conventions import Disagreement
from annotator.projects.exports import Export, Files, Format

from ..exports.multiscan import multiscan
from ..privacy import private_faces
from .store import open_frames


def with_captures(export: Export) -> Files:
    yield from multiscan(export)
    captures = {each.scan_folder: each for each in export.project.captures.filter(is_done=True)}
    for done, (name, (scan, _)) in enumerate(export.taken.items()):
        if scan.home not in captures:
            export.notices.append(f"{name} has no stored capture.")
        elif private_faces(scan, export.state_of(scan)).any():
            export.notices.append(f"{name} has private faces, so its capture is left out.")
        else:
            export.report(done / len(export.taken), f"Writing the capture of {name}")
            with open_frames(captures[scan.home]) as frames:
                with suppress(Disagreement):  # an earlier version accepted it, and it goes out as it came
                    frames.reconcile()
                files = frames.anonymous_files(name)
                try:
                    first = next(files)
                except FormatError as error:
                    export.notices.append(f"The capture of {name} is left out: {error.cause}")
                else:
                    yield from ((f"{name}/{path}", data) for path, data in chain([first], files))


FORMATS = {
    "multiscan-raw": Format(
        "MultiScan with raw video",
        "Adds each capture's video, depth and cameras. The video shows all that was filmed.",
        with_captures,
    )
}
