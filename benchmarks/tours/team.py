from functools import partial

from playwright.sync_api import Browser

from tests.harness.installation import CABINET, annotate
from tests.harness.server import Server

from ..pages import crowd
from .tour import Tour


def team(tour: Tour, browser: Browser) -> None:
    """A usual project has 200 scans, 30 people and 400 categories."""
    admin, path = tour.admin, tour.path
    annotate(admin, admin.import_scan(tour.project, CABINET))
    crowd(tour.server, tour.project["id"], "scan", 200 * tour.times - 1)
    for what, endpoint, count in (("a roster", "roster", 30), ("a vocabulary", "vocabulary-csv", 400)):
        table = {"file": ("a.csv", "name\n" + "".join(f"n{i}\n" for i in range(count * tour.times)))}
        tour.post(f"import {what}", f"{path}/{endpoint}/", files=table)
    tour.post("import that vocabulary again", f"{path}/{endpoint}/", files=table)
    tour.get("the vocabulary", f"{path}/vocabulary/")
    rows = admin.get(f"work/?project={tour.project['id']}&page_size={20 * tour.times}")["results"]
    some = {"documents": [row["id"] for row in rows]}
    tour.post("assign a tenth", f"{path}/bulk/", some | {"action": "assign"})
    tour.post("approve their quality", f"{path}/bulk/", some | {"action": "approve", "phases": ["quality"]})
    tour.post("take the next document", f"{path}/next/")
    tour.get("the dashboard", f"{path}/dashboard/")
    tour.get("progress as CSV", f"{path}/progress-csv/")
    tour.job("approve imported work", f"{path}/approve-imported/")
    renaming = {"old": "door", "new": "gate", "of_parts": True}
    assert admin.get(f"{path}/rename-category/?old=door&of_parts=true")["scans"]
    tour.job("rename a category everywhere", f"{path}/rename-category/", renaming)
    archive = tour.scratch / "backup.zip"
    tour.timed("Command: link, which is nearly all start-up", partial(tour.server.run, "link", "admin"))
    tour.timed("Command: backup", partial(tour.server.run, "backup", archive))
    tour.timed("Command: restore", partial(Server(tour.scratch / "restored").run, "restore", archive))
