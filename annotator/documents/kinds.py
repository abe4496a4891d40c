"""How a workbench describes its kinds of record and its label arrays."""

import re
from dataclasses import dataclass
from typing import Any, get_origin

import numpy as np


@dataclass(frozen=True)
class RecordKind:
    # A struct, whose __post_init__ may refuse a value with a ValueError; or a dict, if users name its fields.
    shape: Any
    phase: str | None  # the one that an edit of it reopens
    shared: bool = False  # kept in the parent document
    paintable: bool = False  # label arrays hold it
    follows_label: bool = False  # it has a label's id, and goes where that label's faces go
    piecemeal: bool = False  # its fields are independent, and it exists from when the first is set
    noun: str = ""  # for people, where the kind's own name would not do

    @property
    def is_dict(self) -> bool:
        return get_origin(self.shape) is dict


@dataclass(frozen=True)
class ArraySpec:
    length: int
    weights: np.ndarray | None = None  # each element's share of the document's progress
    label_kind: str | None = None  # the only kind that it may hold, where a schema has several


def spec_of(specs: dict[str, ArraySpec], array: str) -> ArraySpec | None:
    """A spec named "x/" stands for every array "x/<id>", which exists from when it is first painted."""
    return specs.get(re.sub(r"/[0-9a-f-]{36}\Z", "/", array)) if not array.endswith("/") else None


Kinds = dict[str, RecordKind]


def label_kinds(kinds: Kinds) -> list[str]:
    """The paintable kinds. They draw on one series of slots, so either all are shared or none is."""
    return [name for name, kind in kinds.items() if kind.paintable]
