"""The faces whose looks no export may show."""

import numpy as np

from annotator.documents.state import State, read_state

from .models import Scan
from .records import PRIVATE


def private_faces(scan: Scan, exported: State) -> np.ndarray:
    """A face that was marked private after the approval is private all the same."""
    return (exported.arrays[PRIVATE] > 0) | (read_state(scan.document).arrays[PRIVATE] > 0)
