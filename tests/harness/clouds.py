"""A small room as a cloud, in each container, written by that container's own library."""

import io
import tempfile
from functools import cache
from pathlib import Path

import laspy
import numpy as np
import pye57
import pypcd4
import trimesh

from annotator.formats.meshes.ply import write_ply
from annotator.geometry.mesh.surface_sampling import sample_faces

from .meshes import cuboid, join, sheet

RED, BEIGE = (220, 30, 30), (180, 170, 150)
UTM = np.array([691_000.0, 5_335_000, 510])


@cache
def corner(count=6000):
    """Points and colours of a floor and two walls, and of a red box that floats in front of them."""
    shell = [
        sheet((0, 0, 0), (3, 0, 0), (0, 3, 0)),
        sheet((0, 3, 0), (3, 0, 0), (0, 0, 2.5)),
        sheet((0, 0, 0), (0, 3, 0), (0, 0, 2.5)),
    ]
    mesh = join(*shell, cuboid((1, 1, 0.4), (1.8, 1.8, 1.2)))
    points, faces = sample_faces(mesh, count, np.arange(len(mesh.faces)))
    order = np.random.default_rng(0).permutation(count)
    return points[order], np.where((faces >= 600)[order, None], RED, BEIGE).astype(np.uint8)


def is_on_box(points):
    return ((points > (0.9, 0.9, 0.3)) & (points < (1.9, 1.9, 1.3))).all(axis=1)


def ply(points, colors, **more):
    columns = dict(zip(("x", "y", "z", "red", "green", "blue"), [*points.T, *colors.T], strict=False))
    write_ply(stream := io.BytesIO(), columns | more)
    return stream.getvalue()


def pcd(points, colors, encoding="binary_compressed"):
    cloud = pypcd4.PointCloud.from_xyzrgb_points(
        np.column_stack([points, pypcd4.PointCloud.encode_rgb(colors)])
    )
    cloud.save(stream := io.BytesIO(), pypcd4.Encoding(encoding))
    return stream.getvalue()


def las(points, colors, compress=False, records=()):
    header = laspy.LasHeader(point_format=2, version="1.2")
    header.offsets, header.scales = points.min(axis=0).round(), np.full(3, 1e-4)
    header.vlrs.extend(records)
    data = laspy.LasData(header)
    data.x, data.y, data.z = points.T
    data.red, data.green, data.blue = colors.T.astype(np.uint16) * 257
    data.write(stream := io.BytesIO(), do_compress=compress)
    return stream.getvalue()


def e57(points, colors):
    """As two scans, the second of which is turned by 90 degrees."""
    names = ("cartesianX", "cartesianY", "cartesianZ", "colorRed", "colorGreen", "colorBlue")
    half, origin = len(points) // 2, points[0]
    with tempfile.TemporaryDirectory() as folder:
        with pye57.E57(str(path := Path(folder, "a.e57")), "w") as file:
            for rows, turn in (
                (slice(half), np.eye(3)),
                (slice(half, None), np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])),
            ):
                quaternion = np.array([1.0, 0, 0, 0] if rows.start is None else [0.5**0.5, 0, 0, 0.5**0.5])
                columns = dict(
                    zip(names, [*((points[rows] - origin) @ turn).T, *colors[rows].T], strict=True)
                )
                file.write_scan_raw(columns, rotation=quaternion, translation=origin)
        return path.read_bytes()


def read_back(suffix, data):
    """An exported cloud's points, reds and object ids, read without Joinery's code."""
    if suffix == "ply":
        rows = trimesh.load(io.BytesIO(data), "ply", process=False).metadata["_ply_raw"]["vertex"]["data"]
        return np.column_stack([rows[axis] for axis in "xyz"]), rows["red"], rows["objectId"]
    if suffix == "pcd":
        cloud = pypcd4.PointCloud.from_fileobj(io.BytesIO(data))
        return (
            cloud.numpy(("x", "y", "z")),
            cloud.decode_rgb(cloud.pc_data["rgb"].copy())[:, 0],
            cloud.pc_data["objectId"],
        )
    if suffix != "e57":
        cloud = laspy.read(io.BytesIO(data))
        assert cloud.header.are_points_compressed == (suffix == "laz")
        return cloud.xyz, cloud.red // 257, cloud.objectId
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a.e57")).write_bytes(data)
        with pye57.E57(str(path)) as file:
            scans, ids = [file.read_scan(i, colors=True, ignore_missing_fields=True) for i in range(2)], []
            for header in map(file.get_header, range(2)):
                ids.append(np.empty(header.point_count))
                buffers = pye57.libe57.VectorSourceDestBuffer()
                buffers.append(
                    pye57.libe57.SourceDestBuffer(
                        file.image_file, "joinery:objectId", ids[-1], len(ids[-1]), True, True
                    )
                )
                (reader := header.points.reader(buffers)).read()
                reader.close()
    points = np.vstack([np.column_stack([each[f"cartesian{axis}"] for axis in "XYZ"]) for each in scans])
    return points, np.concatenate([each["colorRed"] for each in scans]), np.concatenate(ids)


WRITERS = {"ply": ply, "pcd": pcd, "las": las, "laz": lambda *cloud: las(*cloud, compress=True), "e57": e57}
