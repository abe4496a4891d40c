"""Proposals that come from another scan of the scene."""

from dataclasses import replace
from math import degrees
from uuid import UUID

import numpy as np

from annotator.core.errors import Refused
from annotator.formats.annotation import REMOVE, Alignment
from annotator.geometry.articulation.joints import Joint
from annotator.geometry.articulation.two_states import JointFit, joint_from_states
from annotator.geometry.mesh.triangles import transform_points
from annotator.geometry.registration.alignment import Fit, align
from annotator.geometry.registration.transfer import Fate, Transfer, carry
from annotator.projects.definitions import Definitions
from annotator.projects.jobs import Report

from ..annotations import alignment_in, alignment_op
from . import carried_labels
from .carried_details import carried_statements, carried_values
from .proposal import Overlay, Proposal, ProposedItem, ScanSnapshot, Standing, corners_of

SURE_MATCH = 0.6  # the share of a carried label that must be found, for it to need no check
SURE_RESIDUAL = 0.012  # metres, RMS; a joint that fits worse is unsure
SAME_ALIGNMENT = 0.005  # metres; an alignment this close to the stored one is not proposed


def rescan(target: ScanSnapshot, source: ScanSnapshot, pairs: np.ndarray | None, report: Report) -> Proposal:
    report(0.1, "Aligning the scans")
    fit = _align(source, target, pairs)
    overlay = Overlay(
        source.scan.pk, fit.matrix.ravel().tolist(), fit.same_room, fit.overlap, fit.agreement, fit.residual
    )
    if not fit.same_room and pairs is None:
        summary = (
            f"This does not look like the room in {source.scan.name}. If it is, pick three pairs of points."
        )
        return target.proposal(summary, [], overlay)

    transfer = carry(
        source.sampled, target.sampled, fit.matrix, source.relations,
        lambda share: report(0.45 + 0.5 * share, "Following each object"),
    )  # fmt: skip
    if fit.same_room:
        carried_labels.keep(source, target, fit.matrix, transfer.labels)
    objects = [label for label in transfer.fates if label not in source.relations.owners]
    # Debris belongs to one scan, not to the room.
    objects = [
        label
        for label in objects
        if source.labels[label].category != REMOVE and source.id_of(label) in target.ids
    ]
    definitions = Definitions.of(target.scan.document.project_id)
    objects.sort(key=source.name_of)
    items = [_carried_item(target, source, transfer, label, definitions) for label in objects]
    items = (
        _alignment(target, source, fit) + items + carried_statements(target, source, transfer, definitions)
    )
    if not fit.same_room:
        for item in items:
            item.standing = "unsure" if item.standing in ("sure", "changed") else item.standing
    share = np.average(transfer.labels > 0, weights=target.mesh.areas)
    summary = (
        f"Labels for {share:.0%} of the area."
        if objects
        else f"{source.scan.name} has no labels to carry over."
    )
    return target.proposal(summary if fit.same_room else f"The scans fit poorly. {summary}", items, overlay)


def joint_between(
    target: ScanSnapshot, source: ScanSnapshot, label: UUID, pairs: np.ndarray | None, report: Report
) -> Proposal:
    part, theirs = target.number_of(label), source.number_of(label)
    name = target.name_of(part)
    if part not in target.relations.owners:
        raise Refused(f"{name} is an object. Choose the part of it that moves.")
    for snapshot, number in ((target, part), (source, theirs)):
        if not snapshot.painted[number]:
            raise Refused(
                f"{name} is not painted in {snapshot.scan.name}. It must be labelled in both scans."
            )
    report(0.1, "Aligning the scans")
    fit = _align(source, target, pairs)
    if not fit.same_room and pairs is None:
        raise Refused(
            f"This scan could not be aligned with {source.scan.name}. Pick three pairs of points first."
        )
    report(0.5, "Fitting the joint")
    # Its object may have moved too, and the joint is relative to the object.
    owner = source.relations.owners[theirs]
    fates = carry(
        source.sampled, target.sampled, fit.matrix, replace(source.relations, joints={}), only=owner
    ).fates
    pose = fates[source.relations.carrier(theirs)].pose if owner in fates else fit.matrix
    first, second = (
        snapshot.mesh.subset(np.isin(snapshot.face_labels, snapshot.relations.riders(number)))
        for snapshot, number in ((source, theirs), (target, part))
    )
    on_base = target.face_labels == target.relations.carrier(part)
    try:
        found = joint_from_states(
            first.transformed(pose), second, target.mesh.subset(on_base) if on_base.any() else None
        )
    except ValueError as error:
        raise Refused(f"No joint can be fitted to {name}: {error}.") from error
    replaces = target.labels[part].joint is not None
    item = ProposedItem(
        name, _joint_standing(found), [_joint_note(found, True, source)], replaces=replaces, label=label
    )
    item.notes += ["It replaces the joint that this part has"] * replaces
    item.records = list(target.records(part, None, found.joint))
    item.place = target.place(np.flatnonzero(target.face_labels == part))
    return target.proposal(f"The joint of {name}, from its two states.", [item])


def _align(source: ScanSnapshot, target: ScanSnapshot, pairs: np.ndarray | None) -> Fit:
    try:
        return align(source.sampled, target.sampled, pairs)
    except ValueError as error:
        raise Refused(f"The scans cannot be aligned: {error}.") from error


def _alignment(target: ScanSnapshot, source: ScanSnapshot, fit: Fit) -> list[ProposedItem]:
    """To the source's own reference, if it has one, so that the whole scene shares a frame."""
    own, theirs = alignment_in(target.state), alignment_in(source.state)
    reference, matrix = (
        source.scan.export_id,
        source.to_stored @ np.linalg.inv(fit.matrix) @ target.frame.matrix(),
    )
    if theirs.reference and theirs.to_reference is not None:
        if theirs.reference in (target.scan.export_id, target.scan.name):
            return []
        reference, matrix = theirs.reference, theirs.to_reference @ matrix
    item = ProposedItem("Alignment", notes=[f"To {reference}, for align.json"], replaces=True)
    item.records = [alignment_op(Alignment(own.to_capture, reference, matrix))]
    if own.to_reference is not None:
        corners = transform_points(target.to_stored, target.sampled.sparse.few(100).points)
        gap = np.abs(transform_points(matrix, corners) - transform_points(own.to_reference, corners)).max()
        if own.reference == reference and gap * source.frame.metres_per_unit < SAME_ALIGNMENT:
            return []
        item.standing = "unsure"
        item.notes.append(f"It replaces this scan's alignment to {own.reference}")
    return [item]


def _carried_item(
    target: ScanSnapshot, source: ScanSnapshot, transfer: Transfer, label: int, definitions: Definitions
) -> ProposedItem:
    fate, family = transfer.fates[label], source.relations.riders(label)
    item = ProposedItem(source.name_of(label), label=source.id_of(label))
    faces = np.flatnonzero(np.isin(transfer.labels, family))
    if fate.status in ("missing", "unseen") or len(faces) == 0:
        item.standing = "missing" if fate.status == "missing" else "unseen"
        was = source.mesh.centroids[np.isin(source.face_labels, family)]
        item.place = corners_of(transform_points(fate.pose, was))
        return item

    standings: list[Standing] = []
    renumbered = np.zeros(len(source.ids) + 1, np.int64)
    for member in (each for each in family if source.id_of(each) in target.ids):
        renumbered[member] = target.number_of(source.id_of(member))
        own, model = transfer.fates[member], source.labels[member]
        standing, note = _standing_and_note(own, source, member)
        standings.append(standing)
        item.notes += [note if member == label else f"{model.name}: {note}"] * bool(note)
        if own.status in ("still", "moved"):
            box = model.box and model.box.transformed(own.pose)
            joint = own.joint.joint if own.joint else model.joint and model.joint.transformed(own.pose)
            base = None if model.base is None else source.ids[model.base]
            unchecked = source.is_unchecked(member)
            item.records += target.records(renumbered[member], box, joint, model.mobility, base, unchecked)
        item.records += carried_values(
            source, member, source.id_of(member), definitions, fate.status == "still"
        )
    item.standing = "unsure" if "unsure" in standings else "changed" if "changed" in standings else "sure"
    item.place = target.place(faces)
    faces = faces[(target.face_labels[faces] == 0) & (renumbered[transfer.labels[faces]] > 0)]
    item.paints = target.paints(faces, renumbered[transfer.labels[faces]])
    return item


def _standing_and_note(fate: Fate, source: ScanSnapshot, label: int) -> tuple[Standing, str]:
    """How far to trust what became of one label, and what to say about it."""
    if fate.status in ("missing", "unseen"):
        return ("unsure", "not found") if source.painted[label] else ("sure", "")
    if fate.status == "moved" and fate.joint:
        return _joint_standing(fate.joint), _joint_note(
            fate.joint, source.labels[label].joint is None, source
        )
    doubts = [f"only {fate.match:.0%} of it matches"] * (fate.match < SURE_MATCH)
    doubts += ["it also fits elsewhere"] * fate.ambiguous
    notes = [f"moved {fate.displacement:.2f} m"] * (fate.status == "moved") + doubts
    return "unsure" if doubts else "changed" if notes else "sure", ", ".join(notes)


def _joint_standing(fit: JointFit) -> Standing:
    return "changed" if fit.match >= SURE_MATCH and fit.residual <= SURE_RESIDUAL else "unsure"


def _joint_note(fit: JointFit, is_new: bool, source: ScanSnapshot) -> str:
    joint = fit.joint
    kind = f"{'new ' * is_new}{'hinge' if joint.kind == 'rotation' else 'slide'}"
    states = f"{_opening(joint, joint.state)} here, {_opening(joint, fit.other_state)} in {source.scan.name}"
    return f"{kind}, {states}; residual {1000 * fit.residual:.1f} mm"


def _opening(joint: Joint, state: float) -> str:
    amount = abs(state - joint.closed)
    size = round(degrees(amount) if joint.kind == "rotation" else 100 * amount)
    return "closed" if size == 0 else f"open {size}{'°' if joint.kind == 'rotation' else ' cm'}"
