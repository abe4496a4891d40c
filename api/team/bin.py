"""What was deleted: restoring it, and erasing it for good."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.access import Role
from annotator.projects import archives
from annotator.projects.jobs import ACTIVE
from annotator.projects.models import Job, Project
from annotator.team import bin

from ..common.views import MemberViewSet
from ..projects.jobs import JobSerializer
from ..projects.projects import ProjectSerializer


class EmptyingSerializer(serializers.Serializer):
    documents = serializers.ListField(
        child=serializers.UUIDField(), default=None, max_length=1000, help_text="Default: all in the bin."
    )


class EmptyingPreview(serializers.Serializer):
    documents = serializers.IntegerField()
    exports = serializers.IntegerField(help_text="They hold some of the documents, and would be deleted.")
    releases = serializers.ListField(child=serializers.CharField(), help_text="These would be withheld.")


class BinViewSet(MemberViewSet):
    queryset = Project.objects.all()

    @extend_schema(responses=ProjectSerializer(many=True), operation_id="projects_bin_list")
    @action(detail=False)
    def bin(self, request: Request) -> Response:
        """The deleted projects of which you are an admin."""
        erasing = Job.objects.filter(kind=bin.ERASING_PROJECT, status__in=ACTIVE).values("project")
        return self.listing(self._binned().exclude(pk__in=erasing).order_by("name"), ProjectSerializer)

    @extend_schema(request=None, responses=ProjectSerializer)
    @action(detail=True, methods=["post"])
    def restore(self, request: Request, pk: str) -> Response:
        """For admins."""
        if project := self._binned().filter(pk=pk).first():
            bin.restore_project(project)
        return Response(ProjectSerializer(self.object_for(Role.ADMIN)).data)

    @extend_schema(request=None, responses={202: None})
    @action(detail=True, methods=["post"])
    def erase(self, request: Request, pk: str) -> Response:
        """Erases a project that is in the bin, with all its files, logs and releases. For admins."""
        bin.start_erasing_project(
            self._binned().filter(pk=pk).first() or self.object_for(Role.ADMIN), self.user
        )
        return Response(status=202)

    @extend_schema(parameters=[EmptyingSerializer], responses=EmptyingPreview)
    @action(detail=True, url_path="empty-bin")
    def emptying(self, request: Request, pk: str) -> Response:
        """What emptying the bin would touch. For admins."""
        project, given = self.object_for(Role.ADMIN), self.valid(EmptyingSerializer, request.query_params)
        documents = list(bin.in_bin(project, given["documents"]).values_list("pk", flat=True))
        held = list(archives.holding(documents).values_list("job__kind", "job__title"))
        releases = [title for kind, title in held if kind == "release"]
        return Response(
            {"documents": len(documents), "exports": len(held) - len(releases), "releases": releases}
        )

    @extend_schema(request=EmptyingSerializer, responses={202: JobSerializer})
    @emptying.mapping.post
    def empty_bin(self, request: Request, pk: str) -> Response:
        """Erases the files, logs and comments of deleted scans and manuals for good. For admins."""
        project, given = self.object_for(Role.ADMIN), self.valid(EmptyingSerializer)
        return Response(JobSerializer(bin.start_emptying(project, self.user, given["documents"])).data, 202)

    def _binned(self) -> QuerySet[Project]:
        return Project.objects.visible_to(self.user, Role.ADMIN, binned=True)
