"""Manuals: listing, describing, and their files."""

import posixpath
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import Q, Value
from django.db.models.functions import Concat
from django.http import FileResponse, Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.access import Role
from annotator.documents.models import Document
from annotator.formats.packed import pack_arrays
from annotator.geometry.drawings.step_numbers import step_boxes
from annotator.manuals import store
from annotator.manuals.imports.importer import DETAILS
from annotator.manuals.models import Manual, Page, live_manuals
from annotator.manuals.naming import folder_name, free_names
from annotator.manuals.tools import modelling, painting
from annotator.projects.models import lock_project
from annotator.team.bin import set_deleted

from ..common import structs
from ..common.openapi import json_field
from ..common.views import BINARY, FOR_EVER, ID, MemberViewSet, stored_file

MAX_PICTURE = 4096
UNUSABLE_NAME = (
    'It names a folder: keep it short, without / \\ : * ? " < > |, '
    "and avoid the names that Windows reserves, such as CON and AUX."
)
PAGE = r"pages/(?P<number>[0-9]{1,4})"


class ManualSerializer(serializers.ModelSerializer):
    export_id = serializers.CharField(read_only=True)
    face_count = serializers.IntegerField(read_only=True)
    pages = json_field(
        list[dict[str, float | None]],
        source="page_list",
        read_only=True,
        help_text="Sizes are pixels at 96 dpi.",
    )
    revision = serializers.IntegerField(source="document.revision", read_only=True)
    edited_at = serializers.DateTimeField(source="document.edited_at", read_only=True)
    progress = serializers.FloatField(source="document.progress", read_only=True, help_text="From 0 to 1.")
    status = serializers.ChoiceField(Document.Status.choices, source="document.status", read_only=True)
    files = serializers.ListField(child=serializers.CharField(), read_only=True)
    notices = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta:
        model = Manual
        read_only_fields = ("project", "document", "transform", "files", "notices", "created_at")
        fields: tuple[str, ...] = ("id", "export_id", "category", "name", *DETAILS, *read_only_fields)
        fields += ("face_count", "pages", "revision", "edited_at", "progress", "status")

    def update(self, manual: Manual, given: dict[str, Any]) -> Manual:
        for name, value in given.items():
            is_renamed = name in ("category", "name") and value != getattr(manual, name)
            if is_renamed and folder_name(value) != value:
                raise serializers.ValidationError({name: UNUSABLE_NAME})
            setattr(manual, name, value)
        category, name = free_names(manual)
        if name not in (manual.name, folder_name(manual.name)):
            raise serializers.ValidationError({"name": f"The project already has {manual.export_id}."})
        manual.category, manual.name = category, name
        manual.save(update_fields={*given, "category", "name"})
        return manual


class ManualFilter(serializers.Serializer):
    project = serializers.IntegerField(required=False, **ID)
    category = serializers.CharField(required=False, source="category__iexact")
    status = serializers.ChoiceField(Document.Status.choices, required=False, source="document__status")
    search = serializers.CharField(required=False, help_text="In CATEGORY/NAME and the details.")


class Window(serializers.Serializer):
    scale = serializers.FloatField(min_value=0.05, max_value=200, default=1, help_text="1 is 96 dpi.")
    left = serializers.IntegerField(min_value=0, max_value=4000, default=0, help_text="On the page.")
    top = serializers.IntegerField(min_value=0, max_value=4000, default=0)
    width = serializers.IntegerField(
        min_value=1, max_value=MAX_PICTURE, required=False, help_text="Of the picture."
    )
    height = serializers.IntegerField(min_value=1, max_value=MAX_PICTURE, required=False)


class StepBoxes(msgspec.Struct):
    """In reading order, each as left, top, right and bottom."""

    boxes: list[tuple[int, int, int, int]]


class ManualViewSet(mixins.RetrieveModelMixin, mixins.UpdateModelMixin, MemberViewSet):
    queryset = live_manuals()
    serializer_class = ManualSerializer
    http_method_names = ["get", "post", "patch", "delete", "head", "options"]

    @extend_schema(parameters=[ManualFilter])
    def list(self, request: Request) -> Response:
        wanted = self.valid(ManualFilter, request.query_params)
        manuals = self.get_queryset().filter(document__original=None)
        if search := wanted.pop("search", ""):
            manuals = manuals.alias(full_name=Concat("category", Value("/"), "name"))
            places = (Q(**{f"{name}__icontains": search}) for name in ("full_name", *DETAILS))
            manuals = manuals.filter(Q(*places, _connector=Q.OR))
        return self.listing(manuals.filter(**wanted), ManualSerializer)

    def destroy(self, request: Request, pk: str) -> Response:
        """Hides the manual from lists and exports. It can be restored. For admins."""
        set_deleted(self.object_for(Role.ADMIN).document, True)
        return Response(status=204)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], queryset=Manual.objects.all())
    def restore(self, request: Request, pk: str) -> Response:
        """For admins."""
        manual = self.object_for(Role.ADMIN)
        with transaction.atomic():
            lock_project(manual.project)
            set_deleted(manual.document, False)
            if not manual.document.original_id:  # a second opinion shares its original's name
                manual.category, manual.name = free_names(manual)
                manual.save(update_fields=["category", "name"])
        return Response(ManualSerializer(manual).data)

    @extend_schema(responses=BINARY)
    @action(detail=True)
    def mesh(self, request: Request, pk: str) -> HttpResponse:
        """Every stored triangle, as packed arrays. Those that have no part are not in the model."""
        mesh = store.load_mesh(self.get_object())
        return _binary(pack_arrays({}, positions=mesh.vertices.astype("<f4"), faces=mesh.faces.astype("<u4")))

    @extend_schema(responses=BINARY)
    @action(detail=True)
    def segments(self, request: Request, pk: str) -> HttpResponse:
        """The segments of every level, as packed arrays."""
        return _binary(modelling.segments(self.get_object()))

    @extend_schema(responses=BINARY)
    @action(detail=True, url_path=f"{PAGE}/strokes")
    def strokes(self, request: Request, pk: str, number: str) -> FileResponse:
        """A page's strokes, as packed arrays. Pages count from 0."""
        manual, _ = self._page(number)
        return stored_file(
            f"{manual.folder}/strokes-{int(number)}", "application/octet-stream", self._cache()
        )

    @extend_schema(responses=BINARY)
    @action(detail=True, url_path=f"{PAGE}/regions")
    def regions(self, request: Request, pk: str, number: str) -> HttpResponse:
        """The regions that a page's lines enclose, as packed runs of its pixels."""
        return _binary(painting.packed_regions(self._page(number)[0], int(number)))

    @structs.described(None, StepBoxes)
    @action(detail=True, url_path=f"{PAGE}/steps")
    def steps(self, request: Request, pk: str, number: str) -> HttpResponse:
        """Suggests a box for each step number that is printed on a page."""
        return structs.reply(StepBoxes(step_boxes(store.grey_page(self._page(number)[0], int(number)))))

    @extend_schema(responses=BINARY, parameters=[Window])
    @action(detail=True, url_path=f"{PAGE}/picture")
    def picture(self, request: Request, pk: str, number: str) -> HttpResponse:
        """A page or a part of it, as a PNG."""
        (manual, page), asked = self._page(number), self.valid(Window, request.query_params)
        scale = asked["scale"] if asked["scale"] > 0 else 1  # NaN passes a range check
        height, width = (min(max(round(side * scale), 1), MAX_PICTURE) for side in page.shape)
        window = asked["left"], asked["top"], asked.get("width", width), asked.get("height", height)
        picture = store.png(store.draw_page(manual, page, scale, window))
        return HttpResponse(picture, "image/png", headers={"Cache-Control": self._cache()})

    @extend_schema(responses=BINARY)
    @action(detail=True)
    def thumbnail(self, request: Request, pk: str) -> FileResponse:
        return stored_file(store.thumbnail(self.get_object()), "image/webp", self._cache())

    @extend_schema(responses=BINARY)
    @action(detail=True, url_path=r"files/(?P<number>[0-9]{1,5})")
    def file(self, request: Request, pk: str, number: str) -> FileResponse:
        """An uploaded file, by its position in `files`. An SVG comes as the PDF that was drawn from it."""
        manual, position = self.get_object(), int(number)
        if position >= len(manual.files):
            raise Http404("There is no such file.")
        name, pdf = (
            posixpath.basename(manual.files[position]),
            position - len(manual.files) + manual.pdf_count,
        )
        stored, name = (
            (f"pdf-{pdf}", f"{posixpath.splitext(name)[0]}.pdf") if pdf >= 0 else (f"source-{position}", name)
        )
        return stored_file(f"{manual.folder}/{stored}", "application/octet-stream", save_as=name)

    def _page(self, number: str) -> tuple[Manual, Page]:
        manual = self.get_object()
        if int(number) >= len(manual.pages):
            raise Http404("There is no such page.")
        return manual, manual.pages[int(number)]

    def _cache(self) -> str:
        return FOR_EVER if "v" in self.request.query_params else "private, no-store"


def _binary(data: bytes) -> HttpResponse:
    return HttpResponse(data, "application/octet-stream", headers={"Cache-Control": "private, no-store"})
