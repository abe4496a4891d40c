"""The labels that a scan's file suggested. They are kept so that they can be proposed."""

import msgspec
import numpy as np
from django.core.files.storage import default_storage

from annotator.formats.annotation import Annotation, Label
from annotator.formats.packed import pack_arrays, unpack_arrays
from annotator.projects.storage import read_file, write_file

from .. import lineage
from ..models import Scan


def save(home: str, annotation: Annotation) -> None:
    labels = msgspec.to_builtins(annotation.labels, enc_hook=lambda array: array.tolist())
    write_file(f"{home}/offered", pack_arrays({"labels": labels}, faces=annotation.face_labels.astype("<i2")))


def exist(scan: Scan) -> bool:
    return default_storage.exists(f"{scan.home}/offered")


def load(scan: Scan) -> Annotation:
    """In the stored frame, on the scan's present faces."""
    header, arrays = unpack_arrays(read_file(f"{scan.home}/offered"))
    labels = msgspec.convert(header["labels"], list[Label], dec_hook=lambda _, numbers: np.array(numbers))
    origin = lineage.load(scan.folder)
    return Annotation(
        labels, arrays["faces"][origin.source_faces if origin else slice(None)].astype(np.int32)
    )
