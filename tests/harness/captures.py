"""Captures in each layout, from real frames or from a drawn room."""

import io
import json
import zlib
from dataclasses import dataclass, replace
from functools import cache
from hashlib import md5
from urllib.parse import quote

import av
import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from annotator.geometry.mesh.triangles import transform_points, unit

from .data import DATA

RGBD = DATA / "rgbd/tum_fr3_cabinet"
DEVICE, OPERATOR, PLACE = "5B1C77E2-0A4D-4F0B-9C3E-7D21A6B8F944", "Test Operator", "+49.2781-122.9199/"
PHONE_ID = f"20240719T105312+0200_{DEVICE}"
Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])
# The drawn room is a floor and two walls, with a box of 60 by 40 by 50 cm on it.
BOX = np.array([(-0.3, -0.2, 0), (0.3, 0.2, 0.5)])
ROOM = np.array([(-9, -9, 0), (0.9, 0.8, 9)])
COLORS = {"floor": (150, 110, 70), "wall": (210, 210, 200), "box": (40, 70, 190), "mark": (220, 40, 40)}


@dataclass
class Shots:
    photos: list  # RGB
    depths: list  # metres
    poses: np.ndarray  # camera to world, OpenCV's axes
    intrinsic: np.ndarray  # of the photos

    def in_world(self, matrix):
        return replace(self, poses=matrix @ self.poses)

    def depth_intrinsic(self):
        scale = np.divide(self.depths[0].shape[::-1], self.photos[0].shape[1::-1])
        matrix = self.intrinsic * np.append(scale, 1)[:, None]
        matrix[:2, 2] += (scale - 1) / 2
        return matrix

    def points(self, step=8, within=2.0):
        found, to_rays = [], np.linalg.inv(self.depth_intrinsic())
        for depth, pose in zip(self.depths, self.poses, strict=True):
            rows, columns = np.nonzero((depth > 0) & (depth < within))
            pixels = np.column_stack([columns, rows, np.ones(len(rows))])[:: step**2 + 1]
            found.append(
                transform_points(pose, pixels @ to_rays.T * depth[rows, columns][:: step**2 + 1, None])
            )
        return np.concatenate(found)


def real_shots():
    rows = np.loadtxt(RGBD / "truth_cam_poses.txt")
    poses = np.tile(np.eye(4), (len(rows), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = Rotation.from_quat(rows[:, 4:]).as_matrix(), rows[:, 1:4]
    return Shots(
        [cv2.imread(path, cv2.IMREAD_COLOR_RGB) for path in sorted(RGBD.glob("raw_imgs/*"))],
        [cv2.imread(path, cv2.IMREAD_UNCHANGED) / 5000 for path in sorted(RGBD.glob("depth_imgs/*"))],
        poses,
        np.array([[535.4, 0, 320.1], [0, 539.2, 247.6], [0, 0, 1]]),
    )


def true_colors(points):
    """The box's top has a red mark on its +X half."""
    on_box = ((points > BOX[0] - 0.02) & (points < BOX[1] + 0.02)).all(axis=-1) & (points[..., 2] > 0.005)
    kinds = np.select(
        [on_box & (points[..., 2] > 0.49) & (points[..., 0] > 0), on_box, points[..., 2] > 0.005], [3, 2, 1]
    )
    return np.array(list(COLORS.values()), np.uint8)[kinds]


def _shot(pose, intrinsic, shape):
    rows, columns = np.indices(shape)
    rays = np.dstack([columns, rows, np.ones(shape)]) @ np.linalg.inv(intrinsic).T @ pose[:3, :3].T + 1e-12
    box, room = (np.sort((each[:, None, None] - pose[:3, 3]) / rays, axis=0) for each in (BOX, ROOM))
    enters = box[0].max(axis=-1)
    depth = np.where(enters < box[1].min(axis=-1), enters, room[1].min(axis=-1))
    points = pose[:3, 3] + rays * depth[..., None]
    return true_colors(points), np.where(np.abs(points).max(axis=-1) < 1.0, depth, 0)


@cache
def drawn_shots(count=8, portrait=False):
    shots = Shots(
        [np.zeros((240, 320))],
        [np.zeros((96, 128))],
        [],
        np.array([[260, 0, 159.5], [0, 260, 119.5], [0, 0, 1]]),
    )
    for angle in np.linspace(2.6, 5.2, count):
        eye = np.array([1.2 * np.cos(angle), 1.2 * np.sin(angle), 1.2])
        forward = unit((0, 0, 0.3) - eye)
        right = unit(np.cross(forward, (0, 0, 1)))
        down = np.cross(forward, right)
        axes = (down, -right) if portrait else (right, down)
        shots.poses.append(np.vstack([np.column_stack([*axes, forward, eye]), (0, 0, 0, 1)]))
    photos = [_shot(pose, shots.intrinsic, (240, 320))[0] for pose in shots.poses]
    depths = [_shot(pose, shots.depth_intrinsic(), (96, 128))[1] for pose in shots.poses]
    return Shots(photos, depths, np.array(shots.poses), shots.intrinsic)


def matrix_text(matrix):
    padded, file = np.eye(4), io.BytesIO()
    padded[: len(matrix), : len(matrix)] = matrix
    np.savetxt(file, padded, "%.7f")
    return file.getvalue()


def folder_files(shots, root="room/"):
    files = {
        "intrinsic/intrinsic_color.txt": matrix_text(shots.intrinsic),
        "intrinsic/intrinsic_depth.txt": matrix_text(shots.depth_intrinsic()),
    }
    for i, (photo, depth, pose) in enumerate(zip(shots.photos, shots.depths, shots.poses, strict=True)):
        files[f"color/{i}.jpg"] = cv2.imencode(".jpg", photo[..., ::-1])[1].tobytes()
        files[f"depth/{i}.png"] = cv2.imencode(".png", (depth * 1000).round().astype(np.uint16))[1].tobytes()
        files[f"pose/{i}.txt"] = matrix_text(pose)
    return {root + name: data for name, data in files.items()}


def deflated(frames):
    packer = zlib.compressobj(1, wbits=-15)
    return b"".join(packer.compress(frame.tobytes()) for frame in frames) + packer.flush()


def video(photos):
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as container:
        container.metadata.update(location=PLACE, artist=OPERATOR)
        stream = container.add_stream("libx264", 60, {"preset": "ultrafast", "crf": "16"})
        stream.codec_context.height, stream.codec_context.width = photos[0].shape[:2]
        for photo in photos:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(photo), "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


def phone_files(shots, system="ios", name=PHONE_ID, doubted=None):
    """`doubted` are the pixels of each depth frame that have a low confidence."""
    is_ios, count = system == "ios", len(shots.poses)
    sure, unsure = (2, 1) if is_ios else (255, 60)
    doubted = doubted or [False] * count

    def stream(type_, encoding, ending, **more):
        facts = {"type": type_, "encoding": encoding, "file_extension": ending, "frequency": 60}
        return {"id": f"{type_}_1", "number_of_frames": count, **facts, **more}

    lens = {"intrinsics": shots.intrinsic.T.ravel().tolist(), "extrinsics": None}
    color, depth = ("color_camera", "lidar_sensor") if is_ios else ("rgb_camera", "ARCore")
    metadata = {
        "device": {"id": DEVICE, "type": "iPad8,9", "name": f"{OPERATOR}'s tablet"},
        "user": {"name": OPERATOR},
        "scene": {"description": f"At {OPERATOR}'s", "type": "Office", "gps_location": [49.2781, -122.9199]},
        "streams": [
            stream(color, "h264", "mp4", resolution=shots.photos[0].shape[:2], **lens),
            stream(
                depth,
                "float16_zlib" if is_ios else "uint8_zlib",
                "depth.zlib",
                resolution=shots.depths[0].shape,
            ),
            stream("confidence_map", "uint8_zlib", "confidence.zlib"),
            stream("camera_info", "jsonl", "jsonl"),
        ],
        "number_of_files": 5,
        "depth_unit": "m" if is_ios else "mm",
        "depth_confidence_value_range": [0, sure],
        "depth_confidence_avaliable" if is_ios else "depth_confidence_available": True,
    }
    turn = {"quaternion": [1, 0, 0, 0], "euler_angles": [0, 0, 0]}
    turn = turn if is_ios else {"rotationQuaternion": [0, 0, 0, 1], "euler_angles": "[F@1b6d3586"}
    lines = (
        {"timestamp": 2**60 + i, "transform": (pose * (1, -1, -1, 1)).T.ravel().tolist(), **lens, **turn}
        for i, pose in enumerate(shots.poses)
    )
    return {
        f"{name}.json": json.dumps(metadata).encode(),
        f"{name}.jsonl": "".join(f"{json.dumps(line)}\n" for line in lines).encode(),
        f"{name}.mp4": video(shots.photos),
        f"{name}.depth.zlib": deflated(
            each.astype("<f2") if is_ios else (each * 1000).round().astype("<u2") for each in shots.depths
        ),
        f"{name}.confidence.zlib": deflated(
            np.where(doubt | (each == 0), unsure, sure).astype("u1")
            for each, doubt in zip(shots.depths, doubted, strict=True)
        ),
    }


def verify_address(base, name, data):
    """iOS escapes a plus sign twice."""
    return f"{base}/verify?filename={quote(quote(name))}&checksum={md5(data).hexdigest()}"


def send_as_ios(http, base, files):
    """The smallest first, each verified before the next. `http` is an httpx client."""
    for name, data in sorted(files.items(), key=lambda file: len(file[1])):
        headers = {"FILE_NAME": name, "Content-Type": "application/ipad_scanner_data"}
        for reply in (
            http.put(f"{base}/upload", content=data, headers=headers),
            http.get(verify_address(base, name, data)),
        ):
            assert (reply.status_code, reply.json()) == (200, {"message": "ok"})
