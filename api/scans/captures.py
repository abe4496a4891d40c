"""Captures, and the addresses that phones send them to."""

import posixpath

from django.db import transaction
from django.db.models import OuterRef, Prefetch, Subquery, Value
from django.db.models.functions import Concat
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.access import Role
from annotator.core.errors import Refused
from annotator.projects import jobs
from annotator.projects.models import Project
from annotator.scans.captures import processing, store
from annotator.scans.models import Capture, CaptureFile, UploadAddress, live_scans

from ..common.views import BINARY, ID, MemberViewSet, stored_file
from ..projects.jobs import JobSerializer

ITS_SCAN = live_scans().filter(home=Concat(OuterRef("folder"), Value(Capture.SCAN)), document__original=None)


class CaptureFileSerializer(serializers.ModelSerializer):
    class Meta:
        model = CaptureFile
        fields = ("id", "ending", "size")


class CaptureSerializer(serializers.ModelSerializer):
    status = serializers.ChoiceField(["arriving", "running", "done", "failed"])
    progress = serializers.FloatField(source="job.progress", default=0)
    message = serializers.SerializerMethodField()
    scan = serializers.IntegerField(allow_null=True)
    notices = serializers.ListField(child=serializers.CharField(), allow_null=True, help_text="Its scan's.")
    files = CaptureFileSerializer(many=True)

    class Meta:
        model = Capture
        fields: tuple[str, ...] = ("id", "project", "name", "status", "progress", "message", "job", "scan")
        fields += ("notices", "previews", "files", "created_at")

    def get_message(self, capture: Capture) -> str:
        return capture.problem or (capture.job.message if capture.job and not capture.is_done else "")


class CaptureFilter(serializers.Serializer):
    project = serializers.IntegerField(required=False, **ID)


class CaptureViewSet(mixins.RetrieveModelMixin, MemberViewSet):
    queryset = (
        Capture.objects.select_related("job")
        .prefetch_related(Prefetch("files", CaptureFile.objects.filter(is_held=False).order_by("ending")))
        .annotate(scan=Subquery(ITS_SCAN.values("pk")[:1]), notices=Subquery(ITS_SCAN.values("notices")[:1]))
        .order_by("-pk")
    )
    serializer_class = CaptureSerializer

    @extend_schema(parameters=[CaptureFilter])
    def list(self, request: Request) -> Response:
        """The latest first."""
        wanted = self.valid(CaptureFilter, request.query_params)
        return self.listing(self.get_queryset().filter(**wanted), CaptureSerializer)

    def destroy(self, request: Request, pk: str) -> Response:
        """Erases its raw files for good. Its scan stays. For admins."""
        with transaction.atomic():
            capture = processing.locked(self.object_for(Role.ADMIN))
            if capture.status != "done" and capture.has_active_job:
                raise Refused(f"{capture.name} is being reconstructed. Wait until that ends.")
            store.discard(capture)
        return Response(status=204)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Reconstructs one that has failed, or has not all arrived, from the files that it has."""
        job = jobs.start(processing.queue(self.get_object(), self.user))
        return Response(JobSerializer(job).data, 202)

    @extend_schema(responses=BINARY)
    @action(detail=True)
    def preview(self, request: Request, pk: str) -> FileResponse:
        """The untextured surface from two corners and from above, as one picture."""
        return stored_file(store.preview_name(self.get_object()), "image/webp")

    @extend_schema(responses=BINARY)
    @action(detail=True, url_path=r"files/(?P<number>[0-9]{1,18})")
    def file(self, request: Request, pk: str, number: str) -> FileResponse:
        """A file as it came, by its id. It may name its operator, so this is for admins."""
        capture = self.object_for(Role.ADMIN)
        file = get_object_or_404(capture.files, pk=number)
        name = (posixpath.basename(capture.prefix.rstrip("/")) or "capture") + file.ending
        return stored_file(file.stored, "application/octet-stream", save_as=name)


class UploadAddressSerializer(serializers.ModelSerializer):
    class Meta:
        model = UploadAddress
        fields: tuple[str, ...] = ("id", "name", "created_at", "used_at")
        read_only_fields = ("used_at",)


class NewUploadAddressSerializer(UploadAddressSerializer):
    address = serializers.CharField(read_only=True, help_text="Shown only this once.")

    class Meta(UploadAddressSerializer.Meta):
        fields = (*UploadAddressSerializer.Meta.fields, "address")


class ProjectAddressViewSet(MemberViewSet):
    queryset = Project.objects.all()

    @extend_schema(responses=UploadAddressSerializer(many=True))
    @action(detail=True, url_path="upload-addresses")
    def addresses(self, request: Request, pk: str) -> Response:
        """For admins."""
        return self.listing(
            self.object_for(Role.ADMIN).upload_addresses.order_by("pk"), UploadAddressSerializer
        )

    @extend_schema(request=UploadAddressSerializer, responses={201: NewUploadAddressSerializer})
    @addresses.mapping.post
    def make_address(self, request: Request, pk: str) -> Response:
        """Makes an address for MultiScan's phone apps. For admins."""
        made = UploadAddress(
            project=self.object_for(Role.ADMIN), issuer=self.user, **self.valid(UploadAddressSerializer)
        )
        address = request.build_absolute_uri(f"/phone/{made.issue()}")
        return Response(UploadAddressSerializer(made).data | {"address": address}, 201)


class UploadAddressViewSet(MemberViewSet):
    queryset = UploadAddress.objects.all()
    serializer_class = UploadAddressSerializer

    def destroy(self, request: Request, pk: str) -> Response:
        """Revokes it. What it has brought stays. For admins."""
        self.object_for(Role.ADMIN).delete()
        return Response(status=204)
