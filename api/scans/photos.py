"""The photos of a scan that was made from a capture. A project's `photo_role` says who may see them."""

import gzip
from typing import Any

import numpy as np
from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.errors import Refused
from annotator.formats.packed import pack_arrays
from annotator.scans.models import Capture, Scan, live_scans
from annotator.scans.photos import album
from annotator.scans.photos.source import capture_of, may_see_photos
from annotator.scans.photos.viewing import BestPhotos, Viewer

from ..common import structs
from ..common.views import BINARY, MemberViewSet
from ..projects.jobs import JobSerializer

NOT_KEPT = {"Cache-Control": "private, no-store"}  # a face may be marked private at any time


class PhotoSubject(serializers.Serializer):
    label = serializers.UUIDField(required=False)  # type: ignore[assignment]
    face = serializers.IntegerField(required=False, min_value=0)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if len(given) != 1:
            raise serializers.ValidationError("Give either a label or a face.")
        return given


class PhotoSize(serializers.Serializer):
    small = serializers.BooleanField(default=False)


class PhotoViewSet(MemberViewSet):
    queryset = live_scans()

    @structs.described(None, BestPhotos, parameters=[PhotoSubject])
    @action(detail=True)
    def photos(self, request: Request, pk: str) -> HttpResponse:
        """Those that show a label or a face best, the best first. POST here first, if none is prepared."""
        (scan, capture), asked = self._captured(), self.valid(PhotoSubject, request.query_params)
        if asked.get("face", 0) >= scan.face_count:
            raise Refused(f"There is no face {asked['face']}.")
        if (prepared := album.album_of(capture)) is None:
            return structs.reply(BestPhotos(is_prepared=False))
        viewer = Viewer(scan, capture, prepared)
        faces = viewer.faces_of(asked["label"]) if "label" in asked else np.array([asked["face"]])
        return structs.reply(viewer.best(faces))

    @extend_schema(request=None, responses={202: JobSerializer})
    @photos.mapping.post
    def prepare_photos(self, request: Request, pk: str) -> Response:
        """Starts the job that takes the steady frames out of the capture. It is needed once."""
        return Response(JobSerializer(album.start(self._captured()[1], self.user)).data, 202)

    @extend_schema(operation_id="scans_photo_retrieve", parameters=[PhotoSize], responses=BINARY)
    @action(detail=True, url_path=r"photos/(?P<frame>[0-9]{1,6})")
    def photo(self, request: Request, pk: str, frame: str) -> HttpResponse:
        """A JPEG, with private faces blanked."""
        viewer, asked = self._viewer(int(frame)), self.valid(PhotoSize, request.query_params)
        return HttpResponse(viewer.picture(int(frame), asked["small"]), "image/jpeg", headers=NOT_KEPT)

    @extend_schema(responses=BINARY)
    @action(detail=True, url_path=r"photos/(?P<frame>[0-9]{1,6})/faces")
    def photo_faces(self, request: Request, pk: str, frame: str) -> HttpResponse:
        """The face at each pixel, or -1, as packed arrays. It is smaller than a large photo."""
        faces = self._viewer(int(frame)).face_map(int(frame))
        data = gzip.compress(pack_arrays({"width": faces.shape[1]}, faces=faces), 1)
        return HttpResponse(data, "application/octet-stream", headers=NOT_KEPT | {"Content-Encoding": "gzip"})

    def _captured(self) -> tuple[Scan, Capture]:
        scan = self.get_object()
        if not may_see_photos(self.user, scan):
            raise PermissionDenied("This project does not show photos to people in your role.")
        if (capture := capture_of(scan)) is None:
            raise Http404("This scan has no stored frames.")
        return scan, capture

    def _viewer(self, frame: int) -> Viewer:
        scan, capture = self._captured()
        if (prepared := album.album_of(capture)) is None or frame not in prepared.numbers:
            raise Http404("There is no such photo.")
        return Viewer(scan, capture, prepared)
