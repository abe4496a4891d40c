"""What a workbench tells the log about its documents."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from .models import Document
from .patch import Fields, Key

if TYPE_CHECKING:
    from .draft import Draft


@dataclass(frozen=True)
class RecordKind:
    shape: type[msgspec.Struct]  # its __post_init__ may raise ValueError to refuse a value
    shared: bool = False  # kept in the parent document
    paintable: bool = False  # label arrays hold it; a schema has one such kind


@dataclass(frozen=True)
class ArraySpec:
    length: int
    weights: np.ndarray | None = None  # each element's share of the document's progress


class Schema(ABC):
    kinds: dict[str, RecordKind]

    @property
    def label_kind(self) -> str:
        return next(name for name, kind in self.kinds.items() if kind.paintable)

    @abstractmethod
    def arrays(self, document: Document) -> dict[str, ArraySpec]:
        """Called before the transaction, so it may read files."""

    @abstractmethod
    def settle(self, draft: "Draft") -> None:
        """Restores the rules between records. It repairs what two people's edits can break together."""

    @abstractmethod
    def describe(self, key: Key, fields: Fields) -> str:
        """A record's name in a notice."""


SCHEMAS: dict[str, Schema] = {}  # by document kind; each workbench adds its own
