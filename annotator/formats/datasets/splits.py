"""Reads which split a dataset gives a scan."""

import posixpath

from ..bundle import Bundle
from ..errors import FormatError
from ..spreadsheets import read_table
from ..text import decode_text
from .multiscan import SPLITS_FILE
from .scannet import SPLIT_FILES


def read_split(bundle: Bundle, ply: str, scan_id: str) -> str:
    """From MultiScan's table or ScanNet's lists, beside the scan's folder or one above. Blank if none."""
    beside = posixpath.dirname(posixpath.dirname(ply))
    if (name := posixpath.join(beside, SPLITS_FILE)) in bundle.members:
        rows = read_table(name, bundle.read(name), {"scanId": (), "split": ()}, ["scanId"])
        split = next((row.cells.get("split", "") for row in rows if row.cells["scanId"] == scan_id), "")
        if split.lower() not in ("", *SPLIT_FILES):
            raise FormatError(name, f'the split "{split[:40]}" of {scan_id} must be train, val or test.')
        return split.lower()
    for folder in (beside, posixpath.dirname(beside)):
        for split, file in SPLIT_FILES.items():
            name = posixpath.join(folder, file)
            if name in bundle.members and scan_id in decode_text(bundle.read(name)).split():
                return split
    return ""
