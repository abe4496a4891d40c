import httpx
from playwright.sync_api import expect

from tests.harness.browser import Workspace
from tests.harness.capture_layouts import scanner_app
from tests.harness.captures import Y_UP, drawn_shots, phone_files, send_as_ios
from tests.harness.simulators import save


def captures_page(open_page, admin, project):
    page = open_page(admin)
    page.goto(f"{admin.url}/projects/{project['id']}/captures/")
    return page


def test_a_phone_sends_a_capture_that_is_then_painted(open_page, admin, project):
    page = captures_page(open_page, admin, project)
    page.get_by_role("textbox", name="Whose phone").fill("Lab iPad")
    page.keyboard.press("Enter")
    address = page.get_by_label("New address").input_value()
    with httpx.Client(trust_env=False, timeout=300) as http:
        send_as_ios(http, address, phone_files(drawn_shots().in_world(Y_UP)))
        page.get_by_role("button", name="Revoke Lab iPad").click()
        expect(page.get_by_label("New address")).to_be_hidden()
        assert http.get(address).status_code == 403
    expect(page.get_by_role("img", name="Preview of")).to_have_js_property("naturalWidth", 1920)
    expect(page.get_by_role("link", name="Open")).to_be_visible()

    [scan] = admin.get(f"scans/?project={project['id']}")["results"]
    workspace = Workspace(open_page(admin), admin, scan).open(eye=(0.1, -0.1, 2), target=(0, 0, 0))
    workspace.name("box")
    workspace.drag((0, 0, 0.5), (0.05, 0, 0.5))
    assert (workspace.saved() == "box.1").any()


def test_a_picked_capture_that_is_cut_off_says_so_and_can_be_erased(open_page, admin, project):
    page = captures_page(open_page, admin, project)
    files = phone_files(drawn_shots(), name="hall")
    files["hall.mp4"] = files["hall.mp4"][:999]
    picked = [
        {"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()
    ]
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Import a capture").click()
    chooser.value.set_files(picked)
    listed = page.get_by_role("list", name="Captures")
    expect(listed).to_contain_text("hall.mp4: the file is cut short")
    listed.get_by_role("button", name="Erase the raw files").click()
    page.get_by_role("button", name="Erase", exact=True).click()
    expect(page.get_by_text("Drop captures here")).to_be_visible()


def test_an_app_s_folder_of_a_thousand_files_is_dropped_as_it_is(open_page, admin, project, tmp_path):
    files = scanner_app(drawn_shots().in_world(Y_UP)) | {f"thumb_{i}.jpg": b"" for i in range(1000)}
    save((files | {"export.obj": b"v -1 0 -.8\nv -1 0 1\nv .9 0 1\nf 1 2 3\n"}).items(), tmp_path / "hall")
    page = open_page(admin)
    page.goto(f"{admin.url}/projects/{project['id']}/")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="folder").first.click()
    chooser.value.set_files(tmp_path / "hall")
    expect(page.get_by_text("Imported 1 scan.")).to_be_visible()
    [scan] = admin.get(f"scans/?project={project['id']}")["results"]
    assert (scan["name"], scan["face_count"]) == ("hall", 1)
