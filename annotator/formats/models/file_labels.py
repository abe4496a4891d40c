"""Gives a scan the labels that its file holds: at once if they are meant as such, or else to propose."""

from typing import Any

import numpy as np

from annotator.core.text import counted

from ..annotation import Annotation, ScanData
from ..node_tree import Node, NodeTree
from ..surface import Surface
from .ids import MAX_IDS, PARTS, id_fields, id_labels, sheet_labels
from .label_sheet import completed, read_sheet
from .naming import category_and_number
from .node_labels import node_labels


def add_file_labels(scan: ScanData, file: str, sheet_json: Any = None) -> None:
    """`sheet_json` is the label sheet that came beside the file, if one did."""
    surface, tree, ids = scan.surface, scan.surface.tree, id_fields(scan.surface.face_fields)
    raw = tree.sheet if tree and sheet_json is None else sheet_json
    sheet = None if raw is None else read_sheet(file, raw)
    if tree and tree.is_model:
        tree.sheet, names = raw, {each.link: each.name for each in sheet.labels} if sheet else {}
        for node in tree.nodes:
            node.name = names.get(node.name, node.name)
        scan.annotation = node_labels(tree, surface.mesh, scan.name, surface.notices)
    elif sheet and PARTS in ids:
        scan.annotation = sheet_labels(ids, sheet)
    elif offered := _offered(surface, ids, scan.name):
        scan.offered = offered
        joints = sum(bool(each.joint) for each in offered.labels)
        what = counted(len(offered.labels), "label") + bool(joints) * f" and {counted(joints, 'joint')}"
        # The workspace knows this notice by its first three words, and drops it once the scan is labelled.
        surface.notices.append(f"Its file suggests {what}. To see them, press Shift+L in the Labels tab.")
    if scan.annotation and sheet:
        frame = tree.sheet_frame if tree else np.eye(4)
        scan.annotation = completed(scan.annotation, sheet, frame, file, surface.notices)
        if not tree:
            scan.frame = sheet.up, sheet.metres_per_unit


def _offered(surface: Surface, ids: dict[str, np.ndarray], name: str) -> Annotation | None:
    if ids and (by_ids := id_labels(ids, surface.mesh, category_and_number(name)[0])):
        return by_ids
    tree = surface.tree
    if tree is None and surface.face_groups is not None:
        tree = NodeTree([Node(each) for each in surface.group_names], surface.face_groups)
    if tree is None or not 1 < len(tree.nodes) <= MAX_IDS or np.ptp(tree.of_face) == 0:
        return None
    return node_labels(tree, surface.mesh, name, surface.notices)
