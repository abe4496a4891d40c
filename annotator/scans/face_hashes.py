"""The numbers that stamps add up. The browser has the same in `scans/face-hashes.ts`."""

from collections.abc import Collection

import numpy as np


def face_hashes(count: int, refinements: Collection[np.ndarray] = ()) -> np.ndarray:
    """A hash of each face's number, modulo 2**32. `refinements` are those of a `State`, oldest first.

    Where a face has been split, its first piece makes up the difference, so that its pieces add up to its own
    hash. A stamp from before then still tells whether a label has been repainted.
    """
    hashes = _hashed(next((len(firsts) - 1 for firsts in refinements), count))
    for firsts in refinements:
        coarse, hashes = hashes, _hashed(firsts[-1])
        hashes[firsts[:-1]] += coarse - np.add.reduceat(hashes, firsts[:-1], dtype=np.uint32)
    return hashes


def _hashed(count: int) -> np.ndarray:
    mixed = np.arange(1, count + 1, dtype=np.uint32) * np.uint32(0x9E3779B1)
    return (mixed ^ mixed >> 15) * np.uint32(0x85EBCA6B)
