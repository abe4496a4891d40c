"""Starting imports and exports, and following them."""

from typing import Any, TypedDict

from django.core.files.uploadedfile import UploadedFile
from django.http import FileResponse, Http404
from django.utils.text import slugify
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.access import Role
from annotator.core.errors import Refused
from annotator.formats.captures.frames import MAX_FRAMES
from annotator.projects import archives, exports, jobs
from annotator.projects.imports import start_import
from annotator.projects.models import Archive, Job, Project
from annotator.scans.imports.importer import DETAILS
from annotator.scans.models import Scan
from annotator.scans.refining import LONGEST_EDGE, SHORTEST_EDGE

from ..common.openapi import json_field
from ..common.views import BINARY, MemberViewSet, stored_file


class ArchiveSerializer(serializers.ModelSerializer):
    class Meta:
        model = Archive
        fields = ("status", "reason", "expires_at")


class ScoreRow(TypedDict):
    name: str
    values: list[float | None]


class ScoreTable(TypedDict):
    title: str
    columns: list[str]
    rows: list[ScoreRow]


class JobResult(TypedDict, total=False):
    """Which of these it holds depends on the job's kind."""

    errors: list[str]
    notices: list[str]
    left_out: list[str]
    passed_over: list[str]
    scans: list[int]
    manuals: list[int]
    captures: list[int]
    sha256: str
    statistics: dict[str, float]
    splits: dict[str, int]
    machine_made: dict[str, float]
    tables: list[ScoreTable]


class JobSerializer(serializers.ModelSerializer):
    result = json_field(JobResult)
    author = serializers.CharField(source="author.username", default=None, allow_null=True)
    archive = ArchiveSerializer(allow_null=True, help_text="What an export or a release has built.")

    class Meta:
        model = Job
        fields: tuple[str, ...] = ("id", "project", "kind", "title", "author", "status", "is_cancelled")
        fields += ("progress", "message", "result", "archive", "created_at")


class JobFilter(serializers.Serializer):
    project = serializers.IntegerField(required=False, min_value=0, max_value=2**62)
    kind = serializers.CharField(required=False)


class UploadSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), allow_empty=False)
    paths = serializers.ListField(
        child=serializers.CharField(max_length=1000),
        required=False,
        help_text="Each file's name with its folders.",
    )


def named_files(given: dict[str, Any]) -> list[tuple[str, UploadedFile]]:
    """Takes an UploadSerializer's fields out of `given`."""
    files = given.pop("files")
    paths = given.pop("paths", None) or [file.name for file in files]
    if len(paths) != len(files):
        raise Refused("Give one path for each file, or none.")
    return list(zip(paths, files, strict=True))


class ImportSerializer(UploadSerializer, serializers.ModelSerializer):
    scene = serializers.IntegerField(
        required=False, max_value=2**62, help_text="Adds the scans to this scene."
    )
    category = serializers.CharField(required=False, allow_blank=True, max_length=80, help_text="A manual's.")
    name = serializers.CharField(required=False, allow_blank=True, max_length=80, help_text="A manual's.")
    kind = serializers.ChoiceField(
        ["manual"], required=False, help_text="Refuses meshes that come without pages. They would be scans."
    )
    again = serializers.BooleanField(default=False, help_text="Also imports what the project has already.")
    edge = serializers.FloatField(
        required=False,
        min_value=SHORTEST_EDGE,
        max_value=LONGEST_EDGE,
        help_text="Divides scans' triangles until no edge is longer, in metres.",
    )

    class Meta:
        model = Scan
        fields = ("files", "paths", "scene", "category", "name", "kind", "again", "edge", *DETAILS)


class ExportSerializer(serializers.Serializer):
    format = serializers.ChoiceField(sorted(exports.FORMATS))
    include_unapproved = serializers.BooleanField(default=False)
    every = serializers.IntegerField(
        required=False, min_value=1, max_value=MAX_FRAMES, help_text="For `frames`: takes every Nth frame."
    )


class FormatSerializer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    about = serializers.CharField()


class JobViewSet(mixins.RetrieveModelMixin, MemberViewSet):
    queryset = Job.objects.select_related("archive", "author").order_by("-created_at")
    serializer_class = JobSerializer
    lookup_value_regex = "[0-9a-f-]{36}"

    @extend_schema(parameters=[JobFilter])
    def list(self, request: Request) -> Response:
        return self.listing(
            self.get_queryset().filter(**self.valid(JobFilter, request.query_params)), JobSerializer
        )

    @extend_schema(responses=BINARY)
    @action(detail=True)
    def download(self, request: Request, pk: str) -> FileResponse:
        """A finished export, as a zip archive. For admins."""
        archive = self._archive()
        archives.require_available(archive)
        job = archive.job
        project = slugify(job.project.name) or "project"
        which = slugify(job.arguments.get("name", "").replace(".", "-")) or f"{job.created_at:%Y-%m-%d}"
        name = f"{project}-{job.arguments['format']}-{which}.zip"
        return stored_file(archive.file, "application/zip", save_as=name)

    @extend_schema(responses={204: None})
    @download.mapping.delete
    def delete_archive(self, request: Request, pk: str) -> Response:
        """Deletes an export, or withdraws a release, for good. A release's name stays taken. For admins."""
        archives.delete(self._archive(), f"By {self.user.username}.")
        return Response(status=204)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="offer-again")
    def offer_again(self, request: Request, pk: str) -> Response:
        """Lets a release that is withheld be downloaded again, as it is. For admins."""
        archives.offer_again(self._archive())
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """It ends as failed, with `is_cancelled`. What it has finished stays. For its author, and admins."""
        job = self.get_object()
        jobs.cancel(job if job.author == self.user else self.object_for(Role.ADMIN))
        return self.retrieve(request)

    def _archive(self) -> Archive:
        job = self.object_for(Role.ADMIN)
        if job.status != Job.Status.DONE or not hasattr(job, "archive"):
            raise Http404("This job has nothing to download.")
        return job.archive


class StartViewSet(MemberViewSet):
    queryset = Project.objects.all()

    @extend_schema(request=ImportSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def imports(self, request: Request, pk: str) -> Response:
        """Uploads scans or manuals, loose or zipped. The job lists scans, manuals, errors and notices."""
        project, given = self.get_object(), self.valid(ImportSerializer)
        files = named_files(given)
        scene = (
            project.scenes.exclude(number=None).filter(pk=given["scene"]).first()
            if "scene" in given
            else None
        )
        if given.pop("scene", None) is not None and scene is None:
            raise Refused("This project has no such scene.")
        again, edge = given.pop("again"), given.pop("edge", None)
        job = start_import(project, self.user, files, scene and scene.pk, given, again, edge)
        return Response(JobSerializer(job).data, 202)

    @extend_schema(responses=FormatSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def formats(self, request: Request, pk: str) -> Response:
        """What the project can be exported as."""
        self.get_object()
        return Response(
            [{"id": key, "name": each.name, "about": each.about} for key, each in exports.FORMATS.items()]
        )

    @extend_schema(request=ExportSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def exports(self, request: Request, pk: str) -> Response:
        """Builds the dataset. For admins."""
        project, given = self.object_for(Role.ADMIN), self.valid(ExportSerializer)
        return Response(JobSerializer(exports.start_export(project, self.user, **given)).data, 202)
