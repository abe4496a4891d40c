"""A server with one project, and a stopwatch."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from playwright.sync_api import Browser, Page

from tests.harness.browser import TWO_FRAMES, new_page
from tests.harness.server import Client, Server

Json = dict[str, Any]
PROJECT = "Tour"


class Tour:
    def __init__(self, server: Server, admin: Client, times: int, scratch: Path) -> None:
        self.server, self.admin, self.times, self.scratch = server, admin, times, scratch
        self.name = f"{PROJECT} {uuid4().hex}"
        self.project = admin.post("projects/", {"name": self.name})
        self.path = f"projects/{self.project['id']}"
        self.seconds: dict[str, float] = {}

    def timed[T](self, what: str, work: Callable[[], T]) -> T:
        began = time.perf_counter()
        outcome = work()
        self.seconds[what] = time.perf_counter() - began
        return outcome

    def get(self, what: str, path: str) -> Any:
        answer = self.timed(f"REST: {what}", partial(self.admin.http.get, f"/api/{path}")).raise_for_status()
        return answer.json() if answer.headers["Content-Type"] == "application/json" else answer.content

    def post(self, what: str, path: str, body: Any = None, **more: Any) -> Any:
        return self.timed(f"REST: {what}", partial(self.admin.post, path, body, **more))

    def job(self, what: str, path: str, body: Any = None) -> Json:
        return self._done(what, lambda: self.admin.finished(self.admin.post(path, body)))

    def upload(self, what: str, files: dict[str, bytes], to: str = "imports", **fields: Any) -> Json:
        return self._done(what, partial(self.admin.upload, self.project, files, to, **fields))

    def _done(self, what: str, work: Callable[[], Json]) -> Json:
        job = self.timed(f"Job: {what}", work)
        assert job["status"] == "done", job
        return job

    def patch(self, what: str, owner: Json, **patch: Any) -> Json:
        patch |= {"id": str(uuid4()), "base": 2**31 - 1}
        return self.post(what, f"documents/{owner['document']}/patches/", patch)["entry"]

    def command(self, what: str, *words: object, project: str = "") -> None:
        self.timed(f"Command: {what}", partial(self.server.run, *words, "--project", project or self.name))

    def export(self, format: str, also_as_job: bool = True) -> Path:
        out, wanted = self.scratch / format, {"format": format, "include_unapproved": True}
        if also_as_job:
            self.job(f"export {format}", f"{self.path}/exports/", wanted)
        self.command(f"export {format}", "export", "--format", format, "--include-unapproved", "--out", out)
        return out

    def open(self, what: str, browser: Browser, path: str) -> Page:
        """Like the other times of a page, it leaves out the time inside WebGL calls."""
        page = new_page(browser, self.admin)
        page.add_init_script(path=Path(__file__).parents[1] / "script_clock.js")
        page.goto(self.admin.url + path)
        ready = page.wait_for_function("() => clock.ready").json_value()
        self.seconds[f"Page: {what}"] = (ready["at"] - ready["webgl"]) / 1000
        return page

    def gesture(self, what: str, page: Page, work: Callable[[], object]) -> None:
        """Script time, until the page has come to rest."""

        def settled() -> float:
            before, now = -100.0, 0.0
            while now - before > 10:
                page.wait_for_timeout(300)
                page.evaluate(TWO_FRAMES)
                before, now = now, page.evaluate("clock.script - clock.webgl")
            return now

        began = settled()
        work()
        self.seconds[f"Page: {what}"] = (settled() - began) / 1000

    def tabs(self, noun: str, page: Page) -> None:
        first, *others = page.locator(".top-bar").get_by_role("tab").all()
        for tab in (*others, first):
            self.gesture(
                f"{noun}, the tab {tab.inner_text().split()[0]}", page, partial(tab.dispatch_event, "click")
            )
        self.gesture(f"{noun}, the review drawer", page, partial(page.keyboard.press, "Shift+V"))

    def review(self, noun: str, owner: Json) -> None:
        document = f"documents/{owner['document']}"
        self.get(f"{noun}, its state", f"{document}/")
        self.get(f"{noun}, checks", f"{document}/checks/")
        self.get(f"{noun}, history", f"{document}/history/")
        self.get(f"{noun}, restoring a revision", f"{document}/restoring/?revision=1")
        second = self.admin.invite(self.project, "annotator")
        copy = {"action": "copy", "documents": [owner["document"]], "assignee": second.username}
        self.post(f"{noun}, a second annotator's copy", f"{self.path}/bulk/", copy)
        (row,) = self.admin.get(f"work/?view=copies&project={self.project['id']}")["results"]
        self.get(f"{noun}, agreement with it", f"documents/{row['id']}/agreement/")
        self.post(f"{noun}, approving", f"{document}/review/", {"action": "approve"})
