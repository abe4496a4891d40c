import numpy as np
import pytest
import trimesh

from annotator.demo.cabinets import phone_kitchen, random_cabinet
from annotator.geometry import Mesh, suggest_joints
from annotator.geometry.parts.finding import PartFinder, find_parts
from tests.harness.articulated import is_right
from tests.harness.data import needs_data
from tests.harness.furniture import Furniture
from tests.harness.joint_cases import real_cases
from tests.harness.meshes import cuboid
from tests.harness.panel_cases import f1, furniture_cases, generated_cases, room_cases


def counts_on(cases):
    return sum(case.counts(case.found()) for case in cases)


def test_the_fronts_of_generated_cabinets_are_found():
    assert f1(counts_on(generated_cases(range(12)))) > 0.7


def test_a_cabinet_has_the_same_parts_at_any_heading():
    surface = random_cabinet(3, "chest", edge=0.03).surface
    everything, cos, sin = np.ones(len(surface.mesh.faces), bool), np.cos(2.1), np.sin(2.1)
    pose = np.array([[cos, -sin, 0, 4], [sin, cos, 0, -7], [0, 0, 1, 0], [0, 0, 0, 1]])
    here, there = (
        find_parts(mesh, everything, surface.colors_at)
        for mesh in (surface.mesh, surface.mesh.transformed(pose))
    )
    assert len(here) == len(there) > 1
    for one in here:
        other = max(there, key=lambda each: len(np.intersect1d(one.faces, each.faces)))
        assert len(np.intersect1d(one.faces, other.faces)) > 0.85 * len(np.union1d(one.faces, other.faces))
        assert is_right(other.joint, one.joint.transformed(pose), 0.5)


@pytest.mark.parametrize("seed", range(3))
def test_the_front_is_the_side_with_no_scanned_back(seed):
    surface, units = phone_kitchen(seed)
    for _, faces in units:
        selected = np.isin(np.arange(len(surface.mesh.faces)), faces)
        assert PartFinder(surface.mesh, selected, kinds=["translation"]).directions[0][1] < -0.9


@pytest.mark.parametrize(
    "mesh",
    [
        Mesh(np.eye(3), [[0, 1, 2]]),
        Mesh(np.zeros((3, 3)), [[0, 1, 2]]),
        Mesh([[0, 0, 0], [1, 0, 0], [2, 0, 0]], [[0, 1, 2]]),
        cuboid((0, 0, 0), (0.002, 0.002, 0.002)),
        cuboid((0, 0, 0), (900, 300, 2000)),
    ],
    ids=["triangle", "point", "line", "crumb", "millimetres"],
)
def test_odd_things_have_at_most_one_part(mesh):
    assert len(find_parts(mesh, np.ones(len(mesh.faces), bool))) <= 1


@needs_data
def test_the_panels_and_open_doors_of_real_scans_are_found():
    assert f1(counts_on(each for each in room_cases() if each.name in ("closet", "panelled wall"))) > 0.7
    assert counts_on(furniture_cases())[3] >= 3


@needs_data
def test_real_parts_get_their_joints_first():
    right = [
        is_right(suggest_joints(case.mesh, case.moving, case.base)[0], case.truth, case.diagonal, 20)
        for case in real_cases()
    ]
    assert np.mean(right) >= 0.85


def test_a_door_that_stands_open_has_its_handle():
    made = Furniture(0.5)
    made.door((0, 0.5), (0, 0.9), "left", 1.2)
    mesh, annotation = made.build()
    finer = trimesh.remesh.subdivide_to_size(mesh.vertices, mesh.faces, 0.03, return_index=True)
    mesh, labels = Mesh(*finer[:2]), annotation.face_labels[finer[2]]
    door = next(PartFinder(mesh, labels >= 0).open_parts())
    assert np.isin(np.flatnonzero(labels == 2), door.handle).mean() > 0.8
    assert np.isin(np.flatnonzero(labels == 1), door.faces).mean() > 0.9
    assert mesh.areas[door.handle].sum() < 2 * mesh.areas[labels == 2].sum()
