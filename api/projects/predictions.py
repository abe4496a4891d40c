"""A model's predictions: scoring them, and offering them to annotators."""

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.access import Role
from annotator.manuals.assist import predicted
from annotator.manuals.models import live_manuals
from annotator.projects.exports import SHARES
from annotator.projects.imports import start_with_files
from annotator.projects.models import Job, Project

from ..common import structs
from ..common.views import ID, MemberViewSet
from .jobs import JobSerializer, UploadSerializer, named_files


class PredictionsSerializer(UploadSerializer):
    action = serializers.ChoiceField(["score", "propose"])
    split = serializers.ChoiceField(
        list(SHARES), required=False, allow_blank=True, help_text="Scores all of it."
    )
    include_unapproved = serializers.BooleanField(default=False)


class StepFilter(serializers.Serializer):
    step_id = serializers.IntegerField(default=0, help_text="The first to consider.", **ID)


class PredictionViewSet(MemberViewSet):
    queryset = Project.objects.all()

    @extend_schema(request=PredictionsSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def predictions(self, request: Request, pk: str) -> Response:
        """Scores a model's files, or keeps them as proposals. The job's result has the tables. For admins."""
        project, given = self.object_for(Role.ADMIN), self.valid(PredictionsSerializer)
        files = named_files(given)
        job = start_with_files(
            Job(project=project, author=self.user, kind="predictions", arguments=given), files
        )
        return Response(JobSerializer(job).data, 202)


class ManualPredictionViewSet(MemberViewSet):
    queryset = live_manuals()

    @structs.described(None, predicted.NextPrediction, parameters=[StepFilter])
    @action(detail=True)
    def prediction(self, request: Request, pk: str) -> HttpResponse:
        """The next step that a model's kept predictions would add something to."""
        manual, first = self.get_object(), self.valid(StepFilter, request.query_params)["step_id"]
        return structs.reply(predicted.next_prediction(manual, first))
