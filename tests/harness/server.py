"""`joinery serve` in a process of its own, and a signed-in client for it."""

import os
import re
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import httpx
import numpy as np
import psutil
from websockets.sync.client import connect

from annotator.documents.runs import from_runs

from .data import ROOT
from .services import is_alive
from .waiting import PATIENCE, until

PASSWORD = "dovetail-and-tenon"
JOINERY = (sys.executable, str(ROOT / "manage.py"))


class Server:
    def __init__(self, data, *options, command=JOINERY, **environment):
        self.data, self.options, self.command = Path(data), options, command
        self.environment = os.environ | {"JOINERY_DATA": str(data), "JOINERY_WORKERS": "1"} | environment
        self.port = 0
        self.data.mkdir(parents=True, exist_ok=True)
        self.log = self.data / f"server-{uuid4().hex[:6]}.log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self.log.open("w") as log:
            arguments = [*self.command, "serve", "--port", str(self.port), *self.options]
            self.process = subprocess.Popen(
                arguments, env=self.environment, cwd=self.data, stdout=log, stderr=log
            )
        until(lambda: "running at" in self.log.read_text() or self.process.poll() is not None)
        found = re.search(r"running at (http://\S+:(\d+))", self.log.read_text())
        assert found, self.log.read_text()
        self.url, self.port = found[1], int(found[2])

    def kill(self):
        self.process.kill()
        self.process.wait()

    def children(self, command=""):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if is_alive(child) and command in " ".join(child.cmdline())]

    @property
    def link(self):
        return re.search(r"http://\S+/link/\S+", self.log.read_text())[0]

    def run(self, *words, check=True):
        """Another `joinery` command on the same data."""
        arguments = [*self.command, *map(str, words)]
        done = subprocess.run(arguments, env=self.environment, cwd=self.data, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def first_admin(self):
        return Client(self.url, self.link, "admin")


class Client:
    """Makes an account through a one-time link, or signs in, and then uses the API as that person."""

    def __init__(self, url, link, username):
        self.url, self.username = url, username
        self.http = httpx.Client(base_url=url, timeout=300, trust_env=False)
        link = link or "/sign-in/"
        self.http.get(link)
        form = {"username": username, "password": PASSWORD, "password1": PASSWORD, "password2": PASSWORD}
        joined = self.http.post(link, data=form | {"csrfmiddlewaretoken": self.http.cookies["joinery_csrf"]})
        assert joined.status_code == 302, joined.text
        self.http.headers["X-CSRFToken"] = self.http.cookies["joinery_csrf"]

    def call(self, method, path, body=None, **more):
        response = self.http.request(method, f"/api/{path}", json=body, **more)
        assert response.is_success, f"{response.status_code} {response.text}"
        return response.json() if response.content else None

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, body=None, **more):
        return self.call("POST", path, body, **more)

    def socket(self, owner, url=None, **options):
        address = f"{(url or self.url).replace('http', 'ws', 1)}/ws/documents/{owner['document']}/"
        cookie = {"Cookie": f"joinery_session={self.http.cookies['joinery_session']}"}
        return connect(address, additional_headers=cookie, proxy=None, open_timeout=PATIENCE, **options)

    def new_project(self):
        return self.post("projects/", {"name": f"Project {uuid4().hex[:6]}"})

    def invite(self, project, role):
        link = self.post(f"projects/{project['id']}/invitations/", {"role": role})["link"]
        return Client(self.url, link, f"{role}-{uuid4().hex[:6]}")

    def finished(self, job):
        return until(lambda: (now := self.get(f"jobs/{job['id']}/"))["status"] in ("done", "failed") and now)

    def upload(self, project, files, to="imports", **fields):
        """Returns the finished job."""
        parts = [("files", (Path(name).name, data)) for name, data in files.items()]
        return self.finished(
            self.post(f"projects/{project['id']}/{to}/", files=parts, data={"paths": list(files), **fields})
        )

    def import_scan(self, project, files, **fields):
        job = self.upload(project, files, **fields)
        assert job["status"] == "done", job
        return self.get(f"scans/{job['result']['scans'][0]}/")

    def edit(self, scan, *ops):
        base = self.get(f"scans/{scan['id']}/")["revision"]
        return self.post(
            f"documents/{scan['document']}/patches/", {"id": str(uuid4()), "base": base, "ops": ops}
        )

    def entries(self, owner):
        """The document's whole log."""
        log = {"more": True, "revision": 0}
        while log["more"]:
            log = self.get(f"documents/{owner['document']}/log/?after={log['revision']}")
            yield from log["entries"]

    def face_names(self, scan):
        return face_names(self.get(f"documents/{scan['document']}/"))


def label_names(snapshot):
    """Each label's full name, by id."""
    labels = {op["id"]: op["fields"] for op in snapshot["ops"] if op["op"] == "set" and op["kind"] == "label"}
    short = {key: f"{fields['category']}.{fields['number']}" for key, fields in labels.items()}
    return {
        key: f"{short[fields['parent']]}:{short[key]}" if "parent" in fields else short[key]
        for key, fields in labels.items()
    }


def face_names(snapshot):
    """Each face's label, or "" for none."""
    names, faces = label_names(snapshot), np.full(snapshot["lengths"]["faces"], "", object)
    for op in snapshot["ops"]:
        if op.get("array") == "faces":
            faces[from_runs(op["runs"], len(faces))] = names[op["label"]]
    return faces


def replayed(snapshot, entries):
    """A snapshot's records and face labels after some entries of the log, as a page would work them out."""
    records, faces = {}, np.full(snapshot["lengths"]["faces"], None)
    for op in (*snapshot["ops"], *(op for entry in entries for op in entry["effects"])):
        if op["op"] == "set":
            merged = records.get((op["kind"], op["id"]), {}) | op["fields"]
            records[op["kind"], op["id"]] = {
                name: value for name, value in merged.items() if value is not None
            }
        elif op["op"] == "delete":
            del records[op["kind"], op["id"]]
        elif op["array"] == "faces":
            faces[from_runs(op["runs"], len(faces))] = op["label"]
    return records, faces.tolist()
