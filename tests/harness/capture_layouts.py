"""Shots as the apps and datasets save them, each written from its maker's description."""

import io
import json

import cv2
import lzfse
import numpy as np
from scipy.spatial.transform import Rotation

from .captures import video
from .meshes import zipped

TO_OPENGL = np.diag([1.0, -1, -1, 1])


def _jpg(photo):
    return cv2.imencode(".jpg", photo[..., ::-1])[1].tobytes()


def _png(values, dtype=np.uint16):
    return cv2.imencode(".png", np.round(values).astype(dtype))[1].tobytes()


def _quaternion(pose):
    return Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()


def _table(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows).encode()


def _frames(shots):
    return ((i, *frame) for i, frame in enumerate(zip(shots.photos, shots.depths, shots.poses, strict=True)))


def scanner_app(shots):
    files = {"info.json": json.dumps({"gpsLatitude": 49.2781, "gpsLongitude": -122.9199}).encode()}
    for i, photo, depth, pose in _frames(shots):
        frame = {
            "cameraPoseARFrame": (pose @ TO_OPENGL).ravel().tolist(),
            "intrinsics": shots.intrinsic.ravel().tolist(),
        }
        files[f"frame_{i:05}.json"] = json.dumps(frame).encode()
        files[f"depth_{i:05}.png"] = _png(depth * 1000)
        files[f"conf_{i:05}.png"] = _png(2 * (depth > 0), np.uint8)
        if i % 2 == 0:
            files[f"frame_{i:05}.jpg"] = _jpg(photo)
    return files


def record3d(shots):
    height, width = shots.photos[0].shape[:2]
    poses = [[*_quaternion(pose @ TO_OPENGL), *pose[:3, 3]] for pose in shots.poses]
    metadata = {"w": width, "h": height, "K": shots.intrinsic.T.ravel().tolist(), "poses": poses}
    files = {"metadata": json.dumps(metadata).encode(), "icon": b"icon", "sound.m4a": b"sound"}
    for i, photo, depth, _ in _frames(shots):
        files[f"rgbd/{i}.jpg"] = _jpg(photo)
        files[f"rgbd/{i}.depth"] = lzfse.compress(np.where(depth > 0, depth, np.nan).astype("<f4").tobytes())
        files[f"rgbd/{i}.conf"] = lzfse.compress(np.full(depth.shape, 2, "u1").tobytes())
    return files


def r3d(shots):
    return {"2027-01-04--10-00-00.r3d": zipped(record3d(shots))}


def stray_scanner(shots):
    rows = [[i / 60, f"{i:06}", *pose[:3, 3], *_quaternion(pose)] for i, *_, pose in _frames(shots)]
    files = {
        "odometry.csv": b"timestamp, frame, x, y, z, qx, qy, qz, qw\n" + _table(rows, ", "),
        "camera_matrix.csv": _table(shots.intrinsic, ", "),
        "imu.csv": b"timestamp, a_x, a_y, a_z, alpha_x, alpha_y, alpha_z\n",
        "rgb.mp4": video(shots.photos[:-1]),  # the app stops its video first
    }
    for i, _, depth, _ in _frames(shots):
        files[f"depth/{i:06}.png"] = _png(depth * 1000)
        files[f"confidence/{i:06}.png"] = _png(2 * (depth > 0), np.uint8)
    return files


def nerfstudio(shots, **more):
    (fx, _, cx), (_, fy, cy), _ = shots.intrinsic
    height, width = shots.photos[0].shape[:2]
    files, frames = {"sparse_pc.ply": b"ply\n"}, []
    for i, photo, depth, pose in _frames(shots):
        paths = {"file_path": f"./images/frame_{i}.jpg", "depth_file_path": f"depths/frame_{i}.npy"}
        frames.insert(0, paths | {"transform_matrix": (pose @ TO_OPENGL).tolist()})
        np.save(array := io.BytesIO(), depth[..., None] * 1000)
        files |= {f"images/frame_{i}.jpg": _jpg(photo), f"depths/frame_{i}.npy": array.getvalue()}
    lens = {"fl_x": fx, "fl_y": fy, "cx": cx + 0.5, "cy": cy + 0.5, "w": width, "h": height}
    return files | {"transforms.json": json.dumps(lens | more | {"frames": frames}).encode()}


def tum(shots):
    """Each list has its own times, and there are more poses than frames."""
    files, lists = (
        {"camera-intrinsics.txt": _table(shots.intrinsic)},
        {"rgb": [], "depth": [], "groundtruth": []},
    )
    for i, photo, depth, pose in _frames(shots):
        time = 1341841278 + i
        files |= {f"rgb/{time}.01.jpg": _jpg(photo), f"depth/{time}.png": _png(depth * 5000)}
        lists["rgb"].append([time + 0.01, f"rgb/{time}.01.jpg"])
        lists["depth"].append([time, f"depth/{time}.png"])
        lists["groundtruth"] += [[time - 0.005, *pose[:3, 3], *_quaternion(pose)], [time + 0.5, *[0] * 6, 1]]
    return files | {f"{name}.txt": b"# a comment\n" + _table(rows) for name, rows in lists.items()}


def seven_scenes(shots):
    files = {"camera-intrinsics.txt": _table(shots.intrinsic, "\t")}
    for i, photo, depth, pose in _frames(shots):
        files[f"frame-{i:06}.color.png"] = _png(photo[..., ::-1], np.uint8)
        files[f"frame-{i:06}.depth.png"] = _png(np.where(depth > 0, depth * 1000, 65535))
        files[f"frame-{i:06}.pose.txt"] = _table(pose, "\t ")
    return files


LAYOUTS = {
    each.__name__: each for each in (scanner_app, record3d, stray_scanner, nerfstudio, tum, seven_scenes)
}
