"""Another scan's labels, carried over to this one's faces.

That takes seconds, and each proposal in a rescan needs it. So the last result is kept beside the mesh, and
serves until the other scan's labels, either frame, or the accepted alignment change.
"""

import hashlib

import msgspec
import numpy as np
from django.core.files.storage import default_storage

from annotator.formats.packed import pack_arrays, unpack_arrays
from annotator.geometry.mesh.triangles import transform_points
from annotator.geometry.registration.alignment import align
from annotator.geometry.registration.transfer import carry
from annotator.projects.storage import read_file, write_file

from ..annotations import alignment_in
from .proposal import ScanSnapshot

SAME_PLACE = 0.05  # metres; a result serves if its alignment is this close to the accepted one


def carried_labels(source: ScanSnapshot, target: ScanSnapshot) -> np.ndarray | None:
    """The source's label for each face of the target. None if the two cannot be aligned."""
    pairs = _accepted_pairs(source, target)
    if default_storage.exists(_name(source, target)):
        header, kept = unpack_arrays(read_file(_name(source, target)))
        if header["inputs"] == _digest(source, target) and _agrees(kept.get("matrix"), pairs):
            return kept.get("labels")
    try:
        fit = align(source.sampled, target.sampled, pairs)
    except ValueError:  # one of the two has too little surface to align
        return None
    if not fit.same_room and pairs is None:
        keep(source, target, None, None)
        return None
    labels = carry(source.sampled, target.sampled, fit.matrix, source.relations).labels
    keep(source, target, fit.matrix, labels)
    return labels


def keep(
    source: ScanSnapshot, target: ScanSnapshot, matrix: np.ndarray | None, labels: np.ndarray | None
) -> None:
    header, small = {"inputs": _digest(source, target)}, None if labels is None else labels.astype("<u2")
    write_file(_name(source, target), pack_arrays(header, matrix=matrix, labels=small))


def _accepted_pairs(source: ScanSnapshot, target: ScanSnapshot) -> np.ndarray | None:
    """Points that an accepted alignment lays on each other. Someone may have had to pick it by hand."""
    stored = alignment_in(target.state)
    if stored.reference != source.scan.export_id or stored.to_reference is None:
        return None
    points = target.mesh.centroids[:: len(target.mesh.faces) // 50 + 1]
    to_source = source.frame.matrix() @ stored.to_reference @ target.to_stored
    return np.stack([transform_points(to_source, points), points], axis=1)


def _agrees(matrix: np.ndarray | None, pairs: np.ndarray | None) -> bool:
    if pairs is None or matrix is None:
        return pairs is None
    return bool(np.abs(transform_points(matrix, pairs[:, 0]) - pairs[:, 1]).max() < SAME_PLACE)


def _name(source: ScanSnapshot, target: ScanSnapshot) -> str:
    return f"{target.scan.folder}/carried-{source.scan.pk}"


def _digest(source: ScanSnapshot, target: ScanSnapshot) -> str:
    """Labels that the source does not show are left out, since work on the target adds those to the scene."""
    shown = [source.labels[number] for number in np.flatnonzero(source.painted).tolist() if number]
    facts = [(each.parent, each.base, each.mobility, each.joint) for each in shown]
    inputs = msgspec.json.encode(
        [source.scan.folder, source.frame, target.frame, facts], enc_hook=lambda array: array.tolist()
    )
    return hashlib.sha256(inputs + source.face_labels.tobytes()).hexdigest()
