"""Projects, their people and their vocabulary."""

from django.db.models import Avg, Count, Q, QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import Role
from annotator.projects import people
from annotator.projects.models import Membership, Project
from annotator.team.procedure import all_thresholds, limits_of

from .plumbing import MemberViewSet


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


class MemberSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Membership
        fields = ("id", "user", "username", "role")
        read_only_fields = ("user",)


class InvitationSerializer(serializers.Serializer):
    role = serializers.ChoiceField(Role.choices)
    link = serializers.URLField(read_only=True, help_text="Works once, within 14 days.")


class LinkSerializer(serializers.Serializer):
    link = serializers.URLField(help_text="Works once, within 24 hours.")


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

    @extend_schema(responses=MemberSerializer(many=True))
    @action(detail=True)
    def members(self, request: Request, pk: str) -> Response:
        members = self.get_object().memberships.select_related("user").order_by("user__username")
        return self.listing(members, MemberSerializer)

    @extend_schema(request=InvitationSerializer, responses={201: InvitationSerializer})
    @action(detail=True, methods=["post"])
    def invitations(self, request: Request, pk: str) -> Response:
        """Makes a link that lets one person join. For admins."""
        project, role = self.object_for(Role.ADMIN), self.valid(InvitationSerializer)["role"]
        return Response(
            {"role": role, "link": request.build_absolute_uri(people.invitation_path(project, role))}, 201
        )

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

    @extend_schema(responses=ProjectSerializer(many=True), operation_id="projects_bin_list")
    @action(detail=False)
    def bin(self, request: Request) -> Response:
        """The deleted projects of which you are an admin."""
        return self.listing(self._binned().order_by("name"), ProjectSerializer)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def restore(self, request: Request, pk: str) -> Response:
        """For admins."""
        self._binned().filter(pk=pk).update(deleted_at=None)
        return Response(ProjectSerializer(self.object_for(Role.ADMIN)).data)

    def _binned(self) -> QuerySet:
        return Project.objects.visible_to(self.user, Role.ADMIN, binned=True)


class MembershipViewSet(MemberViewSet):
    queryset = Membership.objects.all()
    serializer_class = MemberSerializer

    def partial_update(self, request: Request, pk: str) -> Response:
        """Changes a role. For admins."""
        membership = self.object_for(Role.ADMIN)
        people.change_role(membership, self.valid(MemberSerializer)["role"])
        return Response(MemberSerializer(membership).data)

    def destroy(self, request: Request, pk: str) -> Response:
        """Removes someone from the project. Their work stays. For admins."""
        people.change_role(self.object_for(Role.ADMIN), None)
        return Response(status=204)

    @extend_schema(request=None, responses={201: LinkSerializer})
    @action(detail=True, methods=["post"], url_path="password-link")
    def password_link(self, request: Request, pk: str) -> Response:
        """A link with which the member chooses a new password. For admins."""
        path = people.password_path(self.user, self.object_for(Role.ADMIN).user)
        return Response({"link": request.build_absolute_uri(path)}, 201)
