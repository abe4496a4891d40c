"""Help from the machine on a manual. Nothing here changes it: post what you accept as a "machine" patch."""

from typing import Annotated
from uuid import UUID

import msgspec
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.manuals.assist import pose_search, step_proposal
from annotator.manuals.models import live_manuals
from annotator.manuals.records import Pixel, PoseRecord
from annotator.manuals.tools import masks_and_poses
from annotator.manuals.tools.painting import Canvas, Painted
from annotator.projects.models import Job

from ..common import structs
from ..common.views import MemberViewSet
from ..projects.jobs import JobSerializer

MAX_PATH = 2000


class RegionQuestion(msgspec.Struct, forbid_unknown_fields=True):
    """A click is a `path` of one point. With `spare_others`, other pieces keep their pixels and strokes."""

    piece: UUID
    path: Annotated[list[Pixel], msgspec.Meta(min_length=1, max_length=MAX_PATH)]
    erase: bool = False
    spare_others: bool = False


class CameraQuestion(msgspec.Struct, forbid_unknown_fields=True):
    piece: UUID
    camera: PoseRecord


class PosesQuestion(msgspec.Struct, forbid_unknown_fields=True):
    """By default, all pieces that have a mask and no pose."""

    pieces: Annotated[list[UUID], msgspec.Meta(max_length=50_000)] | None = None


class ManualAssistViewSet(MemberViewSet):
    queryset = live_manuals()

    @structs.described(RegionQuestion, Painted)
    @action(detail=True, methods=["post"])
    def regions(self, request: Request, pk: str) -> HttpResponse:
        """Gives a piece the regions that a path touches, with their slivers, details and strokes."""
        manual, asked = self.get_object(), structs.read(request, RegionQuestion)
        canvas = Canvas(masks_and_poses.Subject.of(manual, asked.piece))
        mask = canvas.along(asked.path, asked.erase, asked.spare_others)
        return structs.reply(canvas.change_to(mask, asked.spare_others))

    @structs.described(CameraQuestion, Painted)
    @action(detail=True, methods=["post"], url_path="mask-from-pose")
    def mask_from_pose(self, request: Request, pk: str) -> HttpResponse:
        """The mask and the strokes of the regions that a posed piece covers."""
        manual, asked = self.get_object(), structs.read(request, CameraQuestion)
        canvas = Canvas(masks_and_poses.Subject.of(manual, asked.piece))
        return structs.reply(canvas.change_to(canvas.under(masks_and_poses.sound_pose(asked.camera))))

    @structs.described(CameraQuestion, masks_and_poses.Fit)
    @action(detail=True, methods=["post"])
    def refine(self, request: Request, pk: str) -> HttpResponse:
        """Snaps a rough pose onto the drawing, within what the piece's keypoints allow."""
        manual, asked = self.get_object(), structs.read(request, CameraQuestion)
        return structs.reply(pose_search.refine(manual, asked.piece, asked.camera))

    @extend_schema(request=structs.body(PosesQuestion), responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def poses(self, request: Request, pk: str) -> Response:
        """Starts the search for poses from masks. The job's result lists each piece's, best first."""
        job = pose_search.start(self.get_object(), self.user, structs.read(request, PosesQuestion).pieces)
        return Response(JobSerializer(job).data, 202)

    @extend_schema(request=structs.body(step_proposal.StepQuestion), responses={202: JobSerializer})
    @action(detail=True, methods=["post"], url_path="step-proposals")
    def step_proposals(self, request: Request, pk: str) -> Response:
        """Starts the search for a step's pieces, masks and poses. Read the outcome by the job's id."""
        job = step_proposal.start(
            self.get_object(), self.user, structs.read(request, step_proposal.StepQuestion)
        )
        return Response(JobSerializer(job).data, 202)

    @structs.described(None, step_proposal.ProposedStep)
    @action(detail=True, url_path="step-proposals/(?P<job>[0-9a-f-]+)")
    def proposed_step(self, request: Request, pk: str, job: str) -> Response:
        """What a finished job of yours proposes."""
        own = Job.objects.filter(
            kind=step_proposal.KIND, author=self.user, arguments__manual=self.get_object().pk
        )
        return Response(get_object_or_404(own, pk=job, status=Job.Status.DONE).result)
