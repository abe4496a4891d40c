"""What is marked private, deleted or erased does not go out."""

import io
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone
from PIL import Image

from annotator.documents.models import Chunk, Document, Entry
from annotator.formats.meshes.readers import read_mesh
from annotator.projects import archives
from annotator.projects.models import Archive, Job, Project
from tests.harness.captures import drawn_shots, folder_files
from tests.harness.exports import MultiScan, export
from tests.harness.manuals import TINY_MANUAL
from tests.harness.meshes import bundle_of, ply_bytes, sheet
from tests.harness.ops import change, label, mark_private, paint

MESH = sheet((0, 0, 0), (1, 0, 0), (0, 1, 0))
RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture
def photo(lab, review_of):
    """An approved scan whose first 100 faces are blue, as is all the padding in its texture."""
    lines = ["mtllib a.mtl", "usemtl m", *(f"v {x} {y} {z}\nvt {x / 2} {y / 2}" for x, y, z in MESH.vertices)]
    lines += ["f " + " ".join(f"{i}/{i}" for i in face) for face in MESH.faces + 1]
    pixels = np.full((800, 800, 3), BLUE, np.uint8)
    pixels[390:600, :410] = RED
    texture = io.BytesIO()
    Image.fromarray(pixels).save(texture, "PNG")
    scan = lab.admin.import_scan(
        {"a.obj": "\n".join(lines), "a.mtl": "newmtl m\nmap_Kd a.png", "a.png": texture.getvalue()}
    )
    review_of(scan).do(lab.admin, "approve")
    return scan


def shows_blue(lab):
    files = export(lab.admin, include_unapproved=False)
    (name,) = {path.split("/")[0] for path in files if "/" in path}
    pictures = [
        np.array(Image.open(io.BytesIO(data))) for path, data in files.items() if path.endswith(".png")
    ]
    on_faces = read_mesh(bundle_of(files), f"{name}/textured_mesh/{name}.obj").face_colors()
    on_vertices = MultiScan(files, name).mesh.visual.vertex_colors[:, :3]
    assert np.allclose(on_faces[140:], RED, atol=3)
    blues = [
        (each[..., 2] > each[..., 0].astype(int) + 5).any() for each in (*pictures, on_faces, on_vertices)
    ]
    assert len(set(blues)) == 1
    if not blues[0]:
        assert (on_faces[:100] == 200).all()
    return blues[0]


def build(lab, name=None, format="multiscan"):
    body = {"format": format, "include_unapproved": True} | ({"name": name} if name else {})
    return lab.admin.ok("post", f"projects/{lab.project.pk}/{'releases' if name else 'exports'}/", body)["id"]


def states(lab, *jobs):
    """Each archive's status, which the download must bear out."""
    found = [lab.admin.ok("get", f"jobs/{job}/")["archive"]["status"] for job in jobs]
    downloads = [lab.admin.get(f"/api/jobs/{job}/download/").status_code for job in jobs]
    assert downloads == [200 if each == "available" else 400 for each in found]
    return found


def stored(lab):
    return sorted(str(path.relative_to(lab.files)) for path in lab.files.rglob("*") if path.is_file())


def bulk(lab, action, document, **more):
    assert lab.admin.bulk(action, {"document": document}, **more) == {"done": 1, "refusals": []}


def test_private_faces_lose_their_looks_and_padding_even_if_marked_after_approval_and_moved(lab, photo):
    assert shows_blue(lab)
    texture = b"".join(lab.admin.get(f"/api/scans/{photo['id']}/files/2/").streaming_content)
    lab.annotator.edit(photo, *mark_private(0, 100))
    assert not shows_blue(lab)
    lab.admin.ok("post", f"scans/{photo['id']}/move/", {"scene": None})
    assert not shows_blue(lab)
    assert not any(texture in data for data in export(lab.admin, "gltf").values())


def test_marks_on_a_second_opinion_count_even_when_it_is_withdrawn_and_erased(lab, photo):
    earlier = build(lab)
    bulk(lab, "copy", photo["document"], assignee="colleague")
    copy = {"document": lab.colleague.ok("get", "work/?view=assigned")["results"][0]["id"]}
    lab.colleague.edit(copy, *mark_private(0, 100))
    assert states(lab, earlier) == ["deleted"]
    assert not shows_blue(lab)
    bulk(lab, "withdraw", copy["document"])
    assert not shows_blue(lab)
    later = build(lab, "v1")
    lab.admin.job("empty-bin")
    assert not shows_blue(lab)
    assert states(lab, later) == ["available"]


def test_a_mark_deletes_the_exports_and_withholds_the_releases_that_show_the_scan(
    lab, django_capture_on_commit_callbacks
):
    lab.admin.import_scan({"other.ply": ply_bytes(MESH)})
    without = build(lab), build(lab, "v0")
    scan = lab.admin.import_scan({"home.ply": ply_bytes(MESH)})
    plain, kept, withdrawn = build(lab), build(lab, "v1"), build(lab, "v2")
    with django_capture_on_commit_callbacks(execute=True):
        lab.annotator.edit(scan, *mark_private(0, 5))
    assert states(lab, *without, plain, kept) == ["available", "available", "deleted", "withheld"]
    assert "scene_00001_00" in lab.admin.ok("get", f"jobs/{kept}/")["archive"]["reason"]

    with django_capture_on_commit_callbacks(execute=True):
        lab.admin.ok("post", f"jobs/{kept}/offer-again/")
        lab.admin.ok("delete", f"jobs/{withdrawn}/download/")
    assert lab.admin.post(f"/api/jobs/{withdrawn}/offer-again/").status_code == 400
    assert states(lab, kept, withdrawn, build(lab)) == ["available", "deleted", "available"]
    assert not [name for name in stored(lab) if plain in name or withdrawn in name]
    again = {"name": "v2", "format": "multiscan"}
    assert lab.admin.post(f"/api/projects/{lab.project.pk}/releases/", again).status_code == 400
    lab.annotator.edit(scan, *mark_private(5, 5))
    assert states(lab, kept) == ["withheld"]


def test_a_mark_made_while_an_export_is_built_fails_it(lab, scan, monkeypatch):
    store = archives.store

    def marking_after_it_was_read(archive, files):
        files = list(files)
        lab.annotator.edit(scan, *mark_private(0, 5))
        store(archive, files)

    monkeypatch.setattr(archives, "store", marking_after_it_was_read)
    job = lab.admin.ok("get", f"jobs/{build(lab)}/")
    assert (job["status"], "marked private" in job["message"]) == ("failed", True)
    assert not [name for name in stored(lab) if name.endswith(".zip")]


def test_exports_expire_and_releases_do_not(lab, scan):
    plain, release = build(lab), build(lab, "v1")
    Archive.objects.exclude(expires_at=None).update(expires_at=timezone.now() - timedelta(seconds=1))
    assert "expired" in lab.admin.get(f"/api/jobs/{plain}/download/").json()["detail"]
    archives.delete_stale_files()
    assert states(lab, plain, release) == ["deleted", "available"]
    assert [name for name in stored(lab) if name.endswith(".zip")] == [f"jobs/{release}/export.zip"]


def test_emptying_the_bin_erases_files_and_log_and_spares_the_rescan(
    lab, scan, review_of, django_capture_on_commit_callbacks
):
    lab.admin.edit(scan, label("chair"), paint("chair", 0, 10))
    review_of(scan).do(lab.admin, "approve")
    files = stored(lab)
    home = lab.admin.import_scan({"smiths.ply": ply_bytes(MESH)}, scene=scan["scene"])
    manual = lab.admin.ok("get", f"manuals/{lab.admin.upload(TINY_MANUAL)['result']['manuals'][0]}/")
    lab.admin.edit(home, label("cot"), paint("cot", 0, 9), change("chair", category="stool"))
    lab.admin.ok("post", f"documents/{home['document']}/comments/", {"text": "The Smiths' cot."})
    lab.annotator.ok("post", f"scans/{home['id']}/proposals/", {"wanted": {"task": "tidy"}})
    bulk(lab, "copy", home["document"], assignee="colleague")
    plain, release = build(lab), build(lab, "v1")
    lab.admin.ok("delete", f"scans/{home['id']}/")
    lab.admin.ok("delete", f"manuals/{manual['id']}/")
    assert lab.colleague.ok("get", "work/?view=assigned")["count"] == 0
    preview = lab.admin.ok("get", f"projects/{lab.project.pk}/empty-bin/", {"documents": [home["document"]]})
    assert preview == {"documents": 1, "exports": 1, "releases": ["v1"]}

    with django_capture_on_commit_callbacks(execute=True):
        lab.admin.job("empty-bin")
    assert states(lab, plain, release) == ["deleted", "withheld"]
    assert stored(lab) == sorted([*files, f"jobs/{release}/export.zip"])
    assert list(Document.objects.exclude(parent=None).values_list("pk", flat=True)) == [
        Chunk.objects.get().document_id
    ]
    assert not Entry.objects.filter(document=home["document"]).exists()
    assert "smiths" not in str(list(Job.objects.values()))
    assert lab.admin.post(f"/api/scans/{home['id']}/restore/").status_code == 404
    # The scan that stays has lost the erased one's labels, and can still be read as it was approved.
    assert [each["category"] for each in lab.admin.records(scan, "label").values()] == ["stool"]
    approved = MultiScan(export(lab.admin, include_unapproved=False), scan["export_id"])
    assert list(approved.objects) == ["chair.1"]
    later = lab.admin.import_scan({"later.ply": ply_bytes(MESH)}, scene=scan["scene"])
    assert later["export_id"] == "scene_00000_02"


def test_a_capture_is_erased_with_its_scan_and_a_project_with_all_it_has(lab, scan):
    (made,) = lab.admin.upload(folder_files(drawn_shots(4)))["result"]["scans"]
    lab.admin.ok("delete", f"scans/{made}/")
    lab.admin.job("empty-bin")
    assert not [name for name in stored(lab) if name.startswith("captures")]
    assert lab.admin.ok("get", "captures/")["count"] == 0

    build(lab, "v1")
    bulk(lab, "copy", scan["document"], assignee="colleague")
    lab.admin.upload({"cut.depth.zlib": b"x"} | TINY_MANUAL)
    path = f"projects/{lab.project.pk}/"
    assert "to the bin first" in lab.admin.post(f"/api/{path}erase/").json()["detail"]
    lab.admin.ok("delete", path)
    lab.admin.ok("post", f"{path}erase/")
    assert (stored(lab), Document.objects.count()) == ([], 0)
    assert [each.name for each in Project.objects.all()] == ["Other"]
