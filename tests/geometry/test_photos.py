import cv2
import numpy as np
import pytest

from annotator.geometry.mesh.rays import cast
from annotator.geometry.photos.blanking import Blanker
from annotator.geometry.photos.ranking import best_photos, sharpness
from annotator.geometry.photos.rendering import render, visible_faces
from annotator.geometry.reconstruction.cameras import Camera
from annotator.geometry.registration.icp import rotation_about, shift_by
from tests.harness.meshes import cuboid, join, sheet

LENS, SIZE = np.array([[150, 0, 79.5], [0, 150, 59.5], [0, 0, 1]]), (160, 120)
WALL = sheet((-3, -3, 2), (0, 6, 0), (6, 0, 0), (30, 30))


def camera_at(*position, turn=0.0):
    return Camera(shift_by(np.array(position)) @ rotation_about(np.zeros(3), np.eye(3)[1], turn), LENS, SIZE)


def test_depth_is_that_of_rays_even_where_faces_reach_behind_the_camera():
    mesh = join(cuboid((-1, -0.4, -2), (1.2, 0.5, 3), cells=1), cuboid((0, 0, 1), (0.3, 0.3, 1.3)))
    camera = camera_at(0.1, 0.1, 0, turn=0.4)
    rows, columns = np.indices(SIZE[::-1])
    rays = np.dstack([columns, rows, np.ones_like(rows)]) @ (camera.pose[:3, :3] @ np.linalg.inv(LENS)).T
    view = render(mesh, camera)
    assert view.depth == pytest.approx(
        10 * cast(mesh, mesh.areas > 0, camera.pose[:3, 3], 10 * rays), rel=1e-4
    )
    from_face = camera.pose[:3, 3] + rays * view.depth[..., None] - mesh.centroids[view.faces]
    assert np.abs((from_face * mesh.normals[view.faces]).sum(axis=2)).max() < 1e-4


def test_what_only_the_sensor_saw_hides_the_mesh():
    camera, depth = camera_at(0, 0, 0), np.full((30, 40), 1.95, np.float32)
    depth[:, :10], depth[:, 30:] = 1, 0
    faces = visible_faces(WALL, camera, depth, camera.resized((40, 30)))
    assert (faces[:, :34] == -1).all()
    assert (faces[:, 40:] >= 0).all()


@pytest.mark.parametrize("place", [(0, 0), (1.1, 0), (0.47, 0.3)], ids=["middle", "outside", "hidden"])
def test_a_speck_is_blanked_even_if_the_true_pose_shows_it_and_the_stored_one_does_not(place):
    screen = sheet((0.22, -1, 1), (0, 2, 0), (0.2, 0, 0))
    speck = sheet((*place, 1.99), (0, 0.002, 0), (0.002, 0, 0), (1, 1))
    mesh, stored, true = join(speck, WALL, screen), camera_at(0, 0, 0), camera_at(-0.02, 0, 0, turn=0.034)
    (photo,) = Blanker(mesh, np.arange(len(mesh.faces)) < 2).blanked(stored, (np.ones(SIZE[::-1]), stored))
    column, row, _ = true.project(speck.centroids)[0].astype(int)
    assert photo[row, column] == 0
    assert photo.mean() > 0.97


def test_what_lies_behind_a_wall_blanks_nothing():
    mesh, camera = join(sheet((0, 0, 3), (0, 1, 0), (1, 0, 0), (1, 1)), WALL), camera_at(0, 0, 0)
    blanker = Blanker(mesh, np.arange(len(mesh.faces)) < 2)
    assert blanker.blanked(camera, (np.ones(SIZE[::-1]), camera))[0].all()


def test_near_sharp_photos_come_first_and_those_that_miss_the_thing_never():
    noise = np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    sharp, shaken = sharpness(noise), sharpness(cv2.blur(noise, (9, 1)))
    mesh = join(
        sheet((0, 0, 1.99), (0, 0.1, 0), (0.1, 0, 0), (1, 1)),
        WALL,
        sheet((0.3, -1, 1.5), (0, 2, 0), (1, 0, 0)),
    )
    far, near, hidden = camera_at(0, 0, 0.5), camera_at(0, 0, 1), camera_at(0.8, 0, 1, turn=-0.6)
    cameras = [far, camera_at(0, 0, 1, turn=3), near, hidden, near]
    found = best_photos(mesh, np.arange(2), cameras, np.array([sharp] * 4 + [shaken]), 6)
    assert [each.photo for each in found] == [2, 0, 4]
