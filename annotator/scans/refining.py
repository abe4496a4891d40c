"""Gives a scan finer triangles.

The finer mesh is stored in a folder of its own, and one transaction then points the scan at it. The scan
keeps its id, its export id and its document, so all that hangs on those stays. Its second opinions share its
mesh, and are refined with it. What names faces or vertices outside the log is carried over here: the spots of
comments, and a model's predictions. Proposals are dropped, since they can be asked for again.
"""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

import msgspec
import numpy as np
from django.db import transaction

from annotator.core.access import Role, has_role
from annotator.core.errors import Refused
from annotator.documents import refining
from annotator.documents.models import Document
from annotator.documents.reading import read_state
from annotator.formats.datasets.predictions import ScanPrediction
from annotator.formats.surface import Surface
from annotator.geometry import Mesh
from annotator.geometry.mesh.subdivision import Subdivision, TooManyFaces, edge_lengths, subdivide
from annotator.geometry.mesh.triangles import unit
from annotator.projects import jobs, predictions
from annotator.projects.models import Job, User, lock_project
from annotator.projects.storage import delete_folder
from annotator.team.workflow import note_activity

from . import lineage, store
from .annotations import annotation_in, frame_of
from .assist import tasks
from .models import Scan, live_scans

KIND = "refining"
MAX_FACES = 3_000_000  # of a finer mesh
SHORTEST_EDGE, LONGEST_EDGE = 0.001, 1.0  # metres, of what can be asked for
OFFERED_EDGES = (0.04, 0.02, 0.01, 0.005)  # metres
# A piece's mean area, over the square of the longest edge allowed. Measured on phone scans.
PIECE_AREA = 0.14


class Fineness(msgspec.Struct, forbid_unknown_fields=True):
    """No edge stays longer than `edge` metres: in the whole scan, or on a `label`, its parts and its rim."""

    edge: Annotated[float, msgspec.Meta(ge=SHORTEST_EDGE, le=LONGEST_EDGE)]
    label: UUID | None = None


class FinenessChoice(msgspec.Struct):
    """`faces` is an estimate for the whole scan."""

    edge: float
    faces: int


class FinenessChoices(msgspec.Struct):
    """Only those that would change something. `refusal` says why you cannot choose, if you cannot."""

    choices: list[FinenessChoice]
    most_faces: int
    refusal: str | None


def choices(scan: Scan, user: User, label: UUID | None) -> FinenessChoices:
    frame = frame_of(scan)
    mesh = store.upright_mesh(scan.folder, frame.up, frame.metres_per_unit)
    chosen = _around(scan, mesh, label) if label else slice(None)
    longest, areas = edge_lengths(mesh.vertices, mesh.faces[chosen]).max(axis=1), mesh.areas[chosen]
    found = []
    for edge in OFFERED_EDGES:
        if (is_cut := longest > edge * 1.000001).any():
            pieces = np.maximum(areas[is_cut] / (PIECE_AREA * edge**2), np.ceil(longest[is_cut] / edge))
            found.append(FinenessChoice(edge, len(mesh.faces) + round((pieces - 1).sum())))
    return FinenessChoices(found, MAX_FACES, _refusal(scan, user))


def _refusal(scan: Scan, user: User | None) -> str | None:
    document = scan.document
    if document.original_id:
        return "A second opinion has its original's triangles. Ask a verifier to make those finer."
    if user and document.approved_revision and not has_role(user, Role.VERIFIER, document):
        return "Exports hold this scan as it was approved, so ask a verifier to make its triangles finer."
    return None


def start(scan: Scan, author: User, wanted: Fineness) -> Job:
    if refusal := _refusal(scan, author):
        raise Refused(refusal)
    project, arguments = scan.scene.project, {"scan": scan.pk, **msgspec.to_builtins(wanted)}
    same = project.jobs.filter(kind=KIND, status__in=jobs.ACTIVE, arguments=arguments).first()
    title = f"Finer triangles for {scan.name}"[:200]
    return same or jobs.start(
        Job(project=project, author=author, kind=KIND, title=title, arguments=arguments)
    )


def _run(job: Job, report: jobs.Report) -> str:
    given = job.arguments
    wanted = Fineness(given["edge"], given["label"] and UUID(given["label"]))
    before = _live(given["scan"])
    after = refine(before, wanted, job.author, job.id.hex, report)
    job.result = {"scans": [after.pk]}
    if after.folder == before.folder:
        return f"Its triangles are that fine already. It has {after.face_count:,} faces."
    return f"It now has {after.face_count:,} faces, in place of {before.face_count:,}."


def _clean_up(job: Job) -> None:
    """After a worker has died."""
    if scan := Scan.objects.filter(pk=job.arguments["scan"]).first():
        _discard_unused(_folder(scan, job.id.hex))


def refine(scan: Scan, wanted: Fineness, author: User | None, key: str, report: jobs.Report) -> Scan:
    """The scan as it is afterwards. `key` names the new folder, and is the same on a second try."""
    folder = _folder(scan, key)
    try:
        while scan.folder != folder:  # a further round only if someone else has refined it meanwhile
            if (finer := _build(scan, wanted, folder, report)) is None:
                break
            _switch(scan, finer, author)
            scan = _live(scan.pk)
    finally:
        _discard_unused(folder)
    return scan


@dataclass
class _Finer:
    folder: str
    subdivision: Subdivision


def _build(scan: Scan, wanted: Fineness, folder: str, report: jobs.Report) -> _Finer | None:
    report(0, "Dividing the triangles")
    coarse, frame = store.load_surface(scan.folder), frame_of(scan)
    chosen = _around(scan, coarse.mesh, wanted.label) if wanted.label else None
    try:
        subdivision = subdivide(coarse.mesh, wanted.edge / frame.metres_per_unit, MAX_FACES, chosen)
    except TooManyFaces:
        raise Refused(
            f"Edges of {100 * wanted.edge:g} cm would take more than the limit of {MAX_FACES:,} faces. "
            "Choose longer edges, or one object at a time."
        ) from None
    if len(subdivision.faces) == scan.face_count:
        return None

    report(0.3, "Segmenting")
    surface = _subdivided(coarse, subdivision)
    colors = surface.face_colors()
    store.save_segments(folder, surface, colors, frame.metres_per_unit)

    report(0.8, "Storing")
    store.save_surface(folder, surface)
    store.thumbnail(folder, frame.up, (surface.mesh, colors))
    lineage.save(folder, lineage.extended(lineage.load(scan.folder), subdivision))
    if predictions.has_kept(scan):
        kept = lineage.on_all_vertices(predictions.kept(scan, ScanPrediction), folder)
        predictions.store(Scan(folder=folder, document_id=scan.document_id), kept)
    report(0.95, "Carrying the labels over")
    return _Finer(folder, subdivision)


def _around(scan: Scan, mesh: Mesh, label: UUID) -> np.ndarray:
    """The faces of a label and its parts, and those that touch them, where its true border may lie."""
    state = read_state(scan.document)
    annotation, ids = annotation_in(state), list(state.of_kind("label"))
    if label not in ids or not (own := annotation.faces_of(annotation.members(ids.index(label)))).any():
        raise Refused("That label has no faces in this scan. Paint it roughly first.")
    if len(own) != len(mesh.faces):
        raise Refused("Someone else has just made its triangles finer. Try again.")
    is_touched = np.zeros(len(mesh.vertices), bool)
    is_touched[mesh.welded_faces[own]] = True
    return is_touched[mesh.welded_faces].any(axis=1)


def _subdivided(coarse: Surface, subdivision: Subdivision) -> Surface:
    normals = None if coarse.normals is None else subdivision.at_vertices(coarse.normals)
    if normals is not None:
        new = slice(len(coarse.mesh.vertices), None)
        normals[new] = unit(normals[new])
    return Surface(
        subdivision.mesh,
        normals,
        coarse.materials,
        None if coarse.face_materials is None else coarse.face_materials[subdivision.sources],
        None if coarse.uv is None else subdivision.at_corners(coarse.uv),
    )


def _switch(scan: Scan, finer: _Finer, author: User | None) -> None:
    """Does nothing if the scan's mesh is no longer the one that was divided."""
    project, pieces = scan.scene.project, finer.subdivision.pieces
    with transaction.atomic():
        lock_project(project)  # against moves, erasing, new second opinions and other refinements
        if _live(scan.pk).folder != scan.folder:
            return
        sharing = Scan.objects.filter(home=scan.home)
        sharing.update(folder=finer.folder, face_count=len(finer.subdivision.faces))
        for document in Document.objects.filter(scan__in=sharing):
            refining.refine(document, pieces, None if document.original_id else author)
            _move_comments(document, finer.subdivision)
        proposals = project.jobs.filter(kind=tasks.KIND, arguments__scan__in=[each.pk for each in sharing])
        outdated = Job.objects.filter(pk__in=list(proposals.values_list("pk", flat=True)))
    jobs.discard(outdated)


def _move_comments(document: Document, subdivision: Subdivision) -> None:
    """Each goes to the piece in the middle of its face."""
    for comment in document.comments.all():
        face = comment.spot.get("face") if isinstance(comment.spot, dict) else None
        if type(face) is int and 0 <= face < len(subdivision.coarse.faces):
            first, end = subdivision.sources.searchsorted(np.array([face, face + 1], np.int32))
            off_centre = subdivision.weights[first:end].mean(axis=1).var(axis=1)
            comment.spot = {**(comment.spot or {}), "face": int(first + off_centre.argmin())}
            comment.save(update_fields=["spot"])
    note_activity(document)


def _live(pk: int) -> Scan:
    if (scan := live_scans().filter(pk=pk).first()) is None:
        raise Refused("The scan has been deleted.")
    return scan


def _folder(scan: Scan, key: str) -> str:
    return f"{scan.home}{store.FINER}{key}"


def _discard_unused(folder: str) -> None:
    if not Scan.objects.filter(folder=folder).exists():
        delete_folder(folder)


JOB = jobs.JobKind(_run, _clean_up)
