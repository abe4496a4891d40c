"""Suggested boxes, joints and relations. They change nothing: post an answer as a patch to keep it."""

from uuid import UUID

import msgspec
from django.http import HttpResponse
from rest_framework.decorators import action
from rest_framework.request import Request

from annotator.geometry.boxes.fitting import Fit
from annotator.scans.details.suggestions import SuggestedRelations, suggest_relations
from annotator.scans.models import live_scans
from annotator.scans.records import BoxRecord, JointRecord
from annotator.scans.tools.suggestions import Adviser, Connectivity, JointHit, JointSuggestions

from ..common import structs
from ..common.views import MemberViewSet


class LabelQuestion(msgspec.Struct, forbid_unknown_fields=True):
    label: UUID


class FitQuestion(LabelQuestion):
    fit: Fit | None = None


class HitQuestion(LabelQuestion):
    joint: JointRecord


class JointCopyQuestion(LabelQuestion):
    mirror: bool = False


class JointHits(msgspec.Struct):
    hits: list[JointHit]


class JointCopies(msgspec.Struct):
    joints: dict[UUID, JointRecord]


class ScanMotionViewSet(MemberViewSet):
    queryset = live_scans()

    @structs.described(FitQuestion, BoxRecord)
    @action(detail=True, methods=["post"], url_path="suggest-box")
    def suggest_box(self, request: Request, pk: str) -> HttpResponse:
        """The box that a label would be exported with, or with `fit` a new one."""
        scan, asked = self.get_object(), structs.read(request, FitQuestion)
        return structs.reply(Adviser(scan).box(asked.label, asked.fit))

    @structs.described(LabelQuestion, JointSuggestions)
    @action(detail=True, methods=["post"], url_path="suggest-joints")
    def suggest_joints(self, request: Request, pk: str) -> HttpResponse:
        """The ways in which a part may move."""
        scan, asked = self.get_object(), structs.read(request, LabelQuestion)
        return structs.reply(Adviser(scan).joints(asked.label))

    @structs.described(HitQuestion, JointHits)
    @action(detail=True, methods=["post"], url_path="joint-hits")
    def joint_hits(self, request: Request, pk: str) -> HttpResponse:
        """Where a part would hit its base, on the way from its scanned state to each end of the range."""
        scan, asked = self.get_object(), structs.read(request, HitQuestion)
        return structs.reply(JointHits(Adviser(scan).hits(asked.label, asked.joint)))

    @structs.described(JointCopyQuestion, JointCopies)
    @action(detail=True, methods=["post"], url_path="joint-copies")
    def joint_copies(self, request: Request, pk: str) -> HttpResponse:
        """A part's joint, placed on its siblings that have none, or mirrored to the other of a pair."""
        scan, asked = self.get_object(), structs.read(request, JointCopyQuestion)
        return structs.reply(JointCopies(Adviser(scan).copies(asked.label, asked.mirror)))

    @structs.described(None, Connectivity)
    @action(detail=True)
    def connectivity(self, request: Request, pk: str) -> HttpResponse:
        """Which parts touch, and which rides on which."""
        return structs.reply(Adviser(self.get_object()).connectivity())

    @structs.described(None, SuggestedRelations)
    @action(detail=True, url_path="suggest-relations")
    def suggest_relations(self, request: Request, pk: str) -> HttpResponse:
        """What each object stands or hangs on, if the project has those kinds of relation."""
        return structs.reply(suggest_relations(self.get_object()))
