"""An admin, two annotators and a verifier take a scan and a manual from invitation to release."""

import hashlib
import json

from playwright.sync_api import expect

from tests.harness.browser import Workspace
from tests.harness.exports import MultiScan, unzipped
from tests.harness.manual_browser import ManualWorkspace
from tests.harness.manuals import main_data, stool
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.server import PASSWORD, Client

MESH = sheet((-1, 0, -1), (2, 0, 0), (0, 0, 2))
VIEW = {"eye": (0, -4, 0), "target": (0, 0, 0)}
ROSTER = "Username;Role\r\nscanner;Annotator\r\nreader;annotator\r\nchecker;Verifier\r\n".encode("utf-8-sig")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def say(page, field, text):
    page.get_by_role("textbox", name=field).fill(text)
    page.keyboard.press("Enter")


def expect_badge(page, status):
    expect(page.locator(".top-bar .badge")).to_have_text(status)


def join(page, link):
    page.goto(link)
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    button(page, "Join").click()
    expect(page.get_by_role("navigation", name="Project")).to_be_visible()
    return page


def in_bulk(page, name, action, person=None):
    page.get_by_label(f"Select {name}").check()
    if person:
        page.get_by_label("Person").select_option(person)
    with page.expect_response("**/bulk/") as answer:
        button(page, action).click()
    assert answer.value.json() == {"done": 1, "refusals": []}
    page.get_by_label(f"Select {name}").uncheck()


def from_home(page, url, group, name):
    page.goto(url)
    region(page, group).get_by_role("link", name=name).click()


def release(page, format, name):
    page.locator(f"[name=format][value={format}]").check()
    page.get_by_label("Release name").fill(name)
    button(page, "Export").click()
    with page.expect_download() as download:
        page.locator(".job", has_text=name).get_by_role("link", name="Download").click()
    files = unzipped(download.value.path().read_bytes())
    for line in files["SHA256SUMS"].decode().splitlines():
        assert hashlib.sha256(files[line[66:]]).hexdigest() == line[:64]
    return files


def test_from_invitation_through_rejection_and_approval_to_a_release(admin, project, open_page):
    url, pages = admin.url, f"{admin.url}/projects/{project['id']}"
    scan = admin.import_scan(project, {"hall.ply": ply_bytes(MESH), "hall.align.json": b"{}"})
    manual = admin.get(f"manuals/{admin.upload(project, stool(True))['result']['manuals'][0]}/")

    boss = open_page(admin)
    boss.goto(f"{pages}/people/")
    boss.locator("[type=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": ROSTER})
    scanner, reader, checker = (
        join(open_page(), boss.get_by_label(f"Link for {name}").input_value())
        for name in ("scanner", "reader", "checker")
    )
    boss.goto(f"{pages}/work/")
    in_bulk(boss, "hall", "Accept quality")
    in_bulk(boss, manual["name"], "Assign", "reader")

    # The scan: painted in part, stopped by the checks, and submitted with waivers.
    scanner.goto(f"{pages}/work/")
    button(scanner, "Take the next free one").click()
    scanner.wait_for_url(f"**/scans/{scan['id']}/*")
    painter = Workspace(scanner, Client(url, None, "scanner"), scan).open(**VIEW)
    painter.name("wall")
    painter.press("r")
    painter.drag((-1.1, 0, -1.1), (0, 0, 1.1))
    painter.press("Control+Enter")
    expect(scanner.locator(".toast")).to_contain_text("of the area is labelled")
    # A click on a finding leaves Enter to the tab that it leads to.
    region(scanner, "Boxes").get_by_text("is not confirmed").click()
    painter.press("Enter")
    expect(button(region(scanner, "Boxes"), "Waive")).to_have_count(0)
    assert list(painter.records("box")) == ["wall.1"]
    painter.press("Control+z")
    for phase, reason in (("Labels", "The rest is a mirror."), ("Boxes", "A wall has no front.")):
        button(region(scanner, phase), "Waive").click()
        say(scanner, "Why is this fine?", reason)
        expect(region(scanner, phase)).to_contain_text(f"Waived by scanner: {reason}")
    button(scanner, "Submit all").click()
    expect_badge(scanner, "Submitted")

    # The verifier's comment and verdict reach the annotator's open page.
    reviewer = Workspace(checker, Client(url, None, "checker"), scan).open(**VIEW)
    expect(scanner.get_by_role("list", name="Also here")).to_contain_text("checker")
    reviewer.press("Shift+C")
    expect(checker.locator(".aiming")).to_be_visible()
    reviewer.ready().drag((0.5, 0, 0))
    say(checker, "Comment on this spot", "<b>Label</b> the mirror too.")
    checker.get_by_role("tab", name="Phases").click()
    expect(region(checker, "Labels")).to_contain_text("The rest is a mirror.")
    button(region(checker, "Labels"), "Send back").click()
    say(checker, "Why?", "Half is missing.")
    for phase in ("Boxes", "Motion"):
        button(region(checker, phase), "Approve").click()
        expect(region(checker, phase)).to_contain_text("Approved")
    expect_badge(scanner, "Sent back")

    scanner.goto(url)
    expect(region(scanner, "Came back")).to_contain_text("Labels, from checker: Half is missing.")
    region(scanner, "Came back").get_by_role("link").click()
    expect(region(scanner, "Labels")).to_contain_text("checker: Half is missing.")
    painter.open(**VIEW).name("mirror")
    painter.press("r")
    painter.drag((0.01, 0, -1.1), (1.1, 0, 1.1))
    painted = painter.saved()
    scanner.locator(".pin").click()
    expect(scanner.locator(".thread")).to_contain_text("<b>Label</b> the mirror too.")
    say(scanner, "Reply", "Done.")
    expect(scanner.get_by_role("textbox", name="Reply")).to_have_value("")
    button(scanner, "Resolve").click()
    expect(checker.locator(".pin")).to_have_count(0)
    painter.press("Control+Enter")
    expect_badge(scanner, "Submitted")

    from_home(checker, url, "To review", "hall")
    expect(checker.locator(".walk strong")).to_have_text(["mirror.1"])
    checker.keyboard.press("Alt+ArrowDown")
    expect(scanner.get_by_role("list", name="Also here")).to_contain_text("mirror.1")
    checker.keyboard.press("Control+Enter")
    expect_badge(scanner, "Approved")

    # The manual.
    desk = ManualWorkspace(reader, Client(url, None, "reader"), manual).open()
    desk.button("0 and 1 connect").press("Enter")
    desk.button("Submit").click()
    desk.button("Submit all").click()
    expect_badge(reader, "Submitted")
    from_home(checker, url, "To review", manual["name"])
    checker.get_by_role("tab", name="Phases").click()
    button(region(checker, "Parts"), "Send back").click()
    say(checker, "Why?", "Parts 0 and 1 do touch.")
    expect_badge(reader, "Sent back")
    reader.get_by_role("tab", name="History").click()
    reader.get_by_role("button", name="Restore revision").last.click()
    expect(reader.get_by_text("Restored revision")).to_be_visible()
    desk.press("Control+Enter")
    expect_badge(checker, "Submitted")
    checker.reload()
    checker.get_by_role("tab", name="Phases").click()
    button(checker, "Approve all").click()
    expect_badge(reader, "Approved")
    with reader.expect_response("**/work/?view=recent*") as recent:
        reader.goto(url)
    assert recent.value.json()["count"] == 1
    expect(reader.get_by_role("link", name=project["name"])).to_be_visible()
    expect(region(reader, "Continue")).to_have_count(0)

    # An edit after approval is not released.
    painter.open(**VIEW).press("e")
    painter.drag((-0.5, 0, 0), (0.5, 0, 0))
    assert (painter.saved() != painted).any()
    expect_badge(scanner, "Changed since approval")

    boss.goto(f"{pages}/export/")
    files = release(boss, "multiscan", "Rooms 1")
    assert (MultiScan(files, scan["export_id"]).face_names() == painted).all()
    assert set(painted) == {"wall.1", "mirror.1"}
    assert json.loads(files["manifest.json"])["statistics"]["objects"] == 2
    (exported,) = main_data(release(boss, "ikea-manual", "Manuals 1"))
    assert exported["connection_relation"] == main_data(stool(True))[0]["connection_relation"]
