"""The front view: one side of an object, drawn flat, on which a person outlines its doors and drawers."""

import io
from dataclasses import replace
from typing import Annotated, Literal
from uuid import UUID

import msgspec
import numpy as np
from PIL import Image

from annotator.core.errors import Refused
from annotator.documents.patch import Delete, Op, Paint
from annotator.documents.runs import to_runs
from annotator.formats.datasets.multiscan_reader import Number, Vector
from annotator.geometry.parts.front_view import FrontView, draw_view
from annotator.geometry.parts.fronts import FoundPart, Opens, Outline, outline_of, parts_within
from annotator.geometry.parts.panel_model import areas, shared_areas

from ..records import FACES
from .identities import Identities, Identity
from .parts import ObjectParts
from .proposal import Locked, ProposedItem, ScanSnapshot

MOST_OUTLINES = 200
PICTURE_SIDE = 1400  # pixels
FINEST_PIXEL = 0.001  # metres
Bounds = tuple[Number, Number, Number, Number]


class FrontOutline(msgspec.Struct, forbid_unknown_fields=True):
    """`bounds` are left, bottom, right and top, in metres along the view's axes. A door `opens` by the edge
    that has its hinge. With a `label` it is a painted part, of which only what is `edited` changes."""

    bounds: Bounds
    opens: Opens
    is_round: bool = False
    label: UUID | None = None
    edited: Literal["nothing", "opening", "shape"] = "nothing"

    def __post_init__(self) -> None:
        if not (self.bounds[0] < self.bounds[2] and self.bounds[1] < self.bounds[3]):
            raise ValueError("an outline must have a width and a height")


class Front(msgspec.Struct):
    """`axes` are across, up and outward, in metres with Z up. `picture`, a WebP, fills `bounds`."""

    axes: tuple[Vector, Vector, Vector]
    bounds: Bounds
    picture: bytes
    outlines: list[FrontOutline]


class FrontQuestion(msgspec.Struct, forbid_unknown_fields=True):
    """Side 0 is the one with the doors. Sides 1 to 3 go round the object, and 4 is its top."""

    label: UUID
    side: Annotated[int, msgspec.Meta(ge=0, le=4)] = 0


class FrontEdit(msgspec.Struct, forbid_unknown_fields=True):
    """Outlines on a view with these `axes`. The faces of `removed` parts go back to the object."""

    label: UUID
    axes: tuple[Vector, Vector, Vector]
    outlines: Annotated[list[FrontOutline], msgspec.Meta(max_length=MOST_OUTLINES)]
    removed: Annotated[list[UUID], msgspec.Meta(max_length=MOST_OUTLINES)] = []
    locked: Locked = []

    def __post_init__(self) -> None:
        if not np.allclose(np.array(self.axes) @ np.array(self.axes).T, np.eye(3), atol=1e-3):
            raise ValueError("the axes must be of length 1 and at right angles")


class FrontOps(msgspec.Struct):
    """`parts` counts those that the operations paint or change."""

    ops: list[Op]
    parts: int


def front(snapshot: ScanSnapshot, asked: FrontQuestion) -> Front:
    """With the parts that are painted on that side, and proposed ones for the rest of it."""
    thing = ObjectParts(snapshot, snapshot.number_of(asked.label))
    finder = thing.finder
    main = (
        finder.fronts[0] if finder.fronts and not finder.opens_on_top else finder.side(finder.directions[0])
    )
    turns = int(np.argmax(finder.directions[:4] @ main.view.axes[2])) + asked.side
    side = finder.side(finder.directions[4 if asked.side == 4 else turns % 4]) if asked.side else main

    outlines = []
    for part in thing.members:
        label = snapshot.labels[part]
        if part != thing.owner and label.category != "handle" and snapshot.painted[part]:
            faces = np.flatnonzero(np.isin(snapshot.face_labels, _with_handles(snapshot, part)))
            if outline := outline_of(side.view, faces, label.joint):
                outlines.append(
                    FrontOutline(outline.bounds.tolist(), outline.opens, label=snapshot.id_of(part))
                )
    painted = np.reshape([each.bounds for each in outlines], (-1, 4))
    is_part = np.isin(snapshot.face_labels, thing.members) & (snapshot.face_labels != thing.owner)
    for outline, *_ in finder.outlines(side):
        shown = side.view.faces[side.view.window(outline.bounds)]
        is_free = shared_areas(painted, outline.bounds).sum() < 0.3 * areas(outline.bounds)
        if is_free and is_part[shown[shown >= 0]].mean() < 0.4:
            outlines.append(FrontOutline(outline.bounds.tolist(), outline.opens))

    pixel = max(float(np.ptp(side.view.outline.reshape(2, 2), axis=0).max()) / PICTURE_SIDE, FINEST_PIXEL)
    view = draw_view(snapshot.mesh, finder.closed_faces, side.view.axes, finder.colors_at, pixel)
    bounds = view.bounds(np.array([0, 0, *view.faces.shape[::-1]]))
    return Front(view.axes.tolist(), bounds.tolist(), _picture(snapshot, view), outlines)


def _picture(snapshot: ScanSnapshot, view: FrontView) -> bytes:
    """Lightly shaded, so that a scan with no colours shows its relief."""
    light = snapshot.mesh.normals @ (np.array([-0.3, 0.45, 0.84]) @ view.axes).astype(np.float32)
    strength = 0.25 if view.seen.any() and view.color[view.seen].std() > 1 else 0.9
    shade = (1 + strength * (np.abs(light) - 0.84))[view.faces]
    pixels = np.dstack(
        [(view.color * shade[..., None]).clip(0, 255).astype(np.uint8), view.seen * np.uint8(255)]
    )
    file = io.BytesIO()
    Image.fromarray(pixels[::-1]).save(file, "WEBP", quality=85, method=0)
    return file.getvalue()


def _with_handles(snapshot: ScanSnapshot, part: int) -> list[int]:
    bases = snapshot.relations.bases
    return [
        part,
        *(n for n, base in bases.items() if base == part and snapshot.labels[n].category == "handle"),
    ]


def front_ops(snapshot: ScanSnapshot, identities: Identities, edit: FrontEdit) -> FrontOps:
    """One patch's worth. Parts that the edit does not name keep their faces, and so do locked ones."""
    thing = ObjectParts(snapshot, snapshot.number_of(edit.label))
    wanted = [each for each in edit.outlines if each.label is None or each.edited != "nothing"]
    known = {
        each: snapshot.number_of(each) for each in (*edit.removed, *(one.label for one in wanted)) if each
    }
    for key, number in {edit.label: thing.owner, **known}.items():
        if key in edit.locked:
            raise Refused(f"{snapshot.name_of(number)} is locked. Unlock it first.")
        if number not in thing.members or (key in known and number == thing.owner):
            raise Refused(f"{snapshot.name_of(number)} is not a part of {thing.label.name}.")

    # A knob that is drawn on a door takes its faces from that door.
    hosts = [
        snapshot.number_of(each.label)
        for each in edit.outlines
        if each.label and each.label not in edit.locked
    ]
    released = [each for part in known.values() for each in _with_handles(snapshot, part)]
    faces = np.flatnonzero(np.isin(snapshot.face_labels, [thing.owner, *released, *hosts]))
    view = draw_view(snapshot.mesh, thing.finder.closed_faces, np.array(edit.axes), thing.finder.colors_at)
    faces = np.intersect1d(faces, thing.finder.closed_faces, assume_unique=True)
    outlines = [Outline(np.array(each.bounds), each.opens, each.is_round) for each in wanted]
    found = parts_within(snapshot.mesh, faces, view, outlines)

    items, gone = (
        list[ProposedItem](),
        [one for each in edit.removed for one in _with_handles(snapshot, known[each])],
    )
    reshaped: list[int] = []
    for outline, part in zip(wanted, found, strict=True):
        old = known[outline.label] if outline.label else None
        if not (old and part and _is_same_kind(snapshot, old, part)):
            gone += _with_handles(snapshot, old) if old else []
            items += (
                [thing.new_item(_sparing_neighbours(snapshot, part, outline, edit), identities)]
                if part
                else []
            )
        elif outline.edited == "opening":
            items.append(ProposedItem("", records=list(snapshot.records(old, None, part.joint))))
        else:
            item, lost_handles = _reshaped(thing, identities, old, part)
            items, gone, reshaped = [*items, item], gone + lost_handles, [*reshaped, old]

    returned, owner = np.isin(snapshot.face_labels, gone + reshaped), snapshot.id_of(thing.owner)
    snapshot.stamp(items, np.where(returned, thing.owner, snapshot.face_labels))
    ops: list[Op] = [Paint(FACES, owner, to_runs(np.flatnonzero(returned)))] if returned.any() else []
    for item in items:
        ops += [*item.records, *(Paint(FACES, each.label, each.runs) for each in item.paints)]
    ops += [Delete("joint", snapshot.id_of(each)) for each in gone if snapshot.labels[each].joint]
    return FrontOps([*ops, *(Delete("label", snapshot.id_of(each), owner) for each in gone)], len(items))


def _is_same_kind(snapshot: ScanSnapshot, old: int, part: FoundPart) -> bool:
    """A door that becomes a drawer is a new part, since its name is shared with the scene's other scans."""
    label = snapshot.labels[old]
    usual = snapshot.defaults.motion(snapshot.labels[snapshot.relations.owners[old]].category, label.category)
    return part.joint.kind == (label.joint.kind if label.joint else usual) if part.joint else not label.joint


def _sparing_neighbours(
    snapshot: ScanSnapshot, part: FoundPart, outline: FrontOutline, edit: FrontEdit
) -> FoundPart:
    """A new part leaves its painted neighbours their faces. It takes only from one that it lies within."""
    own = np.array(outline.bounds)
    spared = [
        snapshot.number_of(each.label)
        for each in edit.outlines
        if each.label
        and each.edited != "shape"
        and shared_areas(np.array(each.bounds), own) < 0.9 * areas(own)
    ]
    faces, handle = (each[~np.isin(snapshot.face_labels[each], spared)] for each in (part.faces, part.handle))
    return replace(part, faces=faces, handle=handle) if len(faces) else part


def _reshaped(
    thing: ObjectParts, identities: Identities, old: int, part: FoundPart
) -> tuple[ProposedItem, list[int]]:
    """The handles that are still on it stay as they are painted. Also returns the others."""
    labels, faces = thing.snapshot.face_labels, np.union1d(part.faces, part.handle)
    handles = _with_handles(thing.snapshot, old)[1:]
    kept = [each for each in handles if 2 * (labels[faces] == each).sum() > (labels == each).sum()]
    if kept:
        part = replace(part, faces=faces[~np.isin(labels[faces], kept)], handle=faces[:0])
    handle = identities.claim("handle", part.handle, thing.owner) if len(part.handle) else None
    return thing.item(part, Identity(old), handle), [each for each in handles if each not in kept]
