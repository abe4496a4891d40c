"""The rules of a scan's document."""

from collections import Counter, defaultdict
from functools import lru_cache
from uuid import UUID

from annotator.core.errors import Refused
from annotator.documents.draft import Draft
from annotator.documents.kinds import ArraySpec, RecordKind
from annotator.documents.models import Document
from annotator.documents.patch import Fields, Key
from annotator.documents.schema import Schema
from annotator.documents.state import State
from annotator.formats.annotation import MAX_NUMBER, REMOVE

from . import records, store
from .categories import follow_renamings, rename_in_past
from .details.rules import settle_details
from .models import Scan, Scene


class ScanSchema(Schema):
    kinds = {
        "label": RecordKind(records.LabelRecord, phase="labels", shared=True, paintable=True),
        "mark": RecordKind(records.MarkRecord, phase=None, shared=True, paintable=True),
        "frame": RecordKind(records.FrameRecord, phase="quality", noun="the up axis or unit"),
        "box": RecordKind(records.BoxRecord, phase="boxes", follows_label=True, noun="the box of"),
        "joint": RecordKind(records.JointRecord, phase="motion", follows_label=True, noun="the joint of"),
        "traits": RecordKind(
            records.TraitsRecord,
            phase="motion",
            follows_label=True,
            piecemeal=True,
            noun="the mobility or base of",
        ),
        "physics": RecordKind(
            records.PhysicsRecord, phase="motion", follows_label=True, piecemeal=True, noun="the physics of"
        ),
        "inside": RecordKind(
            records.InsideRecord, phase="motion", follows_label=True, piecemeal=True, noun="the inside of"
        ),
        "attributes": RecordKind(
            records.AttributesRecord, phase="labels", follows_label=True, piecemeal=True, noun="the fields of"
        ),
        "relation": RecordKind(records.RelationRecord, phase="labels", noun="a relation"),
        "description": RecordKind(records.DescriptionRecord, phase="labels", noun="a description"),
        "alignment": RecordKind(records.AlignmentRecord, phase="quality"),
        "source": RecordKind(records.SourceRecord, phase=None),
    }
    array_phases = {records.FACES: "labels"}
    private = ("mark", records.PRIVATE)

    def arrays(self, document: Document) -> dict[str, ArraySpec]:
        shares = store.area_shares(_folder(document.id, document.refined_revision))
        return {
            records.FACES: ArraySpec(len(shares), shares, "label"),
            records.PRIVATE: ArraySpec(len(shares), label_kind="mark"),
        }

    def describe(self, key: Key, fields: Fields) -> str:
        return _name(fields) if key[0] == "label" else f"A {key[0]}"

    def name_of(self, key: Key, fields: Fields) -> str:
        return _name(fields) if key[0] == "label" else "private"

    def revise_past(self, document: Document, state: State) -> None:
        rename_in_past(document, state)

    def settle(self, draft: Draft) -> None:
        settle_details(draft)  # first, since it may revive a label
        kinds = {kind for kind, _ in draft.records.touched}
        if "label" in kinds:
            _settle_parents(draft)
            follow_renamings(draft)
            _settle_numbers(draft)
            objects = (each for each in draft.records.live("label").values() if "parent" not in each)
            counts = Counter(each["category"] for each in objects)
            Scene.objects.filter(document=draft.document.root_id).update(object_counts=counts)
        if "traits" in kinds:
            _settle_bases(draft)
        for (kind, uuid), row in draft.records.touched.items():
            if kind in ("frame", "alignment") and uuid != records.ONLY:
                raise Refused(f"A scan has one {kind}, with the id {records.ONLY}.")
            if kind == "frame" and row.deleted:
                raise Refused("A scan's frame can be changed, but not deleted.")
            if self.kinds[kind].follows_label and not draft.records.get(("label", uuid)):
                raise Refused(f"A {kind} record must have the id of its label.")
        if kinds & {"frame", "box"}:
            _note_outdated_boxes(draft)


@lru_cache(maxsize=1024)
def _folder(document: UUID, refined_revision: int) -> str:
    return Scan.objects.values_list("folder", flat=True).get(document=document)


def _name(fields: Fields) -> str:
    return f"{fields['category']}.{fields['number']}"


def _settle_parents(draft: Draft) -> None:
    """Each part's parent is a live object."""
    labels = draft.records
    for uuid in labels.live("label"):
        row = labels.get(("label", uuid))
        assert row
        owner, seen = row, {uuid}
        while "parent" in owner.fields:
            key = ("label", UUID(owner.fields["parent"]))
            above = labels.get(key)
            if above and above.deleted and labels.before(key):  # just deleted, but this part lives on
                labels.put(key, above.fields)
            owner = draft.resolve(key[1])
            if owner.uuid in seen:  # two people each made one label a part of the other
                labels.put(
                    ("label", owner.uuid), {name: owner.fields[name] for name in ("category", "number")}
                )
                draft.notices.append(f"{_name(owner.fields)} stays an object: it cannot be a part of itself.")
            seen.add(owner.uuid)
        if owner is not row and row.fields["parent"] != str(owner.uuid):
            labels.put(("label", uuid), row.fields | {"parent": str(owner.uuid)})
        if owner is not row and owner.fields["category"] == REMOVE and ("label", uuid) in labels.touched:
            draft.notices.append(f"{_name(row.fields)} is a part of the debris, and is discarded with it.")


def _settle_numbers(draft: Draft) -> None:
    """No two labels have one name. The one that had it first keeps it."""
    labels = draft.records.live("label")
    taken: dict[tuple[str | None, str], set[int]] = defaultdict(set)
    clashing = []
    for uuid, fields in sorted(
        labels.items(), key=lambda item: draft.records.before(("label", item[0])) != item[1]
    ):
        numbers = taken[fields.get("parent"), fields["category"]]
        if fields["number"] in numbers:
            clashing.append((uuid, fields, numbers))
        numbers.add(fields["number"])
    for uuid, fields, numbers in clashing:
        number = (
            max(numbers) + 1 if max(numbers) < MAX_NUMBER else min(set(range(1, len(numbers) + 2)) - numbers)
        )
        numbers.add(number)
        draft.records.put(("label", uuid), fields | {"number": number})
        draft.notices.append(f"{_name(fields)} was taken, so yours is {fields['category']}.{number}.")


def _settle_bases(draft: Draft) -> None:
    """Following bases never leads in a circle."""
    traits = draft.records.live("traits")
    bases = {uuid: UUID(fields["base"]) for uuid, fields in traits.items() if "base" in fields}
    sound: set[UUID] = set()
    for uuid in (uuid for kind, uuid in draft.records.touched if kind == "traits" and uuid in bases):
        if not draft.records.get(("label", bases[uuid])):
            raise Refused(f"There is no label {bases[uuid]} to be a base.")
        seen, link = set(), uuid
        while link in bases and link not in sound:
            if link in seen:
                raise Refused("A part cannot be attached to a part that rides on it.")
            seen.add(link)
            link = bases[link]
        sound |= seen


def _note_outdated_boxes(draft: Draft) -> None:
    """Boxes remember the up axis, and a part's box its object's front and up, from before these changed."""
    rows, written = draft.records, dict(draft.records.touched)

    def note(label: UUID, name: str, value: object) -> None:
        box = rows.get(("box", label))
        if box and not box.deleted and ("box", label) not in written and name not in box.fields:
            rows.put(("box", label), box.fields | {name: value})

    for (kind, uuid), row in written.items():
        before = rows.before((kind, uuid))
        if kind == "frame" and before and before["up"] != row.fields["up"]:
            for label in rows.live("box"):
                note(label, "scan_up", before["up"])
        elif kind == "box" and not row.deleted and _facing(before) != _facing(row.fields):
            for part, fields in rows.live("label").items():
                if fields.get("parent") == str(uuid) and (own := rows.get(("box", part))):
                    # While its object had only a suggested box, the part took its front from that.
                    note(part, "object_facing", _facing(before or own.fields))


def _facing(box: Fields | None) -> list | None:
    return None if box is None else [box["front"], box["up"]]
