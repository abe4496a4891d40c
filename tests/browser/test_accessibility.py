"""axe-core finds nothing serious, in either theme."""

from tests.harness.browser import Workspace
from tests.harness.data import ROOT
from tests.harness.installation import CABINET, annotate
from tests.harness.manual_browser import ManualWorkspace
from tests.harness.manuals import stool

AXE = ROOT / "node_modules/axe-core/axe.min.js"
SERIOUS = """async (options) => (await axe.run({ resultTypes: ["violations"], ...options })).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .flatMap(({ id, nodes }) => nodes.slice(0, 3).map((node) => `${id}: ${node.html.slice(0, 160)}`))"""


def test_pages_and_workspaces(admin, project, open_page):
    scan = admin.import_scan(project, CABINET)
    annotate(admin, scan)
    manual = admin.get(f"manuals/{admin.upload(project, stool(True))['result']['manuals'][0]}/")
    admin.post(f"documents/{scan['document']}/comments/", {"text": "Look.", "spot": {"face": 200}})
    admin.post(f"documents/{scan['document']}/review/", {"action": "approve", "phases": ["quality"]})
    page, found = open_page(admin), {}
    page.add_init_script(path=AXE)

    def check(place):
        for theme, options in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
            page.emulate_media(color_scheme=theme)
            page.wait_for_function(
                "() => !document.getAnimations().some((it) => it instanceof CSSTransition)"
            )
            for finding in page.evaluate(SERIOUS, options):
                found.setdefault(finding, (place, theme))

    page.goto(f"{admin.url}/projects/{project['id']}/")
    tabs = page.get_by_role("navigation", name="Project").get_by_role("link")
    tabs.first.wait_for()
    for path in (*tabs.evaluate_all("all => all.map(a => a.pathname)"), "/", "/account/", "/sign-in/"):
        page.goto(admin.url + path, wait_until="networkidle")
        check(path)
    for workspace in (Workspace(page, admin, scan), ManualWorkspace(page, admin, manual)):
        workspace.open()
        for holder in (".top-bar", ".review-drawer"):
            for tab in page.locator(holder).get_by_role("tab").all():
                tab.click()
                check(tab.inner_text())
            workspace.press("Shift+V")
            page.locator(".review-drawer").wait_for(state="visible" if holder == ".top-bar" else "detached")
        page.get_by_role("button", name="Shortcuts").click()
        check("shortcuts")
    assert found == {}
    page.evaluate("document.querySelector('dialog').append(document.createElement('button'))")
    assert "button-name: <button></button>" in page.evaluate(SERIOUS)
