"""Help from the machine on a scan. Nothing here changes it: post what you accept as a "machine" patch."""

from typing import Annotated
from uuid import UUID

import msgspec
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.documents.patch import Index
from annotator.documents.runs import to_runs
from annotator.projects.models import Job
from annotator.scans.assist import front_view, selecting, tasks
from annotator.scans.assist.proposal import Proposal, ScanSnapshot
from annotator.scans.models import live_scans

from ..common import structs
from ..common.views import MemberViewSet, stored_file
from ..projects.jobs import JobSerializer
from .tools import Faces

MOST_CLICKS = 60


class ClickQuestion(msgspec.Struct, forbid_unknown_fields=True):
    """`clicks` are in order, each a face and whether it is wanted. Only faces that have the label `within`
    are chosen; null means those with none. Each step of `grow` prefers a larger choice, or a smaller."""

    clicks: Annotated[list[tuple[Index, bool]], msgspec.Meta(max_length=MOST_CLICKS)]
    within: UUID | None = None
    grow: Annotated[int, msgspec.Meta(ge=-10, le=10)] = 0


class ProposalQuestion(msgspec.Struct, forbid_unknown_fields=True):
    wanted: tasks.AnyTask


class Changes(msgspec.Struct):
    changes: list[tasks.Change]


class AssistViewSet(MemberViewSet):
    queryset = live_scans()

    @structs.described(ClickQuestion, Faces)
    @action(detail=True, methods=["post"], url_path="smart-select")
    def smart_select(self, request: Request, pk: str) -> HttpResponse:
        """The object that some clicks mean. The first call on a scan takes a second or two."""
        scan, asked = self.get_object(), structs.read(request, ClickQuestion)
        return structs.reply(Faces(to_runs(selecting.select(scan, asked.clicks, asked.within, asked.grow))))

    @structs.described(front_view.FrontQuestion, front_view.Front)
    @action(detail=True, methods=["post"])
    def front(self, request: Request, pk: str) -> HttpResponse:
        """One side of an object, drawn flat, with outlines of its painted parts and of proposed ones."""
        snapshot, asked = ScanSnapshot(self.get_object()), structs.read(request, front_view.FrontQuestion)
        return structs.reply(front_view.front(snapshot, asked))

    @structs.described(front_view.FrontEdit, front_view.FrontOps)
    @action(detail=True, methods=["post"], url_path="front-parts")
    def front_parts(self, request: Request, pk: str) -> HttpResponse:
        """The operations that make parts, with handles and joints, of outlines on such a side."""
        snapshot, edit = ScanSnapshot(self.get_object()), structs.read(request, front_view.FrontEdit)
        identities = tasks.identities_in(snapshot, self.user, lambda message: None)
        return structs.reply(front_view.front_ops(snapshot, identities, edit))

    @extend_schema(request=structs.body(ProposalQuestion), responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def proposals(self, request: Request, pk: str) -> Response:
        """Starts the job that works out a proposal. It replaces your last one of that task on this scan."""
        job = tasks.start(self.get_object(), self.user, structs.read(request, ProposalQuestion).wanted)
        return Response(JobSerializer(job).data, 202)


class ProposalViewSet(MemberViewSet):
    queryset = Job.objects.filter(kind=tasks.KIND)
    lookup_value_regex = "[0-9a-f-]{36}"

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().filter(author=self.user)

    @structs.described(None, Proposal)
    def retrieve(self, request: Request, pk: str) -> FileResponse:
        """What a finished job of yours proposes, by the job's id."""
        return stored_file(tasks.stored_name(self._finished_job()), "application/json")

    @structs.described(None, Changes)
    @action(detail=True)
    def changes(self, request: Request, pk: str) -> HttpResponse:
        """What has changed since, in the scans that a proposal was made from."""
        return structs.reply(Changes(tasks.changes_since(self._finished_job(), self.user)))

    def _finished_job(self) -> Job:
        job = self.get_object()
        if job.status != Job.Status.DONE:
            raise Http404("This job has no proposal.")
        return job
