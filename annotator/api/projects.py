"""Projects, their people and their vocabulary."""

from django.db.models import Avg, Count, Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.access import Role
from annotator.projects import people
from annotator.projects.models import Category, Membership, Project

from .plumbing import MemberViewSet


class ProjectSerializer(serializers.ModelSerializer):
    document_count = serializers.IntegerField(read_only=True, default=0)
    progress = serializers.FloatField(read_only=True, default=0, help_text="The mean labelled share, 0 to 1.")

    class Meta:
        model = Project
        fields = ("id", "name", "description", "created_at", "document_count", "progress")


class MemberSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Membership
        fields = ("id", "user", "username", "role")
        read_only_fields = ("user",)


class InvitationSerializer(serializers.Serializer):
    role = serializers.ChoiceField(Role.choices)
    link = serializers.URLField(read_only=True, help_text="Works once, within 14 days.")


class CategorySerializer(serializers.ModelSerializer):
    class Meta:
        model = Category
        fields = ("name", "mobility", "parts", "motions", "synonyms")


class ProjectViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, MemberViewSet):
    queryset = Project.objects.order_by("name")
    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet:
        if self.action not in ("list", "retrieve"):
            return super().get_queryset()
        live = Q(documents__parent__isnull=False, documents__deleted_at=None)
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

    @extend_schema(responses=CategorySerializer(many=True))
    @action(detail=True, pagination_class=None)
    def vocabulary(self, request: Request, pk: str) -> Response:
        return Response(CategorySerializer(self.get_object().categories.order_by("id"), many=True).data)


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
