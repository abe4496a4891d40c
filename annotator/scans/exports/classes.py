"""The benchmark classes that a project's categories belong to."""

from dataclasses import dataclass

from annotator.formats.datasets.multiscan import OBJECT_CLASSES
from annotator.projects.models import Category, Project
from annotator.projects.vocabulary import numbered_classes

STATIC = "static"


@dataclass(frozen=True)
class Classes:
    ids: dict[str, int]
    of_category: dict[str, str]
    architecture: frozenset[str] = frozenset()  # the categories that have a class but no instances

    @staticmethod
    def of_objects(project: Project) -> Classes:
        """A name that is no category counts as the one it is a synonym of, or else as in MultiScan."""
        categories = list(project.categories.order_by("id"))
        ids = numbered_classes([(each.benchmark_class, each.benchmark_id) for each in categories])
        meant: dict[str, Category] = {each.name: each for each in categories}
        for category in categories:
            for synonym in category.synonyms:
                meant.setdefault(synonym, category)
        for category in categories:
            for name in OBJECT_CLASSES.get(category.benchmark_class, ()):
                meant.setdefault(name, category)
        return Classes(
            ids,
            {name: each.benchmark_class for name, each in meant.items() if each.benchmark_class},
            frozenset(
                name for name, each in meant.items() if each.mobility == Category.Mobility.ARCHITECTURE
            ),
        )

    @staticmethod
    def of_parts(project: Project) -> Classes:
        ids = numbered_classes([(STATIC, 1), *project.part_classes.values()])
        return Classes(ids, {part: name for part, (name, _) in project.part_classes.items()})

    def meant_by(self, given: str | int | None) -> str | None:
        """By a class, its id, or a category that belongs to it."""
        if isinstance(given, int):
            return next((name for name, number in self.ids.items() if number == given), None)
        name = "_".join((given or "").lower().split())
        return name if name in self.ids else self.of_category.get(name)
