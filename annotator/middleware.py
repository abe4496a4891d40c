"""Refuses an oversized request before its body is read, and keeps pages to this server's own scripts."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

from .formats.errors import MAX_BYTES

View = Callable[[HttpRequest], HttpResponse]
POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def guard(view: View) -> View:
    def guarded(request: HttpRequest) -> HttpResponse:
        limit = MAX_BYTES if request.path.endswith("/imports/") else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > limit:
            detail = f"The request is larger than the limit of {limit // 1024**2:,} MB."
            return JsonResponse({"detail": detail}, status=413)
        response = view(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return guarded
