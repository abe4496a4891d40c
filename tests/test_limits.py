"""Input just past each limit, or far past it in a small file, sent to a server that has little memory."""

import io
import json
import struct
import zipfile
from uuid import uuid4

import psutil
import pypdfium2
import pytest

from tests.harness.installation import CABINET
from tests.harness.manuals import TETRAHEDRON, svg_page
from tests.harness.ops import label, paint
from tests.harness.server import Server

SPARE_MEMORY = 600 << 20
JSON = {"Content-Type": "application/json"}
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
PLY = "ply\nformat binary_little_endian 1.0\nelement vertex {}\nproperty float x\nproperty float y\n"
PLY += "property float z\nelement face {}\nproperty list uchar int vertex_indices\nend_header\n"


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return {"a.zip": stream.getvalue()}


def claiming_3_gb():
    archive = bytearray(zipped({"a.ply": "ply"})["a.zip"])
    struct.pack_into("<I", archive, archive.rindex(b"PK\x01\x02") + 24, 3 << 30)
    return {"a.zip": bytes(archive)}


def gltf(instances, corners):
    """A few bytes that stand for very many triangles: an accessor with no buffer is all zeros."""
    scene = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": list(range(instances))}],
        "nodes": [{"mesh": 0}] * instances,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"componentType": 5126, "type": "VEC3", "count": corners}],
    }
    return {"a.gltf": json.dumps(scene)}


def pdf(pages, side):
    document, stream = pypdfium2.PdfDocument.new(), io.BytesIO()
    for _ in range(pages):
        document.new_page(side, side)
    document.save(stream)
    return {"a.pdf": stream.getvalue(), "a.obj": TETRAHEDRON}


def svg(body):
    return {"a.svg": svg_page(body), "a.obj": TETRAHEDRON}


def annotations(text):
    return zipped(CABINET | {"cabinet.annotations.json": text})


DOUBLINGS = "".join(f'<g id="a{i + 1}"><use href="#a{i}"/><use href="#a{i}"/></g>' for i in range(40))
OBJECTS = [{"objectId": i + 1, "label": f"box.{i}", "partIds": []} for i in range(10_001)]
MATERIALS = "".join(f"usemtl m{i}\nf 1 2 3\n" for i in range(1025))
UPLOADS = [
    ("10,000,000 faces", lambda: {"a.ply": PLY.format(3, 10_000_001)}),
    ("10,000,000 faces", lambda: gltf(1, 3_000_000_000)),
    ("10,000,000 faces", lambda: gltf(1000, 3_000_000)),
    ("30,000,000 vertices", lambda: {"a.ply": PLY.format(30_000_001, 1)}),
    ("10,000 corners", lambda: {"a.obj": f"{TRIANGLE}f{' 1 2 3' * 3334}\n"}),
    ("1,024 materials", lambda: {"a.obj": TRIANGLE + MATERIALS}),
    ("100,000 primitives", lambda: gltf(100_001, 3)),
    ("2 GB", claiming_3_gb),
    ("100,000 files", lambda: zipped({f"{i}.txt": "" for i in range(100_001)})),
    ("64 MB", lambda: annotations(" " * (65 << 20))),
    ("10000", lambda: annotations(json.dumps({"objects": OBJECTS, "parts": []}))),
    ("recursion depth", lambda: annotations('{"objects":' + "[" * 100_000)),
    ("200", lambda: pdf(201, 500)),
    ("4,000", lambda: pdf(1, 14_000)),
    ("50 MB", lambda: zipped(svg(" " * (51 << 20)))),
    ("200,000 elements", lambda: svg(f'<path id="a0" d="M0 0L1 1"/>{DOUBLINGS}')),
    ("500 part files", lambda: zipped(pdf(1, 500) | {f"{i}.obj": TETRAHEDRON for i in range(501)})),
]


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("limits"), "--no-demo") as server:
        admin = server.first_admin()
        admin.project = admin.new_project()
        admin.scan = admin.import_scan(admin.project, CABINET)
        for process in (psutil.Process(server.process.pid), *server.children()):
            process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + SPARE_MEMORY,) * 2)
        yield admin


def test_uploads(admin):
    jobs = [(limit, admin.upload(admin.project, files())) for limit, files in UPLOADS]
    assert [(limit, job["message"]) for limit, job in jobs if limit not in job["message"]] == []
    assert admin.get("work/")["count"] == 1


def test_requests(admin):
    project, document = f"projects/{admin.project['id']}", f"documents/{admin.scan['document']}"

    def patch(*ops):
        return f"{document}/patches/", {"json": {"id": str(uuid4()), "base": 1, "ops": ops}}

    def table(what, text):
        return f"{project}/{what}/", {"files": {"file": ("a.csv", text.encode())}}

    cases = [
        ("Zip them", f"{project}/imports/", {"files": [("files", (f"{i}.ply", b"")) for i in range(901)]}),
        ("10000", *patch(*[label("a")] * 10_001)),
        ("8 times", *patch(label("a"), *[paint("a", 0, 384)] * 3000)),
        ("80", *patch(label("a", "x" * 81))),
        ("nested", f"{document}/comments/", {"content": "[" * 100_000, "headers": JSON}),
        ("nested", f"{document}/patches/", {"content": '{"x":' + "[" * 100_000, "headers": JSON}),
        ("5000 characters", f"{document}/comments/", {"json": {"text": "x" * 5001}}),
        ("2000 characters", f"{document}/review/", {"json": {"action": "send_back", "reason": "x" * 2001}}),
        ("200", f"{project}/bulk/", {"json": {"action": "approve", "documents": [str(uuid4())] * 201}}),
        ("2 MB", *table("roster", "x" * (3 << 20))),
        ("1,000 people", *table("roster", "name\n" + "".join(f"n{i}\n" for i in range(1001)))),
        ("5,000", *table("vocabulary-csv", "name\n" + "".join(f"n{i}\n" for i in range(5001)))),
        ("64 MB", f"{document}/comments/", {"content": b" " * (65 << 20), "headers": JSON}),
    ]
    answers = [(limit, admin.http.post(f"/api/{path}", **request)) for limit, path, request in cases]
    assert [
        (limit, it.text[:200]) for limit, it in answers if not it.is_client_error or limit not in it.text
    ] == []
