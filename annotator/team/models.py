from django.db import models

from annotator.core.access import MemberQuerySet
from annotator.documents.models import Document
from annotator.projects.models import Job, Project, User


class Phase(models.Model):
    """One stage of the work on a document."""

    class Status(models.TextChoices):
        OPEN = "open"
        SUBMITTED = "submitted"
        RETURNED = "returned"
        APPROVED = "approved"
        SKIPPED = "skipped"  # not applicable

    project_path, document_path = "document__project_id", "document_id"

    document = models.ForeignKey(Document, models.CASCADE, related_name="phases")
    name = models.CharField(max_length=20)
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="phases")
    submitter = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # until it is judged
    reviewer = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True, max_length=2000)  # why it was sent back
    edited_revision = models.PositiveIntegerField(default=0)
    reviewed_revision = models.PositiveIntegerField(null=True)  # the last that a verifier has judged
    seconds = models.FloatField(default=0)  # the sum of its efforts
    submitted_at = models.DateTimeField(null=True)
    approvals = models.PositiveIntegerField(default=0)  # this and `returns` count verdicts on submitted work
    returns = models.PositiveIntegerField(default=0)

    objects = MemberQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["document", "name"], name="one_phase")]
        indexes = [models.Index(fields=["status", "assignee", "document"])]


DONE = (Phase.Status.APPROVED, Phase.Status.SKIPPED)
TO_DO = (Phase.Status.OPEN, Phase.Status.RETURNED)


class Effort(models.Model):
    """What one person has put into one phase."""

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="efforts")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    seconds = models.FloatField(default=0)
    last_at = models.DateTimeField()
    authored = models.BooleanField(default=False)  # they annotated it, beyond a verifier's corrections
    approvals = models.PositiveIntegerField(
        default=0
    )  # this and `returns` count verdicts on their submissions
    returns = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["phase", "user"], name="one_effort")]
        indexes = [models.Index(fields=["user", "-last_at"])]


class Waiver(models.Model):
    """Why a check's finding is to be let through."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="waivers")
    finding = models.CharField(max_length=120)
    reason = models.TextField(max_length=2000)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "finding"], name="one_waiver")]


class Comment(models.Model):
    project_path, document_path = "document__project_id", "document_id"

    document = models.ForeignKey(Document, models.CASCADE, related_name="comments")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="replies")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField(max_length=5000)
    spot = models.JSONField(null=True)  # a place and a view, as the workspace understands them
    resolved = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = MemberQuerySet.as_manager()


class Release(models.Model):
    """A named export. Its job's archive is never built again, and its name is never used again."""

    project_path = "project_id"

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases")
    name = models.CharField(max_length=80)
    job = models.OneToOneField(Job, models.PROTECT, related_name="release")

    objects = MemberQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_release_a_name")]
