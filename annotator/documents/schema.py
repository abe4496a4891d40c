"""What a workbench tells the log about its documents."""

from abc import ABC, abstractmethod

from .draft import Draft
from .kinds import ArraySpec, Kinds
from .models import Document
from .patch import Delete, Fields, Key, Op, Set
from .state import State


class Schema(ABC):
    kinds: Kinds
    array_phases: dict[str, str]  # the phase that painting reopens, by an array's name up to its first dot
    # The kinds and arrays that mark what no export may show. Restoring a revision leaves them as they are.
    private: tuple[str, ...] = ()

    @abstractmethod
    def arrays(self, document: Document) -> dict[str, ArraySpec]:
        """Called before the transaction, so it may read files."""

    @abstractmethod
    def settle(self, draft: Draft) -> None:
        """Restores the rules between records. It repairs what two people's edits can break together."""

    @abstractmethod
    def describe(self, key: Key, fields: Fields) -> str:
        """A record's name in a notice."""

    def phase_of(self, op: Op) -> str | None:
        if isinstance(op, Set | Delete):
            return self.kinds[op.kind].phase
        return self.array_phases.get(op.array.partition(".")[0])

    def revise_past(self, document: Document, state: State) -> None:  # noqa: B027
        """Applies to an earlier state what has changed for all revisions, such as a category's name."""

    def name_of(self, key: Key, fields: Fields) -> str:
        """A label's name in the history, if it has one."""
        return fields.get("name", "")


SCHEMAS: dict[str, Schema] = {}  # by document kind; each workbench adds its own
