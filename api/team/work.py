"""Handing work out and following it, across scans and manuals."""

from typing import Any

from django.db.models import Case, Max, Prefetch, Q, QuerySet, When
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.access import Role
from annotator.core.errors import Refused
from annotator.documents.models import Document
from annotator.formats.spreadsheets import write_table
from annotator.projects import jobs
from annotator.projects.models import Job, Project, User
from annotator.scans.filing import numbers_in
from annotator.team import dashboard, workflow
from annotator.team.bulk import act_on_all
from annotator.team.models import TO_DO, Effort, Phase
from annotator.team.procedure import PROCEDURES, subject, workable
from annotator.team.releases import start_release

from ..common.views import CSV, ID, MemberViewSet, csv_file
from ..projects.jobs import ExportSerializer, JobSerializer
from .review import ActionSerializer, PhaseSerializer

RECENT_PHASES = 200
VIEWS = {
    "all": "The dataset",
    "recent": "What you edited lately, latest first",
    "assigned": "What is yours to do, what came back first",
    "queue": "What you may review, longest waiting first",
    "copies": "Second annotators' copies, for verifiers",
    "bin": "What was deleted, for admins",
}


class WorkSerializer(serializers.ModelSerializer):
    project_name = serializers.CharField(source="project.name")
    name = serializers.SerializerMethodField()
    export_id = serializers.SerializerMethodField()
    path = serializers.SerializerMethodField(help_text="Of its page under /, and of itself under /api/.")
    phases = PhaseSerializer(many=True)

    class Meta:
        model = Document
        fields: tuple[str, ...] = ("id", "kind", "project", "project_name", "name", "export_id", "path")
        fields += ("status", "progress", "edited_at", "phases")

    def get_name(self, document: Document) -> str:
        return subject(document).name

    def get_export_id(self, document: Document) -> str:
        return subject(document).export_id

    def get_path(self, document: Document) -> str:
        return f"{document.kind}s/{subject(document).pk}/"


class WorkFilter(serializers.Serializer):
    view = serializers.ChoiceField(list(VIEWS.items()), default="all")
    project = serializers.IntegerField(required=False, **ID)
    kind = serializers.ChoiceField(sorted(PROCEDURES), required=False)
    status = serializers.ChoiceField(Document.Status.choices, required=False)
    assignee = serializers.CharField(required=False, help_text='A username, or "-" for nobody.')
    search = serializers.CharField(required=False)


class BulkSerializer(ActionSerializer):
    action = serializers.ChoiceField(["assign", "copy", "withdraw", "approve", "send_back", "skip", "reopen"])
    documents = serializers.ListField(child=serializers.UUIDField(), min_length=1, max_length=200)
    assignee = serializers.CharField(
        default=None, allow_null=True, help_text="A username, to assign or copy to."
    )


class BulkOutcome(serializers.Serializer):
    done = serializers.IntegerField()
    refusals = serializers.ListField(child=serializers.CharField())


class TallySerializer(serializers.Serializer):
    """Of a phase or a person: how many phases have each status, the verdicts, and the active time."""

    title = serializers.CharField()
    open = serializers.IntegerField()
    submitted = serializers.IntegerField()
    returned = serializers.IntegerField()
    approved = serializers.IntegerField()
    skipped = serializers.IntegerField()
    passed = serializers.IntegerField()
    sent_back = serializers.IntegerField()
    minutes = serializers.FloatField()
    documents = serializers.IntegerField(help_text="Those on which the minutes were spent.")


class PhaseTallySerializer(TallySerializer):
    kind = serializers.CharField()
    name = serializers.CharField()


class CategoryCountSerializer(serializers.Serializer):
    kind = serializers.CharField()
    name = serializers.CharField()
    count = serializers.IntegerField()


class DashboardSerializer(serializers.Serializer):
    documents = serializers.IntegerField()
    approved = serializers.IntegerField()
    phases = PhaseTallySerializer(many=True)
    people = TallySerializer(many=True)
    categories = CategoryCountSerializer(many=True)


class ReleaseSerializer(ExportSerializer):
    name = serializers.CharField(max_length=80)


def shown(documents: QuerySet[Document]) -> QuerySet[Document]:
    phases = Prefetch("phases", Phase.objects.select_related("assignee", "reviewer"))
    return workable(documents).select_related("project").defer("project__guidelines").prefetch_related(phases)


def _named(search: str) -> Q:
    """By part of a name, or by an export id, which for a manual is like Chair/kyrre."""
    named = Q(scan__name__icontains=search) | Q(manual__name__icontains=search)
    if numbers := numbers_in(search):
        named |= Q(scan__scene__number=numbers[0], scan__number=numbers[1])
    category, slash, name = search.partition("/")
    return named | Q(manual__category__icontains=category, manual__name__icontains=name) if slash else named


class WorkViewSet(MemberViewSet):
    queryset = Document.objects.all()
    serializer_class = WorkSerializer

    @extend_schema(parameters=[WorkFilter])
    def list(self, request: Request) -> Response:
        """Scans and manuals with their phases."""
        wanted = self.valid(WorkFilter, request.query_params)
        documents = self._view(wanted.pop("view"))
        if assignee := wanted.pop("assignee", ""):
            taken = Phase.objects.exclude(assignee=None)
            if assignee == "-":
                documents = documents.exclude(pk__in=taken.values("document"))
            else:
                documents = documents.filter(
                    pk__in=taken.filter(assignee__username=assignee).values("document")
                )
        if search := wanted.pop("search", ""):
            documents = documents.filter(_named(search))
        # Sorting ids alone is much quicker than sorting whole rows with their scans and manuals.
        ids: Any = self.paginate_queryset(
            documents.filter(kind__in=PROCEDURES, **wanted).values_list("pk", flat=True)
        )
        rows = shown(Document.objects.all()).in_bulk(ids)
        return self.get_paginated_response(WorkSerializer([rows[pk] for pk in ids], many=True).data)

    def _view(self, view: str) -> QuerySet[Document]:
        role = {"queue": Role.VERIFIER, "copies": Role.VERIFIER, "bin": Role.ADMIN}.get(view, Role.ANNOTATOR)
        everything = Document.objects.visible_to(self.user, role).order_by("created_at")
        live = everything.filter(deleted_at=None)
        if view == "recent":
            latest = Effort.objects.filter(user=self.user).order_by("-last_at").values("pk")[:RECENT_PHASES]
            mine = live.filter(phases__efforts__in=latest)
            return mine.annotate(latest=Max("phases__efforts__last_at")).order_by("-latest")
        if view == "assigned":
            # Not as Exists: SQLite would then go through all of the user's phases for each document.
            to_do = Phase.objects.filter(assignee=self.user, status__in=TO_DO).values("document")
            returned_first = Case(When(status="returned", then=0), default=1)
            return live.filter(pk__in=to_do).exclude(status="rejected").order_by(returned_first, "created_at")
        if view == "queue":
            submitted = Phase.objects.filter(status=Phase.Status.SUBMITTED)
            ruled = Project.objects.visible_to(self.user, Role.ADMIN)
            by_others = Q(pk__in=submitted.exclude(assignee=self.user).values("document"))
            waiting = live.filter(Q(project__in=ruled) | by_others, original=None).exclude(waiting_since=None)
            return waiting.exclude(status="rejected").order_by("waiting_since")
        if view == "bin":
            return everything.filter(deleted_at__isnull=False, original__deleted_at=None).order_by(
                "-deleted_at"
            )
        if view == "copies":
            return live.exclude(original=None).exclude(blind_user=self.user)
        return live.filter(original=None)


class TeamViewSet(MemberViewSet):
    queryset = Project.objects.all()

    @extend_schema(request=None, responses=WorkSerializer)
    @action(detail=True, methods=["post"])
    def next(self, request: Request, pk: str) -> Response:
        """Assigns you the next free document."""
        return Response(WorkSerializer(workflow.take_next(self.get_object(), self.user)).data)

    @extend_schema(request=BulkSerializer, responses=BulkOutcome)
    @action(detail=True, methods=["post"])
    def bulk(self, request: Request, pk: str) -> Response:
        """One action on many documents. It passes over what was rejected or sent back. For admins.

        "copy" gives each to a second annotator, and "withdraw" takes such a copy back.
        """
        project, given = self.object_for(Role.ADMIN), self.valid(BulkSerializer)
        assignee = User.objects.filter(
            Q(memberships__project=project) | Q(is_superuser=True), username=given["assignee"]
        ).first()
        if assignee is None and (given["assignee"] or given["action"] == "copy"):
            raise Refused("Name a member of the project.")
        documents = workable(project.documents.filter(pk__in=given["documents"], deleted_at=None))
        tally = act_on_all(documents, self.user, given["action"], given["phases"], given["reason"], assignee)
        return Response(BulkOutcome(tally).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], url_path="approve-imported")
    def approve_imported(self, request: Request, pk: str) -> Response:
        """Approves every document that came with labels and has not been edited. For admins."""
        job = Job(
            project=self.object_for(Role.ADMIN),
            author=self.user,
            kind="approval",
            title="Approving imported work",
        )
        return Response(JobSerializer(jobs.start(job)).data, 202)

    @extend_schema(responses=DashboardSerializer)
    @action(detail=True)
    def dashboard(self, request: Request, pk: str) -> Response:
        """Progress, active minutes and verdicts by phase and by person, and category counts. For admins."""
        return Response(DashboardSerializer(dashboard.summary(self.object_for(Role.ADMIN))).data)

    @extend_schema(responses=CSV)
    @action(detail=True, url_path="progress-csv")
    def progress_csv(self, request: Request, pk: str) -> HttpResponse:
        """A line for each phase of each document. For admins."""
        return csv_file(write_table(dashboard.rows(self.object_for(Role.ADMIN))), "progress.csv")

    @extend_schema(request=ReleaseSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def releases(self, request: Request, pk: str) -> Response:
        """Builds a named export that never changes. List them as jobs of the kind "release". For admins."""
        project = self.object_for(Role.ADMIN)
        return Response(
            JobSerializer(start_release(project, self.user, **self.valid(ReleaseSerializer))).data, 202
        )
