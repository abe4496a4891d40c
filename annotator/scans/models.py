import secrets
from uuid import uuid4

from django.db import models

from annotator.core.access import MemberQuerySet
from annotator.documents.models import Document
from annotator.projects.models import Job, Project, Secret, User


class Scene(models.Model):
    """One real place. Its document holds the objects and parts that its scans share."""

    project_path = "project_id"

    project = models.ForeignKey(Project, models.CASCADE, related_name="scenes")
    document = models.OneToOneField(Document, models.CASCADE, related_name="scene")
    name = models.CharField(max_length=200)
    number = models.PositiveIntegerField(null=True)  # none for a second annotator's copy
    imported_number = models.PositiveIntegerField(null=True)  # in the dataset that it came from
    imported_from = models.CharField(max_length=20, default="multiscan")  # which dataset's numbering that is
    retired_numbers = models.JSONField(default=list)  # of scans that were moved away or erased
    object_counts = models.JSONField(default=dict)  # by category; it follows the labels, for the dashboard

    objects = MemberQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_scene_a_number")]


class Scan(models.Model):
    """Its export id is never given to another scan, even after it has been moved or erased."""

    project_path, document_path = "scene__project_id", "document_id"

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="scans")
    document = models.OneToOneField(Document, models.CASCADE, related_name="scan")
    number = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=200)
    room_type = models.CharField(max_length=80, blank=True)
    source = models.CharField(max_length=300, blank=True)
    licence = models.CharField(max_length=200, blank=True)
    notes = models.TextField(max_length=10_000, blank=True)
    # Stored files never change. `home` has all that is the scan's, and `folder` its present mesh. They are
    # the same until it gets finer triangles.
    home = models.CharField(max_length=100, db_index=True)
    folder = models.CharField(max_length=150, db_index=True)
    files = models.JSONField(default=list)  # the names of the files that it was made from
    face_count = models.PositiveIntegerField()
    notices = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = MemberQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scene", "number"], name="one_scan_a_number")]

    @property
    def export_id(self) -> str:
        if self.scene.number is None and self.document.original:
            return self.document.original.scan.export_id
        return f"scene_{self.scene.number:05d}_{self.number:02d}"


def live_scans() -> MemberQuerySet[Scan]:
    scans = Scan.objects.filter(document__deleted_at=None).select_related("scene", "document")
    return scans.order_by("scene__number", "number")


class UploadAddress(Secret):
    """Lets a phone send captures to a project, and nothing else."""

    project_path = "project_id"

    project = models.ForeignKey(Project, models.CASCADE, related_name="upload_addresses")
    name = models.CharField(max_length=80)
    issuer = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")  # it ends with their role
    used_at = models.DateTimeField(null=True)

    objects = MemberQuerySet.as_manager()

    @staticmethod
    def new_secret() -> str:
        """Nearly 100 bits that can be typed on a phone."""
        return "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(20))


def new_capture_folder() -> str:
    return f"captures/{uuid4()}"


class Capture(models.Model):
    """Raw frames. They are kept whether or not they give a scan."""

    SCAN = "/scan/0"  # where in its folder the scan's files are
    project_path = "project_id"

    project = models.ForeignKey(Project, models.CASCADE, related_name="captures")
    key = models.CharField(max_length=200)  # finds it again: a phone's id for it, or its place in an import
    name = models.CharField(max_length=200)
    prefix = models.TextField()  # what its files' names start with
    folder = models.CharField(max_length=100, default=new_capture_folder)
    # For its scan:
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    scene = models.ForeignKey(Scene, models.SET_NULL, null=True, related_name="+")
    details = models.JSONField(default=dict)

    is_complete = models.BooleanField(default=False)  # all its files have arrived
    is_done = models.BooleanField(default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # none under a command
    problem = models.TextField(blank=True)
    previews = models.PositiveIntegerField(default=0)  # how many have been drawn
    created_at = models.DateTimeField(auto_now_add=True)

    objects = MemberQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_capture_a_key")]

    @property
    def has_active_job(self) -> bool:
        return self.job is not None and self.job.status in (Job.Status.QUEUED, Job.Status.RUNNING)

    @property
    def status(self) -> str:
        if self.is_done or not self.is_complete:
            return "done" if self.is_done else "arriving"
        return "failed" if self.problem or (self.job and not self.has_active_job) else "running"

    @property
    def scan_folder(self) -> str:
        """It stays the same when the scan is moved to another scene."""
        return self.folder + self.SCAN


class CaptureFile(models.Model):
    capture = models.ForeignKey(Capture, models.CASCADE, related_name="files")
    ending = models.CharField(max_length=80)  # its name after the capture's prefix
    stored = models.CharField(max_length=200)
    size = models.PositiveBigIntegerField()
    md5 = models.CharField(max_length=32, blank=True)
    is_held = models.BooleanField(default=False)  # until the phone confirms its checksum
