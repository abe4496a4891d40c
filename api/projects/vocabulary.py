"""A project's vocabulary."""

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.access import Role
from annotator.formats import spreadsheets
from annotator.projects.models import Category, Project
from annotator.projects.vocabulary import (
    FILE_NAMES,
    PHYSICS,
    export_csv,
    import_csv,
    mark_changed,
    read_cells,
    save_categories,
    tidy_name,
)
from annotator.scans.categories import start_renaming, usage

from ..common.views import CSV, MemberViewSet, csv_file
from .jobs import JobSerializer


class CategorySerializer(serializers.ModelSerializer):
    parts = serializers.ListField(child=serializers.CharField())
    motions = serializers.DictField(child=serializers.ChoiceField(["rotation", "translation"]))
    synonyms = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Category
        fields = (
            "id",
            "name",
            "mobility",
            "parts",
            "motions",
            "synonyms",
            "benchmark_class",
            "benchmark_id",
            *PHYSICS,
        )


class CellsSerializer(serializers.Serializer):
    """As in the CSV. What is left out stays as it is."""

    name = serializers.CharField()
    mobility = serializers.CharField(required=False)
    parts = serializers.CharField(
        required=False, allow_blank=True, max_length=2000, help_text="door:rotation handle"
    )
    synonyms = serializers.CharField(required=False, allow_blank=True, max_length=2000)
    benchmark_class = serializers.CharField(required=False, allow_blank=True)
    density = serializers.CharField(required=False, allow_blank=True, help_text="kg/m³ of an object's box")
    friction = serializers.CharField(required=False, allow_blank=True)
    joint_damping = serializers.CharField(required=False, allow_blank=True, help_text="1/s")
    joint_friction = serializers.CharField(
        required=False, allow_blank=True, help_text="Share of a part's weight"
    )
    is_new = serializers.BooleanField(default=False, help_text="Refuses a name that is taken.")


class CategoryNameSerializer(serializers.Serializer):
    old = serializers.CharField(max_length=80)
    of_parts = serializers.BooleanField(
        default=False, help_text="It names parts. Otherwise it names objects."
    )


class UsageQuestion(CategoryNameSerializer):
    new = serializers.CharField(default=None)


class UsageSerializer(serializers.Serializer):
    new = serializers.CharField(allow_null=True, help_text="The new name as it would be spelt.")
    labels = serializers.IntegerField()
    scans = serializers.IntegerField()
    approved = serializers.IntegerField(help_text="Of those scans.")


class RenamingSerializer(CategoryNameSerializer):
    new = serializers.CharField(help_text="If the vocabulary has it, the two are merged.")


class LayoutSerializer(serializers.Serializer):
    layout = serializers.ChoiceField(["vocabulary", "objects", "parts"], default="vocabulary")


class TableSerializer(serializers.Serializer):
    file = serializers.FileField()


class RowsSerializer(serializers.Serializer):
    rows = serializers.IntegerField()


def contents_of(file: UploadedFile) -> tuple[str, bytes]:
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
        project, given = self.object_for(Role.ADMIN), self.valid(CellsSerializer)
        fields = read_cells(given)
        save_categories(project, [fields], all_new=given["is_new"])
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
        return Response({"rows": import_csv(project, *contents_of(self.valid(TableSerializer)["file"]))})

    @extend_schema(parameters=[UsageQuestion], responses=UsageSerializer)
    @action(detail=True, url_path="rename-category")
    def category_usage(self, request: Request, pk: str) -> Response:
        """What renaming a category would touch. For admins."""
        project, given = self.object_for(Role.ADMIN), self.valid(UsageQuestion, request.query_params)
        touched = usage(project, given["old"], given["of_parts"])
        return Response(vars(touched) | {"new": given["new"] and tidy_name(given["new"])})

    @extend_schema(request=RenamingSerializer, responses={202: JobSerializer})
    @category_usage.mapping.post
    def rename_category(self, request: Request, pk: str) -> Response:
        """In the vocabulary and in every revision of every scan. For admins."""
        project = self.object_for(Role.ADMIN)
        return Response(
            JobSerializer(start_renaming(project, self.user, **self.valid(RenamingSerializer))).data, 202
        )


class CategoryViewSet(MemberViewSet):
    queryset = Category.objects.all()
    serializer_class = CategorySerializer

    def destroy(self, request: Request, pk: str) -> Response:
        """Labels that use it stay. For admins."""
        category = self.object_for(Role.ADMIN)
        category.delete()
        mark_changed(category.project)
        return Response(status=204)
