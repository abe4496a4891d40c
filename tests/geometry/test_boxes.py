import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.geometry import Mesh, suggest_box
from annotator.geometry.boxes.fitting import Z, refit_box
from tests.harness.box_cases import room_cases
from tests.harness.data import needs_data
from tests.harness.furniture import FRONT, sideboard, turn
from tests.harness.meshes import cuboid, join, sheet

angles = st.floats(0, 2 * np.pi)


def everything(mesh):
    return np.ones(len(mesh.faces), bool)


@given(angles)
def test_an_upright_box_fits_a_turned_cuboid_despite_strays(angle):
    stray = sheet((3, 2, 2), (0.02, 0, 0), (0, 0.02, 0), (1, 1))
    mesh = join(cuboid((0, 0, 0), (1.2, 0.5, 0.8)), stray).transformed(turn(angle))
    box = suggest_box(mesh, everything(mesh))
    assert box.lengths == pytest.approx((1.2, 0.8, 0.5), abs=0.012)
    assert box.up == pytest.approx(Z)
    assert np.linalg.det(box.axes) == pytest.approx(1)


@given(angles, st.floats(0.2, 1.3))
def test_a_free_box_follows_a_tilt_and_an_aligned_one_does_not(angle, tilt):
    mesh = cuboid((0, 0, 0), (1.2, 0.5, 0.2)).transformed(turn(angle) @ turn(tilt, (1, 1, 0)))
    assert sorted(suggest_box(mesh, everything(mesh), "free").lengths) == pytest.approx(
        (0.2, 0.5, 1.2), abs=0.015
    )
    aligned = suggest_box(mesh, everything(mesh), "aligned")
    assert np.abs(aligned.axes).T @ aligned.lengths == pytest.approx(np.ptp(mesh.vertices, axis=0))


@given(angles)
def test_the_front_is_away_from_the_wall(angle):
    thing, room = cuboid((1, 3.5, 0), (1.5, 4, 0.5)), cuboid((0, 0, 0), (4, 4, 2.5))
    mesh = join(thing, Mesh(room.vertices, room.faces[:, ::-1])).transformed(turn(angle))
    box = suggest_box(mesh, np.arange(len(mesh.faces)) < len(thing.faces))
    assert box.front @ turn(angle)[:3, :3] @ FRONT > 0.99


@given(angles)
def test_the_front_is_away_from_a_backrest(angle):
    chair = join(cuboid((0, 0, 0), (0.45, 0.5, 0.45)), cuboid((0, 0.45, 0.45), (0.45, 0.5, 0.9)))
    mesh = chair.transformed(turn(angle))
    assert suggest_box(mesh, everything(mesh)).front @ turn(angle)[:3, :3] @ FRONT > 0.99


@given(angles)
def test_the_front_is_where_the_doors_are(angle):
    mesh, annotation = sideboard().build(turn(angle))
    box = suggest_box(mesh, everything(mesh), opening=annotation.face_labels > 0)
    assert box.front @ annotation.labels[0].box.front > 0.99


def test_a_refit_keeps_front_and_up():
    mesh = join(cuboid((0, 0, 0), (1, 1, 1)), cuboid((1, 0, 0), (3, 1, 1)))
    box = suggest_box(mesh, mesh.centroids[:, 0] < 1)
    again = refit_box(mesh, everything(mesh), box)
    assert (again.front.tolist(), again.up.tolist()) == (box.front.tolist(), box.up.tolist())
    assert again.center == pytest.approx((1.5, 0.5, 0.5))


@pytest.mark.parametrize("fit", ["upright", "free", "aligned"])
@pytest.mark.parametrize(
    "corners", [[[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 0, 0], [0, 0, 1], [0, 0, 2]], [[1, 1, 1]] * 3]
)
def test_one_triangle_has_a_box_even_with_no_area(corners, fit):
    assert suggest_box(Mesh(corners, [[0, 1, 2]]), [True], fit).fault() is None


def test_an_empty_or_misshapen_selection_is_refused():
    mesh = cuboid((0, 0, 0), (1, 1, 1))
    for selected in (~everything(mesh), [True]):
        with pytest.raises(ValueError, match="select"):
            suggest_box(mesh, selected)


@needs_data
def test_most_fronts_of_the_real_room_are_the_human_ones():
    right = [
        suggest_box(mesh, faces).front @ front > np.cos(np.radians(15))
        for _, mesh, faces, front in room_cases()
    ]
    assert np.mean(right) >= 0.7
