"""From the first link to an exported dataset, over plain HTTP as on a lab's network."""

import numpy as np
from playwright.sync_api import expect

from annotator.demo.project import kitchen_files
from tests.harness.browser import LAB_HOST, Workspace
from tests.harness.data import DATA, ROOM
from tests.harness.exports import MultiScan, unzipped
from tests.harness.meshes import cuboid, ply_bytes
from tests.harness.server import PASSWORD, Client, Server

SMALL = {"viewport": {"width": 1000, "height": 600}}
DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const name in files) dataTransfer.items.add(new File([new Uint8Array(files[name])], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def sign_up(page, link, name):
    page.goto(link)
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.get_by_role("button").click()


def paint_with_each_tool(workspace, server):
    """Around the middle of the view. The server is killed halfway."""
    middle = workspace.pixels(workspace.eye + workspace.forward)

    def use(key, name, *offsets):
        workspace.name(name)
        workspace.press(key)
        workspace.drag_pixels(*(middle + offset for offset in offsets))
        if key != "e":
            expect(workspace.page.get_by_label("Selected label", exact=True)).not_to_contain_text(
                "0 faces · 0.00"
            )

    use("f", "thing 1", (0, 0))
    use("g", "thing 1: lid", (60, -50))
    workspace.saved()
    server.kill()
    use("r", "thing 1: crate", (-60, 50), (-20, 80))
    use("b", "thing 1: door", (-60, -60), (-10, -60))
    use("l", "thing 1: drawer", (30, 40), (80, 40), (60, 80))
    use("e", "thing 1", (-60, -60))
    workspace.expect_status("offline")
    server.start()
    before = workspace.saved()
    with workspace.page.expect_response("**/box-fill/"):
        use("x", "thing 1: drawer 1", (0, 0))
    names = workspace.reload().saved()
    assert set(names[names != before]) <= {"thing.1:drawer.1"}
    assert {f"thing.1:{part}.1" for part in ("crate", "lid", "door", "drawer")} <= set(before)
    expect(workspace.row("thing.1")).to_be_visible()
    return names


def generated():
    kitchen = {name.split("/")[1]: data for name, data in kitchen_files(False, voxel=0.05).items()}
    return kitchen, {"scene_00000_00": ((1.8, 1.2, 1.5), (1.8, 3.2, 1.2))}


def real():
    files = {path.name: path.read_bytes() for path in (*ROOM.iterdir(), DATA / "scans/polycam_room.glb")}
    return files, {
        "polycam_room": ((0, -1, 0.6), (0, 0.5, -1.2)),
        ROOM.name: ((0.3, -1.2, 0.5), (0.6, 0.6, -0.8)),
    }


def test_upload_paint_crash_reload_and_export(tmp_path, open_page, monkeypatch):
    files, views = real() if DATA.is_dir() else generated()
    monkeypatch.setenv("JOINERY_HOSTS", LAB_HOST)
    with Server(tmp_path, "--no-demo") as server:
        url, page = f"http://{LAB_HOST}:{server.port}", open_page(**SMALL)
        sign_up(page, server.link.replace(server.url, url), "teacher")
        assert not page.evaluate("isSecureContext")
        page.get_by_role("button", name="New project").click()
        page.get_by_label("Name").fill("Rooms")
        page.get_by_role("button", name="Create project").click()
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Import scans").click()
        chooser.value.set_files(
            [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
        )
        expect(page.locator(".scan")).to_have_count(len(views))

        def invitation():
            page.goto(f"{url}/projects/1/people/")
            page.get_by_role("button", name="Make a link").click()
            return page.get_by_label("Invitation link").input_value()

        laptop, observer = (
            open_page(**SMALL),
            Client(server.url, invitation().replace(url, server.url), "observer"),
        )
        sign_up(laptop, invitation(), "student")
        painted = {}
        for scan in observer.get("scans/")["results"]:
            workspace = Workspace(laptop, observer, scan).open(*views[scan["name"]], url=url, brush_radius=8)
            painted[scan["export_id"]] = paint_with_each_tool(workspace, server)
        laptop.close()

        page.goto(f"{url}/projects/1/export/")
        page.get_by_label("Include unapproved work").check()
        page.get_by_role("button", name="Export").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        exported = unzipped(download.value.path().read_bytes())
    for scan_id, names in painted.items():
        written = MultiScan(exported, scan_id)
        written.check_rules()
        assert np.array_equal(written.face_names(), names)


def test_dropped_files_are_imported_or_explained_and_can_be_described(admin, project, open_page):
    page, cube = open_page(admin), ply_bytes(cuboid((0, 0, 0), (1, 1, 1)))
    page.goto(f"{admin.url}/projects/{project['id']}/")
    expect(page.get_by_text("Drop scans here")).to_be_visible()
    files = {"<b>hall.ply": cube, "attic.ply": cube, "cut.ply": cube[:-5]}
    page.evaluate(DROP, {name: list(data) for name, data in files.items()})
    expect(page.get_by_label("Imports")).to_contain_text("cut.ply: the file is cut short")
    expect(page.locator(".scan img").first).to_have_js_property("naturalWidth", 320)

    page.get_by_role("button", name="Details of <b>hall").click()
    page.get_by_role("dialog").get_by_label("Room type").fill("hall")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.get_by_label("Room type").select_option("hall")
    expect(page.locator(".scan a")).to_have_text(["<b>hall"])
    with page.expect_response("**/api/jobs/*"):
        page.get_by_role("link", name="Manuals").click()
    expect(page.get_by_text("Drop a manual here")).to_be_visible()
    expect(page.locator(".job")).to_have_count(0)


def test_the_api_docs_load_with_no_other_server(admin, open_page):
    page = open_page(admin)
    page.goto(f"{admin.url}/api/docs/")
    page.get_by_placeholder("Filter by tag").fill("documents")  # it draws only what is in view
    expect(page.get_by_text("/api/documents/{id}/checks/").first).to_be_visible()
