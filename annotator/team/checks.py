"""What the automatic checks find, and the order in which a verifier should look."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from annotator.documents.authorship import machine_made
from annotator.documents.history import touched_since
from annotator.documents.log import head_of
from annotator.documents.models import Document
from annotator.documents.reading import read_state
from annotator.documents.state import State

from .models import DONE, Phase
from .procedure import PROCEDURES, Finding, Item, limits_of


@dataclass
class Report:
    state: State
    items: list[Item]
    findings: list[Finding]

    @property
    def revision(self) -> int:
        return self.state.revision


@dataclass
class Stop:
    """An item in a review. `changed` is None in a first review."""

    id: UUID
    name: str
    reasons: list[str]
    changed: bool | None


def inspect(document: Document) -> Report:
    project, head = document.project, head_of(document)
    return _inspect(document, head, project.vocabulary_version, tuple(limits_of(project).items()))


@lru_cache(maxsize=8)
def _inspect(document: Document, revision: int, _: int, limits: tuple[tuple[str, float], ...]) -> Report:
    state = read_state(document, revision)
    return Report(state, *PROCEDURES[document.kind].inspect(document, state, dict(limits)))


def walk(document: Document, report: Report) -> list[Stop]:
    """Riskiest first: what the checks found, then what a machine made, then the workbench's own doubts."""
    changed = _changed_since_review(document, report.state)
    by_machine = machine_made(document, report.state).ids
    stops, risks, texts = [], Counter[UUID](), defaultdict(list)
    for finding in report.findings:
        texts[finding.target].append(finding.text)
    for item in report.items:
        ids = dict.fromkeys([item.id, *item.members]).keys()
        reasons = [text for each in ids for text in texts[each]]
        risks[item.id] = round(100 * (2 * len(reasons) + bool(ids & by_machine) + item.doubt))
        if item.first_because:
            risks[item.id] = 10**6 + round(100 * item.doubt)
            reasons.insert(0, item.first_because)
        reasons += ["A machine made some of it."] * bool(ids & by_machine)
        stops.append(Stop(item.id, item.name, reasons, None if changed is None else bool(ids & changed)))
    return sorted(stops, key=lambda stop: -risks[stop.id])


def _changed_since_review(document: Document, state: State) -> set[UUID] | None:
    """None in a first review. Where some phases are submitted, the review is of those."""
    waiting = list(
        document.phases.exclude(status__in=DONE).exclude(name=PROCEDURES[document.kind].gate or "")
    )
    submitted = [phase for phase in waiting if phase.status == Phase.Status.SUBMITTED]
    reviews = [phase.reviewed_revision or 0 for phase in submitted or waiting]
    if not min(reviews, default=0):
        return None
    versions = document.moved_revision, document.refined_revision, document.project.vocabulary_version
    return touched_since(_reviewed_state(document, min(reviews), versions), state)


@lru_cache(maxsize=16)
def _reviewed_state(document: Document, revision: int, versions: tuple[int, ...]) -> State:
    """Cached, since reading it undoes every later edit. Only what `versions` counts changes it."""
    state = read_state(document, revision)
    state.arrays.flatten()
    return state
