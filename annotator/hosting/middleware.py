"""Refuses an oversized request before its body is read, keeps pages to their own scripts, and logs."""

import logging
import time
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

from annotator.formats.errors import MAX_BYTES, MAX_STREAM_BYTES

logger = logging.getLogger(__name__)
SLOW_SECONDS = 3
View = Callable[[HttpRequest], HttpResponse]
POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def guard(view: View) -> View:
    def guarded(request: HttpRequest) -> HttpResponse:
        is_upload = request.path.endswith(("/imports/", "/predictions/"))
        limit = MAX_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        limit = MAX_STREAM_BYTES if request.path.startswith("/phone/") else limit
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > limit:
            detail = f"The request is larger than the limit of {limit // 1024**2:,} MB."
            return JsonResponse({"detail": detail}, status=413)
        began = time.monotonic()
        response = view(request)
        seconds = time.monotonic() - began
        # The route, not the path, which can hold a link's secret.
        route = request.resolver_match.view_name if request.resolver_match else "-"
        level = logging.INFO if seconds > SLOW_SECONDS else logging.DEBUG
        logger.log(level, "%s %s %s in %.3f s", request.method, route, response.status_code, seconds)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return guarded
