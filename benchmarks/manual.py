import time
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

import numpy as np

from tests.harness.browser import TWO_FRAMES, chromium, new_page
from tests.harness.manual_browser import ManualWorkspace
from tests.harness.manuals import TINY_MANUAL, painted, records_in

from .figures import Figure
from .fill import made
from .ikea import DENSEST, FOLDER, served

MODEL = FOLDER / "parts/Bench/applaro"
PDF = FOLDER / "pdfs/Bench/applaro/0.pdf"


def measure() -> Iterator[Figure]:
    with served(PDF, MODEL) as (admin, _):
        project, model = admin.new_project(), {path.name: path.read_bytes() for path in MODEL.iterdir()}
        admin.upload(project, {name: text.encode() for name, text in TINY_MANUAL.items()})
        for path, what in (
            (PDF, "Import of an 8-page manual"),
            (DENSEST, "The same for the densest, of 60,000 paths"),
        ):
            began = time.perf_counter()
            job = admin.upload(project, model | {path.name: path.read_bytes()})
            yield Figure(what, time.perf_counter() - began, "s", at_most=2)
        manual = admin.get(f"manuals/{job['result']['manuals'][0]}/")
        part = records_in(admin.get(f"documents/{manual['document']}/"), "part")[0]
        step = made("step", page=5, box=[0, 0, 794, 1123], order=0)
        piece = made("piece", step=step["id"], parts=[part["id"]], order=0)
        admin.post(
            f"documents/{manual['document']}/patches/", {"id": str(uuid4()), "base": 1, "ops": [step, piece]}
        )

        with chromium() as browser:
            ManualWorkspace(
                new_page(browser, admin), admin, admin.get("manuals/1/")
            ).open().page.context.close()
            page = new_page(browser, admin)
            page.add_init_script(path=Path(__file__).with_name("script_clock.js"))
            desk = ManualWorkspace(page, admin, manual).open("Strokes").looking_at(page=5)
            ready = page.evaluate("clock.ready")
            yield Figure(
                "Opening the 19,343-path page, less time in WebGL",
                (ready["at"] - ready["webgl"]) / 1000,
                "s",
                at_most=1,
            )

            def moves() -> float:
                times = []
                for pixel in desk.pixels(np.linspace((20, 20), (780, 1110), 61)):
                    page.mouse.move(*pixel)
                    page.evaluate(TWO_FRAMES)
                    times.append(page.evaluate("clock.script - clock.webgl"))
                return float(np.percentile(np.diff(times), 95))

            desk.snapshot()
            yield Figure("Script time of a hover on it, p95", moves(), "ms", at_most=8)
            desk.drag((10, 10), release=False)
            yield Figure(
                "Script time of a move of a box, up to the whole page, p95", moves(), "ms", at_most=8
            )
            page.mouse.up()
            assert len(painted(desk.snapshot(), "strokes", piece["id"])) > 0.9 * manual["pages"][5]["bits"]
