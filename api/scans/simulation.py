"""How a scan will behave in a simulator. Nothing here changes it."""

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.formats.annotation import Physics
from annotator.scans.models import live_scans
from annotator.scans.tools import simulation

from ..common import structs
from ..common.views import MemberViewSet
from ..projects.jobs import JobSerializer
from .motion import HitQuestion, LabelQuestion


class SimulationViewSet(MemberViewSet):
    queryset = live_scans()

    @structs.described(HitQuestion, simulation.InsideAnswer)
    @action(detail=True, methods=["post"])
    def inside(self, request: Request, pk: str) -> HttpResponse:
        """What is made up for a part with this joint, at the sizes in its `inside` record."""
        scan, asked = self.get_object(), structs.read(request, HitQuestion)
        return structs.reply(simulation.inside_of_part(scan, asked.label, asked.joint))

    @structs.described(LabelQuestion, Physics)
    @action(detail=True, methods=["post"], url_path="default-physics")
    def default_physics(self, request: Request, pk: str) -> HttpResponse:
        """The values that a label is exported with where its `physics` record has none."""
        scan, asked = self.get_object(), structs.read(request, LabelQuestion)
        return structs.reply(simulation.default_physics(scan, asked.label))

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def trial(self, request: Request, pk: str) -> Response:
        """Starts the job that runs the room in MuJoCo. It replaces your last one on this scan."""
        return Response(JobSerializer(simulation.start_trial(self.get_object(), self.user)).data, 202)

    @structs.described(None, simulation.LatestTrial)
    @trial.mapping.get
    def latest_trial(self, request: Request, pk: str) -> HttpResponse:
        """What your last such job found."""
        return structs.reply(simulation.LatestTrial(simulation.latest_trial(self.get_object(), self.user)))
