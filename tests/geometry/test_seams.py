"""Seams that exist only in the texture, and small things that have little more than a colour."""

import numpy as np
import pytest

from annotator.geometry import ClickSelector, Mesh, segment
from annotator.geometry.mesh.appearance import interpolate
from annotator.geometry.segmentation.flood_fill import crease_angles, flood
from annotator.geometry.segmentation.seams import seam_strengths
from annotator.geometry.segmentation.superpixels import most_common
from tests.harness.clicking import casual_runs
from tests.harness.data import needs_data
from tests.harness.kitchens import face_near, iou
from tests.harness.meshes import sheet
from tests.harness.real_fronts import REAL_OBJECTS
from tests.harness.room import ious, room, with_plates

FLAT = sheet((0, 0, 0), (1.2, 0, 0), (0, 0, 0.8), (24, 16))
FRONT = Mesh(
    FLAT.vertices + np.random.default_rng(0).normal(0, 0.004, FLAT.vertices.shape) * (1, 0.1, 1), FLAT.faces
)
X, _, HEIGHT = FRONT.centroids.T
PANELS = np.where(X < 0.61, 0, 1 + (HEIGHT > 0.405))  # a door, and two drawers to its right


def painted(shade):
    def colors_at(faces, weights):
        x, _, z = interpolate(FRONT.vertices[FRONT.faces[faces]], weights).T
        return shade(x, z)[:, None].repeat(3, axis=1).astype(np.uint8)

    return colors_at


def cabinet(x, z):
    """The upright seam wavers, and is missing for 15 cm. The light falls off to the right."""
    upright = (np.abs(x - 0.61 - 0.003 * np.sin(20 * z)) < 0.003) & ((z < 0.55) | (z > 0.7))
    level = (np.abs(z - 0.405) < 0.002) & (x > 0.61)
    return (220 - 50 * x) * np.where(upright | level, 0.5, 1)


def filled(mesh, seams, seed, degrees=30):
    return flood(mesh, crease_angles(mesh), seed, np.radians(degrees), True, seams)


@pytest.mark.parametrize("point", [(0.2, 0, 0.6), (0.9, 0, 0.1), (1.1, 0, 0.7)])
def test_a_fill_stops_at_a_broken_seam_unless_its_angle_is_wide(point):
    seams, seed = seam_strengths(FRONT, painted(cabinet)), face_near(FRONT, point)
    assert iou(FRONT, filled(FRONT, seams, seed), PANELS[seed] == PANELS) > 0.93
    assert filled(FRONT, seams, seed, 45).all()


@pytest.mark.parametrize(
    "shade",
    [
        lambda x, z: np.where(x < 0.61, 220, 90),
        lambda x, z: 150 + 30 * np.sin(400 * x + 3 * np.sin(9 * z)),
        lambda x, z: np.random.default_rng(0).uniform(80, 200, len(x)),
        lambda x, z: np.where((np.abs(x - 0.6) < 0.1) & (np.abs(z - 0.4) < 0.005), 30, 200),
    ],
    ids=["shadow", "wood", "carpet", "handle"],
)
def test_other_marks_do_not_stop_a_fill(shade):
    assert filled(FRONT, seam_strengths(FRONT, painted(shade)), 100).all()


def test_a_floor_is_filled_across_its_tiles():
    floor = Mesh(FRONT.vertices[:, [0, 2, 1]], FRONT.faces)
    assert filled(floor, seam_strengths(floor, painted(cabinet)), 100).all()


def test_segments_end_at_seams():
    def purity(level):
        return np.mean(most_common(level, PANELS, FRONT.areas, level.max() + 1)[level] == PANELS)

    assert purity(segment(FRONT)[-1]) < 0.96 < 0.98 < purity(segment(FRONT, None, painted(cabinet))[-1])


def test_one_click_anywhere_on_a_closed_front_takes_it():
    selector = ClickSelector(FRONT, parts=True, colors_at=painted(cabinet))
    runs = casual_runs(selector, [each == PANELS for each in range(3)], each=3, most=3)
    assert np.min(runs) > 0.85


def test_a_click_on_a_handle_takes_that_away_and_keeps_the_door():
    flat = sheet((0, 0, 0), (1.2, 0, 0), (0, 0, 0.8), (120, 80))
    x, _, z = flat.vertices.T
    bar = (np.abs(x - 0.5) < 0.015) & (np.abs(z - 0.4) < 0.1)
    mesh = Mesh(
        flat.vertices - np.outer(bar, (0, 0.03, 0)),
        flat.faces,
        np.full((len(x), 3), 220) - 120 * (np.abs(x - 0.61) < 0.001)[:, None],
    )
    door, handle = mesh.centroids[:, 0] < 0.61, bar[mesh.faces].all(axis=1)
    chosen = ClickSelector(mesh, parts=True).select(
        [face_near(mesh, (0.2, 0, 0.2))], np.flatnonzero(handle)[:1]
    )
    assert not chosen[handle].any()
    assert iou(mesh, chosen, door) > 0.9


@needs_data
def test_a_fill_takes_one_panel_of_a_real_wall():
    wall = next(each for each in REAL_OBJECTS if each.name == "panelled wall")
    mesh = wall.surface.mesh
    seams = seam_strengths(mesh, wall.surface.colors_at)
    for panel in (wall.faces(part.region) for part in wall.parts):
        assert (
            iou(mesh, filled(mesh, seams, face_near(mesh, mesh.centroids[panel].mean(axis=0))), panel) > 0.85
        )


@needs_data
def test_sockets_survive_in_the_second_level():
    mesh, labels = with_plates(*room(), count=30, seed=100)
    level = segment(mesh)[1]
    found = ious(mesh, most_common(level, labels, mesh.areas, level.max() + 1)[level], labels)
    assert np.mean(found[-30:] > 0.4) >= 0.75
