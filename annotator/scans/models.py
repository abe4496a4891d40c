from django.db import models

from annotator.access import MemberQuerySet
from annotator.documents.models import Document
from annotator.projects.models import Project


class Scene(models.Model):
    """One real place. Its document holds the objects and parts that its scans share."""

    project_path = "project_id"

    project = models.ForeignKey(Project, models.CASCADE, related_name="scenes")
    document = models.OneToOneField(Document, models.CASCADE, related_name="scene")
    name = models.CharField(max_length=200)
    number = models.PositiveIntegerField(null=True)  # none for a second annotator's copy
    imported_number = models.PositiveIntegerField(null=True)  # in the dataset that it came from

    objects = MemberQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_scene_a_number")]


class Scan(models.Model):
    """A deleted scan keeps its row, so that its export id is never given out again."""

    project_path, document_path = "scene__project_id", "document_id"

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="scans")
    document = models.OneToOneField(Document, models.CASCADE, related_name="scan")
    number = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=200)
    room_type = models.CharField(max_length=80, blank=True)
    source = models.CharField(max_length=300, blank=True)
    licence = models.CharField(max_length=200, blank=True)
    notes = models.TextField(max_length=10_000, blank=True)
    folder = models.CharField(max_length=100, db_index=True)  # its stored files, which never change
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
