"""A project's categories, and reading and writing them as CSV."""

import re
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import F
from django.forms import model_to_dict

from annotator.core.errors import Refused
from annotator.formats.annotation import MAX_CATEGORY, REMOVE
from annotator.formats.errors import FormatError
from annotator.formats.spreadsheets import Row, read_table, write_table
from annotator.geometry.physics.masses import Substance

from .models import Category, Project, lock_project

MAX_CATEGORIES = 5000
# Each one's least and greatest value.
PHYSICS = {
    "density": (0.1, 25_000),
    "friction": (0, 10),
    "joint_damping": (0, 1000),
    "joint_friction": (0, 100),
}
COLUMNS = {
    "name": ("category", "objectName"),
    "mobility": ("mobilityType",),
    "parts": (),
    "synonyms": (),
    "benchmark_class": ("objectSemanticName",),
    "benchmark_id": ("objectSemanticId",),
    **dict.fromkeys(PHYSICS, ()),
    "partName": (),
    "partSemanticName": (),
    "partSemanticId": (),
}
MOBILITIES = {"architecture": "arch", "moveable": "movable", "": "movable"}
MOTIONS = ("rotation", "translation")
FILE_NAMES = {
    "vocabulary": "vocabulary",
    "objects": "object_semantic_label_map",
    "parts": "part_semantic_label_map",
}


def tidy_name(text: str) -> str:
    """As the painter would: "Wall Cabinet" is wall_cabinet."""
    name = re.sub(r"[\s._:\x00-\x1f\x7f]+", "_", text.strip().lower()).strip("_")
    if not name or len(name) > MAX_CATEGORY or name.startswith(REMOVE):
        raise Refused(
            f'"{text[:100]}" cannot be a name: it needs 1 to 80 characters, and may not start with "remove".'
        )
    return name


def read_cells(cells: dict[str, str]) -> dict[str, Any]:
    """A category's fields, from as many of its columns as are given."""
    fields: dict[str, Any] = {"name": tidy_name(cells["name"])}
    if "mobility" in cells:
        fields["mobility"] = MOBILITIES.get(cells["mobility"].lower(), cells["mobility"].lower())
        if fields["mobility"] not in Category.Mobility.values:
            raise Refused(f'The mobility "{cells["mobility"][:40]}" must be arch, fixed or movable.')
    if "parts" in cells:
        parts = [word.lower().partition(":") for word in _words(re.sub(r"\s*:\s*", ":", cells["parts"]))]
        if odd := [motion for _, _, motion in parts if motion and motion not in MOTIONS]:
            raise Refused(f'A part\'s motion is rotation or translation, not "{odd[0][:40]}".')
        fields["parts"] = [tidy_name(name) for name, _, _ in parts]
        fields["motions"] = {tidy_name(name): motion for name, _, motion in parts if motion}
    if "synonyms" in cells:
        fields["synonyms"] = [tidy_name(word) for word in _words(cells["synonyms"])]
    if "benchmark_class" in cells:
        fields["benchmark_class"] = cells["benchmark_class"] and tidy_name(cells["benchmark_class"])
    if "benchmark_id" in cells:
        fields["benchmark_id"] = _number(cells["benchmark_id"])
    return fields | {name: _amount(name, cells[name]) for name in PHYSICS if name in cells}


def cells_of(category: Category) -> dict[str, str]:
    parts = (":".join(filter(None, (part, category.motions.get(part)))) for part in category.parts)
    cells = {"name": category.name, "mobility": category.mobility, "parts": " ".join(parts)}
    cells |= {"synonyms": " ".join(category.synonyms), "benchmark_class": category.benchmark_class}
    numbers = {name: getattr(category, name) for name in ("benchmark_id", *PHYSICS)}
    return cells | {name: "" if value is None else f"{value:.12g}" for name, value in numbers.items()}


@transaction.atomic
def save_categories(project: Project, changes: Iterable[dict[str, Any]], all_new: bool = False) -> None:
    """Adds those that are new, and sets the given fields of the others."""
    lock_project(project)
    known = {each.name: each for each in project.categories.order_by("id")}
    before = {name: model_to_dict(each) for name, each in known.items()}
    class_ids, given_ids = _class_ids(known.values()), dict[str, int]()
    for fields in changes:
        if all_new and fields["name"] in known:
            raise Refused(f"There is a category {fields['name']} already. Edit that one.")
        category = known.setdefault(fields["name"], Category(project=project, mobility="movable"))
        earlier_class, earlier_id = category.benchmark_class, category.benchmark_id
        for name, value in fields.items():
            setattr(category, name, value)
        # An id that was left standing beside a changed class is still the old class's.
        is_left_over = category.benchmark_id == earlier_id and category.benchmark_class != earlier_class
        if category.benchmark_class and fields.get("benchmark_id") is not None and not is_left_over:
            _claim(given_ids, category.benchmark_class, fields["benchmark_id"])
    if len(known) > MAX_CATEGORIES:
        raise Refused(f"A vocabulary can have at most {MAX_CATEGORIES:,} categories.")
    classes = ((each.benchmark_class, None) for each in known.values())
    class_ids = numbered_classes([*given_ids.items(), *class_ids.items(), *classes])
    for name, category in known.items():
        category.benchmark_id = class_ids.get(category.benchmark_class)
        if category.pk and model_to_dict(category) != before[name]:
            category.save()
    Category.objects.bulk_create(each for each in known.values() if not each.pk)
    mark_changed(project)


def _class_ids(categories: Iterable[Category]) -> dict[str, int]:
    return numbered_classes([(each.benchmark_class, each.benchmark_id) for each in categories])


def _claim(ids: dict[str, int], name: str, number: int) -> None:
    if ids.setdefault(name, number) != number:
        raise Refused(f"The class {name} is given two ids, {ids[name]} and {number}.")
    if others := [other for other in ids if ids[other] == number and other != name]:
        raise Refused(f"The classes {others[0]} and {name} are both given the id {number}.")


def rename_object(project: Project, old: str, new: str) -> None:
    """The old name stays as a synonym, so that typing it still leads to the right one."""
    if gone := project.categories.filter(name=old).first():
        kept = project.categories.filter(name=new).first() or gone
        kept.name, kept.motions = new, gone.motions | kept.motions
        kept.parts = list(dict.fromkeys([*kept.parts, *gone.parts]))
        kept.synonyms = [name for name in dict.fromkeys([*kept.synonyms, *gone.synonyms, old]) if name != new]
        if kept is not gone:
            gone.delete()
        kept.save()
    _rename_in_fields(project, old, new, of_parts=False)
    mark_changed(project)


def rename_part(project: Project, old: str, new: str) -> None:
    """It keeps its usual motion and its benchmark class, unless the new name has its own."""

    def renamed(by_part: dict[str, Any]) -> dict[str, Any]:
        return {
            new if part == old else part: by_part.get(new if part == old else part, value)
            for part, value in by_part.items()
        }

    for category in (each for each in project.categories.all() if old in each.parts):
        category.parts = list(renamed(dict.fromkeys(category.parts)))
        category.motions = renamed(category.motions)
        category.save()
    project.refresh_from_db(fields=["part_classes"])
    project.part_classes = renamed(project.part_classes)
    project.save(update_fields=["part_classes"])
    _rename_in_fields(project, old, new, of_parts=True)
    mark_changed(project)


def _rename_in_fields(project: Project, old: str, new: str, of_parts: bool) -> None:
    """A field for both objects and parts keeps the old name too, if the other of the two still has it."""
    others = project.categories.all()
    is_kept = any(old == each.name if of_parts else old in each.parts for each in others)
    for field in project.fields.all():
        if old in field.categories and field.is_asked_of(old, of_parts):
            stays = is_kept and field.is_asked_of(old, not of_parts)
            field.categories = [
                name for name in dict.fromkeys([*field.categories, new]) if stays or name != old
            ]
            field.save(update_fields=["categories"])


def mark_changed(project: Project) -> None:
    Project.objects.filter(pk=project.pk).update(vocabulary_version=F("vocabulary_version") + 1)


def import_csv(project: Project, file: str, data: bytes) -> int:
    """Reads a vocabulary, or one of MultiScan's two label maps. Returns the number of rows."""
    rows = read_table(file, data, COLUMNS, ["name", "partName"])
    is_part_map = bool(rows) and "name" not in rows[0].cells
    found: dict[str, Any] = {}
    for row in rows:
        try:
            name, value = (
                _part_class(row) if is_part_map else ((fields := read_cells(row.cells))["name"], fields)
            )
            if found.setdefault(name, value) != value:
                raise Refused(f"{name} stands earlier with other values.")
        except Refused as error:
            raise FormatError(file, f"line {row.line}: {error}") from error
    if is_part_map:
        project.part_classes = found
        project.save(update_fields=["part_classes"])
    else:
        try:
            save_categories(project, found.values())
        except Refused as error:
            raise FormatError(file, str(error)) from error
    return len(found)


def export_csv(project: Project, layout: str) -> str:
    """`layout` is "vocabulary", or MultiScan's label map of "objects" or of "parts"."""
    categories = list(project.categories.order_by("id"))
    if layout == "vocabulary":
        return write_table(
            [list(COLUMNS)[: 6 + len(PHYSICS)], *(cells_of(each).values() for each in categories)]
        )
    if layout == "parts":
        parts = ((name, *entry) for name, entry in project.part_classes.items())
        return write_table([("partName", "partSemanticName", "partSemanticId"), *parts])
    classed = [each for each in categories if each.benchmark_class]
    ids = _class_ids(classed)
    objects = ((each.name, each.benchmark_class, ids[each.benchmark_class]) for each in classed)
    return write_table([("objectName", "objectSemanticName", "objectSemanticId"), *objects])


def numbered_classes(classes: list[tuple[str, int | None]]) -> dict[str, int]:
    """Each one's id. Those that were given none, or one that an earlier class has, get the next free ones."""
    ids: dict[str, int] = {}
    taken = set()
    for name, number in classes:
        if name and number is not None and name not in ids and number not in taken:
            ids[name] = number
            taken.add(number)
    for name in (name for name, _ in classes if name):
        ids.setdefault(name, max(ids.values(), default=0) + 1)
    return ids


def _part_class(row: Row) -> tuple[str, list[Any]]:
    name = tidy_name(row.cells["partName"])
    return name, [
        tidy_name(row.cells.get("partSemanticName") or name),
        _number(row.cells.get("partSemanticId", "")),
    ]


def _words(cell: str) -> list[str]:
    """A list with commas or semicolons, or else with spaces."""
    return [
        word for word in re.split(r"\s*[,;|\n]\s*" if re.search(r"[,;|\n]", cell) else r"\s+", cell) if word
    ]


def _amount(name: str, cell: str) -> float | None:
    """With a decimal point or comma. "1,200" could mean two things, so it is refused."""
    if not cell:
        return None
    least, most = PHYSICS[name]
    is_number = re.fullmatch(r"\+?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]{1,2})?", cell)
    if re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", cell):
        raise Refused(f'Write the {name} "{cell}" with a decimal point, or with no separator.')
    if not (is_number and least <= (value := float(cell.replace(",", "."))) <= most):
        raise Refused(f'The {name} "{cell[:40]}" must be a number from {least:g} to {most:g}.')
    return value


def substances_of(categories: Iterable[Category]) -> dict[str, Substance]:
    """By name, and by synonym."""
    named = {
        each: Substance(
            **{name: value for name in PHYSICS if (value := getattr(each, name)) is not None},
            has_legs="leg" in each.parts,
        )
        for each in categories
    }
    synonyms = {word: substance for each, substance in named.items() for word in each.synonyms}
    return synonyms | {each.name: substance for each, substance in named.items()}


def _number(cell: str) -> int | None:
    whole = re.fullmatch(r"\+?([0-9]{1,6})(?:[.,]0{1,2})?", cell)
    if cell and not whole:
        raise Refused(f'The id "{cell[:40]}" must be a whole number.')
    return int(whole[1]) if whole else None
