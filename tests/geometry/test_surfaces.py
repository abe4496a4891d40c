import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
import trimesh

from annotator.demo.kitchen import kitchen
from annotator.formats.bundle import Bundle
from annotator.formats.meshes.readers import read_mesh
from annotator.geometry import Mesh, segment
from annotator.geometry.mesh.frames import frame_matrix, guess_frame
from annotator.geometry.mesh.topology import components
from annotator.geometry.segmentation.flood_fill import crease_angles, flood, largest_pieces
from tests.harness.data import DATA, needs_data
from tests.harness.meshes import cuboid, join, sheet


@pytest.fixture(scope="module")
def room():
    return kitchen(voxel=0.035)[0]


def test_geometry_needs_no_django():
    code = "import sys, annotator.geometry; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_faces_are_neighbours_across_seams():
    mesh = cuboid((-1, -1, -1), (0, 0, 0))
    soup = Mesh(mesh.vertices[mesh.faces].reshape(-1, 3), np.arange(mesh.faces.size).reshape(-1, 3))
    expected = trimesh.Trimesh(mesh.vertices, mesh.faces).face_adjacency
    assert sorted(np.sort(soup.pairs).tolist()) == sorted(np.sort(expected).tolist())


def test_levels_nest_and_each_segment_is_connected(room):
    levels = segment(room)
    assert len(levels) == 5
    for fine, coarse in pairwise(levels):
        assert coarse.max() < fine.max() == len(np.unique(fine.astype(np.int64) << 32 | coarse)) - 1
    for level in levels:
        inner = room.pairs[level[room.pairs[:, 0]] == level[room.pairs[:, 1]]]
        assert components(inner, len(level)).max() == level.max()


def test_fine_segments_follow_colour_and_all_follow_creases():
    mesh = cuboid((0, 0, 0), (1, 1, 1), cells=40)
    sides, red = np.arange(len(mesh.faces)) // 3200, mesh.centroids @ (1, 0.6, 0.3) > 0.9
    levels = segment(mesh, np.where(red[:, None], (200, 40, 40), (40, 40, 200)).astype(np.uint8))
    assert len(np.unique(levels[1] * 2 + red)) == levels[1].max() + 1
    assert len(np.unique(levels[-1] * 6 + sides)) == levels[-1].max() + 1


@pytest.mark.parametrize("faces", [[[0, 1, 2]], [[0, 1, 2], [0, 0, 1], [0, 1, 2], [2, 1, 0], [0, 1, 3]]])
def test_odd_meshes_are_segmented(faces):
    assert all(len(level) == len(faces) for level in segment(Mesh(np.eye(4)[:, :3], faces)))


@pytest.mark.parametrize("cells", [1, 60])
def test_a_fill_stops_at_a_crease_and_at_a_gap(cells):
    mesh = join(cuboid((0, 0, 0), (1, 1, 1), cells), sheet((0, 2, 0), (0, 0, 1), (0, 1, 0)))
    side, creases = 2 * cells**2, crease_angles(mesh)
    middle = np.linalg.norm(mesh.centroids - (0, 0.5, 0.5), axis=1).argmin()
    assert flood(mesh, creases, middle, np.radians(30)).nonzero()[0].tolist() == list(range(side))
    assert flood(mesh, creases, middle, np.pi).nonzero()[0].tolist() == list(range(6 * side))


def test_a_fill_follows_a_curve_unless_it_is_to_stay_flat():
    ball = trimesh.creation.icosphere(3)
    mesh = Mesh(ball.vertices, ball.faces)
    assert flood(mesh, crease_angles(mesh), 0, 0.5).all()
    assert 0.04 < flood(mesh, crease_angles(mesh), 0, 0.5, flat=True).mean() < 0.1


def test_patches_come_largest_first():
    mesh = sheet((0, 0, 0), (1, 0, 0), (0, 1, 0))
    x = mesh.centroids[:, 0]
    large, small = largest_pieces(mesh, (x < 0.2) | (x > 0.5), 5)
    assert (large.area, small.area) == pytest.approx((0.5, 0.2))
    assert x[large.face] == pytest.approx(0.75, abs=0.05)


@pytest.mark.parametrize("frame", [("+z", 1), ("+y", 1), ("+z", 0.01), ("+y", 0.001)])
def test_up_and_unit_are_worked_out(room, frame):
    assert guess_frame(room.transformed(np.linalg.inv(frame_matrix(*frame)))) == frame


@needs_data
@pytest.mark.parametrize(
    ("name", "up"),
    [
        ("quest_living_room.ply", "+y"),
        ("quest_office_small.ply", "+y"),
        ("polycam_room.glb", "+y"),
        ("scene_00097_02/scene_00097_02.ply", "+z"),
    ],
)
def test_real_scans_stand_upright(name, up):
    assert guess_frame(read_mesh(Bundle.of_folder(DATA / "scans"), name).mesh) == (up, 1)
