import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from annotator.geometry import Mesh
from annotator.geometry.reconstruction import atlas
from annotator.geometry.reconstruction.cameras import Camera, key_frames, tracked
from annotator.geometry.reconstruction.simplification import simplified
from annotator.geometry.reconstruction.upright import upright_transform
from annotator.geometry.reconstruction.view_selection import choose_views
from tests.harness.captures import BOX, drawn_shots
from tests.harness.meshes import cuboid, join, sheet


def walk(count, step):
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, 0, 3] = step * np.arange(count)
    return poses


def test_lost_poses_are_told_from_a_world_that_starts_at_the_first_camera():
    poses = walk(8, 0.1)
    poses[2], poses[3], poses[4], poses[5, :3, :3] = -np.inf, 0, np.eye(4), 2 * np.eye(3)
    assert tracked(poses).tolist() == [True, True, False, False, False, False, True, True]
    assert tracked(walk(3, 0)).all()
    poses = walk(5, 0.1)
    poses[1:, 1, 3] = 2
    assert tracked(poses).tolist() == [False, True, True, True, True]


@pytest.mark.parametrize("reference", [0, 3, 7])
def test_poses_may_be_relative_to_any_camera_however_far_apart_they_are(reference):
    poses = drawn_shots().poses
    assert tracked((np.linalg.inv(poses[reference]) @ poses).round(7)).all()


@pytest.mark.parametrize("step", [0, 0.004, 0.3])
def test_key_frames_are_bounded_and_span_the_capture(step):
    chosen = key_frames(walk(15_000, step), 0.02, 300)
    assert 250 < len(chosen) <= 300
    assert 0 < np.diff(chosen).min() <= np.diff(chosen).max() < 110


def test_simplifying_keeps_a_closed_surface_closed_and_in_place():
    import trimesh

    ball = trimesh.creation.icosphere(5)
    thinned = simplified(Mesh(ball.vertices, ball.faces), 0.045)
    checked = trimesh.Trimesh(thinned.vertices, thinned.faces, process=False)
    assert len(thinned.faces) < 0.4 * len(ball.faces)
    assert checked.is_volume
    assert checked.euler_number == 2
    assert np.linalg.norm(thinned.vertices, axis=1) == pytest.approx(1, abs=0.005)
    assert (np.sum(thinned.normals * thinned.centroids, axis=1) > 0.8).all()


@settings(max_examples=12)
@given(st.integers(0, 10_000), st.booleans())
def test_a_room_stands_upright_and_square_from_any_world(seed, portrait):
    room = join(
        sheet((-1, -1, 0), (2, 0, 0), (0, 2, 0)), sheet((-1, 1, 0), (2, 0, 0), (0, 0, 2)), cuboid(*BOX)
    )
    world = np.eye(4)
    world[:3, :3], world[:3, 3] = Rotation.random(rng=seed).as_matrix(), (40, -7, 3)
    back = upright_transform(room.transformed(world), world @ drawn_shots(8, portrait).poses, None) @ world
    assert back[2] == pytest.approx([0, 0, 1, 0], abs=0.01)
    assert np.abs(back[:2, :2]).max(axis=1) == pytest.approx(1, abs=1e-3)


def from_above(x):
    pose = np.diag([1.0, -1, -1, 1])
    pose[:3, 3] = x, 0.5, 1
    return Camera(pose, np.array([[100, 0, 79.5], [0, 100, 59.5], [0, 0, 1]]), (160, 120))


def floor(left, width, height=0.0):
    import trimesh

    plain = sheet((left, 0, height), (width, 0, 0), (0, 1, 0))
    return Mesh(*trimesh.remesh.subdivide(*trimesh.remesh.subdivide(plain.vertices, plain.faces)))


def test_a_face_takes_no_texture_from_a_view_in_which_it_is_hidden():
    mesh = join(floor(0, 1), floor(0.45, 0.1, 0.5))
    views = choose_views(mesh, [from_above(0.5), from_above(1.1)])
    x, _, z = mesh.centroids.T
    assert (views[(np.abs(x - 0.5) < 0.08) & (z == 0)] == 1).all()
    assert (views[x < 0.25] == 0).all()


def test_exposures_are_evened_out_over_several_pages_and_nothing_else_of_a_photo_stays(monkeypatch):
    monkeypatch.setattr(atlas, "SIDE", 128)
    mesh = floor(0, 2)
    mesh = mesh.subset(np.abs(mesh.centroids[:, :2] - 0.5).max(axis=1) > 0.2)
    made = atlas.Atlas(mesh, [from_above(0.5), from_above(1.5)], (mesh.centroids[:, 0] > 1).astype(int))
    dark = np.full((120, 160, 3), 100, np.uint8)
    dark[50:70, 70:90] = 255  # seen through the hole
    made.paste(0, dark)
    made.paste(1, np.full((120, 160, 3), 130, np.uint8))
    pictures, (pages, uv) = list(made.pages()), made.layout()
    assert len(pictures) == 2
    assert max(each.max() for each in pictures) <= 131

    def colour(face):
        (u, v), picture = uv[face].mean(axis=0), pictures[pages[face]]
        return int(picture[int((1 - v) * picture.shape[0]), int(u * picture.shape[1]), 0])

    seam = [colour(face) for face in np.flatnonzero(np.abs(mesh.centroids[:, 0] - 1) < 0.04)]
    assert 110 <= min(seam) <= max(seam) <= 120
