"""Assigning, submitting, approving and sending back."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q
from django.dispatch import Signal
from django.utils import timezone

from annotator.core.access import Role, has_role, require_role
from annotator.core.errors import Refused
from annotator.documents.log import locked
from annotator.documents.models import Document
from annotator.projects.models import Membership, Project, User, lock_project

from .checks import inspect
from .models import DONE, TO_DO, Effort, Phase, Waiver
from .procedure import PROCEDURES, subject, workable

Status = Phase.Status
Names = Collection[str] | None  # None means all the phases that the action suits
activity_noted = Signal()  # a document's phases, waivers or comments have changed; sent with `document`


@dataclass
class Outcome:
    changed: list[Phase]
    notices: list[str] = field(default_factory=list)  # what was passed over, and why


def note_activity(document: Document) -> None:
    Document.objects.filter(pk=document.pk).update(activity=F("activity") + 1)
    transaction.on_commit(partial(activity_noted.send_robust, Document, document=document))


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
    members = Membership.objects.filter(project=document.project_id).values("user")
    left_behind = document.phases.filter(status__in=TO_DO, assignee__is_superuser=False)
    left_behind.exclude(assignee__in=members).update(assignee=None)
    document.save(update_fields=["status", "approved_revision", "blind_user", "waiting_since"])
    note_activity(document)


def assign(document: Document, admin: User, names: Names, assignee: User | None) -> Outcome:
    require_role(admin, Role.ADMIN, document)
    if document.original_id:
        raise Refused("A second opinion stays with its annotator. Withdraw it, and hand out another.")
    if assignee and not has_role(assignee, Role.ANNOTATOR, document):
        raise Refused(f"{assignee.username} cannot open {subject(document).name}.")
    with locked(document):
        if assignee:
            _require_not_rejected(document)
        gate = PROCEDURES[document.kind].gate
        named = _chosen(document, names, lambda phase: phase.name != gate)
        phases = [phase for phase in named if phase.status in TO_DO]
        if not phases:
            raise Refused("Nothing is left to do there. Reopen a phase, or send it back, to assign it.")
        Phase.objects.filter(pk__in=[phase.pk for phase in phases]).update(assignee=assignee)
        note_activity(document)
    return Outcome(phases)


@transaction.atomic
def take_next(project: Project, user: User) -> Document:
    """Gives the user the oldest document that has work left and that nobody has."""
    lock_project(project)  # so that two people never get the same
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
    note_activity(document)
    return document


def submit(document: Document, user: User, names: Names) -> Outcome:
    gate, report = PROCEDURES[document.kind].gate, inspect(document)
    waived = set(document.waivers.values_list("finding", flat=True))
    with locked(document):
        _require_not_rejected(document)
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
            phase.status, phase.submitted_at = Status.SUBMITTED, timezone.now()
            phase.assignee = phase.submitter = user
            phase.save()
        refresh_status(document)
    return Outcome(phases)


def approve(
    document: Document, verifier: User, names: Names, revision: int | None = None, unseen: bool = False
) -> Outcome:
    """`revision` is the one that the verifier saw. `unseen` is for judging many without opening them."""
    require_role(verifier, Role.VERIFIER, document)
    is_admin = has_role(verifier, Role.ADMIN, document)
    with locked(document) as head:
        outcome = _sparing_verdicts(document, names, unseen, lambda each: each.status not in DONE)
        for phase in outcome.changed:
            if not is_admin and is_own_work(phase, verifier):
                raise Refused(f"{_title(phase)} is your own work, so someone else must approve it.")
            if revision is not None and phase.edited_revision > revision:
                raise Refused(f"{_title(phase)} has changed since you looked at it.")
            _judge(phase, Status.APPROVED, verifier, head)
        refresh_status(document, head)
    return outcome


def send_back(document: Document, verifier: User, names: Names, reason: str) -> Outcome:
    """Sending back the gate rejects the whole document."""
    require_role(verifier, Role.VERIFIER, document)
    if not reason.strip():
        raise Refused("Say why it goes back.")
    with locked(document) as head:
        _require_editable(document)
        phases = _chosen(document, names, lambda each: each.status == Status.SUBMITTED)
        for phase in phases:
            _withdraw(document, phase)
            _judge(phase, Status.RETURNED, verifier, head, reason.strip())
        if {phase.name for phase in phases} - {PROCEDURES[document.kind].gate}:
            # This ends a review of all that was submitted. The next one starts from here.
            document.phases.filter(status=Status.SUBMITTED).update(reviewed_revision=head)
        refresh_status(document)
    return Outcome(phases)


def skip(document: Document, verifier: User, names: Names, unseen: bool = False) -> Outcome:
    """Marks phases as not applicable. That counts toward approval, so the same rules hold."""
    require_role(verifier, Role.VERIFIER, document)
    with locked(document) as head:
        outcome = _sparing_verdicts(document, names, unseen, lambda each: False)
        for phase in outcome.changed:
            if is_own_work(phase, verifier) and not has_role(verifier, Role.ADMIN, document):
                raise Refused(f"{_title(phase)} is your own work, so someone else must decide that.")
            _judge(phase, Status.SKIPPED, verifier, head)
        refresh_status(document, head)
    return outcome


def reopen(document: Document, user: User, names: Names, unseen: bool = False) -> Outcome:
    """An annotator may take back their own submission. All else is for verifiers."""
    is_verifier = has_role(user, Role.VERIFIER, document)

    def may_reopen(phase: Phase) -> bool:
        return is_verifier or (phase.status == Status.SUBMITTED and phase.assignee == user)

    with locked(document):
        _require_editable(document)
        phases = _chosen(document, names, lambda each: each.status not in TO_DO and may_reopen(each))
        phases = [phase for phase in phases if not (unseen and phase.status == Status.RETURNED)]
        if not phases and not is_verifier:
            raise Refused("You have no submission to take back here.")
        for phase in phases:
            if not may_reopen(phase):
                require_role(user, Role.VERIFIER, document)
            _withdraw(document, phase)
            phase.status, phase.reason, phase.submitter = Status.OPEN, "", None
            phase.save()
        refresh_status(document)
    return Outcome(phases)


def act(
    document: Document,
    user: User,
    action: str,
    phases: Names,
    reason: str = "",
    revision: int | None = None,
    unseen: bool = False,
) -> Outcome:
    actions: dict[str, Callable[[Document, User, Names], Outcome]] = {
        "submit": submit,
        "approve": partial(approve, revision=revision, unseen=unseen),
        "send_back": partial(send_back, reason=reason),
        "skip": partial(skip, unseen=unseen),
        "reopen": partial(reopen, unseen=unseen),
    }
    return actions[action](document, user, phases)


def waive(document: Document, user: User, finding: str, reason: str) -> None:
    """A blank reason takes the waiver back."""
    if not reason:
        document.waivers.filter(finding=finding).delete()
    elif any(each.key == finding and not each.blocks for each in inspect(document).findings):
        given = {"reason": reason, "author": user}
        Waiver.objects.update_or_create(document=document, finding=finding, defaults=given)
    else:
        raise Refused("There is no such finding that can be waived.")
    note_activity(document)


def is_own_work(phase: Phase, user: User) -> bool:
    has_made_it = user.pk in (phase.assignee_id, phase.submitter_id)
    return has_made_it or phase.efforts.filter(user=user, authored=True).exists()


def _sparing_verdicts(
    document: Document, names: Names, unseen: bool, suits: Callable[[Phase], bool]
) -> Outcome:
    """The phases to pass. A return is overruled only by naming the phase, with the document open.

    Unopened, a document with such a phase is passed over whole.
    """
    phases, may_overrule = _chosen(document, names, suits), names is not None and not unseen
    if not (may_overrule and PROCEDURES[document.kind].gate in (names or ())):
        _require_not_rejected(document)
    returned = [phase for phase in phases if phase.status == Status.RETURNED and not may_overrule]
    notices = [f"{_title(phase)} was sent back, and has not been submitted again." for phase in returned]
    if returned and (unseen or len(returned) == len(phases)):
        raise Refused(" ".join(notices))
    return Outcome([phase for phase in phases if phase not in returned], notices)


def _judge(phase: Phase, verdict: Status, verifier: User, head: int, reason: str = "") -> None:
    """A verdict on a submission counts for the phase, and for whoever submitted it."""
    if phase.status == Status.SUBMITTED and verdict != Status.SKIPPED:
        count = "approvals" if verdict == Status.APPROVED else "returns"
        setattr(phase, count, getattr(phase, count) + 1)
        if phase.submitter_id:
            effort, _ = phase.efforts.get_or_create(
                user_id=phase.submitter_id, defaults={"last_at": phase.submitted_at or timezone.now()}
            )
            Effort.objects.filter(pk=effort.pk).update(**{count: F(count) + 1})
    phase.status, phase.reviewer, phase.reviewed_revision, phase.reason = verdict, verifier, head, reason
    phase.submitter = None
    phase.save()


def _require_not_rejected(document: Document) -> None:
    if Document.objects.filter(pk=document.pk, status=Document.Status.REJECTED).exists():
        raise Refused("It was rejected for its quality. To overrule that, open it and accept its quality.")


def _require_editable(document: Document) -> None:
    if document.original_id and not document.blind_user_id:
        raise Refused("This second opinion is finished: its annotator may have seen the original since.")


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
