"""Five real objects that were reconstructed from photos. Each part is a node, and its joint an animation."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from annotator.formats.bundle import Bundle
from annotator.formats.meshes.gltf_buffers import GltfFile
from annotator.formats.meshes.readers import read_mesh
from annotator.geometry import Joint, Mesh
from annotator.geometry.mesh.frames import frame_matrix
from annotator.geometry.mesh.triangles import transform_points, unit
from tests.harness.data import DATA

FOLDER = DATA / "furniture"
CATEGORIES = {
    "cab1r": "cabinet",
    "cab_1r_1p": "cabinet",
    "coffeemachine_2r": "coffee_machine",
    "mac_1r": "laptop",
    "microwave": "microwave",
}
UPRIGHT = frame_matrix("+y", 1)


@dataclass
class Furniture:
    name: str
    mesh: Mesh  # with Z up
    parts: np.ndarray  # for each face, with 0 for the body
    joints: dict[int, Joint]  # only their kinds, axes and origins are known


@cache
def furniture(name: str, posed: bool = False) -> Furniture:
    """As reconstructed, or `posed` by its nodes, as an import shows it."""
    bundle = Bundle.of_folder(FOLDER)
    file, surface = GltfFile(bundle, f"{name}.glb"), read_mesh(bundle, f"{name}.glb")
    gltf = file.json
    tracks: dict[int, dict[str, np.ndarray]] = {}
    for animation in gltf["animations"]:
        for channel in animation["channels"]:
            values = file.accessor(animation["samplers"][channel["sampler"]]["output"])
            tracks.setdefault(channel["target"]["node"], {})[channel["target"]["path"]] = values

    poses, vertices, joints = [_pose(node) for node in gltf["nodes"]], surface.mesh.vertices.copy(), {}
    for part, track in tracks.items():
        steps = [dict(zip(track, values, strict=True)) for values in zip(*track.values(), strict=True)]
        path = np.array([_pose(gltf["nodes"][part] | step) for step in steps])
        joints[part] = _joint_along(path).transformed(UPRIGHT)
        if not posed:
            own = np.unique(surface.mesh.faces[surface.face_groups == part])
            vertices[own] = transform_points(poses[0] @ np.linalg.inv(poses[part]), vertices[own])
    mesh = Mesh(transform_points(UPRIGHT, vertices), surface.mesh.faces, surface.mesh.colors)
    return Furniture(name, mesh, surface.face_groups, joints)


def _pose(node: dict) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_quat(node.get("rotation", (0, 0, 0, 1))).as_matrix()
    pose[:3, 3] = node.get("translation", 0)
    return pose


def _joint_along(poses: np.ndarray) -> Joint:
    motions = poses @ np.linalg.inv(poses[0])
    rotations, shifts = Rotation.from_matrix(motions[:, :3, :3]).as_rotvec(), motions[:, :3, 3]
    widest = np.linalg.norm(rotations, axis=1).argmax()
    if np.linalg.norm(rotations[widest]) < 0.05:
        return Joint(
            "translation", np.zeros(3), unit(shifts[np.linalg.norm(shifts, axis=1).argmax()]), (0, 1)
        )
    origin = np.linalg.lstsq(np.eye(3) - motions[widest, :3, :3], shifts[widest], rcond=1e-3)[0]
    return Joint("rotation", origin, unit(rotations[widest]), (0, 1))
