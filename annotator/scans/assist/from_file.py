"""The labels that a scan's own file suggests, as a proposal."""

import numpy as np

from annotator.core.errors import Refused
from annotator.core.text import counted
from annotator.documents.runs import places_of

from ..imports import offered_labels
from .identities import Identities
from .proposal import Proposal, ProposedItem, ScanSnapshot, area_text

LEAST_FREE = 0.5  # of an object's area; with less unlabelled, someone has labelled it already


def from_file(snapshot: ScanSnapshot, identities: Identities) -> Proposal:
    """An item is an object with its parts. Their joints are unchecked until somebody has played them."""
    if not offered_labels.exist(snapshot.scan):
        raise Refused("The scan's file has no groups, nodes or ids to propose.")
    offered = offered_labels.load(snapshot.scan).transformed(snapshot.frame.matrix())
    areas, items = snapshot.mesh.areas, []
    faces_of = places_of(offered.face_labels, (offered.face_labels >= 0) & (snapshot.face_labels == 0))
    totals = np.bincount(offered.face_labels + 1, areas, len(offered.labels) + 1)[1:]
    for owner in offered.painted_objects():
        members = [i for i in offered.members(owner) if i in faces_of]
        faces = np.sort(np.concatenate([faces_of[i] for i in members] or [np.zeros(0, int)]))
        if areas[faces].sum() <= LEAST_FREE * totals[offered.members(owner)].sum():
            continue
        item, claimed = ProposedItem("", notes=[area_text(areas[faces].sum())]), dict[int, int]()
        for i in dict.fromkeys([owner, *members]):
            identity = identities.claim(
                offered.labels[i].category, faces if i == owner else faces_of[i], claimed.get(owner)
            )
            identity.add_to(item)
            claimed[i] = identity.label
        for i, label in claimed.items():
            joint, base = offered.labels[i].joint, claimed.get(offered.labels[i].base)  # type: ignore[arg-type]
            item.records += snapshot.records(
                label, None, joint, base=snapshot.id_of(base) if base else None, unchecked=True
            )
            if i != owner:
                moves = f" with a {'hinge' if joint.kind == 'rotation' else 'slide'}" if joint else ""
                item.notes.append(snapshot.labels[label].name + moves)
        renumbered = np.array([claimed.get(i, 0) for i in range(len(offered.labels))])
        item.title, item.label = snapshot.name_of(claimed[owner]), snapshot.id_of(claimed[owner])
        item.paints, item.place = (
            snapshot.paints(faces, renumbered[offered.face_labels[faces]]),
            snapshot.place(faces),
        )
        items.append(item)
    summary = f"The file has {counted(len(items), 'object')}."
    return snapshot.proposal(summary if items else "The file has nothing to add to what is labelled.", items)
