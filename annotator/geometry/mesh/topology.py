"""Which faces touch which, in time linear in the mesh."""

import numpy as np
from numba import njit


def weld(vertices: np.ndarray) -> np.ndarray:
    """For each vertex, the first vertex at exactly the same position."""
    return _first_equal_rows((vertices + 0.0).view(np.uint64))  # adding zero turns -0.0 into 0.0


@njit(cache=True, nogil=True)
def _first_equal_rows(rows: np.ndarray) -> np.ndarray:
    """By a hash table with linear probing, which is faster than sorting the rows."""
    bits = 1
    while 1 << bits < 2 * len(rows):
        bits += 1
    table = np.full(1 << bits, -1, np.int32)
    first = np.empty(len(rows), np.int32)
    for i in range(len(rows)):
        mixed = np.uint64(0)
        for k in range(3):
            mixed = (mixed ^ rows[i, k]) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
        slot = np.int64(mixed >> np.uint64(64 - bits))
        while True:
            j = table[slot]
            if j < 0:
                table[slot] = first[i] = i
                break
            if rows[j, 0] == rows[i, 0] and rows[j, 1] == rows[i, 1] and rows[j, 2] == rows[i, 2]:
                first[i] = j
                break
            slot = (slot + 1) & ((1 << bits) - 1)
    return first


@njit(cache=True, nogil=True)
def face_pairs(faces: np.ndarray, vertex_count: int) -> np.ndarray:
    """Pairs of faces that share an edge. Where more than two share one, they form a chain."""
    # Each vertex heads a list of the edges whose lower end it is.
    head = np.full(vertex_count, -1, np.int32)
    following = np.empty(faces.size, np.int32)
    for edge in range(faces.size):
        low = min(faces[edge // 3, edge % 3], faces[edge // 3, (edge + 1) % 3])
        following[edge] = head[low]
        head[low] = edge

    pairs = np.empty((faces.size, 2), np.int32)
    count = 0
    seen_from = np.full(vertex_count, -1, np.int32)
    seen_face = np.empty(vertex_count, np.int32)
    for low in range(vertex_count):
        edge = head[low]
        while edge >= 0:
            face = edge // 3
            high = max(faces[face, edge % 3], faces[face, (edge + 1) % 3])
            if high != low and seen_from[high] == low and seen_face[high] != face:
                pairs[count, 0], pairs[count, 1] = face, seen_face[high]
                count += 1
            seen_from[high], seen_face[high] = low, face
            edge = following[edge]
    return pairs[:count].copy()


@njit(cache=True, nogil=True)
def neighbour_lists(pairs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Compressed sparse rows: the neighbours of node n are neighbours[starts[n]:starts[n + 1]]."""
    starts = np.zeros(count + 1, np.int32)
    for end in pairs.ravel():
        starts[end] += 1
    for i in range(count):
        starts[i + 1] += starts[i]
    neighbours = np.empty(pairs.size, np.int32)
    for i in range(len(pairs)):
        for side in range(2):
            starts[pairs[i, side]] -= 1
            neighbours[starts[pairs[i, side]]] = pairs[i, 1 - side]
    return starts, neighbours


@njit(cache=True, nogil=True, inline="always")
def find_root(parent: np.ndarray, node: int) -> int:
    """The find of union-find, with path halving."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@njit(cache=True, nogil=True)
def number_roots(parent: np.ndarray) -> np.ndarray:
    """The sets of a union-find forest, numbered from 0 in order of first appearance."""
    numbers = np.full(len(parent), -1, np.int32)
    count = 0
    for node in range(len(parent)):
        root = find_root(parent, node)
        if numbers[root] < 0:
            numbers[root] = count
            count += 1
        numbers[node] = numbers[root]
    return numbers


@njit(cache=True, nogil=True)
def components(pairs: np.ndarray, count: int) -> np.ndarray:
    """The number of the connected piece that each of `count` nodes lies in."""
    parent = np.arange(count, dtype=np.int32)
    for i in range(len(pairs)):
        a, b = find_root(parent, pairs[i, 0]), find_root(parent, pairs[i, 1])
        parent[max(a, b)] = min(a, b)
    return number_roots(parent)
