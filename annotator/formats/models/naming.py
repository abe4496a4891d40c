"""Labels from a file's own names."""

import re
from collections import defaultdict

from ..annotation import MAX_NUMBER, REMOVE, Label, parse_name

FULL_NAME = re.compile(r"([^.:]+\.[0-9]{1,6})(?::([^.:]+\.[0-9]{1,6}))?")  # as Joinery writes them
FILLER = re.compile(r"[_\-. ]+(link|body|mesh|geom|visual|grp)$")
NUMBER = re.compile(r"[_\-. ]*([0-9]+)$")


def category_and_number(name: str) -> tuple[str, int | None]:
    """Of a name such as "Wall0", "door_2_link" or "Cube.001"."""
    text = FILLER.sub("", name[:300].strip().lower())
    digits = NUMBER.search(text)
    category = parse_name(FILLER.sub("", NUMBER.sub("", text)).replace(".", "_") or "object")[0]
    return category, int(digits[1]) if digits and 0 < int(digits[1]) <= MAX_NUMBER else None


class Labels:
    """A growing list of labels, in which no two have the same full name."""

    def __init__(self) -> None:
        self.labels: list[Label] = []
        self._named: dict[tuple[int | None, str, int], int] = {}
        self._highest: dict[tuple[int | None, str], int] = defaultdict(int)

    def add(self, category: str, number: int | None, owner: int | None = None) -> int:
        category = "debris" if category == REMOVE and owner is not None else category
        if number is None or (owner, category, number) in self._named:
            number = self._highest[owner, category] + 1
        self._highest[owner, category] = max(self._highest[owner, category], number)
        self._named[owner, category, number] = len(self.labels)
        self.labels.append(Label(category, number, owner))
        return len(self.labels) - 1

    def named(self, full_name: str) -> int:
        """The label of this name, and its object, are added if they are new."""
        label = None
        for category, number in map(parse_name, full_name.split(":")[:2]):
            known = self._named.get((label, category, number or 0))
            label = self.add(category, number, label) if known is None else known
        assert label is not None
        return label
