import numpy as np
import pytest
import trimesh

from annotator.geometry import Mesh
from annotator.geometry.mesh.subdivision import TooManyFaces, edge_lengths, subdivide


def lumpy_ball(seed):
    ball, random = trimesh.creation.icosphere(1), np.random.default_rng(seed)
    return Mesh(ball.vertices * random.uniform(0.3, 1.5, (len(ball.vertices), 1)), ball.faces)


@pytest.mark.parametrize("seed", range(6))
def test_a_closed_surface_stays_closed_and_the_same_even_if_its_faces_share_no_vertex(seed):
    mesh, random = lumpy_ball(seed), np.random.default_rng(seed)
    if seed % 2:
        mesh = Mesh(mesh.vertices[mesh.faces.ravel()], np.arange(mesh.faces.size).reshape(-1, 3))
    chosen = random.random(len(mesh.faces)) < (0.3 if seed > 1 else 1)
    fine = subdivide(mesh, 0.15, 10**6, chosen)
    assert edge_lengths(fine.vertices, fine.faces)[chosen[fine.sources]].max() <= 0.15
    assert np.bincount(fine.sources, fine.mesh.areas) == pytest.approx(mesh.areas, rel=1e-4)
    assert fine.mesh.normals == pytest.approx(mesh.normals[fine.sources], abs=1e-3)
    assert fine.at_corners(mesh.vertices[mesh.faces]) == pytest.approx(fine.vertices[fine.faces], abs=1e-5)
    assert trimesh.Trimesh(fine.vertices, fine.faces).is_watertight


def test_it_stops_at_the_limit():
    with pytest.raises(TooManyFaces):
        subdivide(lumpy_ball(0), 0.15, 3000)
