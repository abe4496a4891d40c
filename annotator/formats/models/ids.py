"""Labels from the ids that a file gives its faces or points."""

import re
from collections.abc import Mapping

import numpy as np

from annotator.geometry import Mesh

from ..annotation import Annotation
from .label_sheet import Sheet
from .naming import Labels

OBJECTS, PARTS = "objectId", "partId"
# How files spell them, the most telling first, in lower case and without underscores.
SPELLINGS = {
    OBJECTS: (
        "objectid",
        "instance",
        "instances",
        "instanceid",
        "inslabel",
        "label",
        "labels",
        "semantic",
        "class",
        "segment",
        "segmentid",
    ),
    PARTS: ("partid", "part"),
}
MAX_IDS = 1000  # with more they are superpixels, and no objects


def id_fields(fields: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The fields that hold ids, under Joinery's names. CloudCompare puts scalar_ before each."""
    plain = {re.sub(r"^scalar|[^a-z]", "", name.lower()): each for name, each in fields.items()}
    found = {}
    for name, spellings in SPELLINGS.items():
        for values in (plain[each] for each in spellings if each in plain):
            if values.ndim == 1 and values.dtype.kind in "iuf" and (values == np.round(values)).all():
                found[name] = (
                    values.clip(max=2**31 - 1).astype(np.int32)
                    if values.itemsize > 2
                    else values.astype(np.int32)
                )
                break
    return found


def id_labels(ids: Mapping[str, np.ndarray], mesh: Mesh, name: str) -> Annotation | None:
    """An object's id of 0 means none, unless the file uses a negative one for that.

    The part that covers most of an object is that object's own. With parts alone, the file is one object.
    """
    objects, parts = (
        ids.get(key, np.ones(len(mesh.faces), np.int32)).astype(np.int64) for key in (OBJECTS, PARTS)
    )
    keys, of_face = np.unique(objects << 32 | parts & 0xFFFFFFFF, return_inverse=True)
    if not 1 < len(keys) <= MAX_IDS:
        return None
    labels, owners, of_key = Labels(), dict[int, int](), np.full(len(keys), -1, np.int32)
    least = 0 if objects.min() < 0 else 1
    for i in np.argsort(-np.bincount(of_face, mesh.areas), kind="stable"):
        number = int(keys[i] >> 32)
        if number in owners:
            of_key[i] = labels.add("part", None, owners[number])
        elif number >= least:
            of_key[i] = owners[number] = labels.add("object" if OBJECTS in ids else name, None)
    return Annotation(labels.labels, of_key[of_face])


def sheet_labels(ids: Mapping[str, np.ndarray], sheet: Sheet) -> Annotation:
    """Of a cloud that Joinery has exported, where a part's id says it all."""
    labels, of_part = Labels(), np.full(2**16, -1, np.int32)
    for entry in sheet.labels:
        label = labels.named(entry.name)
        labels.labels[label].joint = entry.joint
        if 0 < entry.part_id < len(of_part) and of_part[entry.part_id] < 0:
            of_part[entry.part_id] = label
    return Annotation(labels.labels, of_part[ids[PARTS].clip(0, len(of_part) - 1)])
