"""What all endpoints share."""

import re
from typing import Any, cast

from django.core.exceptions import TooManyFieldsSent, TooManyFilesSent
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, JsonResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework import exceptions, viewsets
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import exception_handler

from annotator.core.access import MemberQuerySet, Role, require_role
from annotator.core.errors import Refused
from annotator.formats.errors import FormatError
from annotator.projects.models import User
from annotator.projects.storage import open_stream
from annotator.scans.models import Scan

BINARY = {(200, "application/octet-stream"): OpenApiTypes.BINARY}
CSV = {(200, "text/csv"): OpenApiTypes.STR}
ID: dict[str, Any] = {"min_value": 0, "max_value": 2**62}
FOR_EVER = "private, max-age=31536000, immutable"


class Outdated(exceptions.APIException):
    status_code = 409
    default_detail = "This scan has finer triangles now. Reload the page to get them."


class MemberViewSet(viewsets.GenericViewSet):
    """Reaches only what belongs to the user's projects. Anything else is not found."""

    lookup_value_regex = "[0-9]{1,18}"

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """A page says how many faces it shows, so that it gets no answer about other ones."""
        super().initial(request, *args, **kwargs)
        if shown := re.fullmatch(r"([0-9]{1,18}) ([0-9]{1,9})", request.headers.get("Joinery-Faces", "")):
            scan = Scan.objects.visible_to(request.user).filter(pk=shown[1])
            if scan.exclude(face_count=shown[2]).exists():
                raise Outdated

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def get_queryset(self) -> QuerySet:
        return cast(MemberQuerySet, super().get_queryset()).visible_to(self.request.user)

    def object_for(self, role: Role) -> Any:
        row = self.get_object()
        require_role(self.user, role, row)
        return row

    def valid(self, serializer: type[Serializer], data: Any = None) -> dict[str, Any]:
        given = serializer(
            data=self.request.data if data is None else data, context=self.get_serializer_context()
        )
        given.is_valid(raise_exception=True)
        return given.validated_data

    def listing(self, rows: QuerySet, serializer: type[Serializer]) -> Response:
        page = self.paginate_queryset(rows)
        return self.get_paginated_response(
            serializer(page, many=True, context=self.get_serializer_context()).data
        )


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refused | FormatError):
        error = exceptions.ParseError(str(error))
    elif isinstance(error, TooManyFilesSent | TooManyFieldsSent):
        error = exceptions.ParseError("There are too many files for one upload. Zip them.")
    elif isinstance(error, RecursionError):
        error = exceptions.ParseError("The request is nested too deeply.")
    return exception_handler(error, context)


def not_found(request: HttpRequest, rest: str) -> JsonResponse:
    return JsonResponse({"detail": "There is no such endpoint. See /api/docs/."}, status=404)


def stored_file(
    name: str, content_type: str, cache: str = "private, no-store", save_as: str = ""
) -> FileResponse:
    try:
        stream, size = open_stream(name)
    except FileNotFoundError as error:
        raise Http404("There is no such file.") from error
    response = FileResponse(stream, content_type=content_type, as_attachment=bool(save_as), filename=save_as)
    response["Content-Length"] = size
    response.block_size = 1 << 20
    response["Cache-Control"] = cache
    return response


def csv_file(text: str, name: str, for_spreadsheets: bool = True) -> HttpResponse:
    """Excel needs a byte order mark to read UTF-8."""
    data = text.encode("utf-8-sig" if for_spreadsheets else "utf-8")
    return HttpResponse(
        data, "text/csv; charset=utf-8", headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )
