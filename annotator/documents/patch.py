"""The one format of every edit."""

import zlib
from typing import Annotated, Any, Literal
from uuid import UUID

import msgspec

MAX_OPS = 10_000
Name = Annotated[str, msgspec.Meta(max_length=80)]
Index = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Runs = Annotated[list[Index], msgspec.Meta(description="start, count, start, count, ... in rising order")]
Fields = dict[str, Any]
Key = tuple[str, UUID]  # a record's kind and id
Origin = Literal["human", "machine", "import"]


class Operation(msgspec.Struct, tag_field="op", tag=str.lower, forbid_unknown_fields=True):
    pass


class Set(Operation):
    """Makes a record, or sets some of its fields. A null value removes the field."""

    kind: Name
    id: UUID
    fields: Fields


class Delete(Operation, omit_defaults=True):
    """Deletes a record. Paint that arrives later for it goes to the successor, if there is one."""

    kind: Name
    id: UUID
    successor: UUID | None = None


class Paint(Operation):
    """Gives runs of elements a label, or none."""

    array: Name
    label: UUID | None
    runs: Runs


class Relabel(Operation):
    """Gives all elements of one label another, or none."""

    array: Name
    source: UUID
    target: UUID | None


Op = Set | Delete | Paint | Relabel


class Patch(msgspec.Struct, forbid_unknown_fields=True):
    """One gesture: either `ops`, or the id of an earlier patch that it `undoes`."""

    id: Annotated[UUID, msgspec.Meta(description="Chosen by the sender. Sending it again does nothing.")]
    base: Annotated[Index, msgspec.Meta(description="The latest revision that the sender had seen.")]
    ops: Annotated[list[Op], msgspec.Meta(max_length=MAX_OPS)] = []
    undoes: UUID | None = None
    client: Annotated[
        str, msgspec.Meta(pattern=r"^[\w-]{0,64}$", description="Tells one person's devices apart.")
    ] = ""
    origin: Literal["human", "machine"] = "human"


_decoder = msgspec.json.Decoder(list[Op])


def pack(ops: list[Op]) -> bytes:
    return zlib.compress(msgspec.json.encode(ops), 1)


def unpack(data: bytes | memoryview) -> list[Op]:
    return _decoder.decode(zlib.decompress(data))


def subject_of(op: Op) -> str:
    """The kind of record, or the array, that it changes."""
    return op.kind if isinstance(op, Set | Delete) else op.array


def in_order(ops: list[Op]) -> list[Op]:
    """Labels are made before they are painted, and deleted after they are emptied."""
    return sorted(ops, key=lambda op: (isinstance(op, Delete), isinstance(op, Paint)))


def with_aliases(ops: list[Op], aliases: dict[str, str]) -> list[Op]:
    """The same operations with some ids replaced, also where a record's field holds one."""
    if not aliases:
        return ops
    return msgspec.convert([aliased(op, aliases) for op in msgspec.to_builtins(ops)], list[Op])


def aliased(value: Any, aliases: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: aliased(each, aliases) for name, each in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], str):  # not the long lists of numbers
        return [aliased(each, aliases) for each in value]
    return aliases.get(value, value) if isinstance(value, str) else value
