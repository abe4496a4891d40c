"""A project's scans in ScanNet's layout, under names that its scripts accept."""

from itertools import count

from annotator.formats.datasets.scannet import ScanNetScan, folder_of, write_facts, write_splits
from annotator.formats.datasets.scannet_classes import ANY_OBJECT
from annotator.formats.spreadsheets import write_table
from annotator.projects.exports import Export, Files
from annotator.projects.models import Project

from .. import lineage, store
from ..models import Scan, live_scans
from .classes import Classes
from .multiscan import finished_scans

SEGMENT_LEVEL = 1
MAX_SCENES = 10_000  # all that ScanNet's names have digits for


def scannet(export: Export) -> Files:
    scene_numbers, other_names = _scene_numbers(export.project), _other_names(export.project)
    splits, ids = {}, [("scanId", "exportId")]
    for each in finished_scans(export):
        scan, labels = each.scan, each.annotation.labels
        name = _name(scan, scene_numbers)
        splits[name] = export.split_of(scan)
        written = ScanNetScan(each.near_origin().surface, each.annotation, other_names)
        folder, segments = folder_of(name, splits[name]), store.load_segments(scan.folder, SEGMENT_LEVEL)
        for path, data in written.files(name, segments.astype("i8")):
            yield f"{folder}/{path}", data
        yield from lineage.source_faces_file(scan, f"{folder}/{name}")
        path, data = write_facts(name, each.offset, scan.room_type)
        yield f"{folder}/{path}", data

        each.report_offset(export, f"`offset` in {path}")
        lost = [i for i in each.annotation.painted_objects() if i not in written.labels]
        each.report(export, "these are left out, as they are too small to own a vertex", lost)
        unnamed = [i for i, label in written.labels.items() if label == ANY_OBJECT != labels[i].category]
        each.report(export, f'these have no name in ScanNet, and are labelled "{ANY_OBJECT}"', unnamed)
        ids.append((name, scan.export_id))
        export.exported.append(scan.export_id)
    yield from write_splits(splits)
    yield "export_ids.csv", write_table(ids).encode()


def export_ids(project: Project) -> dict[str, str]:
    """By the names that this format gives the scans."""
    scene_numbers = _scene_numbers(project)
    scans = live_scans().filter(scene__project=project, document__original=None)
    return {_name(scan, scene_numbers): scan.export_id for scan in scans}


def _name(scan: Scan, scene_numbers: dict[int, int]) -> str:
    return f"scene{scene_numbers[scan.scene_id]:04d}_{scan.number:02d}"


def _scene_numbers(project: Project) -> dict[int, int]:
    """For each scene: its number in ScanNet if it came from there, else its own, else the first free one."""
    scenes = list(project.scenes.exclude(number=None).order_by("id"))
    wishes = [(each.pk, each.imported_number) for each in scenes if each.imported_from == "scannet"]
    wishes += [(each.pk, each.number) for each in scenes]
    numbers: dict[int, int] = {}
    taken: set[int] = set()
    for scene, number in wishes:
        if scene not in numbers and number is not None and number < MAX_SCENES and number not in taken:
            numbers[scene] = number
            taken.add(number)
    free = (number for number in count() if number not in taken)
    return numbers | {each.pk: next(free) for each in scenes if each.pk not in numbers}


def _other_names(project: Project) -> dict[str, list[str]]:
    """For each name, best first: the category that it stands for, that one's synonyms, and its class."""
    names: dict[str, list[str]] = {}
    for category in project.categories.order_by("id"):
        for name in (category.name, *category.synonyms):
            names.setdefault(name, []).extend([category.name, *category.synonyms])
    for name, benchmark_class in Classes.of_objects(project).of_category.items():
        names.setdefault(name, []).append(benchmark_class)
    return names
