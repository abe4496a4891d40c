"""A project's scans as datasets."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annotator.formats.annotation import Alignment, Annotation
from annotator.formats.datasets import multiscan as multiscan_format
from annotator.formats.meshes.redaction import redacted
from annotator.formats.spreadsheets import write_table
from annotator.formats.surface import Surface
from annotator.geometry.mesh.frames import local_origin
from annotator.projects.definitions import Definitions
from annotator.projects.exports import Export, Files, Format
from annotator.projects.vocabulary import FILE_NAMES, export_csv

from .. import lineage, store
from ..annotations import alignment_in, frame_in
from ..details.exchange import with_details
from ..filing import numbers_in
from ..layout import Defaults, Layout
from ..models import Scan, live_scans
from ..privacy import private_faces
from .classes import Classes


@dataclass
class Finished:
    """A scan in metres with Z up, in which every painted object has a box and a mobility."""

    scan: Scan
    surface: Surface
    annotation: Annotation
    alignment: Alignment

    @cached_property
    def offset(self) -> np.ndarray:
        """What formats with single precision subtract. It is zero unless the scan is georeferenced."""
        return local_origin(self.surface.mesh)

    def near_origin(self) -> Finished:
        shift = np.eye(4)
        shift[:3, 3] = -self.offset
        return replace(
            self, surface=self.surface.transformed(shift), annotation=self.annotation.transformed(shift)
        )

    def report(self, export: Export, fact: str, labels: Iterable[int]) -> None:
        """A notice that names all the labels, if there are any."""
        if names := [self.annotation.full_name(i) for i in labels]:
            export.notices.append(f"{self.scan.export_id}: {fact}: {', '.join(names)}.")

    def report_offset(self, export: Export, stated_by: str) -> None:
        if self.offset.any():
            offset = ", ".join(f"{value:.0f}" for value in self.offset)
            export.notices.append(
                f"{self.scan.export_id} lies far from the origin, so ({offset}) m is subtracted from its "
                f"vertices. See {stated_by}."
            )


def multiscan(export: Export) -> Files:
    classes, splits, categories = Classes.of_objects(export.project), {}, set()
    for each in finished_scans(export):
        name = each.scan.export_id
        each.annotation = annotation = multiscan_format.with_parents(each.annotation, each.surface.mesh)
        yield from multiscan_format.write_scan(name, each.surface, annotation, each.alignment)
        yield from lineage.source_faces_file(each.scan, f"{name}/{name}")
        splits[name] = export.split_of(each.scan)
        categories |= {annotation.labels[i].category for i in annotation.painted_objects()}
        _report_static_joints(export, each, classes)
        if each.offset.any():
            export.notices.append(
                f"{name} lies too far from the origin for MultiScan's scripts, which use single precision. "
                "Train on the format `points`, which shifts it."
            )
        export.exported.append(name)
    yield multiscan_format.write_splits(splits)
    # The scripts know no synonyms, so each name that is used needs a row of its own.
    others = categories.difference(export.project.categories.values_list("name", flat=True))
    rows = ((name, kind, classes.ids[kind]) for name, kind in classes.of_category.items() if name in others)
    yield f"{FILE_NAMES['objects']}.csv", (export_csv(export.project, "objects") + write_table(rows)).encode()
    yield f"{FILE_NAMES['parts']}.csv", export_csv(export.project, "parts").encode()


def _report_static_joints(export: Export, finished: Finished, classes: Classes) -> None:
    """MultiScan's scripts move only the parts in the part label map, on objects in the object label map."""
    annotation = finished.annotation
    labels, bases = annotation.labels, annotation.bases()
    moving = [i for i in annotation.painted() if labels[i].joint and not annotation.is_debris(i)]
    unmapped = [
        i
        for i in moving
        if labels[i].category not in export.project.part_classes
        or labels[annotation.owner(i)].category not in classes.of_category
    ]
    finished.report(export, "MultiScan's scripts will treat these as static", unmapped)
    finished.report(
        export,
        "MultiScan's scripts will not see the joints of these until a frame or wall is labelled for them",
        (i for i in moving if i not in bases),
    )


def finished_scans(
    export: Export, among: list[Scan] | None = None, doing: str = "Writing"
) -> Iterator[Finished]:
    scans = export.choose(live_scans().filter(scene__project=export.project) if among is None else among)
    defaults, definitions = Defaults.of(export.project), Definitions.of(export.project.pk)
    for done, scan in enumerate(scans):
        export.report(done / len(scans), f"{doing} {scan.export_id}")
        state = export.state_of(scan)
        scan.refresh_from_db(fields=["folder"])  # it may have got finer triangles since the export began
        frame = frame_in(state).matrix()
        surface = redacted(store.load_surface(scan.folder), private_faces(scan, state))
        surface = surface.transformed(frame)
        annotation = Layout(state, surface.mesh, defaults).completed(export.notices, scan.export_id)
        annotation = with_details(annotation, state, definitions, export.notices, scan.export_id)
        yield Finished(scan, surface, annotation, _alignment(export, scan, scans, alignment_in(state), frame))


def _alignment(
    export: Export, scan: Scan, exported: list[Scan], stored: Alignment, frame: np.ndarray
) -> Alignment:
    """The stored alignment, between the meshes as they are exported."""
    to_stored = np.linalg.inv(frame)
    alignment = Alignment(stored.to_capture @ to_stored)
    if not stored.reference or stored.to_reference is None:
        return alignment
    # The reference is named as in the dataset that it came from, and may have another id here.
    scene_number, number = numbers_in(stored.reference) or (None, None)
    is_of_scene = scene_number is not None and scene_number in (scan.scene.number, scan.scene.imported_number)
    if scan.document.moved_revision and not is_of_scene:
        return alignment
    alignment.reference, alignment.to_reference = stored.reference, stored.to_reference @ to_stored
    for other in exported if is_of_scene else ():
        if (other.scene_id, other.number) == (scan.scene_id, number):
            alignment.reference = other.export_id
            alignment.to_reference = frame_in(export.state_of(other)).matrix() @ alignment.to_reference
    return alignment


FORMATS = {
    "multiscan": Format(
        "MultiScan",
        "A folder a scan: the labelled PLY, its annotations and alignment, and the textured OBJ.",
        multiscan,
    ),
}
