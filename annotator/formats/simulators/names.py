"""Names that every simulator accepts, from whatever people typed."""

import re
import unicodedata
from itertools import count

LONGEST = 100  # bytes


class Names:
    """Gives each name out once, also where a file system ignores case."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._identifiers: set[str] = set()

    def name(self, text: str) -> str:
        """For XML and for file names. It keeps letters of any script."""
        return _unique(re.sub(r"[^\w-]", "_", text), self._names)

    def identifier(self, text: str) -> str:
        """For USD's prims, and for mesh files, which Isaac Lab's converters name prims after."""
        plain = "".join(
            each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each)
        )
        return _unique(re.sub(r"[^A-Za-z0-9]+", "_", plain).strip("_"), self._identifiers)


def _unique(stem: str, taken: set[str]) -> str:
    stem = stem if stem[:1].isalpha() else f"object_{stem}"
    stem = stem if len(stem.encode()) <= LONGEST else f"{stem[:16]}_{stem[-8:]}"
    name = next(each for n in count(1) if (each := stem if n == 1 else f"{stem}_{n}").lower() not in taken)
    taken.add(name.lower())
    return name
