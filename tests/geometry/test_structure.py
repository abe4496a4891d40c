import numpy as np

from annotator.geometry.boxes.fitting import Z
from annotator.geometry.registration.icp import rotation_about
from annotator.geometry.segmentation.structure import find_structure
from annotator.geometry.segmentation.tidying import adopt_loose_scraps, fill_scraps, smooth_borders
from tests.harness.kitchens import coarse_kitchen, iou
from tests.harness.meshes import cuboid, join, sheet

FLAT = sheet((0, 0, 0), (1, 0, 0), (0, 1, 0), (50, 50))
X, Y, _ = FLAT.centroids.T


def test_it_finds_the_floor_the_ceiling_and_each_wall_at_any_heading():
    mesh, names, _ = coarse_kitchen()
    shell = find_structure(mesh.transformed(rotation_about(np.ones(3), Z, 0.6)))
    assert shell.categories == ["floor", "ceiling", *["wall"] * 4]
    for name in ("floor.1", "ceiling.1", "wall.1", "wall.2", "wall.3", "wall.4"):
        assert max(iou(mesh, shell.numbers == i, names == name) for i in range(6)) > 0.85


def test_a_lone_object_has_no_structure():
    assert find_structure(cuboid((0, 0, 0), (0.5, 0.5, 0.5))).categories == []


def test_small_holes_are_filled_and_large_ones_only_if_they_look_like_their_rim():
    small, plain, poster = (np.hypot(X - x, Y - 0.5) < r for x, r in ((0.1, 0.04), (0.4, 0.12), (0.75, 0.12)))
    labels = np.where(small | plain | poster, 0, 7)
    assert ((fill_scraps(FLAT, labels) == 0) == (plain | poster)).all()
    assert ((fill_scraps(FLAT, labels, log_colors=np.outer(poster, (0, 1, 0))) == 0) == poster).all()


def test_a_loose_scrap_takes_the_label_beside_it_and_a_far_one_none():
    crumbs = [sheet((0.5, 0.5, z), (0.03, 0, 0), (0, 0.03, 0), (1, 1)) for z in (0.02, 0.5)]
    labels = np.append(np.full(len(X), 3), [0] * 4)
    assert adopt_loose_scraps(join(FLAT, *crumbs), labels)[-4:].tolist() == [3, 3, 0, 0]


def test_smoothing_straightens_a_ragged_border_but_not_a_fixed_one():
    straight = np.where(X < 0.5, 1, 2)
    ragged = np.where(X + np.random.default_rng(0).normal(0, 0.012, len(X)) < 0.5, 1, 2)
    least, before, after = (
        np.ptp(each[FLAT.pairs], axis=1).sum() for each in (straight, ragged, smooth_borders(FLAT, ragged))
    )
    assert after - least < (before - least) / 2
    assert (smooth_borders(FLAT, straight) == straight).all()
    assert (smooth_borders(FLAT, ragged, ragged == 1) == ragged).all()
