"""Proposals that need only the scan itself: its floor, ceiling and walls, tidier labels, and repeats."""

from dataclasses import replace
from uuid import UUID

import numpy as np

from annotator.core.errors import Refused
from annotator.core.text import counted
from annotator.formats.annotation import REMOVE
from annotator.geometry import ClickSelector
from annotator.geometry.registration.repeats import Repeat, find_repeats
from annotator.geometry.segmentation.log_colors import face_log_colors
from annotator.geometry.segmentation.structure import find_structure
from annotator.geometry.segmentation.tidying import adopt_loose_scraps, fill_scraps, smooth_borders
from annotator.projects.definitions import Definitions

from .. import store
from .carried_details import carried_values
from .identities import Identities, Identity
from .proposal import Proposal, ProposedItem, ScanSnapshot, area_text

SHELL = ("floor", "ceiling", "wall")
SMALLEST_SURFACE = 0.02  # m² of a floor, ceiling or wall that must be unlabelled, for it to be proposed
LEAST_ON_OWNER = 0.3  # the share of a repeated part's faces that must lie on an object, to become its part
SURE_REPEAT = 0.75  # the match, from 0 to 1, from which a repeat is sure
SURE_AREA = 0.1  # m²; a smaller thing matches in many places by chance


def structure(snapshot: ScanSnapshot, identities: Identities) -> Proposal:
    mesh, labels = snapshot.mesh, snapshot.face_labels
    shell = find_structure(mesh, store.load_segments(snapshot.scan.folder, 0), snapshot.colors)
    # Two planes may be one wall of the scene.
    found: dict[int, tuple[Identity, np.ndarray]] = {}
    for i, category in enumerate(shell.categories):
        plane = shell.numbers == i
        if mesh.areas[plane & (labels == 0)].sum() >= SMALLEST_SURFACE:
            identity = _shell_identity(snapshot, identities, category, np.flatnonzero(plane))
            identity, earlier = found.get(identity.label, (identity, plane))
            found[identity.label] = identity, earlier | plane
    items = []
    for label, (identity, planes) in found.items():
        faces = np.flatnonzero(planes & (labels == 0))
        item = ProposedItem(snapshot.name_of(label), notes=[area_text(mesh.areas[faces].sum())])
        item.paints, item.place = snapshot.paints(faces, np.full(len(faces), label)), snapshot.place(faces)
        item.label = snapshot.id_of(label)
        identity.add_to(item)
        items.append(item)
    if items:
        return snapshot.proposal(f"Found {counted(len(items), 'surface')}.", items)
    if shell.categories:
        return snapshot.proposal("The floor, ceiling and walls are labelled already.", [])
    return snapshot.proposal("No floor, ceiling or wall was found. Check the scan's up axis and unit.", [])


def _shell_identity(
    snapshot: ScanSnapshot, identities: Identities, category: str, faces: np.ndarray
) -> Identity:
    """A partly painted wall keeps its label, and all the scans of a scene share one floor and ceiling."""
    namesakes = [
        n for n, each in snapshot.labels.items() if each.category == category and each.parent is None
    ]
    begun = np.bincount(snapshot.face_labels[faces], snapshot.mesh.areas[faces], len(snapshot.ids) + 1)
    known = max(namesakes, key=lambda n: begun[n], default=None)
    if known and not begun[known] and (category == "wall" or len(namesakes) > 1):
        known = identities.match(faces, namesakes) or (None if category == "wall" else known)
    return Identity(known) if known else identities.claim(category, faces)


def tidying(snapshot: ScanSnapshot, locked: list[UUID]) -> Proposal:
    mesh, labels, items = snapshot.mesh, snapshot.face_labels, []
    is_locked = np.array([False, *(each in locked for each in snapshot.ids)])
    filled = adopt_loose_scraps(
        mesh, fill_scraps(mesh, labels, log_colors=face_log_colors(mesh, snapshot.colors))
    )
    filled = np.where(is_locked[filled], labels, filled)
    smoothed = np.where(labels > 0, smooth_borders(mesh, filled, is_locked[filled]), labels)
    for title, result, note in (
        ("Give scraps to their neighbours", filled, "{} that had no label"),
        ("Smooth ragged borders", smoothed, "{} change from one label to another"),
    ):
        if len(faces := np.flatnonzero(result != labels)):
            notes = [note.format(counted(len(faces), "face")), area_text(mesh.areas[faces].sum())]
            items.append(ProposedItem(title, "sure", notes, snapshot.paints(faces, result[faces])))
    return snapshot.proposal(
        "The marked faces would change." if items else "There is nothing to tidy.", items
    )


def repeats(snapshot: ScanSnapshot, identities: Identities, label: UUID) -> Proposal:
    first, owners = snapshot.number_of(label), snapshot.relations.owners
    members, name = snapshot.relations.riders(first), snapshot.name_of(first)
    if not snapshot.painted[members].any():
        raise Refused(f"Paint {name} first, so that there is something to look for.")
    # A part is also looked for on objects that are painted as a whole.
    hosts = [
        n for n, each in snapshot.labels.items() if n not in owners and each.category not in (*SHELL, REMOVE)
    ]
    free = np.isin(snapshot.face_labels, [0, *hosts] if first in owners else [0])
    model = snapshot.face_labels * np.isin(snapshot.face_labels, members)
    segments = store.load_segments(snapshot.scan.folder, 0)
    found = find_repeats(
        snapshot.sampled,
        ClickSelector(snapshot.mesh, segments, snapshot.colors),
        model,
        free,
        first in owners,
    )
    copied = [n for n in members if n == first or snapshot.painted[n]]
    definitions = Definitions.of(snapshot.scan.document.project_id)
    items = [_repeated(snapshot, identities, definitions, copied, each) for each in found]
    summary = f"Found {counted(len(items), 'repeat')} of {name}."
    return snapshot.proposal(summary if items else f"Nothing that is free to label looks like {name}.", items)


def _repeated(
    snapshot: ScanSnapshot,
    identities: Identities,
    definitions: Definitions,
    members: list[int],
    repeat: Repeat,
) -> ProposedItem:
    """The item that copies labels and their records to a repeat. `members` lists carriers first."""
    first, owner = members[0], snapshot.relations.owners.get(members[0])
    is_sure = (
        repeat.match >= SURE_REPEAT
        and not repeat.is_loose
        and snapshot.mesh.areas[repeat.faces].sum() > SURE_AREA
    )
    item = ProposedItem("", "sure" if is_sure else "unsure", [f"{repeat.match:.0%} alike"])
    if owner:
        under = np.bincount(snapshot.face_labels[repeat.faces], minlength=2)
        if under[1:].max() > LEAST_ON_OWNER * len(repeat.faces):
            owner = int(under[1:].argmax()) + 1
        else:
            item.standing = "unsure"
            item.notes.append(f"It lies on no labelled object, so it goes to {snapshot.name_of(owner)}")
    copies = np.zeros(max(members) + 1, np.int64)
    is_mirrored = bool(np.linalg.det(repeat.pose) < 0)
    for member in members:
        model = snapshot.labels[member]
        parent = owner or int(copies[first]) or None
        faces = repeat.faces[repeat.labels == member] if parent else repeat.faces
        identity = identities.claim(model.category, faces, parent)
        identity.add_to(item)
        copies[member] = identity.label
        box = model.box and model.box.transformed(repeat.pose)
        joint = model.joint and model.joint.transformed(repeat.pose)
        if is_mirrored:
            box = box and replace(box, axes=box.axes * [[-1], [1], [1]])
            joint = replace(joint, axis=-joint.axis) if joint and joint.kind == "rotation" else joint
        rides_on = snapshot.relations.bases.get(member)
        base = snapshot.id_of(copies[rides_on]) if rides_on in members else None
        unchecked = snapshot.is_unchecked(member)
        item.records += snapshot.records(copies[member], box, joint, model.mobility, base, unchecked)
        heir = snapshot.id_of(identity.label)
        item.records += carried_values(snapshot, member, heir, definitions, is_in_place=False)
    item.title, item.label = snapshot.name_of(copies[first]), snapshot.id_of(copies[first])
    item.notes += ["mirrored"] * is_mirrored + [f"with {counted(len(members) - 1, 'part')}"] * (
        len(members) > 1
    )
    item.paints, item.place = (
        snapshot.paints(repeat.faces, copies[repeat.labels]),
        snapshot.place(repeat.faces),
    )
    return item
