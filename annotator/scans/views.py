from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotator.projects.predictions import has_kept
from annotator.projects.views import app_page

from .imports import offered_labels
from .models import live_scans
from .photos.source import capture_of, may_see_photos
from .schema import ScanSchema


def workspace(request: HttpRequest, pk: int) -> HttpResponse:
    scan = get_object_or_404(live_scans().visible_to(request.user), pk=pk)
    about = {"id": scan.pk, "name": scan.name, "exportId": scan.export_id, "document": scan.document_id}
    about |= {"notices": scan.notices, "hasPredictions": has_kept(scan), "face_count": scan.face_count}
    about["hasFileLabels"] = offered_labels.exist(scan)
    about["kindsFollowingLabels"] = [name for name, kind in ScanSchema.kinds.items() if kind.follows_label]
    about["hasPhotos"] = may_see_photos(request.user, scan) and capture_of(scan) is not None
    return app_page(request, "scan.html", scan.name, scan.scene.project, scan=about)
