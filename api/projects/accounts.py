"""The signed-in person: who they are, and their tokens."""

from typing import cast

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, mixins, serializers, viewsets
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.projects.models import Token, User


class UserSerializer(serializers.ModelSerializer):
    site_admin = serializers.BooleanField(source="is_superuser")

    class Meta:
        model = User
        fields = ("id", "username", "site_admin")


class MeView(generics.RetrieveAPIView):
    """Whom this token or sign-in belongs to."""

    serializer_class = UserSerializer

    def get_object(self) -> object:
        return self.request.user


class TokenSerializer(serializers.ModelSerializer):
    class Meta:
        model = Token
        fields: tuple[str, ...] = ("id", "name", "created_at")


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(read_only=True, help_text="Shown only this once.")

    class Meta(TokenSerializer.Meta):
        fields = (*TokenSerializer.Meta.fields, "token")


class TokenViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet):
    """Your personal tokens."""

    queryset = Token.objects.order_by("id")
    serializer_class = TokenSerializer
    lookup_value_regex = "[0-9]{1,18}"

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().filter(user=self.request.user.pk)

    @extend_schema(responses={201: NewTokenSerializer})
    def create(self, request: Request) -> Response:
        if request.auth:  # else a leaked token could outlive its revocation
            raise PermissionDenied("A token cannot make tokens. Use your account page.")
        given = TokenSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        token = Token(user=cast(User, request.user), **given.validated_data)
        secret = token.issue()
        return Response(TokenSerializer(token).data | {"token": secret}, 201)
