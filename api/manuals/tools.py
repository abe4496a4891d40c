"""A manual's server-side tools. They change no annotation: post their answer as a patch."""

import io
import math
from typing import Annotated
from uuid import UUID

import msgspec
import numpy as np
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request

from annotator.documents.models import Record
from annotator.documents.patch import Runs
from annotator.documents.runs import to_runs
from annotator.formats.bundle import Bundle, Member, clean_name
from annotator.formats.datasets.ikea import Extrinsic
from annotator.manuals.models import live_manuals
from annotator.manuals.records import USUAL_FITTINGS, Pixel, Point, PoseRecord
from annotator.manuals.size import Scale, scale_of
from annotator.manuals.tools import masks_and_poses, modelling

from ..common import structs
from ..common.views import MemberViewSet
from ..scans.tools import Faces, FloodQuestion

MAX_PAIRS = 100


class FillQuestion(msgspec.Struct, forbid_unknown_fields=True):
    step: UUID


class Pair(msgspec.Struct, forbid_unknown_fields=True):
    point: Point
    pixel: Pixel


class PoseQuestion(msgspec.Struct, forbid_unknown_fields=True):
    """With a `camera`, that pose is drawn and scored in place of the best one."""

    piece: UUID
    pairs: Annotated[list[Pair], msgspec.Meta(max_length=MAX_PAIRS)] = []
    camera: PoseRecord | None = None


class Scores(msgspec.Struct):
    """By piece. Null where there is a pose but no mask."""

    iou: dict[UUID, float | None]


class PartCopyQuestion(msgspec.Struct, forbid_unknown_fields=True):
    runs: Runs
    matrix: Extrinsic


class ConnectedPieces(msgspec.Struct):
    pieces: list[Runs]


class FittingKinds(msgspec.Struct):
    kinds: list[str]


class PartFile(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True)


class ManualToolViewSet(MemberViewSet):
    queryset = live_manuals()

    @structs.described(FillQuestion, masks_and_poses.Masks)
    @action(detail=True, methods=["post"])
    def fill(self, request: Request, pk: str) -> HttpResponse:
        """A step's masks, filled from its saved strokes, seeds and closures."""
        return structs.reply(
            masks_and_poses.fill(self.get_object(), structs.read(request, FillQuestion).step)
        )

    @structs.described(PoseQuestion, masks_and_poses.Solution)
    @action(detail=True, methods=["post"])
    def pose(self, request: Request, pk: str) -> HttpResponse:
        """A piece's camera from pairs of keypoints, with its overlay and its IoU with the saved mask."""
        manual, asked = self.get_object(), structs.read(request, PoseQuestion)
        pairs = [(pair.point, pair.pixel) for pair in asked.pairs]
        return structs.reply(masks_and_poses.solve(manual, asked.piece, pairs, asked.camera))

    @structs.described(None, Scores)
    @action(detail=True)
    def scores(self, request: Request, pk: str) -> HttpResponse:
        """How well each saved pose agrees with its mask."""
        return structs.reply(Scores(masks_and_poses.scores(self.get_object())))

    @structs.described(None, modelling.Relations)
    @action(detail=True)
    def relations(self, request: Request, pk: str) -> HttpResponse:
        """Suggests which parts connect, and which have the same shape."""
        return structs.reply(modelling.relations(self.get_object()))

    @structs.described(None, Scale)
    @action(detail=True)
    def scale(self, request: Request, pk: str) -> HttpResponse:
        """What the uploaded files say of the model's real size."""
        return structs.reply(scale_of(self.get_object()))

    @structs.described(None, FittingKinds)
    @action(detail=True, url_path="fitting-kinds")
    def fitting_kinds(self, request: Request, pk: str) -> HttpResponse:
        """The usual kinds of fitting, and then those that the project's manuals have added."""
        manuals = live_manuals().filter(project=self.get_object().project_id)
        used = Record.objects.filter(document__in=manuals.values("document"), kind="fitting", deleted=False)
        own = {fields["kind"] for fields in used.values_list("fields", flat=True)} - set(USUAL_FITTINGS)
        return structs.reply(FittingKinds([*USUAL_FITTINGS, *sorted(own)]))

    @structs.described(FloodQuestion, Faces)
    @action(detail=True, methods=["post"])
    def flood(self, request: Request, pk: str) -> HttpResponse:
        """The faces of a part that are connected to one, up to creases of the given angle."""
        manual, asked = self.get_object(), structs.read(request, FloodQuestion)
        return structs.reply(
            Faces(to_runs(modelling.flood_faces(manual, asked.face, math.radians(asked.degrees), asked.flat)))
        )

    @structs.described(Faces, ConnectedPieces)
    @action(detail=True, methods=["post"])
    def components(self, request: Request, pk: str) -> HttpResponse:
        """The given faces, divided into connected pieces, largest first."""
        manual = self.get_object()
        faces = masks_and_poses.checked_faces(manual, structs.read(request, Faces).runs)
        return structs.reply(ConnectedPieces(modelling.connected_pieces(manual, faces)))

    @structs.described(PartCopyQuestion, Faces)
    @action(detail=True, methods=["post"])
    def copies(self, request: Request, pk: str) -> HttpResponse:
        """Stores a transformed copy of some faces. Paint the answer with a part to put it in the model."""
        manual, asked = self.get_object(), structs.read(request, PartCopyQuestion)
        faces = masks_and_poses.checked_faces(manual, asked.runs)
        return structs.reply(Faces(modelling.add_copy(manual, faces, np.array(asked.matrix))))

    @extend_schema(request={"multipart/form-data": PartFile})
    @structs.described(None, Faces)
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def meshes(self, request: Request, pk: str) -> HttpResponse:
        """Stores an uploaded mesh. Paint the answer with a part to put it in the model."""
        manual, file = self.get_object(), self.valid(PartFile)["file"]
        name, data = clean_name(file.name) or "part", file.read()
        bundle = Bundle({})
        bundle.members[name] = Member(len(data), lambda: io.BytesIO(data))
        return structs.reply(Faces(modelling.add_file(manual, bundle, name)))
