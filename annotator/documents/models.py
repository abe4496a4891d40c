from uuid import UUID, uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotator.access import MemberQuerySet


class Document(models.Model):
    """A scan, or the scene that holds the identities its scans share.

    A document and its children count revisions together, so that one number names the state of a scan
    together with the names of its labels.
    """

    class Status(models.TextChoices):
        """Sums up its phases."""

        OPEN = "open"
        SUBMITTED = "submitted"
        RETURNED = "returned"
        APPROVED = "approved"
        CHANGED = "changed"  # since it was approved
        REJECTED = "rejected"

    project_path, document_path = "project_id", "id"

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey("projects.Project", models.CASCADE, related_name="documents")
    kind = models.CharField(max_length=20)
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")
    revision = models.PositiveIntegerField(default=0)  # of the latest patch to it or to a child
    progress = models.FloatField(default=0)  # the labelled share of its elements' weight
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    approved_revision = models.PositiveIntegerField(null=True)  # the last at which all its phases were
    waiting_since = models.DateTimeField(null=True)  # of its earliest phase that awaits review
    activity = models.PositiveIntegerField(default=0)  # rises when its phases or comments change
    split = models.CharField(max_length=10, blank=True)  # of a parent: train, val or test
    # A second annotator's copy is no part of the dataset. Until they submit it, they cannot see the original.
    original = models.ForeignKey("self", models.CASCADE, null=True, related_name="copies")
    blind_user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    edited_at = models.DateTimeField(null=True)
    deleted_at = models.DateTimeField(null=True)

    objects = MemberQuerySet.as_manager()

    @property
    def root_id(self) -> UUID:
        return self.parent_id or self.id


class Record(models.Model):
    """The current value of one record. A deleted one stays, so that late edits can still find it."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="records")
    kind = models.CharField(max_length=20)
    uuid = models.UUIDField()
    fields = models.JSONField(default=dict)
    deleted = models.BooleanField(default=False)
    successor = models.UUIDField(null=True)  # what it was merged into
    slot = models.PositiveIntegerField(null=True)  # its number in label arrays

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["document", "kind", "uuid"], name="one_record"),
            models.UniqueConstraint(fields=["document", "slot"], name="one_record_a_slot"),
        ]


class Chunk(models.Model):
    """A stretch of a label array. A missing chunk is all unlabelled."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="chunks")
    array = models.CharField(max_length=80)
    number = models.PositiveIntegerField()
    slots = models.BinaryField()  # the distinct values, so that a label is found without unpacking
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "array", "number"], name="one_chunk")]


class Entry(models.Model):
    """One patch in the log: what it did, and what that replaced. Never changed or deleted."""

    root = models.ForeignKey(Document, models.CASCADE, related_name="+", db_index=False)
    revision = models.PositiveIntegerField()
    document = models.ForeignKey(Document, models.CASCADE, related_name="entries")
    uuid = models.UUIDField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    client = models.CharField(max_length=64)
    origin = models.CharField(max_length=10)
    created_at = models.DateTimeField(auto_now_add=True)
    undoes = models.UUIDField(null=True)
    shared = models.BooleanField()  # whether it changed records that sibling documents see
    notices = models.JSONField()
    effects = models.BinaryField()
    replaced = models.BinaryField()
    held = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["root", "revision"], name="one_entry_a_revision"),
            models.UniqueConstraint(fields=["document", "uuid"], name="one_entry_a_patch"),
            models.UniqueConstraint(fields=["document", "undoes"], name="undone_once"),
        ]
