import re
from dataclasses import dataclass
from functools import cached_property

from django.db import models

from annotator.core.access import MemberQuerySet
from annotator.documents.models import Document
from annotator.formats.pages.pdf import pixels
from annotator.projects.models import Project


@dataclass
class Page:
    """Sizes are pixels at 96 dpi, unrounded."""

    pdf: int | None  # None for a dataset's drawing that came without its PDF
    index: int
    width: float
    height: float
    left: float = 0  # where it starts on the PDF's page, for half of a double sheet
    bits: int = 0  # the length of its stroke arrays

    @property
    def shape(self) -> tuple[int, int]:
        return pixels(self.height), pixels(self.width)


class Manual(models.Model):
    project_path, document_path = "project_id", "document_id"

    project = models.ForeignKey(Project, models.CASCADE, related_name="manuals")
    document = models.OneToOneField(Document, models.CASCADE, related_name="manual")
    category = models.CharField(max_length=80)
    name = models.CharField(max_length=80)
    source = models.CharField(max_length=300, blank=True)
    licence = models.CharField(max_length=200, blank=True)
    notes = models.TextField(max_length=10_000, blank=True)
    folder = models.CharField(max_length=100, db_index=True)  # its stored files, which never change
    files = models.JSONField(default=list)  # the names of the files that it was made from
    pdf_count = models.PositiveSmallIntegerField(default=0)
    page_list = models.JSONField(default=list)
    # Each stored mesh's name and number of faces. The list only grows, and faces are numbered through it.
    meshes = models.JSONField(default=list)
    transform = models.JSONField(default=list)  # by rows, from the uploaded model to the stored one
    notices = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = MemberQuerySet.as_manager()

    @cached_property
    def pages(self) -> list[Page]:
        return [Page(**page) for page in self.page_list]

    @property
    def home(self) -> str:
        """The folder that has all its files."""
        return self.folder

    @property
    def face_count(self) -> int:
        return sum(count for _, count in self.meshes)

    @property
    def export_id(self) -> str:
        return f"{self.category}/{self.name}"


def live_manuals() -> MemberQuerySet[Manual]:
    return (
        Manual.objects.filter(document__deleted_at=None)
        .select_related("document")
        .order_by("category", "name")
    )


def folder_name(text: str) -> str:
    """Categories and names are folders in exports, on any system."""
    name = re.sub(r'[\x00-\x1f\x7f\ud800-\udfff/\\:*?"<>|]', "_", text).encode()[:160].decode(errors="ignore")
    return name[:74].strip(" .")


def free_name(manual: Manual) -> str:
    """Its name, or a variant's if another manual has it. Some file systems ignore case."""
    others = (
        live_manuals()
        .filter(project=manual.project_id, category__iexact=manual.category, document__original=None)
        .exclude(pk=manual.pk)
    )
    taken = {name.casefold() for name in others.values_list("name", flat=True)}
    names = [manual.name, *(f"{manual.name}_{number}" for number in range(2, len(taken) + 2))]
    return next(name for name in names if name.casefold() not in taken)
