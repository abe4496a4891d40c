"""A manual's workspace, driven with real pointer and key events."""

import cv2
import numpy as np
from playwright.sync_api import expect

from .browser import Workspace
from .manuals import painted, records_in

TABS = ["Parts", "Steps", "Strokes", "Masks", "Poses"]


class ManualWorkspace(Workspace):
    """Points are given in the page's pixels. It follows the view as long as nobody pans or zooms."""

    def open(self, tab="Parts"):
        self.page.add_init_script(f"localStorage['joinery.guide.manual'] = JSON.stringify({TABS})")
        self.page.goto(f"{self.client.url}/manuals/{self.scan['id']}/#{tab.lower()}")
        return self.ready()

    def ready(self):
        expect(self.page.locator(".page-pane")).to_have_attribute("aria-busy", "false")
        self.frame = self.page.locator(".page-pane").bounding_box()
        return self

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.ready()

    def looking_at(self, box=None, page=0):
        """Tells which box the page pane has fitted; by default the whole page."""
        sheet = self.scan["pages"][page]
        self.box = np.reshape(box or (0, 0, round(sheet["width"]), round(sheet["height"])), (2, 2))
        return self.ready()

    def pixels(self, points):
        size = np.array([self.frame["width"], self.frame["height"]]).round()
        zoom = min(*(size - (32, 48)) / (self.box[1] - self.box[0]), 6)
        return (
            (np.array(points, float) - self.box.mean(axis=0)) * zoom
            + size / 2
            + (self.frame["x"], self.frame["y"])
        )

    def click(self, point):
        self.drag(point)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def row(self, name):
        return self.page.locator(f'[data-name^="{name}"] .row-name').first

    def proposed_step(self):
        """Waits until a step's pieces are on offer."""
        expect(self.page.locator(".banner", has_text="This step joins")).to_be_visible()
        return self

    def snapshot(self):
        """Once the server's answers have been taken in and all is saved."""
        self.page.evaluate("() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)
        self.expect_status("saved")
        return self.client.get(f"documents/{self.scan['document']}/")

    def records(self, kind):
        return records_in(self.snapshot(), kind)

    def mask(self, piece, page):
        sheet = self.scan["pages"][page]
        mask = np.zeros((round(sheet["height"]), round(sheet["width"])), bool)
        mask.flat[painted(self.snapshot(), "pixels", piece["id"])] = True
        return mask

    def model_corners(self, count):
        """Screen points just inside the corners of the model's outline, far apart."""
        self.page.mouse.move(0, 0)
        pane = self.page.locator(".model-pane")
        picture = cv2.imdecode(np.frombuffer(pane.screenshot(), np.uint8), cv2.IMREAD_COLOR)[2:-2, 2:-2]
        solid = (np.abs(picture.astype(int) - picture[0, 0]).max(axis=2) > 40).astype(np.uint8)
        points = np.argwhere(cv2.erode(solid, np.ones((7, 7), np.uint8)))[:, ::-1]
        chosen = [points[points.sum(axis=1).argmin()]]
        while len(chosen) < count:
            chosen.append(
                points[np.linalg.norm(points[:, None] - np.array(chosen), axis=2).min(axis=1).argmax()]
            )
        box = pane.bounding_box()
        return np.add(chosen, (box["x"] + 2.5, box["y"] + 2.5))

    def pair_up(self, piece, project, count=6):
        """Clicks corners of the piece, and then each on the page, where `project` says that it is drawn."""
        for corner in self.model_corners(count):
            self.drag_pixels(corner)
        points = [each["point"] for each in self.records("keypoint") if each["piece"] == piece["id"]]
        self.page.keyboard.down("Control")
        for pixel in project(np.array(points))[:, :2]:
            self.click(pixel)
        self.page.keyboard.up("Control")
        return next(pose for pose in self.records("pose") if pose["id"] == piece["id"])

    def lasso(self, mask, margin=3):
        grown = cv2.dilate(mask.astype(np.uint8), np.ones((2 * margin + 1,) * 2, np.uint8))
        for contour in cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            self.drag(*cv2.approxPolyDP(contour, 1, True)[:, 0] + 0.5)

    def click_holes(self, pieces, truth, page):
        self._click_patches(lambda: np.any([self.mask(piece, page) for piece in pieces], axis=0) & ~truth)

    def click_missing(self, piece, truth, page):
        self._click_patches(lambda: truth & ~self.mask(piece, page), 4)

    def _click_patches(self, wrong, most=40):
        """Clicks the middle of the largest wrong patch, until none is left."""
        clicked = []
        for _ in range(most):
            patches = wrong().astype(np.uint8)
            for point in clicked:  # a second click there would only remove the seed
                cv2.circle(patches, point, 8, 0, -1)
            depths = cv2.distanceTransform(patches, cv2.DIST_L2, 3)
            if depths.max() < 4:
                return
            clicked.append(cv2.minMaxLoc(depths)[3])
            self.click(np.add(clicked[-1], 0.5))
