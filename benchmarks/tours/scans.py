from functools import partial

import numpy as np
from playwright.sync_api import Browser

from annotator.documents.runs import to_runs
from annotator.formats.annotation import Alignment
from annotator.formats.datasets.multiscan import write_untextured
from annotator.formats.surface import Surface
from tests.harness.clouds import las
from tests.harness.meshes import ply_bytes
from tests.harness.ops import label, paint
from tests.harness.rescans import rescan
from tests.harness.server import label_names

from .inputs import capture_files, flats, write
from .tour import Json, Tour


def scans(tour: Tour, browser: Browser) -> None:
    mesh, annotation = flats(tour.times)
    files = dict(write_untextured("scene_00000_00", Surface(mesh), annotation, Alignment()))
    tour.command("import a scan", "import", write(files, tour.scratch / "scan"), project=f"{tour.name} 2")
    scan = tour.admin.get(f"scans/{tour.upload('import a scan', files)['result']['scans'][0]}/")
    _tools(tour, scan, annotation.face_labels)
    _details(tour, scan)
    tour.review("a scan", scan)
    tour.admin.edit(scan, label("new"), paint("new", 0, 10))
    tour.get("a scan, checks again after an edit", f"documents/{scan['document']}/checks/")
    _page(tour, browser, scan)
    tour.admin.post(f"documents/{scan['document']}/review/", {"action": "approve"})
    for format in ("multiscan", "scannet", "gltf", "urdf", "mjcf", "usd"):
        out = tour.export(format, also_as_job=format not in ("urdf", "usd"))  # those shape it as mjcf does
        if format not in ("multiscan", "scannet"):
            tour.command(f"import that {format}", "import", out, project=f"{tour.name} {format}")
    answers = tour.export("points") / "answers"
    predictions = {path.name: path.read_bytes() for path in answers.iterdir()}
    for action in ("score", "propose"):
        tour.command(f"{action} for a scan", action, answers)
        tour.upload(f"{action} for a scan", predictions, "predictions", action=action)
    tour.job("release a scan", f"{tour.path}/releases/", {"name": "First", "format": "multiscan"})

    again = rescan(mesh, annotation.face_labels, {}, seed=0).mesh
    files = {"again.ply": ply_bytes(again), "again.align.json": b"{}"}
    second = tour.admin.import_scan(tour.project, files, scene=scan["scene"])
    proposals = f"scans/{second['id']}/proposals/"
    tour.job("floor, ceiling and walls", proposals, {"wanted": {"task": "structure"}})
    job = tour.job(
        "carry labels to a rescan", proposals, {"wanted": {"task": "rescan", "source": scan["id"]}}
    )
    tour.get("fetch that proposal", f"proposals/{job['id']}/")
    select, clicks = f"scans/{second['id']}/smart-select/", [[face, True] for face in (5, 500, 50_000)]
    tour.post("smart select, first on a scan", select, {"clicks": clicks[:1]})
    tour.post("smart select, a new object", select, {"clicks": clicks[1:2]})
    tour.post("smart select, a further click", select, {"clicks": clicks[1:]})
    tour.post("move a scan to another scene", f"scans/{scan['id']}/move/", {"scene": None})


def _tools(tour: Tour, scan: Json, face_labels: np.ndarray) -> None:
    path, snapshot = f"scans/{scan['id']}", tour.admin.get(f"documents/{scan['document']}/")
    ids = {name: key for key, name in label_names(snapshot).items()}
    joints = {op["id"]: op["fields"] for op in snapshot["ops"] if op.get("kind") == "joint"}
    door, bed = next(key for name, key in ids.items() if ":door" in name and key in joints), ids["bed.1"]
    tour.get("a scan's mesh", f"{path}/mesh/")
    tour.post("flood fill, first on a scan", f"{path}/flood/", {"face": 5})
    tour.post("flood fill", f"{path}/flood/", {"face": 50_000})
    tour.post("box fill", f"{path}/box-fill/", {"runs": to_runs(np.flatnonzero(face_labels == 7))})
    tour.post("suggest a box", f"{path}/suggest-box/", {"label": bed, "fit": "upright"})
    tour.post("suggest joints", f"{path}/suggest-joints/", {"label": door})
    tour.post("a joint's collisions", f"{path}/joint-hits/", {"label": door, "joint": joints[door]})
    tour.get("connectivity", f"{path}/connectivity/")
    erased = tour.patch(
        "erase a label", scan, ops=[{"op": "relabel", "array": "faces", "source": bed, "target": None}]
    )
    tour.get("unlabelled patches", f"{path}/unlabelled/")
    tour.job("find doors and drawers", f"{path}/proposals/", {"wanted": {"task": "parts"}})
    tour.job("tidy", f"{path}/proposals/", {"wanted": {"task": "tidy"}})
    tour.job("find repeats", f"{path}/proposals/", {"wanted": {"task": "repeats", "label": ids["pillow.4"]}})
    tour.patch("undo that", scan, undoes=erased["id"])
    tour.patch(
        "rename a label", scan, ops=[{"op": "set", "kind": "label", "id": bed, "fields": {"number": 9}}]
    )


def _details(tour: Tour, scan: Json) -> None:
    tour.admin.post(f"{tour.path}/fields/", {"name": "fragile", "type": "flag"})
    tour.admin.post(f"{tour.path}/relation-kinds/", {"name": "stands on"})
    labels = label_names(tour.admin.get(f"documents/{scan['document']}/"))
    ops = [{"op": "set", "kind": "attributes", "id": key, "fields": {"fragile": True}} for key in labels]
    tour.patch("fill in a field for all labels", scan, ops=ops)
    tour.get("suggest what stands on what", f"scans/{scan['id']}/suggest-relations/")


def _page(tour: Tour, browser: Browser, scan: Json) -> None:
    page = tour.open("open a scan", browser, f"/scans/{scan['id']}/")
    for what, key in (
        ("choose a label", "ArrowDown"),
        ("zoom to it", "z"),
        ("hide it", "h"),
        ("colour in another way", "c"),
        ("delete a label", "Delete"),
        ("undo that", "Control+z"),
    ):
        tour.gesture(f"a scan, {what}", page, partial(page.keyboard.press, key))
    tour.tabs("a scan", page)
    page.context.close()


def captures(tour: Tour, browser: Browser) -> None:
    tour.command("import a capture", "import", write(capture_files(tour.times), tour.scratch))
    (scan,) = tour.admin.get(f"scans/?project={tour.project['id']}")["results"]
    photos = f"scans/{scan['id']}/photos/"
    tour.job("prepare a capture's photos", photos)
    best = tour.get("the best photos of a spot", f"{photos}?face={scan['face_count'] // 2}")["photos"]
    tour.get("the faces in a photo", f"{photos}{best[0]['frame']}/faces/")
    tour.export("multiscan-raw")
    tour.export("frames")


def clouds(tour: Tour, browser: Browser) -> None:
    mesh, _ = flats(tour.times)
    assert mesh.colors is not None
    files = {"cloud.laz": las(mesh.vertices, mesh.colors, compress=True)}
    tour.command("import a cloud", "import", write(files, tour.scratch / "cloud"), project=f"{tour.name} 2")
    tour.upload("import a cloud", files)
    tour.job(
        "export a cloud's points", f"{tour.path}/exports/", {"format": "points", "include_unapproved": True}
    )
