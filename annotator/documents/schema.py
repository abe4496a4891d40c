"""What a workbench tells the log about its documents."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from .models import Document
from .patch import Fields, Key

if TYPE_CHECKING:
    from .draft import Draft
    from .state import State


@dataclass(frozen=True)
class RecordKind:
    shape: type[msgspec.Struct]  # its __post_init__ may raise ValueError to refuse a value
    shared: bool = False  # kept in the parent document
    paintable: bool = False  # label arrays hold it
    noun: str = ""  # for people, where the kind's own name would not do


@dataclass(frozen=True)
class ArraySpec:
    length: int
    weights: np.ndarray | None = None  # each element's share of the document's progress
    label_kind: str | None = None  # the only kind that it may hold, where a schema has several


def spec_of(specs: dict[str, ArraySpec], array: str) -> ArraySpec | None:
    """A spec named "x/" stands for every array "x/<id>", which exists from when it is first painted."""
    return specs.get(re.sub(r"/[0-9a-f-]{36}\Z", "/", array)) if not array.endswith("/") else None


class Schema(ABC):
    kinds: dict[str, RecordKind]
    # The kinds and arrays that mark what no export may show. Restoring a revision leaves them as they are.
    private: tuple[str, ...] = ()

    @property
    def label_kinds(self) -> list[str]:
        """They count slots together, so either all are shared or none is."""
        return [name for name, kind in self.kinds.items() if kind.paintable]

    @abstractmethod
    def arrays(self, document: Document) -> dict[str, ArraySpec]:
        """Called before the transaction, so it may read files."""

    @abstractmethod
    def settle(self, draft: "Draft") -> None:
        """Restores the rules between records. It repairs what two people's edits can break together."""

    @abstractmethod
    def describe(self, key: Key, fields: Fields) -> str:
        """A record's name in a notice."""

    def revise_past(self, document: Document, state: "State") -> None:  # noqa: B027
        """Applies to an earlier state what has changed for all revisions, such as a category's name."""

    def name_of(self, key: Key, fields: Fields) -> str:
        """A label's name in the history, if it has one."""
        return fields.get("name", "")


SCHEMAS: dict[str, Schema] = {}  # by document kind; each workbench adds its own
