"""What a workbench tells the team's tools about its documents."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import QuerySet

from annotator.documents.models import Document
from annotator.documents.patch import Key, Op
from annotator.documents.state import State
from annotator.projects.models import Project


@dataclass
class Item:
    """Something that a verifier looks at in turn: an object, or a piece."""

    id: UUID
    name: str
    members: list[UUID] = field(default_factory=list)  # the other records that make it up
    doubt: float = 0  # from 0 to 1, beyond what the checks find
    first_because: str = ""  # a reason to review it first, whatever its doubt


@dataclass
class Finding:
    check: str
    phase: str
    text: str
    target: UUID | None = None  # the record to jump to
    face: int | None = None
    blocks: bool = False  # it would break an export, so it cannot be waived

    @property
    def key(self) -> str:
        return f"{self.check}:{self.target or ''}"


@dataclass(frozen=True)
class Threshold:
    name: str
    default: float
    most: float


@dataclass
class Comparison:
    scores: dict[str, float]  # each from 0 to 1
    picture: np.ndarray  # RGB or RGBA
    legend: str


class Procedure(ABC):
    """The document's own row (a scan, a manual) is its attribute named like its kind."""

    phases: dict[str, str]  # their names for people, by id, in order
    gate: str | None = None  # a phase that is accepted before the others are handed out
    related: str  # what to select with a document to name it
    thresholds: dict[str, Threshold]

    @abstractmethod
    def inspect(
        self, document: Document, state: State, limits: dict[str, float]
    ) -> tuple[list[Item], list[Finding]]: ...

    @abstractmethod
    def blank_copy(self, document: Document) -> tuple[Document, list[str]]:
        """An unannotated copy for a second annotator, and the phases that need no work in it."""

    @abstractmethod
    def compare(self, first: Document, revision: int | None, second: Document) -> Comparison: ...

    @abstractmethod
    def count_categories(self, documents: QuerySet[Document]) -> dict[str, int]: ...

    @abstractmethod
    def statistics(self, state: State) -> dict[str, int]:
        """Counts that add up over a dataset."""

    def suggested_records(self, state: State) -> list[Key]:
        """The records that the state lacks, and that an export fills in with suggestions."""
        return []

    def prepare_erasing(self, document: Document) -> list[str]:
        """Tidies up after a document that is about to be erased, and gives the folders that only it uses."""
        row = subject(document)
        return [] if type(row).objects.filter(folder=row.folder).exclude(pk=row.pk).exists() else [row.home]

    def other_folders(self, project: Project) -> list[str]:
        """What is stored for the project that is no document's."""
        return []

    def affected_siblings(self, document: Document, replaced: list[Op]) -> list[UUID]:
        """The documents whose work is changed by this one's edit of shared records."""
        return []


PROCEDURES: dict[str, Procedure] = {}  # by document kind; each workbench adds its own


def subject(document: Document) -> Any:
    return getattr(document, document.kind)


def workable(documents: QuerySet[Document]) -> QuerySet[Document]:
    """The scans and manuals among them, ready to be named."""
    return documents.filter(kind__in=PROCEDURES).select_related(
        *(each.related for each in PROCEDURES.values())
    )


def all_thresholds() -> dict[str, Threshold]:
    return {key: each for procedure in PROCEDURES.values() for key, each in procedure.thresholds.items()}


def limits_of(project: Project) -> dict[str, float]:
    return {key: project.thresholds.get(key, each.default) for key, each in all_thresholds().items()}
