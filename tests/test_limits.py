"""Input just past each limit, or far past it in a small file, sent to a server that has little memory."""

import io
import json
import sqlite3
import struct
import zipfile
import zlib
from contextlib import closing
from uuid import UUID, uuid4

import numpy as np
import psutil
import pypdfium2
import pytest
from msgspec.structs import asdict

from annotator.formats.datasets.ikea import encode_mask
from annotator.geometry import Mesh
from tests.harness.captures import drawn_shots, folder_files, phone_files
from tests.harness.installation import CABINET, MESH
from tests.harness.manuals import TETRAHEDRON, TINY_MANUAL, svg_page
from tests.harness.meshes import ply_bytes
from tests.harness.ops import change, label, paint, uid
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


def png_claiming(side):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"") + chunk(b"IEND", b"")


def phone(old, new):
    files = phone_files(drawn_shots(), name="a")
    return files | {"a.json": files["a.json"].replace(old, new)}


def strip(faces):
    points = np.column_stack([np.arange(faces + 2), np.arange(faces + 2) % 2, np.zeros(faces + 2)])
    return ply_bytes(Mesh(points, np.arange(faces)[:, None] + [0, 1, 2]))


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
    ("nested too deeply", lambda: annotations('{"objects":' + "[" * 100_000)),
    ("200", lambda: pdf(201, 500)),
    ("4,000", lambda: pdf(1, 14_000)),
    ("50 MB", lambda: zipped(svg(" " * (51 << 20)))),
    ("200,000 elements", lambda: svg(f'<path id="a0" d="M0 0L1 1"/>{DOUBLINGS}')),
    ("500 part files", lambda: zipped(pdf(1, 500) | {f"{i}.obj": TETRAHEDRON for i in range(501)})),
    ("1,000,000 faces", lambda: {"a.svg": svg_page(""), "a.ply": strip(1_000_001)}),
    ("200,000 frames", lambda: phone(b'"number_of_frames": 8', b'"number_of_frames": 200001')),
    ("16 to 2,048", lambda: phone(b"[96, 128]", b"[96, 2049]")),
    ("16 to 8,192", lambda: phone(b"[240, 320]", b"[240, 8193]")),
    ("16 to 8,192", lambda: zipped(folder_files(drawn_shots()) | {"room/color/0.jpg": png_claiming(16_000)})),
]


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("limits"), "--no-demo") as server:
        admin = server.first_admin()
        admin.project = admin.new_project()
        admin.scan = admin.import_scan(admin.project, CABINET)
        admin.upload(admin.project, TINY_MANUAL)
        admin.manual = admin.get("manuals/1/")
        admin.database = server.data / "joinery.sqlite3"
        for process in (psutil.Process(server.process.pid), *server.children()):
            process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + SPARE_MEMORY,) * 2)
        yield admin


def test_uploads(admin):
    project = admin.new_project()
    jobs = [(limit, admin.upload(project, files())) for limit, files in UPLOADS]
    assert [(limit, job["message"]) for limit, job in jobs if limit not in job["message"]] == []
    assert admin.get(f"work/?project={project['id']}")["count"] == 0


@pytest.mark.parametrize("side", [16_385, 100_000])
def test_a_texture(admin, side):
    mesh = f"mtllib a.mtl\nusemtl a\n{TRIANGLE}vt 0 0\nf 1/1 2/1 3/1\n"
    files = {"a.obj": mesh, "a.mtl": "newmtl a\nmap_Kd a.png\n", "a.png": png_claiming(side)}
    assert "over 16,384 pixels" in admin.import_scan(admin.new_project(), files)["notices"][0]


def test_predictions(admin):
    def for_manual(**predicted):
        return {"a.json": json.dumps([{"category": "Misc", "name": "nine", **predicted}])}

    admin.upload(admin.project, {"nine.svg": svg_page("")} | {f"{i}.obj": TETRAHEDRON for i in range(9)})
    wide = admin.import_scan(admin.project, {"wide.ply": strip(100_000)})["export_id"]
    everywhere = asdict(encode_mask(np.ones((100, 200), bool)))
    step = {"step_id": 0, "page_id": 1, "parts": [f"{i}" for i in range(9)], "masks": [everywhere] * 9}
    cases = [
        ("256 MB", zipped({f"{wide}.json": b" " * (257 << 20)})),
        ("5000", {f"{wide}.json": json.dumps({"objects": [{"class": "a", "points": [0]}] * 5001})}),
        ("5,000", {f"{wide}.txt": "mask 1 1\n" * 5001}),
        ("40,000,000 points", {f"{wide}.txt": "mask 1 1\n" * 5000, "mask": "1\n" * 100_002}),
        ("200 deep", for_manual(assembly_tree=json.loads("[" * 201 + "0" + "]" * 201))),
        ("8 times", for_manual(steps=[step])),
    ]
    for limit, files in cases:
        job = admin.upload(admin.project, files, "predictions", action="propose")
        assert (job["status"], limit in job["message"]) == ("failed", True), job
    padded = {f"{wide}.json": b'{"objects": []}' + b" " * (65 << 20)}  # past the limit of other requests
    assert admin.upload(admin.project, padded, "predictions", action="propose")["status"] == "done"


def test_scenes_and_scans(admin):
    project = admin.new_project()
    first = admin.import_scan(project, CABINET)
    copy_row(admin, "scans_scene", first["scene"], 99_999)
    copy_row(admin, "scans_scan", first["id"], 99)
    another = {"another.ply": ply_bytes(MESH)}
    assert "100,000 scenes" in admin.upload(project, another)["message"]
    assert "100 scans" in admin.upload(project, another, scene=first["scene"])["message"]


def copy_row(admin, table, pk, count):
    """With the numbers from 1. Importing so many would take an hour."""
    with closing(sqlite3.connect(admin.database, timeout=30)) as database, database:
        names = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
        own = {"id": "NULL", "number": "n", "document_id": "hex(randomblob(16))"}
        numbers = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT ?)"
        values = ", ".join(own.get(name, name) for name in names)
        database.execute(
            f"{numbers} INSERT INTO {table} SELECT {values} FROM numbers, {table} WHERE id = ?", (count, pk)
        )


def test_requests(admin):
    project, document = f"projects/{admin.project['id']}", f"documents/{admin.scan['document']}"

    scan, manual = f"scans/{admin.scan['id']}", f"manuals/{admin.manual['id']}"
    last = admin.import_scan(admin.project, {"last.ply": ply_bytes(MESH)})
    admin.edit(last, label("last"))
    with closing(sqlite3.connect(admin.database, timeout=30)) as database, database:
        database.execute("UPDATE documents_record SET slot = 65535 WHERE uuid = ?", [UUID(uid("last")).hex])

    def patch(*ops, of=admin.scan):
        return f"documents/{of['document']}/patches/", {"json": {"id": str(uuid4()), "base": 1, "ops": ops}}

    def many(count, kind, **fields):
        step = change("step", "step", page=0, box=[0, 0, 9, 9], order=0)
        return patch(step, *(change(str(i), kind, order=i, **fields) for i in range(count)), of=admin.manual)

    def table(what, text):
        return f"{project}/{what}/", {"files": {"file": ("a.csv", text.encode())}}

    cases = [
        ("Zip them", f"{project}/imports/", {"files": [("files", (f"{i}.ply", b"")) for i in range(901)]}),
        ("10000", *patch(*[label("a")] * 10_001)),
        ("8 times", *patch(label("a"), *[paint("a", 0, 384)] * 3000)),
        ("80", *patch(label("a", "x" * 81))),
        ("65,535 labels", *patch(label("a"), of=last)),
        ("500 parts", *many(500, "part")),
        ("200 steps", *many(200, "step", page=0, box=[0, 0, 9, 9])),
        ("250 pieces", *many(251, "piece", step=uid("step"), parts=[])),
        (
            "100",
            f"{manual}/pose/",
            {"json": {"piece": uid("a"), "pairs": [{"point": [0] * 3, "pixel": [0, 0]}] * 101}},
        ),
        ("2000", f"{manual}/regions/", {"json": {"piece": uid("a"), "path": [[0, 0]] * 2001}}),
        ("60", f"{scan}/smart-select/", {"json": {"clicks": [[0, True]] * 61}}),
        (
            "20",
            f"{scan}/proposals/",
            {"json": {"wanted": {"task": "rescan", "source": 1, "pairs": [[[0] * 3] * 2] * 21}}},
        ),
        ("50000 characters", "projects/", {"json": {"name": "a", "guidelines": "x" * 50_001}}),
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


def test_a_manual_grown_by_copies(admin):
    job = admin.upload(admin.new_project(), {"a.svg": svg_page(""), "a.ply": strip(700_000)})
    path, copy = (
        f"manuals/{job['result']['manuals'][0]}/copies/",
        {"runs": [0, 700_000], "matrix": np.eye(4).tolist()},
    )
    admin.post(path, copy)
    assert "2,000,000 faces" in admin.http.post(f"/api/{path}", json=copy).text


def test_below_the_limits_a_manual_needs_memory_for_one_page_at_a_time(admin):
    job = admin.upload(admin.new_project(), pdf(1, 2900))  # 30 MB of pixels for each step
    manual, ops = admin.get(f"manuals/{job['result']['manuals'][0]}/"), []
    for i in range(24):
        step, piece = change(f"s{i}", "step", page=0, box=[0, 0, 9, 9], order=i), uid(f"p{i}")
        ops += [step, change(f"p{i}", "piece", step=step["id"], parts=[], order=0)]
        ops += [{"op": "paint", "array": f"pixels.0/{step['id']}", "label": piece, "runs": [i, 1]}]
    document = f"documents/{manual['document']}"
    admin.post(f"{document}/patches/", {"id": str(uuid4()), "base": 1, "ops": ops})
    stored = admin.get(f"{document}/")["ops"]
    assert all(op in stored for op in ops[2::3])
