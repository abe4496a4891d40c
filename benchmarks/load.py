"""Annotators who post strokes and follow each other's as the page does, from one event loop."""

import asyncio
import json
import tempfile
import time
from collections.abc import Iterator
from typing import Any
from uuid import uuid4

import numpy as np
from scipy.spatial import KDTree
from websockets.asyncio.client import connect

from annotator.documents.runs import to_runs
from tests.harness import ops
from tests.harness.meshes import ply_bytes
from tests.harness.room import room
from tests.harness.server import Client, Server
from tests.harness.services import lab_servers

from .figures import Figure

SECONDS, STROKES_A_SECOND, TO_A_SCAN = 60, 2, 5
READ_GAP = 1  # as in static/src/document/sync.ts
LABELS = [f"thing{number}" for number in range(20)]
Json = dict[str, Any]


class Annotator:
    def __init__(self, client: Client, scan: Json, port: int) -> None:
        self.port, self.document = port, scan["document"]
        self.cookie = f"joinery_session={client.http.cookies['joinery_session']}"
        self.csrf = client.http.cookies["joinery_csrf"]
        self.cursor = self.head = client.get(f"scans/{scan['id']}/")["revision"]
        self.waits: list[float] = []
        self.acknowledged: list[str] = []

    async def call(self, method: str, path: str, body: Json | None = None) -> Json:
        """Bare HTTP, since a client library would take a good share of the cores that are measured."""
        data = json.dumps(body).encode() if body else b""
        self.writer.write(
            f"{method} /api/documents/{self.document}/{path}/?after={self.cursor} HTTP/1.1\r\n"
            f"Host: 127.0.0.1\r\nX-CSRFToken: {self.csrf}\r\n"
            f"Cookie: {self.cookie}; joinery_csrf={self.csrf}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n".encode()
            + data
        )
        head = (await self.reader.readuntil(b"\r\n\r\n")).lower()
        answer = await self.reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        assert head.split()[1] == b"200", answer
        return json.loads(answer)

    async def listen(self) -> None:
        address = f"ws://127.0.0.1:{self.port}/ws/documents/{self.document}/"
        async with connect(address, additional_headers={"Cookie": self.cookie}, proxy=None) as socket:
            async for message in socket:
                self.head = json.loads(message)["revision"]

    async def work(self, strokes: list[list[int]], seed: int, seconds: float) -> None:
        """A wait counts from when the stroke was due, so that a slow server cannot slow the load."""
        random = np.random.default_rng(seed)
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        listening = asyncio.create_task(self.listen())
        count = int(seconds * STROKES_A_SECOND)
        exchanged = began = time.perf_counter() + 1
        for due in began + (np.arange(count) + random.random(count)) / STROKES_A_SECOND:
            while exchanged + READ_GAP < due:
                await asyncio.sleep(exchanged + READ_GAP - time.perf_counter())
                if self.head > self.cursor:
                    self.cursor = (await self.call("GET", "log"))["revision"]
                exchanged = time.perf_counter()
            await asyncio.sleep(due - time.perf_counter())
            stroke = ops.paint(random.choice(LABELS), *strokes[random.integers(len(strokes))])
            patch = {"id": str(uuid4()), "base": self.cursor, "client": "page", "ops": [stroke]}
            entry = (await self.call("POST", "patches", patch))["entry"]
            self.cursor, exchanged = entry["revision"], time.perf_counter()
            self.waits.append(1000 * (exchanged - due))
            self.acknowledged.append(entry["id"])
        assert not listening.done(), "the socket closed"
        listening.cancel()
        self.writer.close()


def under_load(name: str, count: int, environment: dict[str, str]) -> Iterator[Figure]:
    mesh, _ = room()
    centres = mesh.centroids[np.random.default_rng(0).integers(len(mesh.faces), size=300)]
    discs = KDTree(mesh.centroids).query_ball_point(centres, 0.25, return_sorted=True)
    strokes = [to_runs(np.array(faces)) for faces in discs]
    with tempfile.TemporaryDirectory() as data, Server(data, "--no-demo", **environment) as server:
        admin = server.first_admin()
        project = admin.new_project()
        scans = [admin.import_scan(project, {"room.ply": ply_bytes(mesh)}) for _ in range(count // TO_A_SCAN)]
        for scan in scans:
            admin.edit(scan, *map(ops.label, LABELS))
        people = [
            Annotator(admin.invite(project, "annotator"), scan, server.port) for scan in scans * TO_A_SCAN
        ]

        async def run(seconds: float, seed: int) -> None:
            await asyncio.gather(*(each.work(strokes, seed + i, seconds) for i, each in enumerate(people)))

        asyncio.run(run(5, 1000))  # to warm up
        for each in people:
            each.waits.clear()
        asyncio.run(run(SECONDS, 0))
        stored = {entry["id"] for scan in scans for entry in admin.entries(scan)}
    waits = [wait for each in people for wait in each.waits]
    yield Figure(f"Until acknowledged, median, {count} on {name}", float(np.median(waits)), "ms")
    yield Figure("The same, p95", float(np.percentile(waits, 95)), "ms", at_most=100)
    lost = sum(patch not in stored for each in people for patch in each.acknowledged)
    yield Figure("Edits lost", lost, at_most=0)


def measure() -> Iterator[Figure]:
    yield from under_load("SQLite", 20, {})
    with lab_servers(with_s3=False) as lab:
        yield from under_load("PostgreSQL", 50, lab.environment | {"JOINERY_WEB_PROCESSES": "2"})
