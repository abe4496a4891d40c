"""A whole room, stepped in MuJoCo and read by OpenUSD."""

import re
from dataclasses import replace

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from annotator.demo import kitchen as demo
from annotator.formats.annotation import Annotation, Label
from annotator.formats.simulators import trial
from annotator.formats.simulators.looks import with_baked_colors
from annotator.formats.simulators.mjcf import write_mjcf
from annotator.formats.simulators.scene import build_scene
from annotator.formats.simulators.usd import write_usd
from annotator.formats.surface import Surface
from annotator.geometry import Joint, Mesh
from annotator.geometry.boxes.fitting import Z
from annotator.geometry.physics.carving import carved
from annotator.geometry.physics.masses import Substance
from annotator.geometry.physics.oriented_boxes import Boxes
from tests.harness.data import ROOT
from tests.harness.kitchens import coarse_kitchen
from tests.harness.rooms import Room, study
from tests.harness.simulators import drifts, first_collider, holds_a_ball, opens, put, run, save, with_balls

SUBSTANCES = {"table": Substance(35, has_legs=True), "chair": Substance(30, has_legs=True)}


def written(mesh, annotation, folder):
    scene = build_scene("room", with_baked_colors(Surface(mesh)), annotation, SUBSTANCES)
    save(write_mjcf(scene), folder)
    return scene


@pytest.fixture(scope="module")
def kitchen(tmp_path_factory):
    """The demo's, and its folder."""
    folder = tmp_path_factory.mktemp("kitchen") / "rooms/scene_00000_00"
    return written(*demo.kitchen(), folder), folder


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    return written(*study().build(), folder), folder


def test_the_kitchen_rests_and_its_loose_things_are_free(kitchen):
    scene, folder = kitchen
    model = mujoco.MjModel.from_xml_path(str(folder / "scene.xml"))
    assert max(drifts(model, 5).values()) < 0.003
    free = {model.body(body).name for body in model.jnt_bodyid[model.jnt_type == 0]}
    assert free == {"kettle_1", "table_1", "chair_1", "chair_2", "chair_3", "bowl_1", "trash_can_1"}
    assert model.neq == 0
    assert 3 < model.body("chair_1").mass < 8
    assert not list(trial.findings(scene))


def test_a_push_opens_each_door_and_drawer_and_each_drawer_holds_a_ball(kitchen):
    scene, folder = kitchen
    model, data = with_balls(folder / "scene.xml")
    parts = [link for link in scene.links if link.joint]
    assert len(parts) == 15
    for part in parts:
        mujoco.mj_resetData(model, data)
        assert opens(model, data, f"{part.name}_joint", part.joint.opened), part.name
        assert part.joint.kind == "rotation" or holds_a_ball(model, data, part.name, part.joint.axis), (
            part.name
        )


def test_doors_stay_where_they_are_put(kitchen):
    model, data = with_balls(kitchen[1] / "scene.xml")
    doors = [data.joint(f"{name}-door_1_joint") for name in ("oven_1", "door_1", "wall_cabinet_1")]
    for door in doors:
        door.qpos = 0.7
    run(model, data, 3)
    assert [door.qpos[0] for door in doors] == pytest.approx([0.7] * 3, abs=0.005)


def test_balls_stay_on_tops_in_hollows_and_on_made_up_shelves(kitchen):
    places = {
        "table": (1.75, 1.0, 0.755),
        "countertop": (0.3, 2.9, 0.9),
        "sink": (1.05, 2.85, 0.73),
        "seat": (2.25, 1.12, 0.47),
        "bowl": (1.25, 1.15, 0.785),
        "floor under the table": (1.35, 1.15, 0),
        "shelf": (0.55, 3.05, 1.83),
    }
    model, data = with_balls(kitchen[1] / "scene.xml", len(places))
    for number, place in enumerate(places.values()):
        put(data, f"ball{number}", np.add(place, (0, 0, 0.1)))
    run(model, data, 2)
    for number, (name, place) in enumerate(places.items()):
        assert data.body(f"ball{number}").xpos == pytest.approx(np.add(place, (0, 0, 0.02)), abs=0.03), name


def test_the_script_in_the_docs_puts_the_bowl_in_a_drawer(kitchen, monkeypatch):
    (script,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/simulators.md").read_text(), re.DOTALL)
    assert len(script.splitlines()) <= 10
    monkeypatch.chdir(kitchen[1].parents[1])
    exec(script, names := {})
    model, data = names["model"], names["data"]
    assert names["drawer"].qpos < 0.01
    bowl = data.body("bowl_1")
    assert first_collider(model, data, bowl.xpos, without=bowl.id)[1] == "cabinet_1-drawer_1"


def test_what_hangs_starts_attached_and_a_chair_without_legs_stands(office):
    scene, folder = office
    assert [link.label for link in scene.attached] == ["clothes.1"]
    model, data = with_balls(folder / "scene.xml")
    assert max(drift for name, drift in drifts(model, 2).items() if name != "ball0") < 0.005
    data.eq_active[model.equality("clothes_1_attachment").id] = 0
    run(model, data, 2)
    assert 0 < data.body("clothes_1").xpos[2] < 0.5


def test_lifting_things_leaves_no_hole(office):
    model, data = with_balls(office[1] / "scene.xml", 2)
    for number, (name, place) in enumerate({"book_1": (1.15, 1.1, 0.75), "box_1": (2.7, 2.7, 0)}.items()):
        data.joint(f"{name}_free").qpos[0] += 50
        put(data, f"ball{number}", np.add(place, (0, 0, 0.5)))
    run(model, data, 2)
    assert data.body("ball0").xpos == pytest.approx((1.15, 1.1, 0.77), abs=0.01)
    assert data.body("ball1").xpos == pytest.approx((2.7, 2.7, 0.02), abs=0.01)
    # Debris is gone, and what has no label is solid.
    assert first_collider(model, data, (2.1, 0.3, 2))[1] == "ground"
    assert first_collider(model, data, (2.6, 0.3, 2)) == (pytest.approx(1.6, abs=0.01), "unlabelled")


def test_a_knob_turns_without_limit(office):
    model, data = with_balls(office[1] / "scene.xml")
    knob = data.joint("cabinet_1-knob_1_joint")
    knob.qfrc_applied = 0.2
    run(model, data, 2)
    assert knob.qpos > 4 * np.pi


def test_the_trial_names_what_is_blocked_and_what_drifts(tmp_path):
    room = study()
    room.block(room.thing("radiator", "fixed"), (0.05, 2.15, 0), (0.35, 2.25, 0.6))
    clothes, drawer = room.named("clothes"), room.named("drawer")
    clothes.physics.attached = False
    drawer.joint = replace(drawer.joint, axis=-drawer.joint.axis, limits=(0, 0.7))
    found = {each.link.label: each for each in trial.findings(written(*room.build(), tmp_path))}
    assert {label: each.kind for label, each in found.items()} == {
        "clothes.1": "drifts",
        "cabinet.1:door.1": "blocked",
        "cabinet.1:drawer.1": "blocked",
    }
    assert "by radiator.1" in found["cabinet.1:door.1"].text
    assert -0.9 < found["cabinet.1:door.1"].value < -0.6


@pytest.mark.parametrize("room", ["kitchen", "office"])
def test_the_usd_is_valid_and_agrees_with_the_mjcf(room, request, tmp_path):
    usd = pytest.importorskip("tests.harness.usd", reason="OpenUSD has no wheel for this platform")
    scene, folder = request.getfixturevalue(room)
    save(write_usd(scene), tmp_path)
    usd.assert_agrees(tmp_path / "scene.usda", mujoco.MjModel.from_xml_path(str(folder / "scene.xml")))


def test_whatever_people_typed_gives_valid_names(tmp_path):
    usd = pytest.importorskip("tests.harness.usd", reason="OpenUSD has no wheel for this platform")
    room = Room()
    for number, category in enumerate(
        ("3d_printer", "柜", "桌", 'a"<&\\@>', "Tür", "tur", "-", "x" * 80, "😀")
    ):
        owner = room.thing(category, ("fixed", "movable")[number % 2])
        room.block(owner, (number, 0, 0), (number + 0.1, 0.1, 0.1))
        room.block(
            room.part(owner, category, Joint("rotation", np.array([number, 0, 0]), Z, (0, 1))),
            (number, 0, 0.1),
            (number + 0.1, 0.1, 0.15),
        )
    save(write_usd(written(*room.build(), tmp_path)), tmp_path / "usd")
    assert all(re.fullmatch(r"[A-Za-z]\w*", each.stem, re.ASCII) for each in (tmp_path / "assets").iterdir())
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "scene.xml"))
    assert model.njnt == 9 + 4
    usd.assert_agrees(tmp_path / "usd/scene.usda", model)


@pytest.mark.parametrize("label", [None, Label("remove", 1), Label("cup", 1, mobility="movable")], ids=str)
def test_a_single_triangle_is_a_scene(label, tmp_path):
    mesh = Mesh(np.eye(3), [(0, 1, 2)])
    written(mesh, Annotation([label] if label else [], np.array([0 if label else -1])), tmp_path)
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "scene.xml"))
    assert max(drifts(model, 0.5).values()) < 0.02
    assert model.nmesh == (label is None or label.category == "cup")


def test_baked_vertex_colours_look_the_same():
    mesh = coarse_kitchen()[0]
    baked = with_baked_colors(Surface(mesh))
    corners = baked.materials[0].texture.sample(baked.uv).astype(int)
    assert np.abs(corners - mesh.colors[mesh.faces]).max() <= 9


@pytest.mark.parametrize("seed", range(10))
def test_carving_takes_the_obstacles_and_little_else(seed):
    random = np.random.default_rng(seed)

    def boxes(count, size):
        axes = Rotation.random(count, rng=random).as_matrix()
        return Boxes(
            random.uniform(-0.2, 0.2, (count, 3)),
            axes,
            random.uniform(0.01, size, (count, 3)),
            np.zeros(count, bool),
        )

    whole, obstacles, points = boxes(3, 0.25), boxes(4, 0.12), random.uniform(-0.5, 0.5, (30_000, 3))
    is_left = carved(whole, obstacles).contains(points)
    assert not (is_left & (obstacles.contains(points, 0.003) | ~whole.contains(points, 1e-6))).any()
    assert is_left[whole.contains(points, -0.016) & ~obstacles.contains(points, 0.07)].all()
