from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotator.projects.predictions import has_kept
from annotator.projects.views import app_page

from .models import live_manuals


def workspace(request: HttpRequest, pk: int) -> HttpResponse:
    manual = get_object_or_404(live_manuals().visible_to(request.user), pk=pk)
    about = {
        "id": manual.pk,
        "name": manual.export_id,
        "exportId": manual.export_id,
        "pages": manual.page_list,
    }
    about |= {"document": manual.document_id, "notices": manual.notices, "hasPredictions": has_kept(manual)}
    return app_page(request, "manual.html", manual.export_id, manual.project, manual=about)
