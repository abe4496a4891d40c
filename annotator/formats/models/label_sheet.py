"""The JSON that goes with an export, and holds what its format cannot: exact names, boxes and details."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import msgspec
import numpy as np

from annotator.geometry import Box, Joint
from annotator.geometry.articulation.contacts import chain
from annotator.geometry.mesh.frames import Up

from ..annotation import Annotation, InsideChoices, Physics
from ..datasets.multiscan import label_ids
from ..details_json import KEY, details_from_json, details_to_json
from ..errors import FormatError

FILE = "labels.json"
MAX_LABELS = 20_000


class Entry(msgspec.Struct, omit_defaults=True, rename="camel"):
    name: str  # in full, such as "cabinet.1:door.2"
    object_id: int = 0  # the two ids are those of the `multiscan` export
    part_id: int = 0
    link: str | None = None  # what URDF and MJCF call it
    base: str | None = None
    mobility: str | None = None
    box: Box | None = None
    joint: Joint | None = None
    physics: Physics | None = None  # these two hold only what someone typed
    inside: InsideChoices | None = None


class Sheet(msgspec.Struct, omit_defaults=True, rename="camel"):
    """Its boxes and joints are in the coordinates of the file that it goes with."""

    labels: Annotated[list[Entry], msgspec.Meta(max_length=MAX_LABELS)]
    up: Up = "+z"
    metres_per_unit: float = 1.0
    details: dict[str, Any] = msgspec.field(default_factory=dict, name=KEY)


def sheet_json(
    annotation: Annotation, links: Mapping[int | None, str] = {}, up: Up = "+z", metres_per_unit: float = 1.0
) -> dict[str, Any]:
    (object_ids, part_ids), name, entries = label_ids(annotation), annotation.full_name, []
    painted = annotation.painted()
    for i in sorted({*painted, *map(annotation.owner, painted)}):
        label, ids = annotation.labels[i], (int(object_ids[i]), int(part_ids[i]))
        base = None if label.base is None else name(label.base)
        entry = Entry(name(i), *ids, links.get(i), base, label.mobility, label.box, label.joint)
        entry.physics = label.physics if msgspec.to_builtins(label.physics) else None
        entry.inside = label.inside if msgspec.to_builtins(label.inside) else None
        entries.append(entry)
    sheet = Sheet(entries, up, metres_per_unit, details_to_json(annotation))
    return msgspec.to_builtins(sheet, enc_hook=lambda array: array.tolist())


def read_sheet(file: str, raw: Any) -> Sheet:
    try:
        sheet = msgspec.convert(raw, Sheet, dec_hook=lambda _, numbers: np.array(numbers, float))
        for entry in sheet.labels:
            for each in (entry.box, entry.joint):
                if each and (fault := each.transformed(np.eye(4)).fault()):
                    raise ValueError(f"{entry.name[:200]}: {fault}")
    except (ValueError, TypeError, IndexError) as error:
        raise FormatError(file, f"its labels cannot be read ({error}).") from error
    return sheet


def completed(
    annotation: Annotation, sheet: Sheet, frame: np.ndarray, file: str, notices: list[str]
) -> Annotation:
    """With what the sheet says of its labels. A joint stays the model's own, which may have been edited."""
    index, labels = {annotation.full_name(i): i for i in range(len(annotation.labels))}, annotation.labels
    for entry in (each for each in sheet.labels if each.name in index):
        own, base = index[entry.name], index.get(entry.base or "")
        label = labels[own]
        label.mobility, label.box = entry.mobility, entry.box and entry.box.transformed(frame)
        label.physics, label.inside = entry.physics or Physics(), entry.inside or InsideChoices()
        bases = (
            {i: each.base for i, each in enumerate(labels) if each.base is not None}
            if base is not None
            else {}
        )
        if base is None or own not in chain(base, bases):
            label.base = base
        if label.joint and entry.joint:
            is_free = (
                label.joint.continuous and entry.joint.limits[0] <= label.joint.state <= entry.joint.limits[1]
            )
            limits = entry.joint.limits if is_free else label.joint.limits
            label.joint = replace(label.joint, closed_at=entry.joint.closed_at, limits=limits)
    return details_from_json(annotation, sheet.details, file, notices)
