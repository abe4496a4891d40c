from functools import partial

import numpy as np
from playwright.sync_api import Browser

from tests.harness.manuals import as_pose, painted, records_in

from .inputs import manual_files, write
from .tour import Json, Tour


def manuals(tour: Tour, browser: Browser) -> None:
    files = manual_files(tour.times)
    bare = {name: data for name, data in files.items() if name.startswith(("pdfs", "parts"))}
    for what, some in (("a manual", bare), ("an annotated manual", files)):
        tour.command(f"import {what}", "import", write(some, tour.scratch / what), project=f"{tour.name} 2")
    manual = tour.admin.get(
        f"manuals/{tour.upload('import an annotated manual', files)['result']['manuals'][0]}/"
    )
    _tools(tour, manual)
    tour.review("a manual", manual)
    page = tour.open("open a manual", browser, f"/manuals/{manual['id']}/")
    tour.tabs("a manual", page)
    tour.gesture("a manual, undo", page, partial(page.keyboard.press, "Control+z"))
    page.context.close()
    tour.admin.post(f"documents/{manual['document']}/review/", {"action": "approve"})
    tour.export("coco")
    tour.export("assembly")
    answers = tour.export("ikea-manual") / "main_data.json"
    for action in ("score", "propose"):
        tour.command(f"{action} for a manual", action, answers)
        tour.upload(
            f"{action} for a manual", {answers.name: answers.read_bytes()}, "predictions", action=action
        )
    tour.get("the next predicted step", f"manuals/{manual['id']}/prediction/")
    tour.job("release a manual", f"{tour.path}/releases/", {"name": "First", "format": "ikea-manual"})


def _tools(tour: Tour, manual: Json) -> None:
    path, snapshot = f"manuals/{manual['id']}", tour.admin.get(f"documents/{manual['document']}/")
    step = records_in(snapshot, "step")[0]
    piece = next(each["id"] for each in records_in(snapshot, "piece") if each["step"] == step["id"])
    camera = next(op["fields"] for op in snapshot["ops"] if op.get("kind") == "pose" and op["id"] == piece)
    page, posed = f"{path}/pages/{step['page']}", {"piece": piece, "camera": camera}
    tour.get("a manual's segments", f"{path}/segments/")
    tour.get("suggest relations", f"{path}/relations/")
    tour.post("flood fill a part", f"{path}/flood/", {"face": 5})
    tour.post("divide a model", f"{path}/components/", {"runs": [0, manual["face_count"]]})
    tour.get("a page's picture", f"{page}/picture/?scale=2")
    tour.get("suggest steps", f"{page}/steps/")
    tour.get("a page's regions", f"{page}/regions/")
    tour.post("fill masks", f"{path}/fill/", {"step": step["id"]})
    inside = divmod(
        int(painted(snapshot, "pixels", piece)[50]), round(manual["pages"][step["page"]]["width"])
    )
    tour.post("paint a region", f"{path}/regions/", {"piece": piece, "path": [inside[::-1]]})
    points = np.random.default_rng(0).uniform(-0.3, 0.3, (8, 3))
    pixels = as_pose(camera).project(points)[:, :2]
    pairs = [{"point": a, "pixel": b} for a, b in zip(points.tolist(), pixels.tolist(), strict=True)]
    tour.post("a pose from keypoints", f"{path}/pose/", {"piece": piece, "pairs": pairs})
    tour.post("a mask from a pose", f"{path}/mask-from-pose/", posed)
    tour.post("refine a pose", f"{path}/refine/", posed)
    tour.job("a piece's poses from its mask", f"{path}/poses/", {"pieces": [piece]})
    # The last stool's second step, since ten stools start with more loose pieces than the limit.
    before, late = sorted(records_in(snapshot, "step"), key=lambda each: each["order"])[-5:-3]
    place = {"page": late["page"], "box": late["box"], "after": before["id"]}
    tour.job("propose a whole step", f"{path}/step-proposals/", {"place": place})
    tour.get("a manual's scale", f"{path}/scale/")
    tour.get("the kinds of fitting", f"{path}/fitting-kinds/")
    tour.get("the IoU of all poses", f"{path}/scores/")
    tour.patch("save a pose", manual, ops=[{"op": "set", "kind": "pose", "id": piece, "fields": {"rms": 1}}])
