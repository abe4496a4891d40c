"""The painter's server-side tools. They change nothing: post their answer as a patch."""

import math
from typing import Annotated

import msgspec
from django.http import HttpResponse
from rest_framework.decorators import action
from rest_framework.request import Request

from annotator.documents.patch import Index, Runs
from annotator.documents.runs import to_runs
from annotator.scans.models import live_scans
from annotator.scans.records import BoxRecord
from annotator.scans.tools import selections

from ..common import structs
from ..common.views import MemberViewSet


class FloodQuestion(msgspec.Struct, forbid_unknown_fields=True):
    """A `flat` fill also stops where the surface has turned by `degrees` from the face."""

    face: Index
    degrees: Annotated[float, msgspec.Meta(ge=0, le=180)] = 30
    flat: bool = False


class BoxQuestion(msgspec.Struct, forbid_unknown_fields=True):
    """A box, or faces to fit one to."""

    runs: Runs = []
    box: BoxRecord | None = None


class Faces(msgspec.Struct):
    runs: Runs


class UnlabelledPatch(msgspec.Struct):
    """`face` lies near its middle. Sizes are in metres."""

    area: float
    face: int
    radius: float


class UnlabelledPatches(msgspec.Struct):
    patches: list[UnlabelledPatch]


class ScanToolViewSet(MemberViewSet):
    queryset = live_scans()

    @structs.described(FloodQuestion, Faces)
    @action(detail=True, methods=["post"])
    def flood(self, request: Request, pk: str) -> HttpResponse:
        """The faces connected to one, up to creases of the given angle. A seam counts as 45 degrees."""
        scan, asked = self.get_object(), structs.read(request, FloodQuestion)
        return structs.reply(
            Faces(to_runs(selections.flood_faces(scan, asked.face, math.radians(asked.degrees), asked.flat)))
        )

    @structs.described(BoxQuestion, Faces)
    @action(detail=True, methods=["post"], url_path="box-fill")
    def box_fill(self, request: Request, pk: str) -> HttpResponse:
        """The faces inside a box."""
        scan, asked = self.get_object(), structs.read(request, BoxQuestion)
        return structs.reply(Faces(to_runs(selections.faces_in_box(scan, asked.runs, asked.box))))

    @structs.described(None, UnlabelledPatches)
    @action(detail=True)
    def unlabelled(self, request: Request, pk: str) -> HttpResponse:
        """The largest connected patches that have no label, largest first."""
        patches = selections.unlabelled_regions(self.get_object())
        return structs.reply(
            UnlabelledPatches([UnlabelledPatch(each.area, each.face, each.radius) for each in patches])
        )
