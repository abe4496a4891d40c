"""The front view, on a generated cabinet whose seams are only in its texture."""

import numpy as np
from playwright.sync_api import Page

from annotator.demo.cabinets import random_cabinet
from tests.harness.browser import Workspace
from tests.harness.cabinets import UPRIGHT, FrontView, obj_files, painting
from tests.harness.server import Client

from .actions import take_picture


def show_front_view(page: Page, admin: Client) -> None:
    surface = random_cabinet(7, "base", edge=0.03).surface
    files = {name.replace("scan.obj", "sideboard.obj"): data for name, data in obj_files(surface).items()}
    scan = admin.import_scan(admin.post("projects/", {"name": "Furniture"}), files)
    admin.edit(scan, UPRIGHT, *painting("cabinet", "cabinet", np.ones(scan["face_count"], bool)))
    workspace = Workspace(page, admin, scan).open()
    workspace.select("cabinet.1")
    FrontView(workspace).open()
    take_picture(page, "front-view")
