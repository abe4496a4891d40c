"""Reviewing one document: its phases, checks, comments and history."""

import io
from typing import Any
from uuid import UUID

import msgspec
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from PIL import Image
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.access import Role
from annotator.documents import history
from annotator.documents.entries import DocumentLog
from annotator.documents.kinds import label_kinds
from annotator.documents.models import Document, Entry
from annotator.documents.patch import Op
from annotator.documents.records import records_of
from annotator.documents.schema import SCHEMAS
from annotator.team import checks, comments, workflow
from annotator.team.models import Comment, Phase
from annotator.team.procedure import PROCEDURES
from annotator.team.second_opinions import agreement

from ..common import structs
from ..common.openapi import json_field
from ..common.views import BINARY, MemberViewSet
from ..documents.log import DocumentViewSet

MAX_SPOT = 4000


class PhaseSerializer(serializers.ModelSerializer):
    title = serializers.SerializerMethodField()
    is_gate = serializers.SerializerMethodField(help_text="It is accepted before the others are handed out.")
    assignee = serializers.CharField(source="assignee.username", default=None, allow_null=True)
    reviewer = serializers.CharField(source="reviewer.username", default=None, allow_null=True)

    class Meta:
        model = Phase
        fields = ("name", "title", "is_gate", "status", "assignee", "reviewer", "reason", "reviewed_revision")

    def get_title(self, phase: Phase) -> str:
        return PROCEDURES[phase.document.kind].phases[phase.name]

    def get_is_gate(self, phase: Phase) -> bool:
        return phase.name == PROCEDURES[phase.document.kind].gate


class ReviewSerializer(serializers.ModelSerializer):
    phases = PhaseSerializer(many=True)
    guidelines = serializers.CharField(source="project.guidelines")
    edit_refusal = serializers.SerializerMethodField(help_text="Why you cannot edit it, if you cannot.")
    notices = serializers.SerializerMethodField(help_text="What an action passed over.")

    class Meta:
        model = Document
        fields = (
            "status",
            "approved_revision",
            "moved_revision",
            "phases",
            "guidelines",
            "edit_refusal",
            "notices",
        )

    def get_edit_refusal(self, document: Document) -> str | None:
        return document.why_read_only(self.context["user"].pk)

    def get_notices(self, document: Document) -> list[str]:
        return self.context["notices"]


class ActionSerializer(serializers.Serializer):
    action = serializers.ChoiceField(["submit", "approve", "send_back", "skip", "reopen"])
    phases = serializers.ListField(
        child=serializers.CharField(),
        max_length=20,
        default=None,
        help_text="Default: all that the action suits.",
    )
    reason = serializers.CharField(
        default="", allow_blank=True, max_length=2000, help_text="Needed to send back."
    )
    revision = serializers.IntegerField(default=None, help_text="To approve: the one that you looked at.")


class WaiverSerializer(serializers.Serializer):
    finding = serializers.CharField(max_length=120, help_text="Its key.")
    reason = serializers.CharField(
        max_length=2000, allow_blank=True, help_text="Blank takes the waiver back."
    )


class FindingSerializer(serializers.Serializer):
    key = serializers.CharField()
    phase = serializers.CharField()
    text = serializers.CharField()
    target = serializers.UUIDField(allow_null=True)
    face = serializers.IntegerField(allow_null=True)
    blocks = serializers.BooleanField()
    waiver = serializers.SerializerMethodField()

    def get_waiver(self, finding: Any) -> str | None:
        waiver = self.context["waivers"].get(finding.key)
        return waiver and f"{waiver.author.username}: {waiver.reason}"


class StopSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    reasons = serializers.ListField(child=serializers.CharField())
    changed = serializers.BooleanField(allow_null=True, help_text="Since the last review; null in the first.")


class ChecksSerializer(serializers.Serializer):
    revision = serializers.IntegerField()
    findings = FindingSerializer(many=True)
    walk = StopSerializer(many=True, help_text="The objects or pieces, riskiest first.")


class CommentSerializer(serializers.ModelSerializer):
    author = serializers.CharField(source="author.username", read_only=True)
    parent = serializers.IntegerField(  # type: ignore[assignment]
        source="parent_id", default=None, allow_null=True, min_value=0, max_value=2**62
    )
    spot = json_field(dict[str, Any], required=False, allow_null=True)

    class Meta:
        model = Comment
        fields = ("id", "parent", "author", "text", "spot", "resolved", "created_at")

    def validate_spot(self, spot: Any) -> Any:
        if len(text := msgspec.json.encode(spot)) > MAX_SPOT or rb"\u0000" in text:
            raise serializers.ValidationError(
                f"It may take {MAX_SPOT} bytes of JSON, with no null character."
            )
        return spot


class CommentChangeSerializer(serializers.ModelSerializer):
    class Meta:
        model = Comment
        fields = ("text", "resolved")
        extra_kwargs = {"text": {"required": False}}


class HistorySerializer(serializers.ModelSerializer):
    author = serializers.CharField(source="author.username", default=None, allow_null=True)
    summary = serializers.SerializerMethodField()

    class Meta:
        model = Entry
        fields = ("revision", "author", "origin", "created_at", "summary")

    def get_summary(self, entry: Entry) -> str:
        return history.summarise(self.context["log"], entry, self.context["names"])


class RevisionSerializer(serializers.Serializer):
    revision = serializers.IntegerField(min_value=1, max_value=2**31)


class AgreementSerializer(serializers.Serializer):
    scores = serializers.DictField(child=serializers.FloatField())
    legend = serializers.CharField()


class Restoring(msgspec.Struct):
    ops: list[Op]


class ReviewViewSet(MemberViewSet):
    queryset = DocumentViewSet.queryset
    lookup_value_regex = DocumentViewSet.lookup_value_regex

    @extend_schema(responses=ReviewSerializer)
    @action(detail=True)
    def review(self, request: Request, pk: str) -> Response:
        """The status of each phase."""
        return self._review([])

    @extend_schema(request=ActionSerializer, responses=ReviewSerializer)
    @review.mapping.post
    def act(self, request: Request, pk: str) -> Response:
        """Moves phases on. Annotators submit, and reopen their own submissions. The rest is for verifiers."""
        outcome = workflow.act(self.get_object(), self.user, **self.valid(ActionSerializer))
        return self._review(outcome.notices)

    def _review(self, notices: list[str]) -> Response:
        context = {"user": self.user, "notices": notices}
        return Response(ReviewSerializer(self.get_object(), context=context).data)

    @extend_schema(responses=ChecksSerializer)
    @action(detail=True)
    def checks(self, request: Request, pk: str) -> Response:
        document = self.get_object()
        report = checks.inspect(document)
        waivers = {each.finding: each for each in document.waivers.select_related("author")}
        found = {
            "revision": report.revision,
            "findings": report.findings,
            "walk": checks.walk(document, report),
        }
        return Response(ChecksSerializer(found, context={"waivers": waivers}).data)

    @extend_schema(request=WaiverSerializer, responses={204: None})
    @action(detail=True, methods=["post"])
    def waivers(self, request: Request, pk: str) -> Response:
        """Lets a finding through, for a reason that the verifier sees."""
        workflow.waive(self.get_object(), self.user, **self.valid(WaiverSerializer))
        return Response(status=204)

    @extend_schema(responses=CommentSerializer(many=True))
    @action(detail=True)
    def comments(self, request: Request, pk: str) -> Response:
        return self.listing(
            self.get_object().comments.select_related("author").order_by("id"), CommentSerializer
        )

    @extend_schema(request=CommentSerializer, responses={201: CommentSerializer})
    @comments.mapping.post
    def comment(self, request: Request, pk: str) -> Response:
        """With a `parent` it is a reply."""
        document, given = self.get_object(), self.valid(CommentSerializer)
        comment = comments.add(document, self.user, given["text"], given["parent_id"], given.get("spot"))
        return Response(CommentSerializer(comment).data, 201)

    @extend_schema(responses=HistorySerializer(many=True))
    @action(detail=True)
    def history(self, request: Request, pk: str) -> Response:
        """Who did what, latest first."""
        document = self.get_object()
        schema = SCHEMAS[document.kind]
        labels = records_of(document).filter(kind__in=label_kinds(schema.kinds))
        names: dict[UUID, str] = {
            row.uuid: schema.name_of((row.kind, row.uuid), row.fields) for row in labels
        }
        log = DocumentLog(document)
        page = self.paginate_queryset(log.after(0).reverse().select_related("author").defer("held"))
        shown = HistorySerializer(page, many=True, context={"log": log, "names": names})
        return self.get_paginated_response(shown.data)

    @structs.described(None, Restoring, parameters=[RevisionSerializer])
    @action(detail=True)
    def restoring(self, request: Request, pk: str) -> HttpResponse:
        """The operations that bring an earlier revision back. Post them as a patch."""
        document, revision = (
            self.get_object(),
            self.valid(RevisionSerializer, request.query_params)["revision"],
        )
        return structs.reply(Restoring(history.restoring(document, revision)))

    @extend_schema(responses=AgreementSerializer)
    @action(detail=True)
    def agreement(self, request: Request, pk: str) -> Response:
        """Of a second annotator's copy with its original. For verifiers."""
        return Response(AgreementSerializer(agreement(self.object_for(Role.VERIFIER), self.user)).data)

    @extend_schema(responses=BINARY)
    @action(detail=True)
    def differences(self, request: Request, pk: str) -> HttpResponse:
        """The same as a PNG picture. For verifiers."""
        picture = io.BytesIO()
        Image.fromarray(agreement(self.object_for(Role.VERIFIER), self.user).picture).save(
            picture, "PNG", compress_level=2
        )
        return HttpResponse(picture.getvalue(), "image/png", headers={"Cache-Control": "no-store"})


class CommentViewSet(MemberViewSet):
    queryset = Comment.objects.filter(document__deleted_at=None)

    @extend_schema(request=CommentChangeSerializer, responses=CommentSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Anyone may resolve a comment. Only its author may change its text."""
        comment = self.get_object()
        comments.change(comment, self.user, **self.valid(CommentChangeSerializer))
        return Response(CommentSerializer(comment).data)

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, pk: str) -> Response:
        """With its replies. For its author, where nobody else has replied, and for admins."""
        comments.delete(self.get_object(), self.user)
        return Response(status=204)
