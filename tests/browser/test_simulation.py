import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from annotator.scans.annotations import plain
from tests.harness.furniture import painting_ops
from tests.harness.ops import set_joint
from tests.harness.rooms import study
from tests.harness.server import until


def test_insides_physics_and_a_trial_in_the_motion_tab(workspace_of, admin):
    room = study()
    room.block(room.thing("radiator", "fixed"), (0.05, 2.15, 0), (0.35, 2.25, 0.6))
    mesh, truth = room.build()
    workspace = workspace_of(mesh)
    joints = (set_joint(str(i), plain(each.joint)) for i, each in enumerate(truth.labels) if each.joint)
    admin.edit(workspace.scan, *painting_ops(truth), *joints)
    page = workspace.open(eye=(1.0, 1.5, 1.7), target=(0.4, 2.5, 0.6)).page
    workspace.press("Shift+J")
    workspace.select("cabinet.1:drawer.1")

    def shows_boards():
        """At a place in the open drawer's tray, which is pale blue."""
        x, y = workspace.pixels((0.4, 2.4, 0.7)).astype(int)
        red, green, blue = np.asarray(Image.open(io.BytesIO(page.screenshot())))[y, x, :3].astype(float)
        return abs(red / blue - 0.78) < 0.03 and abs(green / blue - 0.89) < 0.03

    page.get_by_role("button", name="Inside proposed").click()
    workspace.type_in("Depth", "40")
    assert workspace.records("inside") == {"cabinet.1:drawer.1": {"depth": 0.4}}
    until(shows_boards)
    workspace.press("Shift+I")
    until(lambda: not shows_boards())
    workspace.press("Control+z", "Control+z")
    expect(page.get_by_role("button", name="Inside proposed")).to_be_visible()

    workspace.select("table.1")
    page.get_by_role("button", name="Physics").click()
    workspace.type_in("Mass", "-3")
    expect(page.get_by_text("Mass must be from")).to_be_visible()
    workspace.type_in("Mass", "12,5")
    assert workspace.records("physics") == {"table.1": {"mass": 12.5}}

    workspace.press("Shift+E")
    page.get_by_role("button", name="blocked at").click()
    expect(page.get_by_role("heading", name="cabinet.1:door.1")).to_be_visible()
    workspace.press("Shift+O")
    assert workspace.records("joint")["cabinet.1:door.1"]["continuous"]
    expect(page.get_by_text("The scan has changed since")).to_be_visible()
