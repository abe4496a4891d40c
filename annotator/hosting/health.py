"""Whether this process can reach what it needs. It answers anyone, so the causes go only to the log."""

import logging
import shutil

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from annotator.projects.models import Project
from annotator.projects.storage import list_folder

logger = logging.getLogger(__name__)
LEAST_FREE_BYTES = 100 * 1024**2


def _disk() -> None:
    if shutil.disk_usage(settings.DATA_DIR).free < LEAST_FREE_BYTES:
        raise OSError("it is nearly full")


def _redis() -> None:
    from django_rq import get_connection

    get_connection().ping()


@never_cache
@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    probes = {"database": Project.objects.exists, "files": lambda: list_folder("health")}
    results = {}
    for name, probe in (probes | {"disk": _disk} | ({"redis": _redis} if settings.REDIS_URL else {})).items():
        try:
            probe()
            results[name] = "ok"
        except Exception as error:
            logger.error("Health check of %s: %s", name, error)
            results[name] = "failing"
    return JsonResponse(results, status=503 if "failing" in results.values() else 200)
