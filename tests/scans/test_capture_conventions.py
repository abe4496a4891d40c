"""Captures whose numbers do not mean what their layout says."""

import io
import json
import sys
from dataclasses import replace

import av
import numpy as np
import pytest

from annotator.formats.captures.folder import FolderFrames
from annotator.formats.captures.phone import PhoneFrames
from annotator.formats.captures.video import Video
from annotator.formats.errors import FormatError
from annotator.geometry.reconstruction.conventions import Disagreement
from annotator.scans.captures.reconstruction import Reconstruction
from tests.harness.captures import PHONE_ID, Shots, drawn_shots, folder_files, phone_files, real_shots
from tests.harness.data import needs_data
from tests.harness.exports import export
from tests.harness.meshes import bundle_of

OPENGL, MIRROR = np.diag([1, -1, -1, 1]), np.diag([1, 1, -1, 1])
ROS = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
MISTAKES = {
    "OpenGL's camera axes": lambda poses: poses @ OPENGL,
    "ROS's camera axes": lambda poses: poses @ ROS,
    "Unity's left-handed axes": lambda poses: MIRROR @ poses @ np.diag([1, -1, 1, 1]),
    "run from world to camera,": np.linalg.inv,
    "world to camera and have OpenGL": lambda poses: np.linalg.inv(poses @ OPENGL),
    "are transposed": lambda poses: poses.swapaxes(1, 2),
}


def reconciled(shots):
    frames = FolderFrames(bundle_of(folder_files(shots, "")), "")
    frames.reconcile()
    return frames


def in_units(shots, steps):
    return replace(shots, depths=[each * steps / 1000 for each in shots.depths])


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_one_convention_that_makes_the_frames_agree_is_used_and_named(mistake):
    shots = drawn_shots()
    frames = reconciled(replace(shots, poses=MISTAKES[mistake](shots.poses)))
    assert frames.poses == pytest.approx(shots.poses, abs=1e-5)
    [notice] = frames.notices
    assert mistake in notice


@pytest.mark.parametrize(("steps", "unit"), [(100, "centimetres"), (4000, "1/4000 m"), (5000, "1/5000 m")])
def test_the_unit_of_the_depth_is_found_likewise(steps, unit):
    shots = drawn_shots()
    frames = reconciled(in_units(shots, steps))
    assert next(frames.depths([2]))[0] == pytest.approx(shots.depths[2], abs=0.006)
    [notice] = frames.notices
    assert unit in notice


def test_noisy_depth_and_a_camera_at_rest_are_left_as_they_are():
    shots, random = drawn_shots(), np.random.default_rng(1)
    noisy = replace(shots, depths=[each * random.normal(1, 0.04, each.shape) for each in shots.depths])
    still = replace(shots, depths=shots.depths[:1] * 8, poses=shots.poses[[0] * 8])
    assert reconciled(noisy).notices == reconciled(still).notices == []


def test_poses_in_millimetres_or_from_a_tracker_that_never_ran_are_refused():
    in_millimetres = drawn_shots().poses.copy()
    in_millimetres[:, :3, 3] *= 1000
    for poses in (in_millimetres, [np.eye(4)] * 8):
        with pytest.raises(Disagreement, match="do not agree"):
            reconciled(replace(drawn_shots(), poses=poses))


def test_a_corrected_capture_says_so_and_is_exported_in_the_layouts_own_conventions(lab):
    shots = drawn_shots()
    scan = lab.admin.import_scan(folder_files(in_units(replace(shots, poses=shots.poses @ OPENGL), 5000)))
    assert len(scan["notices"]) == 2
    again = FolderFrames(bundle_of(export(lab.admin, "multiscan-raw")), f"{scan['export_id']}/")
    assert again.poses == pytest.approx(shots.poses, abs=1e-5)
    assert next(again.depths([2]))[0] == pytest.approx(shots.depths[2], abs=0.001)


@needs_data
def test_real_frames_with_opengl_axes_give_the_mesh_of_the_true_poses():
    real = real_shots()
    shots = Shots(real.photos[::6], real.depths[::6], real.poses[::6], real.intrinsic)
    true, corrected = (
        Reconstruction(FolderFrames(bundle_of(folder_files(each, "")), "")).mesh()
        for each in (shots, replace(shots, poses=shots.poses @ OPENGL))
    )
    assert np.array_equal(true.vertices, corrected.vertices)


def test_depth_that_is_wider_than_the_video_shows_its_middle():
    shots = drawn_shots()
    files = phone_files(replace(shots, depths=[each[12:-12] for each in shots.depths]), "android")
    _, camera = next(PhoneFrames(bundle_of(files), PHONE_ID).depths([0]))
    assert camera.size == (128, 72)
    assert camera.intrinsic == pytest.approx(shots.depth_intrinsic() - [[0, 0, 0], [0, 0, 12], [0, 0, 0]])


@pytest.mark.parametrize("is_filmed", [False, True], ids=["not in the video", "in the video"])
@pytest.mark.parametrize("without_depth", [[0], [0, 1, 2], [11], [0, 7, 8, 16], [23]], ids=str)
def test_android_frames_with_no_depth_leave_the_others_at_their_own_poses(without_depth, is_filmed):
    # A hand never moves as evenly as the drawn camera does.
    taken = np.cumsum(np.random.default_rng(2).integers(1, 3, 24))
    many = drawn_shots(48)
    shots = Shots(
        [many.photos[i] for i in taken], [many.depths[i] for i in taken], many.poses[taken], many.intrinsic
    )
    kept = [i for i in range(24) if i not in without_depth]
    padding = len(without_depth) * is_filmed
    filmed, measured = range(24) if is_filmed else kept, kept + kept[-1:] * padding
    stored = Shots(
        [shots.photos[i] for i in filmed],
        [shots.depths[i] for i in measured],
        shots.poses[measured],
        shots.intrinsic,
    )
    lines = phone_files(shots, "android")[f"{PHONE_ID}.jsonl"].splitlines(True)
    files = phone_files(stored, "android") | {f"{PHONE_ID}.jsonl": b"".join(lines + lines[-1:] * padding)}

    frames = PhoneFrames(bundle_of(files), PHONE_ID)
    assert frames.poses[: len(kept)] == pytest.approx(shots.poses[kept])
    for photo, number in zip(frames.photos(range(len(kept))), kept, strict=True):
        assert (
            np.argmin([np.abs(photo[::4, ::4] - each[::4, ::4].astype(int)).sum() for each in shots.photos])
            == number
        )
    assert "with no depth" in frames.notices[0]
    exported = b"".join(data for name, data in frames.anonymous_files("a") if name == "a.jsonl").splitlines()
    assert [json.loads(line)["timestamp"] - 2**60 for line in exported][: len(kept)] == kept


@pytest.mark.parametrize("twice", [0, 4, 7])
def test_an_android_pose_that_is_written_twice_counts_once(twice):
    files = phone_files(drawn_shots(), "android")
    lines = files[f"{PHONE_ID}.jsonl"].splitlines(True)
    files[f"{PHONE_ID}.jsonl"] = b"".join(lines[: twice + 1] + lines[twice:])
    assert PhoneFrames(bundle_of(files), PHONE_ID).poses == pytest.approx(drawn_shots().poses)


def video_with_sound(**options):
    """And with a second picture, as ARCore records. Returns the file, and the packets of both."""
    file, random, secrets = io.BytesIO(), np.random.default_rng(0), []
    with av.open(file, "w", "mp4", options) as container:
        sound = container.add_stream("aac", 8000)
        streams = [container.add_stream("libx264", 10, {"preset": "ultrafast"}) for _ in range(2)]
        for stream in streams:
            stream.codec_context.width, stream.codec_context.height = 320, 240
        for photo in [*drawn_shots().photos, None]:
            noise = av.AudioFrame.from_ndarray(random.random((1, 1024), np.float32), "fltp", "mono")
            noise.sample_rate = 8000
            pictures = (
                [None] * 2
                if photo is None
                else [av.VideoFrame.from_ndarray(each) for each in (photo, ~photo)]
            )
            for stream, frame in zip([sound, *streams], [pictures[0] and noise, *pictures], strict=True):
                for packet in stream.encode(frame):
                    secrets += [bytes(packet)[-24:]] * (stream is not streams[0])
                    container.mux(packet)
    return file.getvalue(), secrets


def test_an_exported_video_holds_the_picture_track_alone():
    data, secrets = video_with_sound()
    video = Video(bundle_of({"a.mp4": data}), "a.mp4")
    copy = b"".join(video.picture_track())
    assert all(each in data and each not in copy for each in secrets)
    with av.open(io.BytesIO(copy)) as container:
        assert [stream.type for stream in container.streams] == ["video"]
    assert np.array_equal(
        [*Video(bundle_of({"a.mp4": copy}), "a.mp4").frames(range(8))], [*video.frames(range(8))]
    )

    fragmented = video_with_sound(movflags="frag_keyframe+empty_moov")[0]
    with pytest.raises(FormatError, match="cannot be removed"):
        next(Video(bundle_of({"a.mp4": fragmented}), "a.mp4").picture_track())


def test_without_open3d_a_capture_is_kept_and_says_what_to_install(lab, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    assert "need Open3D, which is not installed" in lab.admin.upload(folder_files(drawn_shots()))["message"]
    assert lab.admin.ok("get", "captures/")["results"][0]["status"] == "failed"
