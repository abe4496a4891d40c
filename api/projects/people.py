"""A project's members, and the links that let people in."""

from dataclasses import asdict, astuple

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.access import Role
from annotator.formats.spreadsheets import write_table
from annotator.projects import people
from annotator.projects.models import Link, Membership, Project
from annotator.projects.rosters import invite_roster
from annotator.team.tracking import held_by

from ..common.views import MemberViewSet
from .vocabulary import TableSerializer, contents_of


class MemberSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Membership
        fields = ("id", "user", "username", "role")
        read_only_fields = ("user",)


class InvitationSerializer(serializers.Serializer):
    role = serializers.ChoiceField(Role.choices)
    link = serializers.URLField(read_only=True, help_text="Works once, within 14 days.")


class OpenInvitationSerializer(serializers.ModelSerializer):
    issuer = serializers.CharField(source="issuer.username", default=None, allow_null=True)

    class Meta:
        model = Link
        fields = ("id", "role", "invitee", "issuer", "created_at", "expires_at")


class InvitedSerializer(serializers.Serializer):
    people = serializers.ListField(child=serializers.DictField(child=serializers.CharField()))
    csv = serializers.CharField(help_text="The same, for a mail merge.")


class LinkSerializer(serializers.Serializer):
    link = serializers.URLField(help_text="Works once, within 24 hours.")


class RemovalSerializer(serializers.Serializer):
    assignments = serializers.IntegerField(help_text="Documents that would be freed.")
    second_opinions = serializers.IntegerField(help_text="Unfinished ones, which would be withdrawn.")
    invitations = serializers.IntegerField(help_text="Those that they made, which would be revoked.")
    upload_addresses = serializers.IntegerField(help_text="Likewise.")


class PeopleViewSet(MemberViewSet):
    queryset = Project.objects.all()

    @extend_schema(responses=MemberSerializer(many=True))
    @action(detail=True)
    def members(self, request: Request, pk: str) -> Response:
        members = self.get_object().memberships.select_related("user").order_by("user__username")
        return self.listing(members, MemberSerializer)

    @extend_schema(responses=OpenInvitationSerializer(many=True))
    @action(detail=True)
    def invitations(self, request: Request, pk: str) -> Response:
        """Those that can still be used, latest first. For admins."""
        links = people.open_links().filter(project=self.object_for(Role.ADMIN))
        return self.listing(links.select_related("issuer").order_by("-pk"), OpenInvitationSerializer)

    @extend_schema(request=InvitationSerializer, responses={201: InvitationSerializer})
    @invitations.mapping.post
    def invite(self, request: Request, pk: str) -> Response:
        """Makes a link that lets one person join. For admins."""
        project, role = self.object_for(Role.ADMIN), self.valid(InvitationSerializer)["role"]
        path = people.invitation_path(project, self.user, role)
        return Response({"role": role, "link": request.build_absolute_uri(path)}, 201)

    @extend_schema(request=TableSerializer, responses={201: InvitedSerializer})
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def roster(self, request: Request, pk: str) -> Response:
        """Makes an invitation link for each person in a CSV file. For admins."""
        project, address = self.object_for(Role.ADMIN), request.build_absolute_uri("/")[:-1]
        invited = invite_roster(
            project, self.user, *contents_of(self.valid(TableSerializer)["file"]), address
        )
        table = write_table([("name", "email", "role", "link"), *map(astuple, invited)])
        return Response({"people": [asdict(each) for each in invited], "csv": table}, 201)


class InvitationViewSet(MemberViewSet):
    queryset = Link.objects.all()
    serializer_class = OpenInvitationSerializer

    def destroy(self, request: Request, pk: str) -> Response:
        """Revokes it. For admins."""
        self.object_for(Role.ADMIN).delete()
        return Response(status=204)


class MembershipViewSet(MemberViewSet):
    queryset = Membership.objects.all()
    serializer_class = MemberSerializer

    def partial_update(self, request: Request, pk: str) -> Response:
        """Changes a role. For admins."""
        membership = self.object_for(Role.ADMIN)
        people.change_role(membership, self.valid(MemberSerializer)["role"])
        return Response(MemberSerializer(membership).data)

    @extend_schema(responses=RemovalSerializer)
    @action(detail=True)
    def removal(self, request: Request, pk: str) -> Response:
        """What removing the member would touch. For admins."""
        membership = self.object_for(Role.ADMIN)
        touched: dict[str, QuerySet] = held_by(membership) | people.issued_by(membership)
        return Response({name: rows.count() for name, rows in touched.items()})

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
