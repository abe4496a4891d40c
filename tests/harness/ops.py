"""Short ways to write a patch's operations."""

from uuid import NAMESPACE_OID, UUID, uuid5


def uid(name):
    return None if name is None else str(uuid5(NAMESPACE_OID, name))


def label(key, category=None, number=1, parent=None):
    fields = {"category": category or key, "number": number, "parent": uid(parent)}
    return {"op": "set", "kind": "label", "id": uid(key), "fields": fields}


def set_joint(key, fields):
    return change(key, "joint") | {"fields": fields}


def change(key, kind="label", **fields):
    return {"op": "set", "kind": kind, "id": uid(key), "fields": fields}


def paint(key, *runs):
    return {"op": "paint", "array": "faces", "label": uid(key), "runs": runs}


def merge(source, target):
    """With a target of None, it deletes the source."""
    relabel = {"op": "relabel", "array": "faces", "source": uid(source), "target": uid(target)}
    return relabel, {"op": "delete", "kind": "label", "id": uid(source), "successor": uid(target)}


def mark_private(*runs):
    mark = str(UUID(int=1))
    return (
        {"op": "set", "kind": "mark", "id": mark, "fields": {}},
        {"op": "paint", "array": "private", "label": mark, "runs": runs},
    )


def relation(source, kind, target, key=None):
    fields = {"kind": kind, "source": uid(source), "target": uid(target)}
    return change(key or f"{source} {kind} {target}", "relation") | {"fields": fields}


def description(text, *labels):
    return change(text, "description", text=text, labels=[uid(each) for each in labels])
