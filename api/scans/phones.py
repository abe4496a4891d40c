"""The address that MultiScan's phone apps upload to. They cannot sign in, so it holds a secret."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from annotator.projects.models import Project
from annotator.scans.captures.receiving import Rejected, receive, verify
from annotator.scans.models import UploadAddress

METHODS = {"upload": ("PUT", "POST"), "verify": ("GET",), "": ("GET",)}


@never_cache
@csrf_exempt
@login_not_required
def answer(request: HttpRequest, secret: str, call: str = "") -> JsonResponse:
    try:
        project = _project_at(secret)
        if request.method not in METHODS[call]:
            raise Rejected(405, f"Use {METHODS[call][0]}.")
        if call == "upload":
            _upload(request, project)
        elif call == "verify":
            verify(project, request.GET.get("filename", ""), request.GET.get("checksum", ""))
    except Rejected as refusal:
        return JsonResponse({"message": str(refusal)}, status=refusal.status)
    return JsonResponse({"message": "ok" if call else "This address works. Enter it in the scanning app."})


def _project_at(secret: str) -> Project:
    addresses = UploadAddress.objects.filter(digest=UploadAddress.digest_of(secret), project__deleted_at=None)
    if not addresses.update(used_at=timezone.now()):
        raise Rejected(
            403, "This upload address is mistyped or revoked. Ask the project's admin for a new one."
        )
    return addresses.get().project


def _upload(request: HttpRequest, project: Project) -> None:
    name, length = request.headers.get("File-Name"), request.headers.get("Content-Length", "")
    if name is None:
        raise Rejected(400, "The header FILE_NAME is missing. A proxy may drop headers with an underscore.")
    if not length.isdecimal():
        raise Rejected(411, "The header Content-Length is missing.")
    receive(project, name, request, int(length))
