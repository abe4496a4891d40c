import hashlib
import secrets
from typing import Any, TypedDict, cast
from uuid import uuid4

from django.contrib.auth.models import AbstractUser
from django.db import models

from annotator.core.access import MemberQuerySet, Role
from annotator.core.text import same_words
from annotator.formats.details import MAX_NAME, FieldDefinition, FieldType, Scope, Value


class User(AbstractUser):
    def save(self, *args: Any, **options: Any) -> None:
        """A new password ends every other way into the account."""
        has_new_password = self.pk is not None and self._password is not None  # type: ignore[attr-defined]
        super().save(*args, **options)
        if has_new_password:
            self.tokens.all().delete()
            Link.objects.filter(user=self).delete()


def usual_part_classes() -> dict[str, list[str | int]]:
    """The parts that MultiScan's benchmark counts as moving, each with its class and that one's id."""
    classes = {"door": (2, "glass_door"), "drawer": (3,), "window": (4,), "lid": (5, "cover", "lid_cover")}
    return {str(part): [name, number] for name, (number, *more) in classes.items() for part in (name, *more)}


class Project(models.Model):
    project_path = "id"

    name = models.CharField(max_length=120, unique=True)
    description = models.TextField(blank=True, max_length=2000)
    guidelines = models.TextField(blank=True, max_length=50_000)
    thresholds = models.JSONField(default=dict, blank=True)  # of the checks, where they are not the defaults
    part_classes = models.JSONField(default=usual_part_classes)
    has_descriptions = models.BooleanField(default=False)
    photo_role = models.CharField(
        max_length=10, choices=Role, default=Role.ANNOTATOR
    )  # the least to see them
    vocabulary_version = models.PositiveIntegerField(default=0)
    deleted_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = MemberQuerySet.as_manager()


def lock_project(project: Project) -> None:
    """Until the transaction ends, for what must be decided one at a time, such as the next free name."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)


class Membership(models.Model):
    project_path = "project_id"

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    objects = MemberQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership")]


class Category(models.Model):
    """An entry of a project's vocabulary."""

    class Mobility(models.TextChoices):
        ARCHITECTURE = "arch"
        FIXED = "fixed"
        MOVABLE = "movable"

    project_path = "project_id"

    project = models.ForeignKey(Project, models.CASCADE, related_name="categories")
    name = models.CharField(max_length=80)
    mobility = models.CharField(max_length=10, choices=Mobility)
    parts = models.JSONField(default=list)
    # For those of the parts that usually move: "rotation" or "translation".
    motions = models.JSONField(default=dict)
    synonyms = models.JSONField(default=list)
    benchmark_class = models.CharField(max_length=80, blank=True)
    benchmark_id = models.PositiveIntegerField(null=True)
    # For simulators: see `Substance`, whose defaults hold where these are null.
    density = models.FloatField(null=True)
    friction = models.FloatField(null=True)
    joint_damping = models.FloatField(null=True)
    joint_friction = models.FloatField(null=True)

    objects = MemberQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_category")]


class Definition(models.Model):
    """Something that an admin lets annotators say. Records hold its key, and exports its name."""

    project_path = "project_id"

    project: models.ForeignKey[Project, Project]
    project_id: int
    key = models.CharField(max_length=MAX_NAME)
    name = models.CharField(max_length=MAX_NAME)
    is_retired = models.BooleanField(default=False)  # it is neither shown nor exported, and its values stay

    objects = MemberQuerySet.as_manager()

    class Meta:
        abstract = True
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_%(class)s_a_key")]


class RelationKind(Definition):
    project = models.ForeignKey(Project, models.CASCADE, related_name="relation_kinds")


class Choice(TypedDict):
    key: str
    name: str
    is_retired: bool


class Field(Definition):
    class Type(models.TextChoices):
        CHOICE = "choice"
        CHOICES = "choices"
        FLAG = "flag"
        NUMBER = "number"
        TEXT = "text"

    class AppliesTo(models.TextChoices):
        OBJECTS = "objects"
        PARTS = "parts"
        BOTH = "both"

    project = models.ForeignKey(Project, models.CASCADE, related_name="fields")
    type = models.CharField(max_length=10, choices=Type)
    choices = models.JSONField(default=list)
    applies_to = models.CharField(max_length=10, choices=AppliesTo, default=AppliesTo.BOTH)
    categories = models.JSONField(default=list)  # none means all
    is_required = models.BooleanField(default=False)
    is_carried = models.BooleanField(default=True)  # to rescans
    # Its type has changed, or an import did not fit it. An undo must be able to bring such values back.
    has_other_values = models.BooleanField(default=False)

    @property
    def has_choices(self) -> bool:
        return self.type in (self.Type.CHOICE, self.Type.CHOICES)

    @property
    def offered(self) -> dict[str, str]:
        """The names of its present choices, by key."""
        return {each["key"]: each["name"] for each in self.choices if not each["is_retired"]}

    @property
    def expectation(self) -> str:
        keys = ", ".join(self.offered)
        wanted = {"choice": f"one of: {keys}", "choices": f"a list of: {keys}", "flag": "true or false"}
        return wanted.get(self.type, f"a {self.type}")

    def is_asked_of(self, category: str, is_part: bool) -> bool:
        in_scope = self.applies_to != (self.AppliesTo.OBJECTS if is_part else self.AppliesTo.PARTS)
        return in_scope and (not self.categories or category in self.categories)

    def fits(self, value: Value, retired_too: bool = False) -> bool:
        """One choice fits a field of several, and a list of one fits a field of one."""
        if not self.has_choices:
            return type(value) in {"flag": (bool,), "number": (int, float), "text": (str,)}[self.type]
        chosen = value if isinstance(value, list) else [value]
        keys = {each["key"] for each in self.choices if retired_too or not each["is_retired"]}
        return keys.issuperset(chosen) and (len(chosen) == 1 or self.type == self.Type.CHOICES)

    def can_hold(self, value: Value) -> bool:
        return self.has_other_values or self.fits(value, retired_too=True)

    def key_of_choice(self, name: str) -> str | None:
        return next((each["key"] for each in self.choices if same_words(each["name"], name)), None)

    def named(self, value: Value) -> Value:
        """As exports have it."""
        if not isinstance(value, list) and not (self.has_choices and isinstance(value, str)):
            return value
        names = {each["key"]: each["name"] for each in self.choices}
        chosen = [names.get(key, key) for key in dict.fromkeys(value if isinstance(value, list) else [value])]
        is_one = (
            self.type == self.Type.CHOICE if self.fits(value, retired_too=True) else isinstance(value, str)
        )
        return chosen[0] if is_one else chosen

    def keyed(self, value: Value) -> Value:
        """As records have it."""
        if isinstance(value, list):
            return [self.key_of_choice(name) or name for name in value]
        return (self.key_of_choice(value) or value) if self.has_choices and isinstance(value, str) else value

    def definition(self) -> FieldDefinition:
        choices = list(self.offered.values()) if self.has_choices else []
        kind, scope = cast(FieldType, self.type), cast(Scope, self.applies_to)
        return FieldDefinition(self.name, kind, choices, scope, self.categories, self.is_carried)


class Renaming(models.Model):
    """A category's change of name. States of the documents from before it are read with the new name."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="renamings")
    of_parts = models.BooleanField()  # or else of objects
    old = models.CharField(max_length=80)
    new = models.CharField(max_length=80)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]


class Secret(models.Model):
    """Only a digest is stored, so a copy of the database opens nothing."""

    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

    @staticmethod
    def new_secret() -> str:
        return secrets.token_urlsafe(30)

    def issue(self) -> str:
        """Saves the row, and returns its secret, which cannot be read again."""
        secret = self.new_secret()
        self.digest = self.digest_of(secret)
        self.save()
        return secret


class Token(Secret):
    """A personal key to the REST API."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)


class Link(Secret):
    """Works once. It signs `user` in, or invites to `project`, or with neither makes the first admin."""

    project_path = "project_id"

    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    sets_password = models.BooleanField(default=False)
    # It works only while they could still make it. None is the server's own command line.
    issuer = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="invitations")
    invitee = models.CharField(max_length=200, blank=True)  # as a roster names them
    role = models.CharField(max_length=10, choices=Role, blank=True)
    username = models.CharField(max_length=150, blank=True)  # suggested to the person invited
    expires_at = models.DateTimeField()

    objects = MemberQuerySet.as_manager()


class SignInAttempt(models.Model):
    """One that failed, or that is being checked."""

    username = models.CharField(max_length=150, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(auto_now_add=True)


class Job(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    project_path = "project_id"

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    kind = models.CharField(max_length=20)
    title = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    result = models.JSONField(default=dict)
    is_cancelled = models.BooleanField(default=False)  # it then ends as failed, unless it was done already
    queue = models.CharField(max_length=20, default="default")
    enqueued_at = models.DateTimeField(null=True)  # when it was last handed to that queue
    attempts = models.PositiveSmallIntegerField(default=0)
    worker = models.CharField(max_length=32, blank=True)
    heartbeat_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = MemberQuerySet.as_manager()

    @property
    def folder(self) -> str:
        """Where its input or output is stored."""
        return f"jobs/{self.id}"


class Archive(models.Model):
    """The zip file that an export or a release has built, or is building."""

    class Status(models.TextChoices):
        AVAILABLE = "available"
        WITHHELD = "withheld"  # a release, until an admin has decided
        DELETED = "deleted"

    job = models.OneToOneField(Job, models.CASCADE, related_name="archive")
    status = models.CharField(max_length=10, choices=Status, default=Status.AVAILABLE)
    reason = models.TextField(blank=True)  # why it is not available
    expires_at = models.DateTimeField(null=True)  # none for a release

    @property
    def file(self) -> str:
        return f"{self.job.folder}/export.zip"


class ArchivedDocument(models.Model):
    """A scan or manual that an archive holds."""

    archive = models.ForeignKey(Archive, models.CASCADE, related_name="contents")
    document = models.ForeignKey("documents.Document", models.CASCADE, related_name="+")
