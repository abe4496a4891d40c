"""Writes MultiScan's layout, as its own scripts need it."""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from annotator.geometry import Box, Mesh
from annotator.geometry.articulation.contacts import chain
from annotator.geometry.articulation.joints import End, Joint
from annotator.geometry.mesh.triangles import unit

from ..annotation import REMOVE, Alignment, Annotation, Label, Source
from ..details_json import KEY as DETAILS
from ..details_json import details_to_json
from ..meshes.obj import write_obj
from ..meshes.ply import write_ply
from ..surface import Surface

VERSION = "multiscan@0.0.1"
SPLITS_FILE = "scans_split.csv"
Json = dict[str, Any]
# The names that MultiScan's benchmark counts as each class, beyond those of the starter vocabulary.
OBJECT_CLASSES = {
    "floor": ["shower_floor"],
    "ceiling": ["suspended_ceiling"],
    "wall": ["low_wall", "short_wall", "shower_wall", "stall_wall"],
    "door": ["bifold_door", "glass_door", "sliding_door"],
    "table": ["adjustable_desk", "bar_table", "computer_desk", "computer_table"],
    "chair": ["stacked_chairs"],
    "cabinet": ["cabinet_otherroom", "drawer_unit", "shoe_cabinet", "tv_cabinet", "wine_cabinet"],
    "pillow": ["back_cushion", "chair_cushion", "cushion", "sofa_cushion", "thow_pillow"],  # so spelt there
    "curtain": ["door_curtain", "shower_curtain"],
    "trash_can": ["trash_bin", "trashbin", "waste_container"],
    "refrigerator": ["fridge"],
    "toilet": ["pit_toilet"],
}


def is_closed(joint: Joint) -> bool:
    return abs(joint.state - joint.closed) < 0.1


def implied_end(limits: tuple[float, float], state: float, closed: bool | None) -> End:
    """The closed end, as far as MultiScan's own keys tell."""
    value = state if closed else 0.0
    return "upper" if abs(limits[1] - value) < abs(limits[0] - value) else "lower"


def write_scan(
    scan_id: str, surface: Surface, annotation: Annotation, alignment: Alignment
) -> Iterator[tuple[str, bytes]]:
    """Paths and contents. Every painted object but `remove` must have a box and a mobility."""
    yield from write_untextured(scan_id, surface, annotation, alignment)
    for name, data in write_obj(scan_id, surface):
        yield f"{scan_id}/textured_mesh/{name}", data


def write_untextured(
    scan_id: str, surface: Surface, annotation: Annotation, alignment: Alignment
) -> Iterator[tuple[str, bytes]]:
    """The labelled PLY and its two JSON files, each in one piece."""
    document, object_ids, part_ids = _annotations(scan_id, with_parents(annotation, surface.mesh))
    ids = {"objectId": object_ids[annotation.face_labels], "partId": part_ids[annotation.face_labels]}
    yield f"{scan_id}/{scan_id}.ply", _ply(surface, ids)
    yield f"{scan_id}/{scan_id}.annotations.json", json.dumps(document, indent=2).encode()
    yield f"{scan_id}/{scan_id}.align.json", json.dumps(_align(alignment), indent=2).encode()


def label_ids(annotation: Annotation) -> tuple[np.ndarray, np.ndarray]:
    """Each label's objectId and partId, with a last entry of 0 for unlabelled faces."""
    return _annotations("", annotation)[1:]


def with_parents(annotation: Annotation, mesh: Mesh) -> Annotation:
    """MultiScan's scripts crash on a joint with no parent, so a door with no frame gets the nearest wall.

    Any part of another object serves, and one that stays in place is preferred.
    """
    for moving in (i for i in annotation.painted() if annotation.labels[i].joint):
        labels, bases = list(annotation.labels), annotation.bases()
        if moving in bases and not annotation.is_debris(bases[moving]):
            continue
        others = [
            i for i in annotation.painted() if moving not in chain(i, bases) and not annotation.is_debris(i)
        ]
        still = [i for i in others if not any(labels[each].joint for each in chain(i, bases))]
        built_in = [i for i in still if labels[annotation.owner(i)].mobility != "movable"]
        if others:
            nearest = _nearest_label(annotation, mesh, moving, built_in or still or others)
            labels[moving] = replace(labels[moving], base=nearest)
            annotation = replace(annotation, labels=labels)
    return annotation


def _nearest_label(annotation: Annotation, mesh: Mesh, label: int, among: list[int]) -> int:
    """The one that is nearest to most of the label's faces."""
    own, others = (np.flatnonzero(annotation.faces_of(each)) for each in ([label], among))
    own, others = own[:: 1 + len(own) // 500], others[:: 1 + len(others) // 50_000]
    nearest = scipy.spatial.KDTree(mesh.centroids[others]).query(mesh.centroids[own])[1]
    return int(np.bincount(annotation.face_labels[others[nearest]]).argmax())


def in_id_order(annotation: Annotation, objects: Iterable[int]) -> list[int]:
    """Imported objects keep their order, and so their ids; new ones follow."""
    return sorted(objects, key=lambda i: (annotation.labels[i].source.object_id or np.inf, i))


def kept_vertices(annotation: Annotation, mesh: Mesh) -> np.ndarray:
    """Whether each vertex is left when MultiScan's preprocessing has dropped the debris."""
    debris = annotation.faces_of([i for i in annotation.painted() if annotation.is_debris(i)])
    is_kept = np.full(len(mesh.vertices), not debris.any())
    is_kept[mesh.faces[~debris]] = True
    return is_kept


def write_splits(splits: dict[str, str]) -> tuple[str, bytes]:
    return SPLITS_FILE, "".join(f"{a},{b}\n" for a, b in [("scanId", "split"), *splits.items()]).encode()


def _ply(surface: Surface, ids: dict[str, np.ndarray]) -> bytes:
    mesh = surface.mesh
    normals = mesh.vertex_normals() if surface.normals is None else surface.normals.astype(np.float64)
    rgba = surface.vertex_rgba()
    names = ("x", "y", "z", "nx", "ny", "nz", "red", "green", "blue", "alpha")
    stream = io.BytesIO()
    write_ply(stream, dict(zip(names, [*mesh.vertices.T, *normals.T, *rgba.T], strict=True)), mesh.faces, ids)
    return stream.getvalue()


def _align(alignment: Alignment) -> Json:
    document: Json = {"version": VERSION, "coordinate_transform": alignment.to_capture.T.ravel().tolist()}
    if alignment.reference and alignment.to_reference is not None:
        document["reference_scan_alignment"] = {
            "target_id": alignment.reference,
            "transformation": alignment.to_reference.T.ravel().tolist(),
        }
    return document


def _annotations(scan_id: str, annotation: Annotation) -> tuple[Json, np.ndarray, np.ndarray]:
    """The JSON document, and each label's two ids, with a last entry of 0 for unlabelled faces."""
    labels = annotation.labels
    owners = [annotation.owner(i) for i in range(len(labels))]
    painted = annotation.painted()
    # The scripts discard only one `remove` object, so all debris joins the first.
    debris = [i for i in painted if annotation.is_debris(i)]
    parts = sorted(set(painted) - set(debris) | {owners[i] for i in debris[:1]})
    objects = in_id_order(annotation, {owners[i] for i in parts})
    object_ids, part_ids = np.zeros((2, len(labels) + 1), np.uint16)
    object_ids[objects] = np.arange(1, len(objects) + 1)
    object_ids[parts] = object_ids[[owners[i] for i in parts]]
    parts.sort(
        key=lambda i: (labels[i].source.part_id or np.inf, object_ids[i], labels[i].parent is not None)
    )
    part_ids[parts] = np.arange(1, len(parts) + 1)
    if debris:
        object_ids[debris], part_ids[debris] = object_ids[owners[debris[0]]], part_ids[owners[debris[0]]]

    members: dict[int, list[int]] = {owner: [] for owner in objects}
    for i in parts:
        members[owners[i]].append(i)
    bases = annotation.bases()
    document: Json = {"version": VERSION, "scanId": scan_id, "objects": [], "parts": []}
    for owner in objects:
        label = labels[owner]
        # A fixed child joins its moving parent only if the parent is listed first.
        listed = sorted(members[owner], key=lambda i: len(chain(i, bases)))
        entry = {"objectId": int(object_ids[owner]), "label": label.name, "mobilityType": label.mobility}
        entry["partIds"] = part_ids[listed].tolist()
        if label.box:
            entry["obb"] = _obb(label.box, oriented=label.category != REMOVE)
        document["objects"].append(_with_unknown(entry, label.source.unknown_keys))
    for i in parts:
        siblings = {labels[sibling].name for sibling in members[owners[i]] if sibling != owners[i]}
        parent_id = int(part_ids[bases[i]]) if i in bases else 0
        document["parts"].append(_part(labels[i], labels[owners[i]], int(part_ids[i]), parent_id, siblings))
    if details := details_to_json(annotation):
        document[DETAILS] = details
    return _with_unknown(document, annotation.source.unknown_keys), object_ids, part_ids


def _part(label: Label, owner: Label, part_id: int, parent_id: int, part_names: set[str]) -> Json:
    entry: Json = {"partId": part_id, "label": label.name}
    is_root = label is owner
    if is_root and label.name in part_names:  # as in door.1:door.1; labels must differ within an object
        entry["label"] = next(
            name for n in range(1, len(part_names) + 2) if (name := f"static.{n}") not in part_names
        )
    if parent_id:
        entry["parentId"] = parent_id
    if label.joint:
        key = "articulations" if parent_id else "articulationsWithoutParent"
        entry[key] = [_articulation(label.joint, label.source), *label.source.more_articulations]
    if is_root != (entry["label"] == owner.name and not parent_id and not label.joint):
        entry["isRoot"] = is_root
    if label.box and not is_root:
        entry["obb"] = _obb(label.box, oriented=True)
    return _with_unknown(entry, label.source.unknown_part_keys)


def _with_unknown(entry: Json, unknown: Json) -> Json:
    return entry | {key: value for key, value in unknown.items() if key not in entry}


def _articulation(joint: Joint, source: Source) -> Json:
    state, closed = source.closed_in_state or (None, None)
    closed = closed if state == joint.state else is_closed(joint)
    is_implied = joint.closed_at == implied_end(joint.limits, joint.state, closed)
    return {
        "type": joint.kind,
        "origin": joint.origin.tolist(),
        "axis": (joint.axis if abs(np.linalg.norm(joint.axis) - 1) < 1e-6 else unit(joint.axis)).tolist(),
        "rangeMin": joint.limits[0],
        "rangeMax": joint.limits[1],
        "state": joint.state,
        "isClosed": closed,
        **({} if is_implied else {"closedAt": joint.closed_at}),
        **({"continuous": True} if joint.continuous else {}),
    }


def _obb(box: Box, oriented: bool) -> Json:
    corners = box.corners()
    values = {"centroid": box.center, "axesLengths": box.lengths, "normalizedAxes": box.axes.ravel()}
    values |= {"min": corners.min(axis=0), "max": corners.max(axis=0)}
    if oriented:
        values |= {"front": box.front, "up": box.up}
    return {key: (value + 0.0).tolist() for key, value in values.items()}  # -0.0 becomes 0.0
