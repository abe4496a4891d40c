import io

import mujoco
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from annotator.documents.runs import to_runs
from annotator.formats.annotation import Annotation, Label
from annotator.geometry.mesh.triangles import transform_points
from tests.harness.articulated import read_model
from tests.harness.data import needs_data
from tests.harness.furniture import QUARTER, painting_ops, sideboard
from tests.harness.ops import paint
from tests.harness.server import until
from tests.harness.simulators import mujoco_points, name_of

LEFT, RIGHT, DRAWER = (f"cabinet.1:{name}" for name in ("door.1", "door.2", "drawer.1"))


@pytest.fixture
def motion_of(workspace_of, admin):
    def make(furniture, part=None):
        mesh, truth = furniture.build()
        workspace = workspace_of(mesh)
        admin.edit(workspace.scan, *painting_ops(truth))
        workspace.open(eye=(1.3, -2.2, 1.7), target=(0.5, 0, 0.45)).press("Shift+J")
        if part:
            workspace.select(part)
            expect(workspace.page.get_by_role("group", name="Suggestions")).to_be_visible()
        return workspace

    return make


def cabinet_in_mujoco(server, project, folder):
    server.run(
        "export", "--project", project["name"], "--format", "mjcf", "--out", folder, "--include-unapproved"
    )
    return mujoco.MjModel.from_xml_path(str(next(folder.glob("*/cabinet_1.xml"))))


def test_accepting_suggestions_gives_a_model_that_moves_in_mujoco(motion_of, server, project, tmp_path):
    furniture = sideboard(door_state=1.0)
    workspace = motion_of(furniture)
    for name in (LEFT, RIGHT, DRAWER, "cabinet.1:drawer.2"):
        workspace.press("Enter")
        expect(workspace.page.get_by_role("heading", name=name)).to_be_visible()
    with workspace.page.expect_request(lambda sent: '"machine"' in (sent.post_data or "")):
        workspace.press("Enter")
    expect(workspace.page.get_by_text("Joints: 4 of 4")).to_be_visible()
    assert workspace.records("joint")[LEFT]["state"] == pytest.approx(1.0, abs=0.02)

    model = cabinet_in_mujoco(server, project, tmp_path)
    data, (mesh, truth) = mujoco.MjData(model), furniture.build()
    data.qpos[:] = 0.3
    for handle in (2, 4, 6, 8):
        motion = truth.labels[handle - 1].joint.motion(0.3)
        wanted = transform_points(motion, mesh.subset(truth.face_labels == handle).vertices).mean(axis=0)
        assert mujoco_points(model, data, name_of(truth, handle)).mean(axis=0) == pytest.approx(
            wanted, abs=0.01
        )


@needs_data
@pytest.mark.parametrize("name", ["fs_hingecabinet", "iai_cabinet7"])
def test_a_cad_model_opens_as_its_makers_meant(workspace_of, admin, server, project, tmp_path, name):
    mesh, parts, joints = read_model(name)
    joints = {part: joint for part, (_, joint) in joints.items()}
    labels = [Label("cabinet", 1)]
    labels += [Label("door" if joint.kind == "rotation" else "drawer", i, 0) for i, joint in joints.items()]
    painted, workspace = Annotation(labels, parts), workspace_of(mesh)
    admin.edit(workspace.scan, *painting_ops(painted))
    workspace.open().press("Shift+J")
    for done in range(len(joints) + 1):
        workspace.press("Enter")
        expect(workspace.page.get_by_text(f"Joints: {done} of")).to_be_visible()

    model = cabinet_in_mujoco(server, project, tmp_path)
    data = mujoco.MjData(model)
    data.qpos[:] = 0.3
    for part, joint in joints.items():
        ajar = np.copysign(0.3, sum(joint.limits))
        wanted = transform_points(joint.motion(ajar), mesh.subset(parts == part).vertices)
        found = mujoco_points(model, data, name_of(painted, part))
        for side in (np.min, np.max):
            assert side(found, axis=0) == pytest.approx(side(wanted, axis=0), abs=0.03)


def test_the_part_and_its_handle_really_move_and_come_back(motion_of):
    workspace = motion_of(sideboard(), RIGHT)
    x, y = workspace.pixels((1, -0.49, 0.15)).round()

    def colour():
        picture = workspace.page.screenshot(clip={"x": x, "y": y, "width": 1, "height": 1})
        return Image.open(io.BytesIO(picture)).getpixel((0, 0))

    empty = colour()
    workspace.page.get_by_role("slider", name="Pose").fill("100")
    until(lambda: colour() != empty, 60)
    workspace.page.mouse.move(*workspace.pixels((1.033, -0.472, 0.34)))
    expect(workspace.page.locator(".under-pointer")).to_have_text("cabinet.1:handle.2")
    workspace.press("k")
    expect(workspace.page.locator(".options output").first).not_to_have_text("90°")
    workspace.press("Shift+L")
    until(lambda: colour() == empty, 60)
    assert workspace.records("joint") == {}


def test_an_edge_two_points_and_handles_place_the_axis(motion_of):
    workspace = motion_of(sideboard(), LEFT)

    def joint():
        return workspace.records("joint")[LEFT]

    workspace.press("e")
    workspace.drag((0.25, -0.022, 0))
    assert joint()["axis"] == pytest.approx([1, 0, 0], abs=1e-3)
    assert joint()["origin"][2] == pytest.approx(0, abs=0.005)
    workspace.press("t")
    workspace.drag((0.2, -0.022, 0.6))
    workspace.drag((0.2, -0.022, 0.2))
    assert joint()["axis"] == pytest.approx([0, 0, -1], abs=0.02)
    workspace.drag((0.2, -0.022, 0.4), (0.1, -0.022, 0.36), (0.015, -0.022, 0.35))
    assert joint()["origin"] == pytest.approx([0.002, -0.022, 0.34], abs=1e-3)
    tip = workspace.page.locator("[data-handle=axis]").bounding_box()
    at = workspace.pixels(joint()["origin"])
    workspace.drag_pixels(
        (tip["x"] + tip["width"] / 2, tip["y"] + tip["height"] / 2), at + np.array([4, -100])
    )
    assert joint()["axis"] == pytest.approx([0, 0, 1], abs=1e-3)


def test_dragging_and_typing_set_the_range_and_faults_are_refused(motion_of):
    workspace = motion_of(sideboard(), LEFT)
    workspace.press("g")
    workspace.drag(*[(0.4 * np.cos(a), -0.022 - 0.4 * np.sin(a), 0.55) for a in np.radians([0, 30, 60])])
    assert workspace.records("joint")[LEFT]["limits"] == pytest.approx([0, np.radians(60)], abs=0.03)
    workspace.type_in("Upper end", "110")
    workspace.type_in("Scanned at", "10°")
    before = workspace.records("joint")[LEFT]
    assert [before["limits"][1], before["state"]] == pytest.approx(np.radians([110, 10]))
    for field, text, reason in (
        ("Lower end", "120", "inverted"),
        ("Scanned at", "130", "outside the range"),
        ("Upper end", "0 0", "would be empty"),
        ("Axis Z", "0", "must have some length"),
    ):
        workspace.type_in(field, text)
        expect(workspace.page.get_by_text(reason)).to_be_visible()
    assert workspace.records("joint")[LEFT] == before


def test_a_hit_shows_and_one_key_ends_the_range_there(motion_of):
    furniture = sideboard()
    furniture.solid(0, (-0.3, -0.4, 0), (0.1, -0.3, 0.6))
    workspace = motion_of(furniture, LEFT)
    expect(workspace.page.get_by_text("Hits its base at")).to_be_visible()
    workspace.press("l")
    expect(workspace.page.get_by_text("Clear of its base")).to_be_visible()
    assert 1 < workspace.records("joint")[LEFT]["limits"][1] < 1.3


def test_mirroring_copying_and_repainting(motion_of, admin):
    workspace = motion_of(sideboard(), LEFT)
    workspace.press("Shift+X")
    expect(workspace.page.get_by_text("Mirrored to door.2.")).to_be_visible()
    workspace.select(DRAWER)
    expect(workspace.page.get_by_role("button", name="Pulls out", pressed=True)).to_be_visible()
    workspace.press("x")
    expect(workspace.page.get_by_text("Joints: 4 of 4")).to_be_visible()
    assert workspace.records("joint")[RIGHT]["limits"] == pytest.approx([0, QUARTER])

    admin.edit(workspace.scan, paint("0", *to_runs(np.flatnonzero(np.array(sideboard().owners) == 5)[:3])))
    expect(workspace.page.get_by_text("Repainted since its joint was set.")).to_be_visible()
    workspace.press("Enter")
    expect(workspace.page.get_by_text("Joints: 4 of 4")).to_be_visible()


def test_bases_chain_but_never_in_a_circle_and_mobility_has_defaults(motion_of):
    workspace = motion_of(sideboard(), RIGHT)
    page = workspace.page
    expect(workspace.row("cabinet.1:handle.2")).to_contain_text("on door.2")
    workspace.press("b")
    expect(page.locator("[data-link]")).to_have_count(9)
    workspace.drag((0.1, -0.022, 0.1))
    base = workspace.records("traits")[RIGHT]["base"]
    expect(page.get_by_role("combobox", name="Base")).to_have_value(base)
    workspace.drag((0.25, -0.012, 0.34), (0.6, -0.022, 0.1), (0.9, -0.022, 0.1))
    expect(page.get_by_text("door.2 rides on door.1, so it cannot")).to_be_visible()
    assert list(workspace.records("traits")) == [RIGHT]

    workspace.press("m")
    expect(page.get_by_text("Joints: 0 of 3")).to_be_visible()
    workspace.select("cabinet.1")
    expect(page.get_by_role("button", name="Fixed", pressed=True)).to_be_visible()
    workspace.press("m")
    assert workspace.records("traits")["cabinet.1"] == {"mobility": "movable"}
