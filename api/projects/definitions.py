"""A project's fields and kinds of relation."""

from copy import copy
from typing import Any

import msgspec
from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.access import Role
from annotator.core.text import counted
from annotator.formats.details import MAX_CHOICES, MAX_NAME
from annotator.projects import definitions
from annotator.projects.models import Field, Project, RelationKind, lock_project
from annotator.projects.vocabulary import MAX_CATEGORIES, tidy_name
from annotator.scans.details import usage

from ..common.views import MemberViewSet


class NeedsConsent(exceptions.APIException):
    status_code = 409


class NameField(serializers.CharField):
    def __init__(self) -> None:
        super().__init__(max_length=MAX_NAME)

    def to_internal_value(self, data: Any) -> str:
        name = " ".join(super().to_internal_value(data).split())
        if any(letter < " " or letter == "\x7f" for letter in name):
            raise serializers.ValidationError("A name cannot hold control characters.")
        return name


class FieldChoiceSerializer(serializers.Serializer):
    key = serializers.CharField(required=False, help_text="What records hold. Give it to rename a choice.")
    name = NameField()
    is_retired = serializers.BooleanField(required=False, help_text="Leaving a choice out retires it too.")


class FieldSerializer(serializers.ModelSerializer):
    name = NameField()
    choices = serializers.ListField(
        child=FieldChoiceSerializer(), required=False, max_length=10 * MAX_CHOICES
    )
    categories = serializers.ListField(
        child=serializers.CharField(), required=False, max_length=MAX_CATEGORIES, help_text="None means all."
    )
    keep_unfit = serializers.BooleanField(
        write_only=True, required=False, help_text="Makes a change even though values will no longer fit."
    )

    class Meta:
        model = Field
        fields: tuple[str, ...] = ("id", "key", "name", "type", "choices", "applies_to", "categories")
        fields += ("is_required", "is_carried", "is_retired", "keep_unfit")
        read_only_fields = ("key",)

    def validate_categories(self, names: list[str]) -> list[str]:
        return list(dict.fromkeys(map(tidy_name, names)))

    def validate_choices(self, choices: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if any("name" not in each for each in choices):  # a PATCH lets even nested fields be left out
            raise serializers.ValidationError("Each needs a name.")
        return [each for each in choices if not each.get("is_retired")]


class RelationKindSerializer(serializers.ModelSerializer):
    name = NameField()

    class Meta:
        model = RelationKind
        fields = ("id", "key", "name", "is_retired")
        read_only_fields = ("key",)


class StarterFieldSerializer(serializers.Serializer):
    name = serializers.CharField()
    type = serializers.ChoiceField(Field.Type.choices)
    choices = serializers.ListField(child=serializers.CharField())
    is_carried = serializers.BooleanField()


class DefinitionsSerializer(serializers.Serializer):
    fields = FieldSerializer(many=True)  # type: ignore[assignment]
    relation_kinds = RelationKindSerializer(many=True)
    has_descriptions = serializers.BooleanField()


class UsesSerializer(serializers.Serializer):
    uses = serializers.IntegerField()


def _save_field(field: Field, given: dict[str, Any]) -> Response:
    before, keep_unfit = copy(field), given.pop("keep_unfit", False)
    if "choices" in given:
        given["choices"] = definitions.merged_choices(field.choices, given["choices"])
    vars(field).update(given)
    if field.has_choices and not field.offered:
        raise serializers.ValidationError({"choices": "Give at least one."})
    if field.pk and (field.type, field.offered.keys()) != (before.type, before.offered.keys()):
        field.has_other_values |= field.type != before.type
        if not keep_unfit and (count := usage.count_stranded(before, field)):
            raise NeedsConsent(
                f'{counted(count, "value")} of "{before.name}" would no longer fit. Such values are kept and '
                "exported as they are, and the checks list them until someone changes them."
            )
    definitions.save(field)
    return Response(FieldSerializer(field).data, 200 if before.pk else 201)


class ProjectDefinitionViewSet(MemberViewSet):
    queryset = Project.objects.all()
    pagination_class = None

    @extend_schema(responses=DefinitionsSerializer)
    @action(detail=True)
    def definitions(self, request: Request, pk: str) -> Response:
        """The fields and the kinds of relation, retired ones too."""
        return Response(DefinitionsSerializer(self.get_object()).data)

    @extend_schema(responses=StarterFieldSerializer(many=True))
    @action(detail=True, url_path="starter-fields")
    def starter_fields(self, request: Request, pk: str) -> Response:
        self.get_object()
        starters = [msgspec.structs.asdict(each) for each in definitions.starter_fields()]
        return Response(StarterFieldSerializer(starters, many=True).data)

    @extend_schema(request=FieldSerializer, responses={201: FieldSerializer})
    @action(detail=True, methods=["post"], url_path="fields")
    def add_field(self, request: Request, pk: str) -> Response:
        """For admins."""
        return _save_field(Field(project=self.object_for(Role.ADMIN)), self.valid(FieldSerializer))

    @extend_schema(request=RelationKindSerializer, responses={201: RelationKindSerializer})
    @action(detail=True, methods=["post"], url_path="relation-kinds")
    def add_relation_kind(self, request: Request, pk: str) -> Response:
        """For admins."""
        kind = RelationKind(project=self.object_for(Role.ADMIN), **self.valid(RelationKindSerializer))
        definitions.save(kind)
        return Response(RelationKindSerializer(kind).data, 201)


class DefinitionViewSet(MemberViewSet):
    def partial_update(self, request: Request, pk: str) -> Response:
        """`is_retired` removes or restores it. Its values stay. For admins."""
        row, given = self.object_for(Role.ADMIN), self.get_serializer(data=request.data, partial=True)
        given.is_valid(raise_exception=True)
        with transaction.atomic():
            lock_project(row.project)
            row.refresh_from_db()
            if isinstance(row, Field):
                return _save_field(row, given.validated_data)
            vars(row).update(given.validated_data)
            definitions.save(row)
        return Response(self.get_serializer(row).data)

    @extend_schema(responses=UsesSerializer)
    @action(detail=True)
    def uses(self, request: Request, pk: str) -> Response:
        """How many values or relations the project's scans have of it. For admins."""
        return Response({"uses": usage.count_uses(self.object_for(Role.ADMIN))})


class FieldViewSet(DefinitionViewSet):
    queryset = Field.objects.all()
    serializer_class = FieldSerializer


class RelationKindViewSet(DefinitionViewSet):
    queryset = RelationKind.objects.all()
    serializer_class = RelationKindSerializer
