import json
from dataclasses import replace

import cv2
import lzfse
import numpy as np
import pytest

from annotator.formats.captures.discovery import find_captures, folder_frames
from annotator.formats.discovery import Skipped
from annotator.formats.errors import FormatError
from annotator.formats.pages.discovery import File, find_manuals
from annotator.geometry.mesh.triangles import transform_points
from annotator.scans.captures.store import open_frames
from annotator.scans.models import Capture
from tests.harness.capture_layouts import LAYOUTS, nerfstudio, r3d, record3d, scanner_app, stray_scanner, tum
from tests.harness.captures import RGBD, Y_UP, drawn_shots, real_shots
from tests.harness.clouds import corner, ply
from tests.harness.data import DATA, needs_data
from tests.harness.exports import MultiScan, export
from tests.harness.meshes import bundle_of, files_in, ply_bytes, sheet

SHOTS = drawn_shots().in_world(Y_UP)
FLOOR = b"v -1 0 -.8\nv -1 0 1\nv .9 0 1\nv .9 0 -.8\nf 1 2 3 4\n"


def inside(folder, files):
    return {f"{folder}/{name}": data for name, data in files.items()}


def frames_of(files):
    bundle = bundle_of(inside("room", files))
    [found] = find_captures(bundle, bundle.members)
    assert sorted(found.files) == sorted(bundle.members)
    return folder_frames(bundle, found.prefix)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_frames_that_were_shot_and_keeps_them_through_an_export(layout):
    frames = frames_of(LAYOUTS[layout](SHOTS))
    frames.reconcile()
    assert frames.notices == []
    numbers = frames.photographed.tolist()
    assert numbers == {"scanner_app": [0, 2, 4, 6], "stray_scanner": [*range(7)]}.get(layout, [*range(8)])
    exported = frames_of(dict(frames.anonymous_files("scan")))
    for each, own in ((frames, numbers), (exported, range(len(numbers)))):
        for shot, number, photo, (depth, camera) in zip(
            numbers, own, each.photos(own), each.depths(own), strict=True
        ):
            assert camera.pose == pytest.approx(SHOTS.poses[shot])
            assert camera.intrinsic == pytest.approx(SHOTS.depth_intrinsic())
            assert each.photo_camera(number).intrinsic == pytest.approx(SHOTS.intrinsic)
            assert np.abs(depth - SHOTS.depths[shot]).max() < 1e-3
            assert np.abs(photo - SHOTS.photos[shot].astype(int)).mean() < 4


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_that_is_cut_short_is_named(layout):
    files = LAYOUTS[layout](SHOTS)
    name = max(
        (name for name in files if "depth" in name and ".txt" not in name), key=lambda n: len(files[n])
    )
    with pytest.raises(FormatError, match="cut short") as caught:
        list(frames_of(files | {name: files[name][: len(files[name]) // 2]}).depths(range(8)))
    assert caught.value.file == f"room/{name}"


def test_a_lens_s_distortion_is_taken_out():
    rows, columns = np.indices((240, 320), np.float32)
    pixels = np.dstack([columns, rows]).reshape(-1, 1, 2)
    ideal = cv2.undistortPoints(pixels, SHOTS.intrinsic, np.array([0.2, 0, 0, 0]), P=SHOTS.intrinsic)
    bent = [cv2.remap(each, ideal.reshape(240, 320, 2), None, cv2.INTER_LINEAR) for each in SHOTS.photos]
    errors = [
        np.abs(next(frames.photos([0])) - SHOTS.photos[0].astype(int))[25:-25, 25:-25].max(axis=2) > 100
        for frames in (frames_of(nerfstudio(replace(SHOTS, photos=bent), k1=k1)) for k1 in (0.2, 0))
    ]
    assert errors[0].mean() < errors[1].mean() / 2


@pytest.mark.parametrize(
    ("write", "change", "cause"),
    [
        (
            record3d,
            lambda files: files.update({"rgbd/0.depth": lzfse.compress(bytes(17 * 1024**2))}),
            "0.depth: it unpacks to more than the limit of 16 MB",
        ),
        (tum, lambda files: files.pop("groundtruth.txt"), "groundtruth.txt: it is missing"),
        (stray_scanner, lambda files: files.pop("rgb.mp4"), "rgb.mp4: it is missing"),
        (
            stray_scanner,
            lambda files: files.update({"odometry.csv": files["odometry.csv"].replace(b"000003", b"000004")}),
            "line 5 should be that of frame 3",
        ),
        (nerfstudio, lambda files: files.pop("depths/frame_3.npy"), "depths/frame_3.npy is missing"),
        (
            nerfstudio,
            lambda files: files.update({"transforms.json": files["transforms.json"].replace(b"depth_", b"")}),
            "photos alone",
        ),
    ],
)
def test_what_a_layout_lacks_is_named(write, change, cause):
    change(files := write(SHOTS))
    with pytest.raises(FormatError, match=cause):
        frames_of(files)


def test_frames_in_no_known_layout_get_one_message(lab):
    files = {name: data for name, data in tum(SHOTS).items() if ".txt" not in name} | {"calib.yaml": b"fx: 1"}
    [error] = lab.admin.upload(inside("walk", files))["result"]["errors"]
    assert error.startswith(
        "walk: it holds frames in no known layout. It has 8 photos and 8 depth frames, but no poses."
    )


def test_an_r3d_file_is_reconstructed_and_keeps_its_frames(lab):
    scan = lab.admin.import_scan(r3d(SHOTS))
    assert (scan["name"], scan["notices"]) == ("2027-01-04--10-00-00", [])
    with open_frames(Capture.objects.get()) as frames:
        assert frames.poses == pytest.approx(SHOTS.poses)


def test_an_app_s_mesh_is_used_unless_it_has_been_moved_and_other_scans_may_come_along(lab):
    lone = {"sheet.ply": ply_bytes(sheet((0, 0, 0), (1, 0, 0), (0, 1, 0)))}
    job = lab.admin.upload(scanner_app(SHOTS) | {"export.obj": FLOOR} | lone)
    scans = [lab.admin.ok("get", f"scans/{each}/") for each in job["result"]["scans"]]
    assert ([each["face_count"] for each in scans], job["result"]["notices"]) == ([200, 2], [])
    moved = lab.admin.import_scan(scanner_app(SHOTS) | {"export.obj": FLOOR.replace(b" 0 ", b" 2 ")})
    assert moved["face_count"] > 1000
    assert "not where its frames are" in moved["notices"][0]


def test_a_pdf_beside_a_capture_or_a_cloud_makes_no_manual():
    bundle = bundle_of(
        scanner_app(SHOTS) | {"export.obj": FLOOR, "a.ply": ply(*corner()), "paper.pdf": b"%PDF"}
    )
    [skipped], taken = find_manuals([File(bundle, name) for name in bundle.members])
    assert (type(skipped), [each.name for each in taken]) == (Skipped, ["paper.pdf"])


@needs_data
def test_the_real_app_folder_is_one_upright_scan_and_its_position_stays_behind(lab):
    files = files_in(DATA / "rgbd/3d_scanner_app")
    job = lab.admin.upload(inside("boards", files))
    assert job["message"] == "Imported 1 scan."
    assert "lay 4 cm from its depth" in job["result"]["notices"][0]
    exported = export(lab.admin, "multiscan-raw")
    mesh = MultiScan(exported, "scene_00000_00").mesh
    assert (len(mesh.faces), mesh.extents.argmin()) == (7857, 2)
    with open_frames(Capture.objects.get()) as frames:
        [(depth, camera)] = frames.depths([45])
    align = json.loads(exported["scene_00000_00/scene_00000_00.align.json"])
    seen = camera.project(
        transform_points(np.reshape(align["coordinate_transform"], (4, 4)).T, mesh.vertices)
    )
    seen = seen[((seen[:, :2] > 0) & (seen[:, :2] < camera.size)).all(axis=1)]
    assert np.median(np.abs(depth[seen[:, 1].astype(int), seen[:, 0].astype(int)] - seen[:, 2])) < 0.01
    assert sum("/color/" in name for name in exported) == 31
    latitude = str(json.loads(files["info.json"])["gpsLatitude"]).encode()
    assert not any(latitude in data or b"gps" in data[:2000].lower() for data in exported.values())


@needs_data
def test_the_real_tum_folder_is_read_as_it_is_stored():
    frames, shots = frames_of(files_in(RGBD)), real_shots()
    [(depth, camera)] = frames.depths([57])
    assert frames.poses == pytest.approx(shots.poses)
    assert camera.intrinsic == pytest.approx(shots.intrinsic)
    assert np.abs(depth - shots.depths[57]).max() < 1e-5
