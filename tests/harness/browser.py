"""Chromium, and a scan's workspace driven with real pointer and key events."""

import json
import os
import shutil
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import expect, sync_playwright

from annotator.geometry.mesh.triangles import unit

from .server import PATIENCE, label_names

# A name for this machine that browsers do not count as a secure context, as they would not a lab's server.
LAB_HOST = "lab.test"
FLAGS = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic", "--no-proxy-server"]
FLAGS += [f"--host-resolver-rules=MAP {LAB_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
# With no GPU, compositing and smoothing edges would take most of a test's time.
PLAIN_DRAWING = ["--disable-gpu-compositing", "--webgl-antialiasing-mode=none"]
PATIENCE_MS = 1000 * PATIENCE
FOV = 45
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


@contextmanager
def chromium(*more_flags):
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        path = os.environ.get("JOINERY_CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path, args=[*FLAGS, *more_flags])
        yield browser
        browser.close()


def new_page(browser, client=None, errors=None, **options):
    """A page in a profile of its own, signed in as the client. Script errors are added to `errors`."""
    options = {"viewport": {"width": 1366, "height": 768}, "reduced_motion": "reduce"} | options
    context = browser.new_context(**options)
    context.set_default_timeout(PATIENCE_MS)
    if client:
        context.add_cookies(
            [{"name": name, "value": value, "url": client.url} for name, value in client.http.cookies.items()]
        )
    if errors is not None:
        context.on("weberror", lambda event: errors.append(event.error.stack))
    return context.new_page()


class Workspace:
    """Points are given in the scan's upright frame, and become pixels under the camera that `open` set."""

    def __init__(self, page, client, scan):
        self.page, self.client, self.scan = page, client, scan

    def open(self, eye=None, target=None, url=None, **settings):
        """`settings` are the browser's remembered choices, such as brush_radius."""
        stored = {"guide.scan": True} | {name.replace("_", "-"): value for name, value in settings.items()}
        if eye is not None:
            self.eye, self.forward = np.array(eye, float), unit(np.subtract(target, eye))
            x, y, z = self.forward
            pose = {"position": list(eye), "yaw": np.arctan2(-x, y), "pitch": np.arcsin(z), "fov": FOV}
            frame = json.dumps(self.client.get(f"scans/{self.scan['id']}/")["frame"], separators=(",", ":"))
            stored[f"view.{self.scan['document']}"] = {
                "frame": frame.replace(".0}", "}"),
                "pose": pose,
                "walking": False,
            }
        stored |= {"guide.boxes": True, "guide.motion": True}
        url = url or self.client.url
        self.page.goto(f"{url}/static/logo.svg")
        self.page.evaluate(
            "all => { for (const key in all) localStorage[`joinery.${key}`] = JSON.stringify(all[key]) }",
            stored,
        )
        self.page.goto(f"{url}/scans/{self.scan['id']}/")
        return self.ready()

    def ready(self):
        self.page.locator("canvas").wait_for()
        self.frame = self.page.locator("canvas").bounding_box()
        return self

    def reload(self):
        self.page.reload()
        return self.ready()

    def pixels(self, points):
        right = unit(np.cross(self.forward, (0, 0, 1)))
        seen = (np.array(points, float) - self.eye) @ np.array(
            [right, np.cross(self.forward, right), self.forward]
        ).T
        focal = self.frame["height"] / 2 / np.tan(np.radians(FOV / 2))
        middle = (self.frame["x"] + self.frame["width"] / 2, self.frame["y"] + self.frame["height"] / 2)
        return seen[..., :2] / seen[..., 2:] * focal + middle

    def drag(self, *points, release=True):
        self.drag_pixels(*self.pixels(points), release=release)

    def drag_pixels(self, first, *rest, release=True):
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for pixel in rest:
            self.page.mouse.move(*pixel)
        if release:
            self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def name(self, text, key="n"):
        self.press(key)
        expect(self.page.locator("[role=combobox]:focus")).to_be_visible()
        self.page.keyboard.type(text)
        self.press("Enter")

    def row(self, name):
        return self.page.locator(f'[data-label="{name}"]')

    def select(self, name):
        self.press("/")
        self.page.keyboard.type(name)
        self.row(name).locator(".row-name").click()
        self.page.get_by_role("searchbox").press("Escape")

    def type_in(self, field, text):
        self.page.get_by_role("textbox", name=field, exact=True).fill(text)
        self.press("Enter")

    def records(self, kind):
        """By label name, as the server has them once all is saved."""
        self.saved()
        snapshot = self.client.get(f"documents/{self.scan['document']}/")
        names = label_names(snapshot)
        live = (op for op in snapshot["ops"] if op.get("kind") == kind and op["id"] in names)
        return {names[op["id"]]: op["fields"] for op in live}

    def expect_status(self, state):
        expect(self.page.locator(".save-status")).to_have_attribute("data-state", state)

    def saved(self):
        """Each face's label, as the server has it once the page says that all is saved."""
        self.page.evaluate("() => new Promise(done => setTimeout(done))")
        self.expect_status("saved")
        return self.client.face_names(self.scan)
