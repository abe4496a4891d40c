"""How large a manual's model really is."""

import msgspec
import numpy as np

from annotator.documents.state import State
from annotator.formats.meshes.readers import suffix

from .models import Manual
from .records import ONLY, SizeRecord

# Furniture is about a metre across. So a diagonal of 336 is in millimetres, and one of 120 in centimetres.
LONGEST_IN_METRES, LONGEST_IN_CENTIMETRES = 10, 300
LONGEST_IN_GLTF = 30  # that format's unit is the metre, so it yields only to an absurd size


class Scale(msgspec.Struct):
    """Both are null for a dataset's model, which comes normalised.

    `file_units` is how many of the uploaded file's units make one of the stored model's, and `guess` the
    metres that do, until a `size` record says so.
    """

    file_units: float | None
    guess: float | None


def scale_of(manual: Manual) -> Scale:
    if np.array_equal(manual.transform, np.eye(4)):
        return Scale(None, None)
    diagonal = 1 / manual.transform[0][0]  # the stored model's is 1
    is_gltf = suffix(manual.files[0]) in (".glb", ".gltf")
    if diagonal < (LONGEST_IN_GLTF if is_gltf else LONGEST_IN_METRES):
        return Scale(diagonal, diagonal)
    return Scale(diagonal, diagonal * (0.01 if diagonal < LONGEST_IN_CENTIMETRES else 0.001))


def size_of(manual: Manual, state: State) -> SizeRecord | None:
    if given := state.records.get(("size", ONLY)):
        return msgspec.convert(given, SizeRecord)
    guess = scale_of(manual).guess
    return SizeRecord(guess, is_guessed=True) if guess else None
