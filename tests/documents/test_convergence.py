import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.data import ROOT
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.server import Server

SHEET = sheet((0, 0, 0), (1, 0, 0), (0, 1, 0), (4, 4))


@pytest.fixture
def team(tmp_path):
    """Three annotators and six scans on a real server."""
    with Server(tmp_path, "--no-demo") as server:
        admin = server.first_admin()
        project = admin.new_project()
        admin.upload(project, {f"{number}.ply": ply_bytes(SHEET) for number in range(6)})
        documents = [scan["document"] for scan in admin.get("scans/")["results"]]
        admin.post(
            f"projects/{project['id']}/bulk/",
            {"action": "approve", "phases": ["quality"], "documents": documents},
        )
        yield [admin.invite(project, "annotator") for _ in range(3)], project, documents


def test_clients_converge_and_people_who_ask_at_once_never_get_the_same_document(team):
    people, project, documents = team
    with ThreadPoolExecutor(6) as pool:
        taken = pool.map(lambda person: person.post(f"projects/{project['id']}/next/")["id"], people * 2)
    assert sorted(taken) == sorted(documents)

    tokens = [person.post("tokens/", {"name": "simulation"})["token"] for person in people]
    setting = json.dumps({"url": people[0].url, "tokens": tokens, "documents": documents})
    command = ["npx", "vitest", "run", "--mode", "simulation"]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | {"JOINERY_SIMULATION": setting}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
