"""Relations that follow from which objects touch."""

from uuid import UUID

import msgspec
import numpy as np

from annotator.documents.reading import read_state
from annotator.formats.annotation import Annotation
from annotator.geometry.support import Support, find_supports
from annotator.projects.definitions import Definitions

from ..annotations import annotation_in
from ..models import Scan
from ..tools.selections import upright_mesh

STANDS_ON, HANGS_ON = "stands_on", "hangs_on"  # the keys of the kinds that are proposed
SHELL = ("floor", "wall", "ceiling")  # these hold things up, and are not held


class SuggestedRelation(msgspec.Struct):
    kind: str
    source: UUID
    target: UUID


class SuggestedRelations(msgspec.Struct):
    relations: list[SuggestedRelation]


def suggest_relations(scan: Scan) -> SuggestedRelations:
    """For the objects that neither stand nor hang on anything yet."""
    state, kinds = read_state(scan.document), Definitions.of(scan.scene.project_id).kinds
    annotation, ids = annotation_in(state), list(state.of_kind("label"))
    held = {
        each["source"] for each in state.of_kind("relation").values() if each["kind"] in (STANDS_ON, HANGS_ON)
    }
    asked = [
        i
        for i in annotation.painted_objects()
        if str(ids[i]) not in held and annotation.labels[i].category not in SHELL
    ]
    is_debris = annotation.faces_of([i for i in annotation.painted() if annotation.is_debris(i)])
    supports = find_supports(upright_mesh(scan), annotation.face_objects(), np.flatnonzero(~is_debris), asked)
    relations = [
        SuggestedRelation(_kind_of(each, annotation), ids[each.thing], ids[each.holder]) for each in supports
    ]
    return SuggestedRelations(
        [each for each in relations if each.kind in kinds and not kinds[each.kind].is_retired]
    )


def _kind_of(support: Support, annotation: Annotation) -> str:
    """Scanning leaves a ledge on the wall below a picture, which does not stand on that."""
    return HANGS_ON if support.hangs or annotation.labels[support.holder].category in SHELL[1:] else STANDS_ON
