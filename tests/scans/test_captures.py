import io
import json
import tracemalloc
import zipfile
from dataclasses import replace
from itertools import repeat

import av
import numpy as np
import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from annotator.formats.captures.phone import PhoneFrames
from annotator.geometry.mesh.triangles import transform_points
from annotator.scans import store
from annotator.scans.captures import reconstruction
from annotator.scans.models import Capture, Scan
from annotator.scans.records import PRIVATE, PRIVATE_MARK
from tests.harness.captures import (
    BOX,
    DEVICE,
    OPERATOR,
    PHONE_ID,
    Y_UP,
    deflated,
    drawn_shots,
    folder_files,
    matrix_text,
    phone_files,
    real_shots,
    true_colors,
    video,
)
from tests.harness.data import needs_data
from tests.harness.exports import export
from tests.harness.furniture import turn
from tests.harness.meshes import bundle_of, ply_bytes, sheet, zipped
from tests.harness.simulators import save

TILTED = turn(2.0, np.array([0.6, 0, 0.8]), (3000, 2000, 0))
WORLDS = {"folder": TILTED, "ios": Y_UP @ turn(0.5), "android": Y_UP}


def files_of(shots, layout):
    shots = shots.in_world(WORLDS[layout])
    return folder_files(shots) if layout == "folder" else phone_files(shots, layout)


def surface_and_frame(lab, scan, layout):
    """The matrix takes the exported mesh, by way of the capture's world, to the room as it was drawn."""
    name = scan["export_id"]
    align = json.loads(export(lab.admin)[f"{name}/{name}.align.json"])
    to_capture = np.reshape(align["coordinate_transform"], (4, 4)).T
    return store.load_surface(Scan.objects.get(pk=scan["id"]).folder), np.linalg.inv(
        WORLDS[layout]
    ) @ to_capture


@pytest.mark.parametrize("layout", WORLDS)
def test_each_layout_gives_an_upright_textured_scan_that_leads_back_to_the_cameras(lab, layout):
    scan = lab.annotator.import_scan(files_of(drawn_shots(8, layout == "android"), layout))
    surface, back = surface_and_frame(lab, scan, layout)
    assert back[2] == pytest.approx([0, 0, 1, 0], abs=0.01)
    assert np.abs(back[:2, :2]).max(axis=1) == pytest.approx(1, abs=1e-3)
    points = transform_points(back, surface.mesh.centroids)
    top = points[(np.abs(points[:, :2]) < BOX[1, :2] - 0.03).all(axis=1) & (points[:, 2] > 0.3)]
    assert len(top) > 300
    assert np.median(top[:, 2]) == pytest.approx(0.5, abs=0.002)
    assert surface.textured
    assert np.mean(np.abs(surface.face_colors() - true_colors(points).astype(int)).max(axis=1) < 25) > 0.93
    assert (scan["frame"], scan["notices"], scan["files"]) == ({"up": "+z", "metres_per_unit": 1}, [], [])
    assert scan["room_type"] == ("" if layout == "folder" else "Office")


@needs_data
@pytest.mark.parametrize("layout", ["folder", "android"])
def test_the_real_cabinet_lies_where_its_depth_points_are(lab, layout):
    from scipy.spatial import KDTree

    shots = real_shots()
    surface, back = surface_and_frame(lab, lab.admin.import_scan(files_of(shots, layout)), layout)
    assert back[2, 2] > np.cos(np.radians(1))
    assert np.median(KDTree(transform_points(back, surface.mesh.vertices)).query(shots.points())[0]) < 0.012


@pytest.mark.parametrize("layout", ["ios", "android"])
def test_doubtful_depth_debris_and_lost_frames_are_left_out(lab, layout):
    shots = drawn_shots().in_world(Y_UP)
    ghost, speck = np.zeros((2, 96, 128), bool)
    ghost[10:60, 10:60] = speck[70:76, 100:106] = True
    shots.depths = [np.where(ghost | speck, 0.5, shots.depths[0]), *shots.depths[1:]]
    shots.poses[3], shots.poses[5] = np.nan, np.eye(4)
    scan = lab.admin.import_scan(phone_files(shots, layout, doubted=[ghost] + [False] * 7))
    surface, back = surface_and_frame(lab, scan, "android")
    x, y, z = transform_points(back, surface.mesh.vertices).T
    assert not ((z > 0.6) & (x < 0.8) & (y < 0.7)).any()
    assert scan["notices"] == ["Tracking was lost in 2 of 8 frames, which were skipped."]


def test_a_preview_comes_before_the_fine_mesh(monkeypatch):
    monkeypatch.setattr(reconstruction, "SKETCHED", (0.1, 4))
    events, frames = [], PhoneFrames(bundle_of(files_of(drawn_shots(), "ios")), PHONE_ID)
    reconstruction.Reconstruction(frames, lambda *step: events.append(step), events.append).scan("room")
    first = next(i for i, each in enumerate(events) if isinstance(each, bytes))
    assert events[first + 1][1].startswith("Fusing depth: 1 of")
    assert np.asarray(Image.open(io.BytesIO(events[first])))[..., 3].mean() > 50
    progress = [each[0] for each in events if not isinstance(each, bytes)]
    assert progress == sorted(progress)


def test_memory_does_not_follow_the_number_of_frames():
    def peak(count):
        one = drawn_shots()
        tiny = np.zeros((24, 32, 3), np.uint8)
        shots = replace(
            one, photos=[tiny] * count, depths=[one.depths[0]] * count, poses=one.poses[[0] * count]
        )
        files = phone_files(replace(shots, intrinsic=one.intrinsic * [[0.1], [0.1], [1]]))
        tracemalloc.start()
        assert sum(1 for _ in PhoneFrames(bundle_of(files), PHONE_ID).depths(range(count))) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(1200) - peak(200) < 1000 * 1000  # a frame has 37,000 bytes, and its camera 200


def metadata_with(**changes):
    return lambda data: json.dumps(json.loads(data) | changes).encode()


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def half(data):
    return data[: len(data) // 2]


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        (".depth.zlib", half, "cut short: it ends after"),
        (".depth.zlib", lambda _: b"\xff" * 99, "damaged after 0 frames"),
        (".depth.zlib", lambda _: deflated(repeat(np.ones((192, 256), "<f2"), 8)), "do not match"),
        (".confidence.zlib", half, "cut short"),
        (".confidence.zlib", None, "missing"),
        (".mp4", half, "cut short"),
        (".mp4", lambda _: b"", "cut short"),
        (".mp4", lambda _: b"<html>Not found</html>", "not an MP4"),
        (".mp4", lambda _: video(drawn_shots().photos[:4]), "it has 4 frames, but"),
        (".mp4", lambda _: video([np.zeros((64, 64, 3), np.uint8)] * 8), "64 by 64 pixels"),
        (".jsonl", lambda data: data[:-30], "line 8 is cut short"),
        (".jsonl", lambda data: b"".join(data.splitlines(True)[:5]), "after 5 of 8 frames"),
        (".jsonl", lambda data: data * 2, "more than the 8 frames"),
        (".jsonl", lambda data: data.replace(b"transform", b"pose"), "line 1 needs a transform"),
        (".json", half, "not valid JSON"),
        (".json", metadata_with(depth_unit="feet"), "depth_unit"),
        (".json", lambda data: data.replace(b"[96, 128]", b"[96000, 128000]"), "outside the limits"),
        ("depth/3.png", half, "cut short"),
        ("depth/3.png", lambda _: png(np.ones((96, 128), np.uint8)), "16-bit"),
        ("depth/3.png", lambda _: png(np.ones((48, 64), np.uint16)), "do not match"),
        ("color/3.jpg", None, "lacks 1 of 8 frames"),
        ("pose/3.txt", lambda data: data[:60], "4 by 4"),
        ("intrinsic_depth.txt", lambda _: matrix_text(drawn_shots().intrinsic), "not for 128 by 96"),
        ("intrinsic_color.txt", None, "missing"),
    ],
)
def test_a_damaged_capture_names_its_file_and_the_cause_and_is_kept(lab, file, damage, cause):
    files = files_of(drawn_shots(), "ios" if file.startswith(".") else "folder")
    name = next(name for name in files if name.endswith(file))
    whole = files.pop(name)
    files |= {name: damage(whole)} if damage else {}
    job = lab.admin.upload(files)
    assert job["status"] == "failed"
    assert job["message"].startswith(f"{name}: ")
    assert cause in job["message"]
    [capture] = lab.admin.ok("get", "captures/")["results"]
    assert (capture["status"], capture["message"], capture["scan"]) == ("failed", job["message"], None)
    kept = [
        b"".join(lab.admin.get(f"/api/captures/{capture['id']}/files/{each['id']}/").streaming_content)
        for each in capture["files"]
    ]
    if not file.startswith("."):
        kept = [*map((archive := zipfile.ZipFile(io.BytesIO(kept[0]))).read, archive.namelist())]
    assert sorted(kept) == sorted(files.values())
    lab.admin.ok("delete", f"captures/{capture['id']}/")
    assert not [path for path in lab.files.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda shots: replace(shots, poses=shots.poses * 0), "no frame has a usable pose"),
        (lambda shots: replace(shots, depths=[each * 3 for each in shots.depths]), "multiplied by about 0.3"),
        (lambda shots: replace(shots, poses=shots.poses[[4, 0, 6, 2, 7, 3, 5, 1]]), "do not agree"),
        (lambda shots: replace(shots, depths=[each * 0 for each in shots.depths]), "gives no surface"),
        (lambda shots: replace(shots, depths=[np.pad([[1.0]], ((8, 87), (8, 119)))] * 8), "gives no surface"),
    ],
)
def test_a_capture_that_gives_nothing_says_why(lab, change, cause):
    assert cause in lab.admin.upload(folder_files(change(drawn_shots())))["message"]


def test_no_export_tells_who_or_where_and_only_one_holds_video(lab):
    files = files_of(drawn_shots(), "ios")
    scan = lab.admin.import_scan({"capture.zip": zipped(files)})
    name = scan["export_id"]
    assert OPERATOR.encode() in files[f"{PHONE_ID}.mp4"]
    for format_ in ("multiscan", "gltf", "scannet", "multiscan-raw"):
        exported = export(lab.admin, format_)
        everything = " ".join(exported).encode() + b"".join(exported.values())
        assert not [each for each in (OPERATOR, DEVICE, "gps_location") if each.encode() in everything]
        assert (f"{name}/{name}.mp4" in exported) == (format_ == "multiscan-raw")
    raw = {
        path: data for path, data in exported.items() if path.endswith((".mp4", "zlib", "jsonl", "00.json"))
    }
    assert b"49.2781" not in b"".join(raw.values())
    with av.open(io.BytesIO(raw[f"{name}/{name}.mp4"])) as played:
        assert "location" not in played.metadata
    assert lab.admin.import_scan(raw)["face_count"] == scan["face_count"]

    mark = {"op": "set", "kind": "mark", "id": str(PRIVATE_MARK), "fields": {}}
    lab.admin.edit(scan, mark, {"op": "paint", "array": PRIVATE, "label": str(PRIVATE_MARK), "runs": [0, 5]})
    assert f"{name}/{name}.mp4" not in export(lab.admin, "multiscan-raw")


def test_a_zipped_folder_with_other_files_is_exported_again_and_outlives_its_frames(lab):
    files = folder_files(drawn_shots()) | {"room/notes.doc": b"Monday", "room/paper.pdf": b"%PDF-1.4"}
    files["room/pose/2.txt"] = b"-inf -1.#INF -nan(ind) nan\r\n" * 4
    scan = lab.admin.import_scan({"room.zip": zipped(files)})
    assert (scan["name"], len(scan["notices"])) == ("room", 1)
    assert f"{scan['export_id']}/depth/7.png" in export(lab.admin, "multiscan-raw")
    [capture] = lab.admin.ok("get", "captures/")["results"]
    assert lab.admin.post(f"/api/captures/{capture['id']}/retry/").status_code == 400
    lab.admin.ok("delete", f"captures/{capture['id']}/")
    exported = export(lab.admin, "multiscan-raw")
    assert not [path for path in exported if "/depth/" in path]
    assert any(path.endswith(".jpg") for path in exported)


def test_a_capture_beside_its_finished_mesh_is_not_reconstructed(lab):
    mesh = ply_bytes(sheet((0, 0, 0), (1, 0, 0), (0, 1, 0)))
    job = lab.admin.upload(phone_files(drawn_shots(), name="scene_00003_00") | {"scene_00003_00.ply": mesh})
    assert (job["message"], Capture.objects.count()) == ("Imported 1 scan.", 0)


def test_the_command_takes_any_one_file_of_a_capture_and_keeps_no_failure(lab, tmp_path):
    files = phone_files(drawn_shots().in_world(Y_UP), name="scene_00003_01")
    save(files.items(), tmp_path / "good")
    save([(name, half(data)) for name, data in files.items()], tmp_path / "bad")
    with pytest.raises(CommandError, match="1 file could not"):
        call_command("import", tmp_path / "bad", project="Lab")
    call_command("import", tmp_path / "good/scene_00003_01.mp4", project="Lab")
    assert [scan.export_id for scan in Scan.objects.all()] == ["scene_00003_01"]
    assert [capture.status for capture in Capture.objects.all()] == ["done"]
