from uuid import UUID, uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotator.core.access import MemberQuerySet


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
    moved_revision = models.PositiveIntegerField(default=0)  # at which it came from another parent, if it did
    refined_revision = models.PositiveIntegerField(default=0)  # at which its elements were last split
    content_digest = models.CharField(
        max_length=64, blank=True, db_index=True
    )  # of what it was imported from
    progress = models.FloatField(default=0)  # the labelled share of its elements' weight
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    approved_revision = models.PositiveIntegerField(null=True)  # the last with all phases approved
    waiting_since = models.DateTimeField(null=True)  # of its earliest phase that awaits review
    activity = models.PositiveIntegerField(default=0)  # rises when its phases or comments change
    split = models.CharField(max_length=10, blank=True)  # of a parent: train, val or test
    # A second annotator's copy is no part of the dataset. Until they submit it, they are its `blind_user`:
    # they alone can edit it, and they cannot see the original.
    original = models.ForeignKey("self", models.CASCADE, null=True, related_name="copies")
    blind_user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    edited_at = models.DateTimeField(null=True)
    deleted_at = models.DateTimeField(null=True)

    objects = MemberQuerySet.as_manager()

    @property
    def root_id(self) -> UUID:
        return self.parent_id or self.id

    def why_read_only(self, user_id: int) -> str | None:
        """A second opinion is one person's, made before they could see the original."""
        if self.original_id is None or self.blind_user_id == user_id:
            return None
        if self.blind_user_id:
            return "This is someone else's second opinion, which only they can edit."
        return "This second opinion is finished, and can no longer be edited."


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
    """One patch in the log: what it did, and what that replaced. It stays until its document is erased."""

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


class Move(models.Model):
    """A document's change of parent. Its earlier entries stay under the former one."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="moves")
    former_root = models.ForeignKey(Document, models.CASCADE, related_name="departures")
    former_head = models.PositiveIntegerField()  # the last revision there that concerns it
    revision = models.PositiveIntegerField()  # its first under the new parent
    aliases = (
        models.JSONField()
    )  # the ids that some of its labels have under the new parent, by their old ones

    class Meta:
        ordering = ["revision"]


class Refinement(models.Model):
    """A split of the elements of a document's arrays. Each element's pieces follow one another."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="refinements")
    revision = models.PositiveIntegerField()  # the first that counts the pieces
    pieces = models.BinaryField()  # how many each element became

    class Meta:
        ordering = ["revision"]


class AuthorshipCheckpoint(models.Model):
    """What a machine had written last at some revision. It only spares reading the log up to there."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="checkpoints")
    revision = models.PositiveIntegerField()
    data = models.BinaryField()
