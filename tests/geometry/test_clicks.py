from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.formats.bundle import Bundle
from annotator.formats.meshes.readers import read_mesh
from annotator.geometry import ClickSelector, Mesh
from annotator.geometry.mesh.frames import frame_matrix
from annotator.geometry.registration.alignment import SampledScan
from annotator.geometry.registration.repeats import find_repeats
from annotator.geometry.segmentation.structure import find_structure
from tests.harness.clicking import casual_runs, clicking, spoilt_share
from tests.harness.data import DATA, needs_data
from tests.harness.kitchens import coarse_kitchen, face_near, iou
from tests.harness.meshes import cuboid, join, sheet
from tests.harness.real_furniture import furniture
from tests.harness.room import room


@cache
def selector():
    return ClickSelector(coarse_kitchen()[0])


@pytest.mark.parametrize("name", ["chair.2", "trash_can.1", "table.1", "floor.1", "picture.1", "wall.3"])
def test_a_few_clicks_choose_an_object(name):
    ious = clicking(selector(), coarse_kitchen()[1] == name)
    assert min(ious[2:5]) > 0.8


def test_casual_clicks_improve_a_choice_and_seldom_spoil_it():
    names = coarse_kitchen()[1]
    things = [names == name for name in ("chair.2", "trash_can.1", "table.1", "floor.1", "wall.3")]
    runs = casual_runs(selector(), things, each=4, most=5)
    assert np.mean(runs, axis=0)[2] > 0.85
    assert spoilt_share(runs) < 0.05


@needs_data
@pytest.mark.parametrize("name", ["cab_1r_1p", "mac_1r"])
def test_three_casual_clicks_choose_a_part_of_real_furniture(name):
    real = furniture(name)
    runs = casual_runs(
        ClickSelector(real.mesh, parts=True), [real.parts == each for each in real.joints], 4, 3
    )
    assert np.mean(runs, axis=0)[2] > 0.75


def test_clicks_choose_a_door_inside_its_cabinet():
    mesh, names, _ = coarse_kitchen()
    cabinet = np.char.startswith(names, "wall_cabinet.2")
    ious = clicking(
        ClickSelector(mesh.subset(cabinet), parts=True), names[cabinet] == "wall_cabinet.2:door.1"
    )
    assert ious[4] > 0.75


@given(st.dictionaries(st.integers(0, 80_000), st.booleans(), max_size=8), st.integers(-6, 6))
def test_every_click_is_honoured_and_taken_faces_are_never_chosen(clicks, grow):
    free = coarse_kitchen()[1] != "floor.1"
    inside, outside = ([face for face in clicks if clicks[face] == side] for side in (True, False))
    for chosen in (
        selector().select(inside, outside, free, grow),
        selector().follow([*clicks.items()], free, grow),
    ):
        assert (chosen[inside] == free[inside]).all()
        assert not chosen[outside].any()
        assert not chosen[~free].any()


def test_a_choice_does_not_depend_on_what_was_asked_before():
    mesh = coarse_kitchen()[0]
    seat, free = face_near(mesh, (1.55, 1.72, 0.47)), mesh.centroids[:, 2] < 0.6
    selector().select([seat])
    selector().select([seat], free=free, grow=-6)
    assert (selector().select([seat], free=free) == ClickSelector(mesh).select([seat], free=free)).all()


@needs_data
def test_a_real_lamp_finds_its_twin_in_other_light_and_shoes_find_nothing():
    mesh, objects = room()
    sampled, real = SampledScan(mesh), ClickSelector(mesh)
    (twin, *_), others = (
        find_repeats(sampled, real, (objects == each) * 1, objects == 0) for each in (9, 19)
    )
    assert np.linalg.norm(mesh.centroids[twin.faces].mean(axis=0) - (2.17, 1.79, 0.38)) < 0.1
    assert others == []


def test_growing_and_shrinking_change_the_size_of_the_choice():
    mesh, names, _ = coarse_kitchen()
    seat = face_near(mesh, (1.55, 1.72, 0.47))
    small, usual, large = (selector().select([seat], grow=grow) for grow in (-6, 0, 6))
    assert small.sum() < usual.sum() < large.sum()
    assert iou(mesh, usual, names == "chair.2") > 0.5


def test_the_border_follows_triangles_where_segments_straddle_it():
    flat = sheet((0, 0, 0), (1, 0, 0), (0, 1, 0), (60, 60))
    red = flat.centroids[:, 0] < 0.5
    columns = ((flat.centroids[:, 0] + 1 / 60) * 12).astype(int)  # every border is one square off
    segments = columns * 12 + (flat.centroids[:, 1] * 12).astype(int)
    colors = np.where(red[:, None], (200, 30, 30), (220, 220, 220)).astype(np.uint8)
    chosen = ClickSelector(flat, segments, colors).select(
        [face_near(flat, (0.2, 0.5, 0))], [face_near(flat, (0.8, 0.5, 0))]
    )
    assert (chosen == red).all()


@pytest.mark.parametrize(
    "mesh",
    [
        Mesh(np.eye(3), [[0, 1, 2]]),
        Mesh(np.zeros((3, 3)), [[0, 1, 2], [0, 1, 2]]),
        join(cuboid((0, 0, 0), (1, 1, 1), 1), cuboid((4e6, 0, 0), (4e6 + 1, 1, 1), 1)),
    ],
)
def test_odd_meshes_and_clicks(mesh):
    odd = ClickSelector(mesh)
    assert odd.select([0], [])[0]
    assert not odd.select([], [0]).any()
    with pytest.raises(ValueError, match="does not exist"):
        odd.select([len(mesh.faces)], [])


@needs_data
def test_a_click_anywhere_on_a_coarse_floor_takes_the_floor():
    surface = read_mesh(Bundle.of_folder(DATA / "scans"), "polycam_room.glb")
    mesh, colors = surface.mesh.transformed(frame_matrix("+y", 1)), surface.face_colors()
    floor = find_structure(mesh, None, colors).numbers == 0
    assert np.mean(casual_runs(ClickSelector(mesh, None, colors), [floor], each=6, most=1)) > 0.75
