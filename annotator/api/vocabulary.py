"""A project's vocabulary, and its people's roster."""

from dataclasses import asdict, astuple

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import Role
from annotator.formats import spreadsheets
from annotator.projects.models import Category, Project
from annotator.projects.rosters import invite_roster
from annotator.projects.vocabulary import (
    FILE_NAMES,
    export_csv,
    import_csv,
    mark_changed,
    read_cells,
    save_categories,
)
from annotator.scans.categories import start_renaming

from .jobs import JobSerializer
from .plumbing import CSV, MemberViewSet, csv_file


class CategorySerializer(serializers.ModelSerializer):
    class Meta:
        model = Category
        fields = ("id", "name", "mobility", "parts", "motions", "synonyms", "benchmark_class", "benchmark_id")


class CellsSerializer(serializers.Serializer):
    """As in the CSV. What is left out stays as it is."""

    name = serializers.CharField()
    mobility = serializers.CharField(required=False)
    parts = serializers.CharField(
        required=False, allow_blank=True, max_length=2000, help_text="door:rotation handle"
    )
    synonyms = serializers.CharField(required=False, allow_blank=True, max_length=2000)
    benchmark_class = serializers.CharField(required=False, allow_blank=True)


class RenamingSerializer(serializers.Serializer):
    old = serializers.CharField(max_length=80)
    new = serializers.CharField(help_text="If the vocabulary has it, the two are merged.")


class LayoutSerializer(serializers.Serializer):
    layout = serializers.ChoiceField(["vocabulary", "objects", "parts"], default="vocabulary")


class TableSerializer(serializers.Serializer):
    file = serializers.FileField()


class RowsSerializer(serializers.Serializer):
    rows = serializers.IntegerField()


class InvitedSerializer(serializers.Serializer):
    people = serializers.ListField(child=serializers.DictField(child=serializers.CharField()))
    csv = serializers.CharField(help_text="The same, for a mail merge.")


def _contents(file: UploadedFile) -> tuple[str, bytes]:
    return file.name or "The file", file.read(spreadsheets.MAX_BYTES + 1)


class VocabularyViewSet(MemberViewSet):
    queryset = Project.objects.all()

    @extend_schema(responses=CategorySerializer(many=True))
    @action(detail=True, pagination_class=None)
    def vocabulary(self, request: Request, pk: str) -> Response:
        return Response(CategorySerializer(self.get_object().categories.order_by("id"), many=True).data)

    @extend_schema(request=CellsSerializer, responses=CategorySerializer)
    @vocabulary.mapping.post
    def save_category(self, request: Request, pk: str) -> Response:
        """Adds or changes a category. For admins."""
        project, fields = self.object_for(Role.ADMIN), read_cells(self.valid(CellsSerializer))
        save_categories(project, [fields])
        return Response(CategorySerializer(project.categories.get(name=fields["name"])).data)

    @extend_schema(parameters=[LayoutSerializer], responses=CSV)
    @action(detail=True, url_path="vocabulary-csv", parser_classes=[MultiPartParser])
    def vocabulary_csv(self, request: Request, pk: str) -> HttpResponse:
        """The vocabulary, or MultiScan's label map of objects or of parts."""
        project, layout = self.get_object(), self.valid(LayoutSerializer, request.query_params)["layout"]
        return csv_file(
            export_csv(project, layout), f"{FILE_NAMES[layout]}.csv", for_spreadsheets=layout == "vocabulary"
        )

    @extend_schema(request=TableSerializer, responses=RowsSerializer)
    @vocabulary_csv.mapping.post
    def import_vocabulary(self, request: Request, pk: str) -> Response:
        """Reads any of those three. Categories that the file lacks stay. For admins."""
        project = self.object_for(Role.ADMIN)
        return Response({"rows": import_csv(project, *_contents(self.valid(TableSerializer)["file"]))})

    @extend_schema(request=RenamingSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], url_path="rename-category")
    def rename_category(self, request: Request, pk: str) -> Response:
        """In the vocabulary and in every scan. For admins."""
        project = self.object_for(Role.ADMIN)
        return Response(
            JobSerializer(start_renaming(project, self.user, **self.valid(RenamingSerializer))).data, 202
        )

    @extend_schema(request=TableSerializer, responses={201: InvitedSerializer})
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def roster(self, request: Request, pk: str) -> Response:
        """Makes an invitation link for each person in a CSV file. For admins."""
        project, address = self.object_for(Role.ADMIN), request.build_absolute_uri("/")[:-1]
        people = invite_roster(project, *_contents(self.valid(TableSerializer)["file"]), address)
        table = spreadsheets.write_table([("name", "email", "role", "link"), *map(astuple, people)])
        return Response({"people": [asdict(each) for each in people], "csv": table}, 201)


class CategoryViewSet(MemberViewSet):
    queryset = Category.objects.all()
    serializer_class = CategorySerializer

    def destroy(self, request: Request, pk: str) -> Response:
        """Labels that use it stay. For admins."""
        category = self.object_for(Role.ADMIN)
        category.delete()
        mark_changed(category.project)
        return Response(status=204)
