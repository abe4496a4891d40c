import tempfile
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import open3d

from annotator.geometry import Mesh
from annotator.geometry.mesh.topology import components
from annotator.geometry.mesh.triangles import unit
from annotator.geometry.photos.ranking import best_photos
from annotator.geometry.photos.rendering import visible_faces
from annotator.geometry.reconstruction.cameras import Camera
from tests.harness.data import DATA
from tests.harness.exports import MultiScan, unzipped
from tests.harness.frames import ExportedFrames, mesh_of, painting
from tests.harness.ops import uid
from tests.harness.room import room
from tests.harness.server import Client, Server

from .figures import Figure, seconds

# The corners of each board in the first photo. Model-labelled.
BOARDS = [
    [547, 268, 1359, 298, 1403, 867, 525, 859],
    [228, 253, 452, 257, 452, 455, 213, 448],
    [136, 496, 452, 500, 437, 801, 103, 790],
    [1429, 316, 1708, 323, 1730, 569, 1447, 580],
    [1436, 613, 1723, 610, 1767, 893, 1473, 911],
    [540, 915, 764, 911, 768, 1142, 536, 1153],
    [819, 922, 1017, 918, 1025, 1142, 815, 1146],
    [1069, 911, 1271, 911, 1275, 1131, 1069, 1135],
]
ON_MESH = 0.1  # metres; a depth pixel that is farther from the mesh has no label to compare with
LENS, SIZE = np.array([[500, 0, 319.5], [0, 500, 239.5], [0, 0, 1]]), (640, 480)
TIMED_FRAMES, MOST_PHOTOS = 20, 400


def scene_of(mesh: Mesh) -> open3d.t.geometry.RaycastingScene:
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32))
    return scene


def cabinet(mesh: Mesh, frames: ExportedFrames) -> np.ndarray:
    """1 for the tall piece among those that rise 4 cm above the floor, and 0 for the rest."""
    is_raised = mesh.centroids[:, 2] > np.median(mesh.centroids[:, 2]) + 0.04
    pieces = components(mesh.pairs[is_raised[mesh.pairs].all(axis=1)], len(mesh.faces))
    return (pieces == np.bincount(pieces[mesh.centroids[:, 2] > 0.3]).argmax()).astype(int)


def boards(mesh: Mesh, frames: ExportedFrames) -> np.ndarray:
    """A number for each board, and 0 for the floor."""
    height, width = frames.picture("part", 0).shape
    drawn = np.zeros((height, width), np.uint8)
    for number, corners in enumerate(BOARDS, 1):
        cv2.fillConvexPoly(drawn, np.reshape(corners, (4, 2)), (number,))
    camera = Camera(
        frames.matrix("pose/0"), frames.matrix("intrinsic/intrinsic_color")[:3, :3], (width, height)
    )
    columns, rows = camera.project(mesh.centroids)[:, :2].clip(0, (width - 1, height - 1)).astype(int).T
    return drawn[rows, columns].astype(int)


CAPTURES = {"tum_fr3_cabinet": cabinet, "3d_scanner_app": boards}


def exported(admin: Client, project: dict, format_: str) -> dict[str, bytes]:
    body = {"format": format_, "include_unapproved": True}
    job = admin.finished(admin.post(f"projects/{project['id']}/exports/", body))
    return unzipped(admin.http.get(f"/api/jobs/{job['id']}/download/").content)


def mask_ious(frames: ExportedFrames, mesh: Mesh, truth: MultiScan) -> np.ndarray:
    """Of each object over all frames, against the label of the face that is nearest to each depth pixel."""
    scene, ids = scene_of(mesh), truth.faces["objectId"].astype(int)
    confusion = np.zeros((ids.max() + 1,) * 2)
    for number in frames.numbers:
        points, pixels = frames.depth_points(number, step=2)
        nearest = scene.compute_closest_points(points.astype(np.float32))
        is_near = np.linalg.norm(nearest["points"].numpy() - points, axis=1) < ON_MESH
        true, found = ids[nearest["primitive_ids"].numpy()], frames.picture("instance", number)[pixels]
        np.add.at(confusion, (true[is_near], found[is_near]), 1)
    both = confusion.diagonal()
    return both[1:] / (confusion.sum(axis=0) + confusion.sum(axis=1) - both)[1:]


def real_capture(server: Server, admin: Client, name: str) -> Iterator[Figure]:
    project = admin.new_project()
    server.run("import", DATA / "rgbd" / name, "--project", project["name"])
    (scan,) = admin.get(f"scans/?project={project['id']}")["results"]
    mesh = mesh_of(admin.http.get(f"/api/scans/{scan['id']}/mesh/").content)
    things = CAPTURES[name](mesh, ExportedFrames(exported(admin, project, "frames"), scan["export_id"]))
    keys = [str(each) for each in range(things.max() + 1)]
    admin.edit(
        scan, *chain(*(painting(things == int(key), key, category="thing", number=int(key)) for key in keys))
    )
    truth = MultiScan(exported(admin, project, "multiscan"), scan["export_id"])
    began = time.perf_counter()
    frames = ExportedFrames(exported(admin, project, "frames"), scan["export_id"])
    rate, ious = len(frames.numbers) / (time.perf_counter() - began), mask_ious(frames, mesh, truth)
    yield Figure(f"{name}: mean IoU of the masks of {len(ious)} objects", float(ious.mean()), at_least=0.93)
    yield Figure("  the whole export, until downloaded", rate, "frames/s")

    path, times = f"scans/{scan['id']}/photos/", []
    admin.finished(admin.post(path))
    spots = np.random.default_rng(0).integers(len(things), size=20)
    for query in [f"label={uid(key)}" for key in np.resize(keys, 21)] + [f"face={face}" for face in spots]:
        began = time.perf_counter()
        admin.get(f"{path}?{query}")
        times.append(time.perf_counter() - began)
    yield Figure(
        "  the best photos of a selection, p95", 1000 * float(np.quantile(times[1:], 0.95)), "ms", at_most=300
    )


def cameras_in(mesh: Mesh, count: int) -> list[Camera]:
    """At eye height around the room's middle, each looking at a face chosen at random."""
    random, cameras = np.random.default_rng(0), []
    for target in mesh.centroids[random.integers(len(mesh.faces), size=count)]:
        eye = np.append(np.median(mesh.centroids[:, :2], axis=0), mesh.vertices[:, 2].min() + 1.5)
        eye += random.uniform(-1, 1, 3) * (0.8, 0.8, 0.2)
        forward = unit(target - eye)
        right = unit(np.cross(forward, (0, 0, 1)))
        pose = np.vstack([np.column_stack([right, np.cross(forward, right), forward, eye]), (0, 0, 0, 1)])
        cameras.append(Camera(pose, LENS, SIZE))
    return cameras


def generated_cameras() -> Iterator[Figure]:
    mesh, labels = room()
    scene, ids = scene_of(mesh), np.append(labels, 0).astype(np.uint16)
    cameras, no_depth = cameras_in(mesh, MOST_PHOTOS), np.zeros(SIZE[::-1], np.float32)

    def own(camera: Camera) -> np.ndarray:
        return ids[visible_faces(mesh, camera, no_depth, camera)]

    def cast(camera: Camera) -> np.ndarray:
        corner_lens = LENS + np.array([[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]])  # Open3D counts from the corner
        rays = scene.create_rays_pinhole(corner_lens, np.linalg.inv(camera.pose), *SIZE)
        return ids[scene.cast_rays(rays)["primitive_ids"].numpy().clip(max=len(labels))]

    timed = cameras[:TIMED_FRAMES]
    ours = TIMED_FRAMES / seconds(lambda: [*map(own, timed)], 3)
    theirs = TIMED_FRAMES / seconds(lambda: [*map(cast, timed)], 3)
    same = np.mean([own(camera) == cast(camera) for camera in timed])
    yield Figure(
        "The room, generated cameras: masks of 640x480, one thread", ours, "frames/s", theirs, at_least=20
    )
    yield Figure("  against Open3D's RaycastingScene on all cores", ours / theirs, "times", at_least=2)
    yield Figure("  pixels on which the two agree", 100 * float(same), "%")
    times = []
    for label in [1, *range(1, labels.max() + 1)]:
        began = time.perf_counter()
        best_photos(mesh, np.flatnonzero(labels == label), cameras, np.ones(len(cameras)), 6)
        times.append(time.perf_counter() - began)
    slow = 1000 * float(np.quantile(times[1:], 0.95))
    yield Figure(f"  ranking {len(cameras)} photos of an object, p95", slow, "ms", at_most=300)


def measure() -> Iterator[Figure]:
    yield from generated_cameras()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), "--no-demo") as server:
        admin = server.first_admin()
        for name in CAPTURES:
            yield from real_capture(server, admin, name)
