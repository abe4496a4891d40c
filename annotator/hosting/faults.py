"""What a request gets when the server fails on it."""

import sys
from errno import EDQUOT, EFBIG, ENOSPC

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from annotator.projects.jobs import explain


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    assert isinstance(error, Exception)
    is_full = isinstance(error, OSError) and error.errno in (ENOSPC, EDQUOT, EFBIG)
    status = 503 if is_full or isinstance(error, InterfaceError | OperationalError) else 500
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": explain(error)}, status=status)
    return HttpResponse(render_to_string("500.html", {"cause": explain(error)}), status=status)
