from typing import Any

from drf_spectacular.authentication import SessionScheme
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from annotator.projects.models import Token, User


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() not in ("bearer", "token"):
            return None
        tokens = Token.objects.filter(digest=Token.digest_of(secret.strip()), user__is_active=True)
        if token := tokens.select_related("user").first():
            return token.user, token
        raise AuthenticationFailed("This token is unknown or has been revoked.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class PageAuthentication(SessionAuthentication):
    """A page names the user it was made for, so that its unsent edits never arrive as someone else's."""

    def authenticate(self, request: Request) -> Any:
        found = super().authenticate(request)
        if found and request.headers.get("Joinery-User", str(found[0].pk)) != str(found[0].pk):
            raise AuthenticationFailed("Someone else has signed in on this browser.")
        return found


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class PageScheme(SessionScheme):
    target_class = PageAuthentication  # type: ignore[assignment]
