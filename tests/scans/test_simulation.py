"""Insides, physics and trials through the API, and what they do to exports."""

import io
import json

import mujoco
import numpy as np
import pytest
import yourdfpy
from PIL import Image

from annotator.formats.simulators import trial
from annotator.geometry.boxes.fitting import Z, box_around
from tests.harness.exports import MultiScan, export, export_job
from tests.harness.furniture import FRONT, multiscan_files
from tests.harness.ops import mark_private
from tests.harness.rooms import study
from tests.harness.simulators import save

NAME = "scene_00000_00"


@pytest.fixture
def office(lab):
    """The scan, with its labels' ids by category. The book is red."""
    mesh, truth = study().build()
    for i, label in enumerate(truth.labels):
        faces = truth.faces_of(truth.members(i))
        label.box = None if label.parent else box_around(mesh.subset(faces).vertices, FRONT, Z)
        if label.category == "book":
            mesh.colors[mesh.faces[faces]], book = (255, 0, 0), np.flatnonzero(faces)
    scan = lab.admin.import_scan(multiscan_files(mesh, truth))
    ids = {fields["category"]: key for key, fields in lab.admin.records(scan, "label").items()}
    return scan | {"ids": ids, "book": [int(book[0]), len(book)], "mesh": mesh}


def typed(scan, category, kind, **fields):
    return {"op": "set", "kind": kind, "id": scan["ids"][category], "fields": fields}


def model_of(lab, folder):
    save(export(lab.admin, "mjcf").items(), folder)
    return mujoco.MjModel.from_xml_path(str(folder / NAME / "scene.xml"))


def test_typed_physics_replaces_the_vocabularys(lab, office, tmp_path):
    def defaults(category):
        return lab.annotator.ok(
            "post", f"scans/{office['id']}/default-physics/", {"label": office["ids"][category]}
        )

    lab.admin.ok(
        "post", f"projects/{lab.project.pk}/vocabulary/", {"name": "box", "density": "50", "friction": "0,25"}
    )
    assert defaults("box") == {"mass": pytest.approx(50 * 0.6 * 0.6 * 0.4), "friction": 0.25}
    lab.annotator.edit(
        office,
        typed(office, "table", "physics", mass=12, friction=0.1),
        typed(office, "book", "physics", attached=True),
        typed(office, "cabinet", "physics", mass=80),
        typed(office, "door", "physics", joint_friction=1.5),
    )
    assert lab.annotator.send(office, typed(office, "book", "physics", mass=0)).status_code == 400
    model = model_of(lab, tmp_path)
    masses = [model.body(name).subtreemass[0] for name in ("box_1", "table_1", "cabinet_1")]
    assert masses == pytest.approx([7.2, 12, 80])
    assert [model.geom(f"{name}_1_made_up_foot0").friction[0] for name in ("box", "table")] == [0.25, 0.1]
    door = model.joint("cabinet_1-door_1_joint")
    assert (door.frictionloss[0], door.damping[0]) == pytest.approx((1.5, defaults("door")["joint_damping"]))
    assert model.equality("book_1_attachment")


def test_an_inside_is_proposed_changed_and_switched_off(lab, office, tmp_path):
    def inside(category):
        key = office["ids"][category]
        question = {"label": key, "joint": lab.admin.records(office, "joint")[key]}
        return lab.annotator.ok("post", f"scans/{office['id']}/inside/", question)["inside"]

    sizes = {"width": 0.55, "height": 0.6, "depth": 0.45, "thickness": 0.02, "shelves": 1}
    assert inside("door")["proposed"] == pytest.approx(sizes, abs=0.02)
    assert (inside("drawer")["kind"], inside("knob")) == ("drawer", None)
    boards = len(inside("door")["fixed"])
    lab.annotator.edit(
        office,
        typed(office, "door", "inside", depth=0.2, shelves=3),
        typed(office, "drawer", "inside", off=True),
    )
    assert len(inside("door")["fixed"]) == boards + 2
    model = model_of(lab, tmp_path)
    made_up = [model.geom(i) for i in np.flatnonzero((model.geom_group == 1) & (model.geom_type == 6))]
    assert {each.name.rpartition("_made_up")[0] for each in made_up} == {"cabinet_1", "cabinet_1-door_1"}
    assert max(each.pos[1] for each in made_up) == pytest.approx(2.5 + 0.02 + 0.2, abs=0.01)


def test_made_up_geometry_is_marked_and_stays_out_of_datasets(lab, office, tmp_path):
    dataset = MultiScan(export(lab.admin), NAME)
    assert len(dataset.faces) == len(office["mesh"].faces)
    knob = next(each for each in dataset.annotations["parts"] if each["label"] == "knob.1")
    assert knob["articulations"][0]["continuous"]

    save(export(lab.admin, "urdf").items(), tmp_path)
    robot = yourdfpy.URDF.load(str(tmp_path / NAME / "cabinet_1.urdf"))
    assert robot.joint_map["cabinet_1-knob_1_joint"].type == "continuous"
    visuals = robot.link_map["cabinet_1-drawer_1"].visuals
    assert ["made_up" in (each.name or "") for each in visuals] == [False, *[True] * 5]

    glb = export(lab.admin, "gltf")[f"{NAME}.glb"]
    nodes = json.loads(glb[20 : 20 + int.from_bytes(glb[12:16], "little")])["nodes"]
    marked = {each["name"] for each in nodes if each.get("extras", {}).get("madeUp")}
    assert marked == {f"cabinet.1{part}:made_up" for part in ("", ":door.1", ":drawer.1")}


@pytest.mark.parametrize("format_", ["mjcf", "usd"])
def test_private_faces_are_blank(lab, office, format_):
    def has_red():
        pictures = (data for name, data in export(lab.admin, format_).items() if name.endswith(".png"))
        return any((np.asarray(Image.open(io.BytesIO(each)))[..., 1] < 50).any() for each in pictures)

    assert has_red()
    lab.annotator.edit(office, *mark_private(*office["book"]))
    assert not has_red()


def test_the_export_and_the_motion_tab_report_the_same_trial(lab, office, monkeypatch):
    path = f"scans/{office['id']}/trial/"
    assert lab.annotator.ok("get", path) == {"trial": None}
    entry = lab.annotator.edit(office, typed(office, "door", "joint", limits=[0, 1.5], closed_at="lower"))
    lab.annotator.ok("post", path)
    found = lab.annotator.ok("get", path)["trial"]
    assert found["revision"] == entry["revision"]
    assert [(each["kind"], each["label"]) for each in found["findings"]] == [
        ("blocked", office["ids"]["door"]),
        ("attached", office["ids"]["clothes"]),
    ]
    notices = " ".join(export_job(lab.admin, "usd")[0]["result"]["notices"])
    assert found["findings"][0]["text"] in notices
    assert "hangs or leans does: clothes.1." in notices

    monkeypatch.setattr(trial, "has_mujoco", lambda: False)
    assert "pip install mujoco" in export_job(lab.admin, "mjcf")[0]["result"]["notices"][-1]
    job = lab.annotator.ok("post", path)
    assert lab.annotator.ok("get", f"jobs/{job['id']}/")["message"] == trial.MISSING


@pytest.mark.parametrize("cell", ["heavy", "-1", "0", "1,200", "nan", "1e99"])
def test_the_vocabulary_refuses_a_density_that_is_none(lab, cell):
    answer = lab.admin.post(f"/api/projects/{lab.project.pk}/vocabulary/", {"name": "box", "density": cell})
    assert answer.status_code == 400
    assert cell in answer.json()["detail"]
