"""Label arrays, stored in chunks so that an edit costs what it touches."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from uuid import UUID

import numpy as np
from django.db.models import QuerySet

from annotator.core.prepared import prepared

from .models import Chunk, Document
from .runs import from_runs

CHUNK = 16_384
SLOT = np.dtype("<u2")  # 0 is unlabelled


def encode(values: np.ndarray) -> dict[str, bytes]:
    """A chunk's fields."""
    slots = np.flatnonzero(np.bincount(values)).astype(SLOT)
    return {"slots": slots.tobytes(), "data": zlib.compress(values.data, 1)}


def decode(data: bytes | memoryview) -> np.ndarray:
    return np.frombuffer(zlib.decompress(data), SLOT)


def assemble(chunks: Iterable[tuple[int, bytes | memoryview]], length: int) -> np.ndarray:
    values = np.zeros(-(-length // CHUNK) * CHUNK, SLOT)
    for number, data in chunks:
        values[number * CHUNK : (number + 1) * CHUNK] = decode(data)
    return values[:length]


class PackedArrays(Mapping[str, np.ndarray]):
    """Each is unpacked when it is asked for, since a manual has a whole page of pixels for every step."""

    def __init__(self, lengths: dict[str, int], chunks: dict[str, list]) -> None:
        self.lengths, self._chunks = lengths, chunks
        self._overlays: dict[str, list[tuple[np.ndarray, int]]] = defaultdict(list)

    def overlay(self, name: str, runs: list[int], slot: int) -> None:
        self._overlays[name].append((np.array(runs, np.int32), slot))

    def __getitem__(self, name: str) -> np.ndarray:
        values = assemble(self._chunks[name], self.lengths[name])
        for runs, slot in self._overlays.get(name, ()):
            values[from_runs(runs, len(values))] = slot
        return values

    def flatten(self) -> None:
        """Packs the overlays in, for a state that is read many times."""
        for name in list(self._overlays):
            values = _as_chunks(self[name])
            self._chunks[name] = [(number, encode(chunk)["data"]) for number, chunk in enumerate(values)]
            del self._overlays[name]

    def __contains__(self, name: object) -> bool:
        return name in self.lengths

    def __iter__(self) -> Iterator[str]:
        return iter(self.lengths)

    def __len__(self) -> int:
        return len(self.lengths)


def slots_in(chunks: QuerySet[Chunk]) -> set[int]:
    return set(np.frombuffer(b"".join(chunks.values_list("slots", flat=True)), SLOT).tolist())


def slots_elsewhere(document: Document) -> set[int]:
    """The labels that the document's siblings use."""
    return slots_in(Chunk.objects.filter(document__parent=document.root_id).exclude(document=document.id))


def renumber_slots(document: Document, new_slots: dict[int, int]) -> None:
    lookup = np.zeros(max(new_slots, default=0) + 1, SLOT)
    lookup[list(new_slots)] = list(new_slots.values())
    for pk, data in list(document.chunks.values_list("pk", "data")):
        Chunk.objects.filter(pk=pk).update(**encode(lookup[decode(data)]))


def repeat_elements(document: Document, times: np.ndarray) -> None:
    """In each of its arrays, element i becomes `times[i]` elements with its label."""
    for name in set(document.chunks.values_list("array", flat=True)):
        chunks = document.chunks.filter(array=name)
        values = assemble(chunks.values_list("number", "data"), len(times)).repeat(times)
        chunks.delete()
        Chunk.objects.bulk_create(
            Chunk(document=document, array=name, number=number, **encode(chunk))
            for number, chunk in enumerate(_as_chunks(values))
            if chunk.any()
        )


def _as_chunks(values: np.ndarray) -> np.ndarray:
    return np.pad(values, (0, -len(values) % CHUNK)).reshape(-1, CHUNK)


@prepared
def _chunks(document: UUID, array: str, numbers: list[int]) -> QuerySet:
    return Chunk.objects.filter(document=document, array=array, number__in=numbers).values_list(
        "number", "data"
    )


class ArrayDraft:
    """One array with unsaved changes. Indices given to it must rise."""

    def __init__(self, document_id: UUID, name: str) -> None:
        self._key = document_id, name
        self._owner = {"document_id": document_id, "array": name}
        self._before: dict[int, np.ndarray] = {}
        self._after: dict[int, np.ndarray] = {}
        self._directory: dict[int, np.ndarray] | None = None

    def read(self, indices: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [np.zeros(0, SLOT), *(chunk[offsets] for chunk, offsets in self._split(indices))]
        )

    def write(self, indices: np.ndarray, slot: int) -> None:
        for chunk, offsets in self._split(indices):
            chunk[offsets] = slot

    def find(self, slot: int) -> np.ndarray:
        if self._directory is None:
            rows = Chunk.objects.filter(**self._owner).values_list("number", "slots")
            self._directory = {number: np.frombuffer(slots, SLOT) for number, slots in rows}
        self._load([number for number, slots in self._directory.items() if slot in slots])
        found = (
            np.flatnonzero(self._after[number] == slot) + number * CHUNK for number in sorted(self._after)
        )
        return np.concatenate([np.zeros(0, np.int64), *found])

    def save(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Stores the changes, and returns the changed indices with their old and new slots."""
        changes = [(np.zeros(0, np.int64), np.zeros(0, SLOT), np.zeros(0, SLOT))]
        rows = []
        for number, after in sorted(self._after.items()):
            before = self._before[number]
            if len(changed := np.flatnonzero(before != after)):
                changes.append((changed + number * CHUNK, before[changed], after[changed]))
                rows.append(Chunk(**self._owner, number=number, **encode(after)))
        Chunk.objects.bulk_create(
            rows,
            update_conflicts=True,
            update_fields=["slots", "data"],
            unique_fields=["document", "array", "number"],
        )
        indices, old, new = map(np.concatenate, zip(*changes, strict=True))
        return indices, old, new

    def _load(self, numbers: list[int]) -> None:
        if missing := [number for number in numbers if number not in self._after]:
            stored = dict(_chunks(*self._key, missing))
            for number in missing:
                self._before[number] = decode(stored[number]) if number in stored else np.zeros(CHUNK, SLOT)
                self._after[number] = self._before[number].copy()

    def _split(self, indices: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        if len(indices):
            groups = np.split(indices, np.flatnonzero(np.diff(indices // CHUNK)) + 1)
            self._load([int(group[0]) // CHUNK for group in groups])
            for group in groups:
                yield self._after[int(group[0]) // CHUNK], group % CHUNK
