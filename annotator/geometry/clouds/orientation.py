"""Winds a cloud's faces so that they look toward where the scanner was, which few files record.

1. Faces get votes. They come from the file's normals if those are consistent. Otherwise rays are cast from
   likely viewpoints: from the open space inside a room, or from all around anything smaller.
2. Neighbouring faces are joined into patches that are wound alike, the flattest joints first. Two patches
   with clear and contrary votes stay apart.
3. Each patch follows its votes.
"""

import numpy as np
from numba import njit

from ..mesh.rays import first_hits
from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh, unit

CANDIDATES, PROBES = 300, 48  # of viewpoints, and of the rays that test each
VIEWPOINTS, RAYS = 60, 1200
ENCLOSED = 0.8  # of the usual candidate's share of rays that hit something
CONSISTENT = 0.9  # the share of faces whose three normals must be on one side
CLEAR_VOTE = 3.0
FLAT = 0.94  # the cosine above which two faces are always wound alike


def oriented(mesh: Mesh, normals: np.ndarray | None, is_room: bool) -> Mesh:
    votes = _votes_of_normals(mesh, normals) if normals is not None else None
    if votes is None:
        votes = _votes_of_rays(mesh, is_room)
    first, second = mesh.pairs.T
    flatness = np.abs(np.einsum("ij,ij->i", mesh.normals[first], mesh.normals[second]))
    order = np.argsort((255 * (1 - flatness).clip(0) ** 0.5).astype(np.uint8), kind="stable")
    is_flipped = _flips(mesh.faces, mesh.pairs[order], flatness[order], votes)
    return Mesh(mesh.vertices, np.where(is_flipped[:, None], mesh.faces[:, ::-1], mesh.faces), mesh.colors)


def _votes_of_normals(mesh: Mesh, normals: np.ndarray) -> np.ndarray | None:
    facing = np.einsum("ijk,ik->ij", normals.astype(np.float32)[mesh.faces], mesh.normals)
    is_consistent = np.mean((facing > 0.2).all(axis=1) | (facing < -0.2).all(axis=1)) > CONSISTENT
    return facing.mean(axis=1, dtype=np.float64) if is_consistent else None


def _votes_of_rays(mesh: Mesh, is_room: bool) -> np.ndarray:
    random, everything = np.random.default_rng(0), np.ones(len(mesh.faces), bool)
    points, _ = sample(mesh, VIEWPOINTS * RAYS)
    points = random.permutation(points)
    low, high = np.quantile(points, (0.01, 0.99), axis=0)
    size = float(np.linalg.norm(high - low))
    if is_room:
        # Between two samples of the surface lies, mostly, the space that they enclose.
        places = (points[:CANDIDATES] + points[CANDIDATES : 2 * CANDIDATES]) / 2
        shares, _ = first_hits(
            mesh, everything, places[:, None], size * unit(random.normal(size=(PROBES, 3)))
        )
        enclosure, clearance = np.isfinite(shares).mean(axis=1), np.quantile(shares.clip(max=1), 0.1, axis=1)
        is_inside = enclosure >= ENCLOSED * np.median(enclosure)
        eyes = places[np.argsort(np.where(is_inside, -clearance, 0))[:VIEWPOINTS]]
    else:
        eyes = (low + high) / 2 + size * unit(random.normal(size=(VIEWPOINTS, 3)))
    directions = unit(points.reshape(VIEWPOINTS, RAYS, 3) - eyes[:, None])
    _, faces = first_hits(mesh, everything, eyes[:, None], 2 * size * directions)
    hit = faces >= 0
    facing = -np.einsum("ij,ij->i", directions[hit], mesh.normals[faces[hit]])
    return np.bincount(faces[hit], facing, len(mesh.faces)).astype(np.float64)


@njit(cache=True, nogil=True)
def _flips(faces: np.ndarray, pairs: np.ndarray, flatness: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Union-find, where each face also knows whether it is wound against its parent. `votes` is used up."""
    parents, against = np.arange(len(faces)), np.zeros(len(faces), np.bool_)
    sizes = np.ones(len(faces), np.int32)
    for n in range(len(pairs)):
        f, g = pairs[n, 0], pairs[n, 1]
        (a, f_against), (b, g_against) = _root(parents, against, f), _root(parents, against, g)
        if a == b:
            continue
        differ = f_against != g_against
        for i in range(3):
            for j in range(3):  # faces that are wound alike run along their shared edge in opposite ways
                if faces[f, i] == faces[g, j] and faces[f, (i + 1) % 3] == faces[g, (j + 1) % 3]:
                    differ = not differ
        a, b = (a, b) if sizes[a] >= sizes[b] else (b, a)
        joining = -votes[b] if differ else votes[b]
        is_contrary = votes[a] * joining < 0 and min(abs(votes[a]), abs(joining)) >= CLEAR_VOTE
        if flatness[n] > FLAT or not is_contrary:
            parents[b], against[b] = a, differ
            votes[a] += joining
            sizes[a] += sizes[b]
    is_flipped = np.empty(len(faces), np.bool_)
    for f in range(len(faces)):
        root, is_against = _root(parents, against, f)
        is_flipped[f] = is_against != (votes[root] < 0)
    return is_flipped


@njit(cache=True, nogil=True, inline="always")
def _root(parents: np.ndarray, against: np.ndarray, face: int) -> tuple[np.int64, bool]:
    root, is_against = np.int64(face), False
    while parents[root] != root:
        root, is_against = parents[root], is_against != against[root]
    return root, is_against
