"""Reads a MultiScan folder: the PLY, its annotations, its alignment and its textured OBJ."""

import codecs
import posixpath
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

import msgspec
import numpy as np

from annotator.geometry import Box
from annotator.geometry.articulation.joints import End, Joint
from annotator.geometry.boxes.fitting import Z, nearest_side
from annotator.geometry.registration.face_matching import locate_faces

from ..annotation import REMOVE, Alignment, Annotation, Label, ScanData, Source, parse_name
from ..bundle import Bundle
from ..details_json import KEY as DETAILS
from ..details_json import details_from_json
from ..errors import FormatError
from ..meshes.readers import read_mesh, stem_of
from ..surface import GREY, Material, Surface
from .multiscan import implied_end, is_closed

MAX_JSON_BYTES = 64 << 20
MAX_LABELS = 10_000
Number = Annotated[float, msgspec.Meta(ge=-1e15, le=1e15)]
Vector = tuple[Number, Number, Number]
Matrix = Annotated[list[Number], msgspec.Meta(min_length=16, max_length=16)]


class Obb(msgspec.Struct, rename="camel"):
    centroid: Vector
    axes_lengths: Vector
    normalized_axes: Annotated[list[Number], msgspec.Meta(min_length=9, max_length=9)]
    front: Vector | None = None
    up: Vector | None = None


class Articulation(msgspec.Struct, rename="camel"):
    type: str
    axis: Vector
    range_min: Number
    range_max: Number
    origin: Vector | None = None
    state: Number = 0.0
    is_closed: bool | None = None
    closed_at: End | None = None
    continuous: bool = False


class Part(msgspec.Struct, rename="camel"):
    part_id: int
    label: str
    parent_id: int | None = None
    articulations: list[Articulation] | None = None
    articulations_without_parent: list[Articulation] | None = None
    is_root: bool | None = None
    obb: Obb | None = None


class Object(msgspec.Struct, rename="camel"):
    object_id: int
    label: str
    part_ids: list[int]
    mobility_type: Annotated[str, msgspec.Meta(max_length=80)] | None = None
    obb: Obb | None = None


class Annotations(msgspec.Struct, rename="camel"):
    objects: Annotated[list[Object], msgspec.Meta(max_length=MAX_LABELS)]
    parts: Annotated[list[Part], msgspec.Meta(max_length=MAX_LABELS)]
    version: Any = None
    scan_id: Any = None


class Reference(msgspec.Struct):
    target_id: str
    transformation: Matrix


class Align(msgspec.Struct):
    coordinate_transform: Matrix | None = None
    reference_scan_alignment: Reference | None = None


def companions(bundle: Bundle, ply: str) -> dict[str, str]:
    """The files that make a PLY a MultiScan scan, by what they hold."""
    folder, stem = posixpath.dirname(ply), stem_of(ply)
    wanted = {"annotations": f"{stem}.annotations.json", "align": f"{stem}.align.json"}
    wanted["obj"] = f"textured_mesh/{stem}.obj"
    found = {role: name for role, path in wanted.items() if (name := bundle.find(path, ply))}
    # A bare OBJ of the same name, somewhere below, may be another scan.
    return found if set(found) != {"obj"} or found["obj"] == posixpath.join(folder, wanted["obj"]) else {}


def read_multiscan(bundle: Bundle, ply: str, files: dict[str, str]) -> ScanData:
    surface = read_mesh(bundle, ply)
    scan = ScanData(stem_of(ply), surface, upright_metres=True)
    if "annotations" in files:
        scan.annotation = _read_annotation(bundle, files["annotations"], ply, surface)
    if "align" in files:
        align = _convert(files["align"], read_json(bundle, files["align"]), Align)
        scan.alignment = Alignment()
        if align.coordinate_transform:
            scan.alignment.to_capture = np.reshape(align.coordinate_transform, (4, 4)).T
        if reference := align.reference_scan_alignment:
            scan.alignment.reference = reference.target_id
            scan.alignment.to_reference = np.reshape(reference.transformation, (4, 4)).T
    if "obj" in files:
        _borrow_texture(surface, read_mesh(bundle, files["obj"]), files["obj"])
    return scan


def _borrow_texture(surface: Surface, other: Surface, file: str) -> None:
    surface.notices += other.notices
    if other.uv is None or other.face_materials is None:
        return
    faces, distances, weights = locate_faces(surface.mesh, other.mesh)
    astray = distances > 0.02
    if astray.mean() > 0.5:
        surface.notices.append(f"{file} does not lie on the PLY's surface, so its texture is not shown.")
        return
    surface.uv = weights @ other.uv[faces]
    surface.materials = [*other.materials, Material(GREY)] if astray.any() else other.materials
    surface.face_materials = np.where(astray, len(other.materials), other.face_materials[faces])


def read_json(bundle: Bundle, file: str) -> Any:
    if bundle.members[file].size > MAX_JSON_BYTES:
        raise FormatError(file, f"it is larger than the limit of {MAX_JSON_BYTES >> 20} MB.")
    try:
        return msgspec.json.decode(bundle.read(file).removeprefix(codecs.BOM_UTF8))
    except RecursionError as error:
        raise FormatError(file, "it is nested too deeply.") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise FormatError(file, f"it is not valid JSON in UTF-8 ({error}).") from error


def _convert[T](file: str, raw: Any, shape: type[T]) -> T:
    try:
        return msgspec.convert(raw, shape, strict=False)  # ids are sometimes written as strings
    except msgspec.ValidationError as error:
        raise FormatError(file, f"it is not in MultiScan's layout: {error}.") from error


def _unknown_keys(raw: dict[str, Any], shape: type[msgspec.Struct]) -> dict[str, Any]:
    return {key: value for key, value in raw.items() if key not in shape.__struct_encode_fields__}


def _read_annotation(bundle: Bundle, file: str, ply: str, surface: Surface) -> Annotation:
    raw = read_json(bundle, file)
    if isinstance(raw, dict) and "articulations" in raw and "parts" not in raw:
        raise FormatError(file, "it is in MultiScan's older layout. Use the released one, which has parts.")
    data = _convert(file, raw, Annotations)
    parts = {part.part_id: (part, raw_part) for part, raw_part in zip(data.parts, raw["parts"], strict=True)}
    if len(parts) < len(data.parts) or len({each.object_id for each in data.objects}) < len(data.objects):
        raise FormatError(file, "two objects, or two parts, have the same id.")

    labels: list[Label] = []
    of_object: dict[int, int] = {}
    of_part: dict[int, int] = {}
    for each, raw_object in zip(data.objects, raw["objects"], strict=True):
        of_object[each.object_id] = owner = len(labels)
        labels.append(_label(each.label, None, _box(file, each, surface.notices)))
        labels[owner].mobility = each.mobility_type
        labels[owner].source = Source(each.object_id, unknown_keys=_unknown_keys(raw_object, Object))
        for part_id in each.part_ids:
            if part_id not in parts or part_id in of_part:
                raise FormatError(
                    file, f"{each.label} lists part {part_id}, which is missing or another object's."
                )
            part, raw_part = parts[part_id]
            joints = part.articulations or part.articulations_without_parent
            usual_root = part.label == each.label and part.parent_id is None and not joints
            is_root = (usual_root if part.is_root is None else part.is_root) and labels[
                owner
            ].source.part_id is None
            if not is_root:
                labels.append(_label(part.label, owner, _box(file, part, surface.notices)))
            of_part[part_id] = owner if is_root else len(labels) - 1
            label = labels[of_part[part_id]]
            label.source.part_id, label.source.unattached = part_id, part.parent_id is None and not is_root
            label.source.unknown_part_keys = _unknown_keys(raw_part, Part)
            if joints:
                label.joint = _joint(file, f"{each.label}:{part.label}", joints[0], label)
                key = "articulations" if part.articulations else "articulationsWithoutParent"
                label.source.more_articulations = raw_part[key][1:]
    _attach(file, labels, data.parts, of_part)
    _number(labels, surface.notices)
    face_labels = _face_labels(file, ply, surface, labels, of_object, of_part)
    details = raw.pop(DETAILS, {})
    annotation = Annotation(labels, face_labels, Source(unknown_keys=_unknown_keys(raw, Annotations)))
    return details_from_json(annotation, details, file, surface.notices)


def _label(text: str, parent: int | None, box: Box | None) -> Label:
    category, number = parse_name(text)
    if parent is not None and category == REMOVE:
        category = "debris"
    return Label(category, -1 if number is None else number, parent, box=box)


def _number(labels: list[Label], notices: list[str]) -> None:
    """Gives the next free number to each label that has none, or has another's."""
    highest: dict[tuple[int | None, str], int] = {}
    for label in labels:
        highest[label.parent, label.category] = max(
            highest.get((label.parent, label.category), 0), label.number
        )
    seen = set()
    for label in labels:
        repeated = (label.parent, label.name) in seen
        if repeated or label.number < 0:
            label.number = highest[label.parent, label.category] = highest[label.parent, label.category] + 1
        if repeated:
            notices.append(f"Two labels had the same name, so the second is now {label.name}.")
        seen.add((label.parent, label.name))


def _attach(file: str, labels: list[Label], parts: list[Part], of_part: dict[int, int]) -> None:
    for part in parts:
        if part.parent_id is not None and part.part_id in of_part:
            if part.parent_id not in of_part:
                raise FormatError(file, f"the parent of part {part.part_id} ({part.label}) does not exist.")
            labels[of_part[part.part_id]].base = of_part[part.parent_id]
    try:
        TopologicalSorter({i: [label.base] for i, label in enumerate(labels)}).prepare()
    except CycleError as error:
        raise FormatError(file, "its parts' parents form a cycle.") from error


def _box(file: str, owner: Object | Part, notices: list[str]) -> Box | None:
    if (obb := owner.obb) is None:
        return None
    axes = np.reshape(obb.normalized_axes, (3, 3))
    up = np.array(obb.up) if obb.up else nearest_side(axes, Z)
    front = np.array(obb.front) if obb.front else axes[::-1][np.abs(axes[::-1] @ up).round(3).argmin()]
    if not (obb.front and obb.up) and parse_name(owner.label)[0] != REMOVE:
        notices.append(f"The box of {owner.label} lacked its front or up, so one was chosen.")
    box = Box(np.array(obb.centroid), axes, np.array(obb.axes_lengths), front, up)
    if fault := box.fault():
        raise FormatError(file, f"the box of {owner.label} cannot be used: {fault}.")
    return box


def _joint(file: str, name: str, given: Articulation, label: Label) -> Joint:
    if given.type not in ("rotation", "translation") or (given.type == "rotation" and given.origin is None):
        raise FormatError(
            file, f'the joint of {name} must be a "translation", or a "rotation" with an origin.'
        )
    limits = given.range_min, given.range_max
    joint = Joint(
        "rotation" if given.type == "rotation" else "translation",
        np.array(given.origin or (0.0, 0.0, 0.0)),
        np.array(given.axis),
        limits,
        given.state,
        given.closed_at or implied_end(limits, given.state, given.is_closed),
        given.continuous,
    )
    if fault := joint.fault():
        raise FormatError(file, f"the joint of {name} cannot be used: {fault}.")
    if given.is_closed is not None and given.is_closed != is_closed(joint):
        label.source.closed_in_state = (given.state, given.is_closed)
    return joint


def _face_labels(
    file: str,
    ply: str,
    surface: Surface,
    labels: list[Label],
    of_object: dict[int, int],
    of_part: dict[int, int],
) -> np.ndarray:
    if not {"objectId", "partId"} <= surface.face_fields.keys():
        raise FormatError(ply, f"its faces have no objectId and partId, so {file} cannot be applied to it.")
    columns = []
    for key, known in (("objectId", of_object), ("partId", of_part)):
        ids, of_face = np.unique(surface.face_fields[key], return_inverse=True)
        if missing := [int(each) for each in ids if each > 0 and each not in known]:
            raise FormatError(
                file, f"it has no {key} {missing[0]}, which the PLY uses. The two do not match."
            )
        columns.append(np.array([known.get(each, -1) for each in ids.tolist()], np.int32)[of_face])
    objects, parts = columns
    owners = np.array([i if label.parent is None else label.parent for i, label in enumerate(labels)] + [-2])
    return np.where(owners[parts] == objects, parts, objects)
