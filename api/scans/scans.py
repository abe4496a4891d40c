"""Scenes and scans: listing, describing, and their files."""

import posixpath
from typing import Any

import numpy as np
from django.db.models import CharField, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Cast, Concat, LPad
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.access import Role
from annotator.core.errors import Refused
from annotator.documents.models import Document, Record
from annotator.projects.models import Project
from annotator.scans import filing, lineage, refining, store
from annotator.scans.annotations import frame_of
from annotator.scans.imports.importer import DETAILS
from annotator.scans.models import Scan, Scene, live_scans
from annotator.scans.records import FrameRecord
from annotator.team.bin import set_deleted

from ..common import structs
from ..common.openapi import json_field
from ..common.structs import reference
from ..common.views import BINARY, FOR_EVER, ID, MemberViewSet, stored_file
from ..projects.jobs import JobSerializer


class SceneSerializer(serializers.ModelSerializer):
    project = serializers.IntegerField(source="project_id", **ID)

    class Meta:
        model = Scene
        fields = ("id", "project", "name", "number")
        read_only_fields = ("number",)
        validators: list[Any] = []


class SceneFilter(serializers.Serializer):
    project = serializers.IntegerField(required=False, **ID)
    search = serializers.CharField(required=False, source="name__icontains")


class SceneViewSet(mixins.RetrieveModelMixin, MemberViewSet):
    queryset = Scene.objects.exclude(number=None).order_by("project", "number")
    serializer_class = SceneSerializer

    @extend_schema(parameters=[SceneFilter])
    def list(self, request: Request) -> Response:
        """Without those whose scans have all been moved or deleted."""
        scenes = self.get_queryset().filter(
            filing.is_in_use(), **self.valid(SceneFilter, request.query_params)
        )
        return self.listing(scenes, SceneSerializer)

    def create(self, request: Request) -> Response:
        given = self.valid(SceneSerializer)
        project = get_object_or_404(Project.objects.visible_to(self.user), pk=given["project_id"])
        return Response(SceneSerializer(filing.create_scene(project, given["name"])).data, 201)

    def partial_update(self, request: Request, pk: str) -> Response:
        """Renames the scene."""
        scene = self.get_object()
        given = SceneSerializer(scene, request.data, partial=True)
        given.is_valid(raise_exception=True)
        scene.name = given.validated_data.get("name", scene.name)
        scene.save(update_fields=["name"])
        return Response(given.data)


class ScanSerializer(serializers.ModelSerializer):
    project = serializers.IntegerField(source="scene.project_id", read_only=True)
    scene_name = serializers.CharField(source="scene.name", read_only=True)
    export_id = serializers.CharField(read_only=True)
    revision = serializers.IntegerField(source="document.revision", read_only=True)
    edited_at = serializers.DateTimeField(source="document.edited_at", read_only=True)
    progress = serializers.SerializerMethodField(help_text="The labelled share of the area, 0 to 1.")
    status = serializers.ChoiceField(Document.Status.choices, source="document.status", read_only=True)
    files = serializers.ListField(child=serializers.CharField(), read_only=True)
    notices = serializers.ListField(child=serializers.CharField(), read_only=True)
    frame = json_field(
        reference(FrameRecord), read_only=True, help_text="The stored mesh's up axis and unit."
    )

    class Meta:
        model = Scan
        read_only_fields = ("scene", "document", "face_count", "files", "notices", "created_at")
        fields: tuple[str, ...] = (
            "id",
            "project",
            "scene_name",
            "export_id",
            "name",
            *DETAILS,
            *read_only_fields,
        )
        fields += ("revision", "edited_at", "progress", "status", "frame")

    def update(self, scan: Scan, given: dict[str, Any]) -> Scan:
        """Only what is given, since the scan may have been moved or refined meanwhile."""
        vars(scan).update(given)
        scan.save(update_fields=given)
        return scan

    def get_progress(self, scan: Scan) -> float:
        return round(min(max(scan.document.progress, 0.0), 1.0), 5)


class ScanFilter(serializers.Serializer):
    project = serializers.IntegerField(required=False, source="scene__project", **ID)
    scene = serializers.IntegerField(required=False, **ID)
    room_type = serializers.CharField(required=False, source="room_type__iexact")
    source = serializers.CharField(required=False, source="source__iexact")  # type: ignore[assignment]
    licence = serializers.CharField(required=False, source="licence__iexact")
    notes = serializers.CharField(required=False, source="notes__icontains")
    status = serializers.ChoiceField(Document.Status.choices, required=False, source="document__status")
    search = serializers.CharField(required=False, help_text="In names, export ids and details.")


class FacetsSerializer(serializers.Serializer):
    room_type = serializers.ListField(child=serializers.CharField())
    source = serializers.ListField(child=serializers.CharField())  # type: ignore[assignment]
    licence = serializers.ListField(child=serializers.CharField())


class MoveSerializer(serializers.Serializer):
    scene = serializers.IntegerField(allow_null=True, help_text="Null for a new scene.", **ID)
    name = serializers.CharField(default="", allow_blank=True, max_length=200, help_text="Of a new scene.")


class RefinedLabel(serializers.Serializer):
    label = serializers.UUIDField(default=None, help_text="Default: the whole scan.")  # type: ignore[assignment]


class ScanViewSet(mixins.RetrieveModelMixin, mixins.UpdateModelMixin, MemberViewSet):
    queryset = live_scans().annotate(
        frame=Subquery(Record.objects.filter(document=OuterRef("document"), kind="frame").values("fields"))
    )
    serializer_class = ScanSerializer
    http_method_names = ["get", "post", "patch", "delete", "head", "options"]

    @extend_schema(parameters=[ScanFilter])
    def list(self, request: Request) -> Response:
        return self.listing(self._filtered(), ScanSerializer)

    @extend_schema(parameters=[ScanFilter], responses=FacetsSerializer)
    @action(detail=False)
    def facets(self, request: Request) -> Response:
        """The values in use, to filter by."""
        names = ("room_type", "source", "licence")
        rows = list(self._filtered().order_by().values_list(*names).distinct())
        return Response({name: sorted({row[i] for row in rows} - {""})[:200] for i, name in enumerate(names)})

    def destroy(self, request: Request, pk: str) -> Response:
        """Hides the scan from lists and exports. It can be restored. For admins."""
        set_deleted(self.object_for(Role.ADMIN).document, True)
        return Response(status=204)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], queryset=Scan.objects.all())
    def restore(self, request: Request, pk: str) -> Response:
        """For admins."""
        scan = self.object_for(Role.ADMIN)
        set_deleted(scan.document, False)
        return self._shown(scan)

    @extend_schema(request=MoveSerializer)
    @action(detail=True, methods=["post"])
    def move(self, request: Request, pk: str) -> Response:
        """Files the scan in another scene, which gives it a new export id. All else stays. For admins."""
        scan, given = self.object_for(Role.ADMIN), self.valid(MoveSerializer)
        scene = scan.scene.project.scenes.filter(pk=given["scene"], number__isnull=False).first()
        if given["scene"] is not None and scene is None:
            raise Refused("This project has no such scene.")
        filing.move_scan(scan, scene, self.user, given["name"])
        return self._shown(scan)

    @structs.described(None, refining.FinenessChoices, parameters=[RefinedLabel])
    @action(detail=True)
    def refinement(self, request: Request, pk: str) -> HttpResponse:
        """How many faces finer triangles would take."""
        scan, given = self.get_object(), self.valid(RefinedLabel, request.query_params)
        return structs.reply(refining.choices(scan, self.user, given["label"]))

    @extend_schema(request=structs.body(refining.Fineness), responses={202: JobSerializer})
    @refinement.mapping.post
    def refine(self, request: Request, pk: str) -> Response:
        """Starts the job that divides its triangles. Its faces get new numbers, and all else stays."""
        job = refining.start(self.get_object(), self.user, structs.read(request, refining.Fineness))
        return Response(JobSerializer(job).data, 202)

    @extend_schema(responses=BINARY)
    @action(detail=True, url_path="source-faces")
    def source_faces(self, request: Request, pk: str) -> HttpResponse:
        """For each face, the imported one that it lies in, as little-endian 32-bit integers."""
        scan = self.get_object()
        origin = lineage.load(scan.folder)
        faces = origin.source_faces if origin else np.arange(scan.face_count, dtype="<i4")
        return HttpResponse(faces.tobytes(), "application/octet-stream")

    @extend_schema(responses=BINARY)
    @action(detail=True)
    def mesh(self, request: Request, pk: str) -> FileResponse:
        """The triangles, as packed arrays."""
        return self._fixed_file("display")

    @extend_schema(responses=BINARY)
    @action(detail=True)
    def segments(self, request: Request, pk: str) -> FileResponse:
        """The segments of every level, as packed arrays."""
        return self._fixed_file("segments")

    @extend_schema(responses=BINARY)
    @action(detail=True, url_path=r"textures/(?P<number>[0-9]{1,4})")
    def texture(self, request: Request, pk: str, number: str) -> HttpResponse:
        """A JPEG or PNG."""
        try:
            data = store.load_texture(self.get_object().folder, int(number))
        except FileNotFoundError as error:
            raise Http404("There is no such texture.") from error
        return HttpResponse(data, "application/octet-stream", headers={"Cache-Control": self._cache()})

    @extend_schema(responses=BINARY)
    @action(detail=True)
    def thumbnail(self, request: Request, pk: str) -> FileResponse:
        scan = self.get_object()
        return stored_file(store.thumbnail(scan.folder, frame_of(scan).up), "image/webp", self._cache())

    @extend_schema(responses=BINARY)
    @action(detail=True, url_path=r"files/(?P<number>[0-9]{1,5})")
    def file(self, request: Request, pk: str, number: str) -> FileResponse:
        """An uploaded file as it came, by its position in `files`."""
        scan = self.get_object()
        if int(number) >= len(scan.files):
            raise Http404("There is no such file.")
        name = posixpath.basename(scan.files[int(number)])
        return stored_file(f"{scan.home}/source-{int(number)}", "application/octet-stream", save_as=name)

    def _fixed_file(self, name: str) -> FileResponse:
        return stored_file(f"{self.get_object().folder}/{name}", "application/octet-stream", self._cache())

    def _cache(self) -> str:
        """Pages add `v`, which differs between installations that take turns at one address."""
        return FOR_EVER if "v" in self.request.query_params else "private, no-store"

    def _shown(self, scan: Scan) -> Response:
        assert ScanViewSet.queryset is not None
        return Response(ScanSerializer(ScanViewSet.queryset.get(pk=scan.pk)).data)

    def _filtered(self) -> QuerySet:
        wanted = self.valid(ScanFilter, self.request.query_params)
        scans = self.get_queryset().filter(scene__number__isnull=False)  # no second annotator's copies
        if search := wanted.pop("search", ""):
            digits = [
                LPad(Cast(name, CharField()), width, Value("0"))
                for name, width in (("scene__number", 5), ("number", 2))
            ]
            scans = scans.alias(code=Concat(Value("scene_"), digits[0], Value("_"), digits[1]))
            places = ("name", "scene__name", "code", *DETAILS)
            scans = scans.filter(
                Q(*(Q(**{f"{name}__icontains": search}) for name in places), _connector=Q.OR)
            )
        return scans.filter(**wanted)
