"""Assigning, submitting, approving and sending back."""

from collections.abc import Callable, Collection
from functools import partial

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q
from django.dispatch import Signal
from django.utils import timezone

from annotator.access import Role, has_role, require_role
from annotator.documents.log import locked
from annotator.documents.models import Document
from annotator.errors import Refused
from annotator.projects.models import Project, User

from .checks import inspect
from .models import DONE, TO_DO, Phase
from .procedure import PROCEDURES, subject, workable

Status = Phase.Status
Names = Collection[str] | None  # None means all the phases that the action suits
stirred = Signal()  # a document's phases, waivers or comments have changed; sent with `document`


def stir(document: Document) -> None:
    Document.objects.filter(pk=document.pk).update(activity=F("activity") + 1)
    transaction.on_commit(partial(stirred.send_robust, Document, document=document))


def refresh_status(document: Document, head: int | None = None) -> None:
    """Sums up the phases. With `head`, a document whose phases are all done is approved at that revision."""
    document.refresh_from_db(fields=["approved_revision", "blind_user"])
    rows = list(document.phases.values_list("name", "status", "submitted_at"))
    phases = {name: status for name, status, _ in rows}
    document.waiting_since = min(
        (at for _, status, at in rows if at and status == Status.SUBMITTED), default=None
    )
    statuses, gate = set(phases.values()), PROCEDURES[document.kind].gate
    if phases.get(gate or "") == Status.RETURNED:
        document.status, document.approved_revision = "rejected", None
    elif statuses <= set(DONE):
        document.status, document.approved_revision = "approved", head or document.approved_revision
    elif Status.RETURNED in statuses or Status.SUBMITTED in statuses:
        document.status = "returned" if Status.RETURNED in statuses else "submitted"
    else:
        document.status = "open" if document.approved_revision is None else "changed"
    if not statuses & set(TO_DO):
        document.blind_user = None
    document.save(update_fields=["status", "approved_revision", "blind_user", "waiting_since"])
    stir(document)


def assign(document: Document, admin: User, names: Names, assignee: User | None) -> None:
    require_role(admin, Role.ADMIN, document)
    if assignee and not has_role(assignee, Role.ANNOTATOR, document):
        raise Refused(f"{assignee.username} cannot open {subject(document).name}.")
    with locked(document):
        if assignee and Document.objects.get(pk=document.pk).status == "rejected":
            raise Refused(f"{subject(document).name} was rejected for its quality.")
        gate = PROCEDURES[document.kind].gate
        chosen = _chosen(document, names, lambda phase: phase.name != gate and phase.status in TO_DO)
        Phase.objects.filter(pk__in=[phase.pk for phase in chosen]).update(assignee=assignee)
        stir(document)


@transaction.atomic
def take_next(project: Project, user: User) -> Document:
    """Gives the user the oldest document that has work left and that nobody has."""
    Project.objects.select_for_update().get(pk=project.pk)  # so that two people never get the same
    phases = Phase.objects.filter(document=OuterRef("pk"))
    gates = [procedure.gate for procedure in PROCEDURES.values() if procedure.gate]
    to_do = phases.filter(status__in=TO_DO).exclude(name__in=gates)
    documents = project.documents.filter(deleted_at=None, original=None)
    free = workable(documents).filter(Exists(to_do), ~Exists(to_do.exclude(assignee=None)))
    free = free.visible_to(user).order_by("created_at")  # type: ignore[attr-defined]
    document = free.filter(~Exists(phases.filter(~Q(status__in=DONE), name__in=gates))).first()
    if document is None:
        waiting = free.exclude(status="rejected").exists()
        raise Refused(
            "The free scans wait for an admin to accept their quality." if waiting else "Nothing is free."
        )
    document.phases.filter(status__in=TO_DO).exclude(name__in=gates).update(assignee=user)
    stir(document)
    return document


def submit(document: Document, user: User, names: Names) -> None:
    gate, report = PROCEDURES[document.kind].gate, inspect(document)
    waived = set(document.waivers.values_list("finding", flat=True))
    with locked(document):
        theirs = (None, user.pk)
        phases = _chosen(
            document,
            names,
            lambda each: each.name != gate and each.status in TO_DO and each.assignee_id in theirs,
        )
        if not phases:
            raise Refused("You have nothing to submit here.")
        for phase in phases:
            if phase.assignee and phase.assignee != user:
                raise Refused(f"{_title(phase)} is assigned to {phase.assignee.username}.")
            if phase.status not in TO_DO:
                raise Refused(f"{_title(phase)} is {phase.status} already.")
            if phase.edited_revision > report.revision:
                raise Refused(f"{_title(phase)} changed while it was checked. Submit it again.")
            for finding in report.findings:
                if finding.phase == phase.name and (finding.blocks or finding.key not in waived):
                    remedy = "Mend it first." if finding.blocks else "Mend it, or waive it with a reason."
                    raise Refused(f"{_title(phase)}: {finding.text} {remedy}")
            phase.status, phase.assignee, phase.submitted_at = Status.SUBMITTED, user, timezone.now()
            phase.save()
        refresh_status(document)


def approve(document: Document, verifier: User, names: Names, revision: int | None = None) -> None:
    """`revision` is the one that the verifier saw."""
    require_role(verifier, Role.VERIFIER, document)
    is_admin = has_role(verifier, Role.ADMIN, document)
    with locked(document) as head:
        for phase in _chosen(document, names, lambda each: each.status not in DONE):
            if not is_admin and is_own_work(phase, verifier):
                raise Refused(f"{_title(phase)} is your own work, so someone else must approve it.")
            if revision is not None and phase.edited_revision > revision:
                raise Refused(f"{_title(phase)} has changed since you looked at it.")
            phase.approvals += phase.status == Status.SUBMITTED
            phase.status, phase.reviewer, phase.reviewed_revision, phase.reason = (
                Status.APPROVED,
                verifier,
                head,
                "",
            )
            phase.save()
        refresh_status(document, head)


def send_back(document: Document, verifier: User, names: Names, reason: str) -> None:
    """Sending back the gate rejects the whole document."""
    require_role(verifier, Role.VERIFIER, document)
    if not reason.strip():
        raise Refused("Say why it goes back.")
    with locked(document) as head:
        for phase in _chosen(document, names, lambda each: each.status == Status.SUBMITTED):
            _withdraw(document, phase)
            phase.returns += phase.status == Status.SUBMITTED
            phase.status, phase.reviewer, phase.reviewed_revision = Status.RETURNED, verifier, head
            phase.reason = reason.strip()
            phase.save()
        refresh_status(document)


def skip(document: Document, verifier: User, names: Names) -> None:
    """Marks phases as not applicable. That counts toward approval, so the same people may do it."""
    require_role(verifier, Role.VERIFIER, document)
    with locked(document) as head:
        for phase in _chosen(document, names, lambda each: False):
            if is_own_work(phase, verifier) and not has_role(verifier, Role.ADMIN, document):
                raise Refused(f"{_title(phase)} is your own work, so someone else must decide that.")
            phase.status, phase.reviewer = Status.SKIPPED, verifier
            phase.save()
        refresh_status(document, head)


def reopen(document: Document, user: User, names: Names) -> None:
    """An annotator may take back their own submission. All else is for verifiers."""
    with locked(document):
        for phase in _chosen(document, names, lambda each: each.status not in TO_DO):
            if phase.status != Status.SUBMITTED or phase.assignee != user:
                require_role(user, Role.VERIFIER, document)
            _withdraw(document, phase)
            phase.status, phase.reason = Status.OPEN, ""
            phase.save()
        refresh_status(document)


def is_own_work(phase: Phase, user: User) -> bool:
    return phase.assignee == user or phase.efforts.filter(user=user, authored=True).exists()


def _withdraw(document: Document, phase: Phase) -> None:
    """If exports hold the very work that is no longer approved, they must stop holding it."""
    documents = Document.objects.filter(pk=document.pk, approved_revision__gte=phase.edited_revision)
    documents.update(approved_revision=None)


def _chosen(document: Document, names: Names, suits: Callable[[Phase], bool]) -> list[Phase]:
    phases = list(document.phases.all())
    if unknown := set(names or ()) - {phase.name for phase in phases}:
        raise Refused(f"A {document.kind} has no phase {', '.join(sorted(unknown))}.")
    return [phase for phase in phases if (suits(phase) if names is None else phase.name in names)]


def _title(phase: Phase) -> str:
    return PROCEDURES[phase.document.kind].phases[phase.name]
