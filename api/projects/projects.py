"""Projects and their settings."""

from django.db.models import Avg, Count, Q, QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.access import Role
from annotator.projects import people
from annotator.projects.models import Project
from annotator.team.procedure import all_thresholds, limits_of

from ..common.views import MemberViewSet


class ProjectSerializer(serializers.ModelSerializer):
    thresholds = serializers.DictField(child=serializers.FloatField(), required=False)
    document_count = serializers.IntegerField(read_only=True, default=0)
    progress = serializers.FloatField(read_only=True, default=0, help_text="The mean labelled share, 0 to 1.")

    class Meta:
        model = Project
        fields = (
            "id",
            "name",
            "description",
            "guidelines",
            "thresholds",
            "has_descriptions",
            "photo_role",
            "created_at",
            "document_count",
            "progress",
        )

    def validate_thresholds(self, given: dict[str, float]) -> dict[str, float]:
        known = all_thresholds()
        for key, value in given.items():
            if key not in known or not 0 <= value <= known[key].most:
                raise serializers.ValidationError(f"{key} is unknown, or out of range.")
        return given


class ThresholdSerializer(serializers.Serializer):
    key = serializers.CharField()
    name = serializers.CharField()
    value = serializers.FloatField()
    most = serializers.FloatField()


class ProjectViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, MemberViewSet):
    queryset = Project.objects.order_by("name")
    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet:
        if self.action not in ("list", "retrieve"):
            return super().get_queryset()
        live = Q(documents__parent__isnull=False, documents__deleted_at=None, documents__original=None)
        progress = Avg("documents__progress", filter=live, default=0)
        return (
            super().get_queryset().annotate(document_count=Count("documents", filter=live), progress=progress)
        )

    def create(self, request: Request) -> Response:
        """For site admins."""
        if not self.user.is_superuser:
            raise PermissionDenied("Only a site admin can make a project.")
        project = people.create_project(**self.valid(ProjectSerializer), admin=self.user)
        return Response(ProjectSerializer(project).data, 201)

    def partial_update(self, request: Request, pk: str) -> Response:
        """For admins."""
        given = ProjectSerializer(self.object_for(Role.ADMIN), request.data, partial=True)
        given.is_valid(raise_exception=True)
        given.save()
        return Response(given.data)

    @extend_schema(responses=ThresholdSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def thresholds(self, request: Request, pk: str) -> Response:
        """Of the checks. Set them in the project's `thresholds`."""
        limits = limits_of(self.get_object())
        return Response(
            [
                {"key": key, "name": each.name, "value": limits[key], "most": each.most}
                for key, each in all_thresholds().items()
            ]
        )

    def destroy(self, request: Request, pk: str) -> Response:
        """Moves the project to the bin. For admins."""
        Project.objects.filter(pk=self.object_for(Role.ADMIN).pk).update(deleted_at=timezone.now())
        return Response(status=204)
