"""From files to manuals that are ready to annotate."""

import io
import itertools
from collections.abc import Iterator
from dataclasses import asdict
from uuid import uuid4

import msgspec
import numpy as np
from django.core.files.storage import default_storage
from django.db import transaction

from annotator.core.text import counted
from annotator.documents.log import commit
from annotator.documents.models import Document
from annotator.documents.patch import Op, Paint, Patch, Set
from annotator.documents.runs import places_of, to_runs
from annotator.formats.datasets.ikea import MAX_PARTS
from annotator.formats.errors import FormatError
from annotator.formats.meshes.readers import read_mesh, stem_of, suffix
from annotator.formats.pages import svg
from annotator.formats.pages.discovery import Candidate, File, find_manuals
from annotator.formats.pages.pdf import MAX_PAGES, Pdf, is_pdf
from annotator.geometry import Mesh
from annotator.geometry.mesh.triangles import joined
from annotator.projects.imports import (
    AlreadyImported,
    Imported,
    Intake,
    Source,
    as_format_error,
    content_digest,
    imported_before,
)
from annotator.projects.models import Project, lock_project
from annotator.projects.storage import delete_folder, list_folder, write_file

from .. import store
from ..models import Manual, Page, live_manuals
from ..naming import folder_name, free_names
from ..records import FACES
from .dataset import Sheet, dataset_ops

DETAILS = ("source", "licence", "notes")


def import_manuals(intake: Intake, sources: list[Source]) -> Iterator[Imported | FormatError]:
    """Each manual, or why it failed. One that fails leaves nothing behind, and the others go on."""
    if intake.scene is not None:
        return
    found, taken = find_manuals(
        [File(each.bundle, name, each.place) for each in sources for name in each.files],
        only_manuals=intake.details.get("kind") == "manual",
    )
    for source in sources:
        source.files = [name for name in source.files if File(source.bundle, name, source.place) not in taken]
    for number, candidate in enumerate(found):
        if isinstance(candidate, FormatError):
            yield candidate
            continue
        folder = f"manuals/{intake.key}/{number}"
        try:
            # An interrupted run may have got this far.
            if not Manual.objects.filter(folder=folder).exists():
                for share, doing in _steps(intake, candidate, folder):
                    intake.report((number + share) / len(found), f"{doing} {candidate.title}")
        except AlreadyImported as known:
            yield Imported.already(candidate.title, known.document)
        except Exception as error:
            yield as_format_error(candidate.title, error)
        else:
            yield _described(Manual.objects.get(folder=folder))
        finally:
            clean_up(intake.key)


def clean_up(key: str) -> None:
    kept = set(Manual.objects.filter(folder__startswith=f"manuals/{key}/").values_list("folder", flat=True))
    for folder in {f"manuals/{key}/{name}" for name in list_folder(f"manuals/{key}")[0]} - kept:
        delete_folder(folder)
    if not kept:
        delete_folder(f"manuals/{key}")


def _steps(intake: Intake, candidate: Candidate, folder: str) -> Iterator[tuple[float, str]]:
    yield 0, "Reading the model of"
    _digest_older_manuals(intake.project, len(candidate.pages))
    digests = _digests(candidate)
    _twin(intake, digests)  # pass over a known manual now, before the long work
    manual = Manual(project=intake.project, folder=folder, pdf_count=len(candidate.pages))
    manual.category = folder_name(intake.details.get("category") or candidate.category) or "Misc"
    manual.name = folder_name(intake.details.get("name") or candidate.name) or "manual"
    for name in DETAILS:
        setattr(manual, name, intake.details.get(name, ""))
    mesh, names, owners = read_model(candidate.meshes, by_groups=not candidate.entry)
    transform = np.eye(4) if candidate.entry else _to_unit_diagonal(mesh)
    manual.transform = transform.tolist()
    manual.meshes = [store.save_mesh(folder, mesh if candidate.entry else mesh.transformed(transform))]
    parts = [uuid4() for _ in names]
    ops: list[Op] = [Set("part", part, {"order": i, "name": names[i]}) for i, part in enumerate(parts)]
    faces = list(places_of(owners).values())
    ops += [Paint(FACES, part, to_runs(own)) for part, own in zip(parts, faces, strict=True)]

    sheets: list[Sheet] = []
    for number, file in enumerate(candidate.pages):
        data = file.read()
        if not is_pdf(data) and (suffix(file.name) == ".svg" or svg.is_svg(data[:4096])):
            data = svg.to_pdf(file.name, data, manual.notices)
        pdf = Pdf(file.name, data)
        if len(sheets) + pdf.page_count > MAX_PAGES:
            raise FormatError(file.name, f"with it, the manual has more than the limit of {MAX_PAGES} pages.")
        write_file(f"{folder}/pdf-{number}", data)
        for index in range(pdf.page_count):
            yield 0.1 + 0.7 * (number + index / pdf.page_count) / len(candidate.pages), "Reading the pages of"
            sheets.append(Sheet(Page(number, index, *pdf.size(index)), pdf, pdf.strokes(index)))

    yield 0.8, "Storing"
    if candidate.entry:
        ops += dataset_ops(candidate, sheets, parts, faces, manual.notices)
    for number, sheet in enumerate(sheets):
        strokes = sheet.strokes()
        sheet.page.bits = len(strokes.points)
        store.save_strokes(folder, number, strokes, sheet.texts)
    manual.page_list = [asdict(sheet.page) for sheet in sheets]
    for number, file in enumerate(candidate.meshes):
        write_file(f"{folder}/source-{number}", file.read())
    manual.files = [file.name for file in (*candidate.meshes, *candidate.pages)]
    _file(manual, intake, ops, digests)


def read_model(files: list[File], by_groups: bool) -> tuple[Mesh, list[str], np.ndarray]:
    """The mesh, its parts' names and each face's part: a part a file, or the groups of a single file."""
    if len(files) > MAX_PARTS:
        raise FormatError(files[0].name, f"it came with more than the limit of {MAX_PARTS} part files.")
    meshes: list[Mesh] = []
    for file in files:
        surface = read_mesh(file.bundle, file.name)
        meshes.append(surface.mesh)
        if sum(len(mesh.faces) for mesh in meshes) > store.MAX_FACES // 2:
            raise FormatError(
                file.name, f"a manual's model may have {store.MAX_FACES // 2:,} faces. Simplify it."
            )
    names = [stem_of(file.name) for file in files]
    owners = np.repeat(np.arange(len(files)), [len(mesh.faces) for mesh in meshes])
    if by_groups and len(files) == 1 and surface.face_groups is not None:
        used, groups = np.unique(surface.face_groups, return_inverse=True)
        if 1 < len(used) <= MAX_PARTS:  # more are a modeller's scraps, and no use as parts
            names, owners = [surface.group_names[group] for group in used], groups
    return joined(meshes), ["" if name.isdecimal() else folder_name(name) for name in names], owners


def _to_unit_diagonal(mesh: Mesh) -> np.ndarray:
    used = mesh.vertices[np.unique(mesh.faces)]
    low, high = used.min(axis=0), used.max(axis=0)
    matrix = np.eye(4)
    matrix[:3, 3] = -(low + high) / 2
    matrix[:3] /= np.linalg.norm(high - low)
    return matrix


def _digests(candidate: Candidate) -> list[str]:
    """The content's digest. An annotated object gets a second without annotations, to match older imports."""

    def digest(*more: bytes) -> str:
        contents = itertools.chain((file.read() for file in (*candidate.meshes, *candidate.pages)), more)
        return content_digest(map(io.BytesIO, contents), candidate.title if candidate.entry else "")

    annotations = [msgspec.json.encode(each) for each in (candidate.entry, candidate.extras) if each]
    return [digest(*annotations), digest()] if candidate.entry else [digest()]


def _digest_older_manuals(project: Project, pdf_count: int) -> None:
    """Manuals from before digests were kept get theirs from their stored meshes and PDFs."""
    alike = live_manuals().filter(project=project, pdf_count=pdf_count, document__original=None)
    for manual in alike.filter(document__content_digest=""):
        names = [f"source-{number}" for number in range(len(manual.files) - pdf_count)]
        names += [f"pdf-{number}" for number in range(pdf_count)]
        dataset_id = manual.export_id if manual.document.records.filter(kind="original").exists() else ""
        digest = content_digest(
            (default_storage.open(f"{manual.folder}/{name}") for name in names), dataset_id
        )
        Document.objects.filter(pk=manual.document_id).update(content_digest=digest)


def _twin(intake: Intake, digests: list[str]) -> Document | None:
    """The manual imported from the same content before. It stops this import, unless that says `again`."""
    twin = next(filter(None, (imported_before(intake.project, digest) for digest in digests)), None)
    if twin and not intake.again:
        raise AlreadyImported(twin)
    return twin


@transaction.atomic
def _file(manual: Manual, intake: Intake, ops: list[Op], digests: list[str]) -> None:
    lock_project(intake.project)  # so that two uploads of one manual cannot both be new
    twin = _twin(intake, digests)
    split = twin.parent.split if twin and twin.parent else ""
    wanted_id, wanted_name = manual.export_id, manual.name
    manual.category, manual.name = free_names(manual)
    if manual.name != wanted_name:
        manual.notices.append(f"{wanted_id} is taken, so this one is {manual.name}.")
    manual.notices = list(dict.fromkeys(manual.notices))
    root = Document.objects.create(project=intake.project, kind="product", split=split)
    manual.document = Document.objects.create(
        project=intake.project, kind="manual", parent=root, content_digest=digests[0]
    )
    manual.save()
    commit(manual.document, intake.author, Patch(uuid4(), 0, ops), imported=True)


def _described(manual: Manual) -> Imported:
    counts = {kind: manual.document.records.filter(kind=kind).count() for kind in ("part", "step")}
    what = ", ".join(counted(n, noun) for noun, n in {"page": len(manual.pages), **counts}.items())
    summary = f"{manual.export_id}: {what}, {manual.document.progress:.0%} annotated"
    return Imported("manual", manual.pk, manual.export_id, summary, manual.notices)
