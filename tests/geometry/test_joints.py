from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.geometry import Joint, Mesh, suggest_joints
from annotator.geometry.articulation.contacts import chain, choose_bases, find_contacts
from annotator.geometry.articulation.copies import copy_joint
from annotator.geometry.articulation.panels import Setting
from annotator.geometry.articulation.sweeps import find_hits
from annotator.geometry.boxes.fitting import Z
from annotator.geometry.mesh.rays import cast, faces_near
from annotator.geometry.mesh.triangles import transform_points
from tests.harness.articulated import is_right
from tests.harness.data import needs_data
from tests.harness.furniture import QUARTER, Furniture, sideboard, turn
from tests.harness.joint_cases import as_scanned, kitchen_cases, model_cases
from tests.harness.meshes import cuboid, sheet

angles = st.floats(0, 2 * np.pi)
few = settings(max_examples=6)


def setting_of(mesh, annotation, part):
    riders = [i for i, each in enumerate(annotation.labels) if each.base == part and not each.joint]
    base = annotation.labels[part].base or 0
    return Setting(mesh, annotation.faces_of([part, *riders]), annotation.faces_of([base]))


def assert_moves_alike(found, truth, points, within=0.05):
    """Closed, and a little way open."""
    assert found.kind == truth.kind
    for way in (0, 0.3):
        a, b = (transform_points(each.motion(each.closed + way), points) for each in (found, truth))
        assert np.linalg.norm(a - b, axis=1).max() < within


def assert_first_is_right(mesh, annotation):
    for part, label in enumerate(annotation.labels):
        if label.joint:
            setting = setting_of(mesh, annotation, part)
            found = suggest_joints(mesh, setting.moving, setting.base)
            assert all(each.fault() is None for each in found)
            assert_moves_alike(found[0], label.joint, setting.points)


@few
@given(angles)
@pytest.mark.parametrize("hinge", ["left", "right", "top", "bottom"])
def test_a_door_is_hinged_opposite_its_handle(hinge, angle):
    made = Furniture(0.6, 0.6)
    made.door((0, 0.6), (0, 0.6), hinge)
    assert_first_is_right(*made.build(turn(angle)))


@few
@given(angles, st.floats(0.4, 1.9), st.floats(0.1, 0.3))
def test_parts_that_were_scanned_open_close_where_they_belong(angle, door_state, drawer_state):
    assert_first_is_right(*sideboard(door_state, drawer_state).build(turn(angle)))


@pytest.mark.parametrize(("hinge", "state"), [("bottom", 0.7), ("bottom", QUARTER), ("top", 1.1)])
def test_a_flap_that_was_scanned_open(hinge, state):
    made = Furniture(0.6, 0.7)
    made.door((0, 0.6), (0, 0.7), hinge, state)
    assert_first_is_right(*made.build(turn(1)))


def test_fifteen_doors_seen_only_from_outside():
    made = Furniture(1.5, 1.5, 0.15)
    for column in range(5):
        for row in range(3):
            made.door(
                (0.3 * column, 0.3 * column + 0.3),
                (0.5 * row, 0.5 * row + 0.5),
                ("left", "right")[column % 2],
            )
    mesh, annotation = made.build(turn(2))
    skin, face_labels = as_scanned(mesh, annotation.face_labels)
    assert_first_is_right(skin, replace(annotation, face_labels=face_labels))


def test_a_sliding_door_passes_its_twin():
    made = Furniture(1.6, 2.0)
    door = made.part("door", Joint("translation", np.zeros(3), np.array([1.0, 0, 0]), (0, 0.7)))
    made.solid(door, (0.02, 0.0, 0.02), (0.82, 0.02, 1.98))
    made.solid(made.part("door"), (0.78, 0.03, 0.02), (1.58, 0.05, 1.98))
    assert_first_is_right(*made.build(turn(4)))


def test_a_lid_is_hinged_opposite_its_handle():
    made = Furniture(0.8, 0.4)
    lid = made.part("lid", Joint("rotation", np.array([0, 0.5, 0.425]), np.array([-1.0, 0, 0]), (0, 1)))
    made.solid(lid, (0, 0, 0.402), (0.8, 0.5, 0.425))
    made.solid(lid, (0.35, 0.03, 0.425), (0.45, 0.05, 0.45))
    assert_first_is_right(*made.build(turn(5)))


def test_a_name_settles_what_the_shape_leaves_open():
    made = Furniture(0.5, 0.45)
    made.door((0, 0.5), (0, 0.45), "left", handle=False)
    mesh, annotation = made.build()
    for kind in ("rotation", "translation"):
        assert (
            suggest_joints(mesh, annotation.face_labels == 1, annotation.face_labels == 0, kind)[0].kind
            == kind
        )


@given(st.integers(0, 10_000), st.sampled_from([1e-3, 1, 1e3]), st.booleans())
def test_any_few_triangles_give_sound_joints(seed, scale, flat):
    random = np.random.default_rng(seed)
    mesh = Mesh(random.integers(0, 3, (6, 3)) * scale * (1, 1, not flat), random.integers(0, 6, (4, 3)))
    found = suggest_joints(mesh, np.arange(4) <= seed % 4, random.random(4) < 0.6)
    assert found
    assert all(
        each.fault() is None and np.isfinite([*each.origin, *each.axis, *each.limits]).all() for each in found
    )


def test_the_scanned_kitchen_closed_and_open():
    for case in kitchen_cases():
        found = suggest_joints(case.mesh, case.moving, case.base)[0]
        assert_moves_alike(found, case.truth, case.mesh.centroids[case.moving], within=0.06)


@needs_data
def test_most_first_suggestions_on_the_cad_models_are_right():
    cases = list(model_cases(scanned=False))[::2]
    right = [is_right(suggest_joints(c.mesh, c.moving, c.base)[0], c.truth, c.diagonal) for c in cases]
    assert np.mean(right) >= 0.8


def test_a_hit_is_found_where_the_part_meets_its_base():
    made = sideboard()
    made.solid(0, (-0.3, -0.4, 0), (0.1, -0.3, 0.6))
    mesh, annotation = made.build()
    (hit,) = find_hits(setting_of(mesh, annotation, 1), annotation.labels[1].joint)
    assert 1.05 < hit.value < 1.3
    assert (hit.points[:, 1] < -0.29).all()
    assert find_hits(setting_of(mesh, annotation, 3), annotation.labels[3].joint) == []
    inward = replace(annotation.labels[5].joint, axis=np.array([0, 1.0, 0]))
    assert find_hits(setting_of(mesh, annotation, 5), inward)[0].value < 0.03


@few
@given(angles, st.sampled_from([0, 1.0]), st.sampled_from([0, 0.2]))
def test_copying_and_mirroring(angle, door_state, drawer_state):
    mesh, annotation = sideboard(door_state, drawer_state).build(turn(angle))
    for source, target, mirror in ((1, 3, True), (5, 7, False), (7, 5, False)):
        own, other = (setting_of(mesh, annotation, part) for part in (source, target))
        copy = copy_joint(annotation.labels[source].joint, own.panel.box, other.panel.box, mirror)
        assert_moves_alike(copy, annotation.labels[target].joint, other.points, within=0.02)


def contacts_of(mesh, annotation):
    return find_contacts(
        mesh, {i: np.flatnonzero(annotation.face_labels == i) for i in set(annotation.face_labels.tolist())}
    )


def test_handles_ride_on_their_doors_and_doors_on_the_carcass():
    contacts = contacts_of(*sideboard().build())
    assert choose_bases(contacts, 0, [1, 3, 5, 7], {}) == {1: 0, 3: 0, 5: 0, 7: 0, 2: 1, 4: 3, 6: 5, 8: 7}
    assert (1, 3) in contacts.touching
    assert (2, 0) not in contacts.touching


def test_a_leaf_that_touches_only_another_leaf_hangs_on_it():
    made = Furniture()
    first, second = made.part("door"), made.part("door")
    made.solid(first, (0, -0.5, 0.1), (0.02, 0, 0.8))
    made.solid(second, (0, -1, 0.1), (0.02, -0.5, 0.8))
    assert choose_bases(contacts_of(*made.build()), 0, [first, second], {}) == {first: 0, second: first}


@given(st.sets(st.integers(1, 8)), st.integers(0, 8), st.integers(0, 8))
def test_bases_never_form_a_cycle(moving, part, base):
    chosen = {part: base} if part != base else {}
    bases = choose_bases(SIDEBOARD, 0, moving, chosen)
    assert bases.items() >= chosen.items()
    assert len({chain(each, bases)[-1] for each in range(9)}) == 1


SIDEBOARD = contacts_of(*sideboard().build())


@given(st.integers(0, 10_000))
def test_a_ray_from_inside_a_cube_meets_its_side(seed):
    mesh, steps = cuboid((-1, -1, -1), (1, 1, 1), 5), np.random.default_rng(seed).normal(size=(20, 3))
    wanted = 1 / np.abs(steps).max(axis=1)
    assert cast(mesh, mesh.areas > 0, np.zeros(3), steps) == pytest.approx(
        np.where(wanted <= 1, wanted, np.inf)
    )
    assert np.isinf(cast(mesh, mesh.centroids[:, 2] < 0.9, np.zeros(3), 2 * Z))
    on_top = np.where((wanted <= 1) & (np.abs(steps).max(axis=1) == steps[:, 2]), wanted, np.inf)
    assert cast(mesh, mesh.normals[:, 2] > 0.9, np.zeros(3), steps) == pytest.approx(on_top)


@given(st.integers(0, 10_000), st.sampled_from([1, 20]))
def test_the_faces_near_a_point_hold_all_within_reach_and_few_others(seed, cells):
    mesh, point = (
        sheet((0, 0, 0), (1, 0, 0), (0, 1, 0), (cells, cells)),
        np.random.default_rng(seed).random(3) / 2,
    )
    near = faces_near(mesh, point[None], 0.2)
    assert set(near) >= set(np.flatnonzero(np.linalg.norm(mesh.centroids - point, axis=1) < 0.2))
    assert len(near) <= max(0.4 * len(mesh.faces), 2)
