"""Objects, parts and joints from a file's tree of nodes.

An object is a node that the format marks as one, or else one that has nothing drawn or moving above it. What
lies below it are its parts. Where a file has one still node and others that move, as reconstructions of
furniture do, it is one object.
"""

import re
from dataclasses import replace

import numpy as np

from annotator.geometry import Joint, Mesh
from annotator.geometry.mesh.triangles import transform_points

from ..annotation import Annotation
from ..node_tree import NodeTree
from ..simulators.scene import GROUND, UNLABELLED
from .naming import FULL_NAME, Labels, category_and_number

MEANINGLESS = re.compile(r"(part|link|body|node|mesh|object)(_.*)?")
USUAL_PARTS = {"rotation": "door", "translation": "drawer"}


def node_labels(tree: NodeTree, mesh: Mesh, name: str, notices: list[str]) -> Annotation:
    """`name` is the file's."""
    nodes, labels = tree.nodes, Labels()
    is_drawn = np.bincount(tree.of_face, minlength=len(nodes)) > 0
    _pass_joints_down(tree, is_drawn)
    ancestors = [tree.ancestors(i) for i in range(len(nodes))]
    holds_faces = {*(j for i in np.flatnonzero(is_drawn).tolist() for j in (i, *ancestors[i]))}
    kept = {
        i
        for i in holds_faces
        if nodes[i].name not in (UNLABELLED, GROUND)
        and (is_drawn[i] or nodes[i].joint or (nodes[i].is_object and not nodes[i].name.endswith("anchor")))
    }
    above = {i: next((j for j in ancestors[i] if j in kept), None) for i in sorted(kept)}
    tops = [i for i in above if above[i] is None]
    still = [i for i in tops if not nodes[i].joint]
    is_one_object = not tree.is_model and len(still) == 1 < len(tops)
    if is_one_object:
        above |= {i: still[0] for i in tops if i != still[0]}

    label_of: dict[int, int] = {}
    node_names: dict[int | None, str] = {}  # by label
    for i in sorted(above, key=lambda i: (above[i] is not None, len(ancestors[i]))):
        node, parent = nodes[i], above[i]
        base = None if parent is None else label_of.get(parent)
        if tree.is_model and FULL_NAME.fullmatch(node.name):
            label = labels.named(node.name)
        elif base is None:
            label = labels.add(*category_and_number(name if is_one_object else node.name or name))
        else:
            owner = base if labels.labels[base].parent is None else labels.labels[base].parent
            label = labels.add(*_part_name(node.name, node_names.get(owner, ""), node.joint), owner)
        label_of[i], node_names[label], own = label, node.name, labels.labels[label]
        if base is not None and base not in (label, own.parent) and labels.labels[base].parent == own.parent:
            own.base = base
        if node.joint and (fault := node.joint.fault()):
            notices.append(f"The joint of {own.name} is left out: {fault}.")
        elif node.joint:
            own.joint = node.joint
    if others := [nodes[i].name[:80] for i in sorted(holds_faces) if nodes[i].has_other_motion]:
        notices.append(
            "A part can have one hinge, or one slide with limits. The other motion of these is left out: "
            f"{', '.join(others[:20])}{', and more' * (len(others) > 20)}."
        )
    of_node = np.array([label_of.get(i, -1) for i in range(len(nodes))], np.int32)
    annotation = Annotation(labels.labels, of_node[tree.of_face])
    for i, own in enumerate(annotation.labels):
        if own.joint and tree.sheet is None:
            own.joint = _with_closed_end(own.joint, mesh, annotation, i, tree.is_model)
    return annotation


def _pass_joints_down(tree: NodeTree, is_drawn: np.ndarray) -> None:
    """A joint is often on a link of its own, with no shape. The first shape that is fixed to it takes it."""
    heirs: dict[int, int] = {}
    for i, node in enumerate(tree.nodes):
        parent = node.parent
        if parent is None or is_drawn[parent] or node.joint or not is_drawn[i]:
            continue
        if tree.nodes[parent].joint:
            node.joint, tree.nodes[parent].joint, heirs[parent] = tree.nodes[parent].joint, None, i
    for i, node in enumerate(tree.nodes):
        if node.parent in heirs and heirs[node.parent] != i:
            node.parent = heirs[node.parent]


def _part_name(name: str, object_name: str, joint: Joint | None) -> tuple[str, int | None]:
    """Without its object's name in front. A moving part with no name of its own gets a usual one."""
    category, number = category_and_number(re.sub(rf"^{re.escape(object_name)}[-_:]", "", name))
    if joint and (MEANINGLESS.fullmatch(category) or category == category_and_number(object_name)[0]):
        return USUAL_PARTS[joint.kind], None
    return category, number


def _with_closed_end(joint: Joint, mesh: Mesh, annotation: Annotation, label: int, is_model: bool) -> Joint:
    """A model is closed at the end nearest to 0. An animation is where the part is nearest its object."""
    own = annotation.own_faces(label)
    others = (i for i in annotation.members(annotation.owner(label)) if i != label)
    rest = np.flatnonzero(annotation.faces_of([i for i in others if not annotation.is_debris(i)]))
    gaps = [abs(end) for end in joint.limits]
    if not is_model and mesh.areas[own].any():
        middle = np.average(mesh.centroids[own], axis=0, weights=mesh.areas[own])
        slack = middle - joint.origin  # an animation does not say where along its axis a joint is
        joint = replace(
            joint,
            origin=middle
            if joint.kind == "translation"
            else joint.origin + joint.axis * (slack @ joint.axis),
        )
        if mesh.areas[rest].any():
            body = np.average(mesh.centroids[rest], axis=0, weights=mesh.areas[rest])
            gaps = [
                float(np.linalg.norm(transform_points(joint.motion(end), middle) - body))
                for end in joint.limits
            ]
    return replace(joint, closed_at="upper" if gaps[1] < gaps[0] else "lower")
