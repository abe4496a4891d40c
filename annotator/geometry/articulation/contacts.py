"""Which parts of an object touch, and the kinematic tree that follows from that.

`find_contacts` samples points on each part. The contact area with another part is the area whose points
have a neighbour there within `GAP`. `choose_bases` then builds the tree greedily, largest part first: each
part's base, its parent, is the eligible part that it touches most, or else the root.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import scipy

from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh

SAMPLES = 16_000  # for the whole object
GAP = 0.02  # metres; parts that are closer than this touch
CARRIER_RATIO = 1.1  # a fixed part rides only on the root, or on a part whose diagonal is this much longer


@dataclass(frozen=True)
class Contacts:
    centers: dict[int, np.ndarray]
    sizes: dict[int, float]  # diagonals
    touching: dict[tuple[int, int], float]  # the area of the first part that lies against the second


def find_contacts(mesh: Mesh, faces: Mapping[int, np.ndarray]) -> Contacts:
    """`faces` gives each part's face indices."""
    areas = {part: float(mesh.areas[listed].sum()) for part, listed in faces.items()}
    each_area = max(sum(areas.values()), 1e-12) / SAMPLES
    points = {part: sample(mesh, max(150, int(areas[part] / each_area)), faces[part])[0] for part in faces}
    trees = {part: scipy.spatial.KDTree(each, balanced_tree=False) for part, each in points.items()}
    gap = max(GAP, 1.2 * each_area**0.5)
    touching = {}
    for a, b in combinations(faces, 2):
        if (np.maximum(trees[a].mins - trees[b].maxes, trees[b].mins - trees[a].maxes) > gap).any():
            continue
        for part, other in ((a, b), (b, a)):
            near = np.isfinite(trees[other].query(points[part], distance_upper_bound=gap)[0])
            if near.any():
                touching[part, other] = float(near.mean()) * areas[part]
    return Contacts(
        {part: each.mean(axis=0) for part, each in points.items()},
        {part: float(np.linalg.norm(tree.maxes - tree.mins)) for part, tree in trees.items()},
        touching,
    )


def chain(index: int, bases: Mapping[int, int]) -> list[int]:
    """A part, its base, that one's base, and so on."""
    links = [index]
    while links[-1] in bases:
        links.append(bases[links[-1]])
    return links


def choose_bases(
    contacts: Contacts, root: int, moving: Collection[int], chosen: Mapping[int, int]
) -> dict[int, int]:
    """A base for each part, with no cycle. Those already `chosen` stay."""
    sizes, bases = contacts.sizes, dict(chosen)
    parts = sorted(sizes, key=lambda part: -sizes[part])
    if root not in sizes:  # all of the object is in parts, so the largest static one holds the others
        root = next((part for part in parts if part not in moving and part not in bases), root)

    def attach(part: int, candidates: Collection[int]) -> bool:
        free = [other for other in candidates if part not in chain(other, bases)]
        best = max(free, key=lambda other: contacts.touching.get((part, other), 0), default=None)
        if best is not None and (part, best) in contacts.touching:
            bases[part] = best
        return part in bases

    def is_static(part: int) -> bool:
        return not any(link in moving for link in chain(part, bases))

    # A handle rides on the larger thing that it touches most. A frame is larger than its door.
    for part in parts:
        if part not in (root, *moving, *bases):
            attach(
                part,
                [other for other in parts if other == root or sizes[other] > CARRIER_RATIO * sizes[part]],
            )
    waiting = [part for part in parts if part in moving and part not in (root, *bases)]
    waiting = [part for part in waiting if not attach(part, [other for other in parts if is_static(other)])]
    # A moving part that touches no static one hangs on another moving one, as in a folding door.
    for part in waiting:
        attach(part, [other for other in moving if other in bases and other not in waiting])
    for part in parts:
        if root in sizes and part not in bases and part not in chain(root, bases):
            bases[part] = root
    return bases
