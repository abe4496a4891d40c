"""One action on many documents, which the admin has not opened."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef

from annotator.core.errors import Refused
from annotator.documents.entries import ADMINISTRATIVE
from annotator.documents.models import Document, Entry
from annotator.projects import jobs
from annotator.projects.models import Job, User

from . import second_opinions, workflow
from .dashboard import dataset_of
from .procedure import PROCEDURES, subject


@dataclass
class Tally:
    done: int = 0
    refusals: list[str] = field(default_factory=list)


def act_on_all(
    documents: Iterable[Document],
    admin: User,
    action: str,
    phases: list[str] | None,
    reason: str,
    assignee: User | None,
) -> Tally:
    tally = Tally()
    for document in documents:
        try:
            _act(document, admin, action, phases, reason, assignee)
            tally.done += 1
        except Refused as refusal:
            tally.refusals.append(f"{subject(document).name}: {refusal}")
    return tally


def _act(
    document: Document, admin: User, action: str, phases: list[str] | None, reason: str, assignee: User | None
) -> None:
    own = phases and [name for name in phases if name in PROCEDURES[document.kind].phases]
    if own == []:
        raise Refused("It has no such phase.")
    if action == "copy":
        assert assignee
        return second_opinions.hand_out_copy(document, admin, assignee)
    if action == "withdraw":
        return second_opinions.withdraw_copy(document)
    if action == "assign":
        outcome = workflow.assign(document, admin, own, assignee)
    else:
        outcome = workflow.act(document, admin, action, own, reason, unseen=True)
    if not outcome.changed:
        raise Refused(f"It has nothing to {action.replace('_', ' ')}.")


def _approve_imported(job: Job, report: jobs.Report) -> str:
    """Approves the documents that came with labels, and that nobody has edited or judged."""
    assert job.author
    edits = Entry.objects.filter(document=OuterRef("pk")).exclude(origin__in=("import", *ADMINISTRATIVE))
    documents = list(dataset_of(job.project).filter(~Exists(edits), status="open", progress__gt=0))
    if not documents:
        raise Refused("There is no imported work that is unedited and still open.")
    approved = 0
    for done, document in enumerate(documents):
        report(done / len(documents), f"Approved {approved} of {len(documents)}")
        with suppress(Refused):  # it has been edited or judged meanwhile
            workflow.approve(document, job.author, None, document.revision, unseen=True)
            approved += 1
    changed = len(documents) - approved
    return f"Approved {approved}." + bool(changed) * f" Passed over {changed} that changed meanwhile."


APPROVAL_JOB = jobs.JobKind(_approve_imported)
