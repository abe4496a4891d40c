import io
import json
from dataclasses import replace

import mujoco
import numpy as np
import pytest
import trimesh
import yourdfpy
from scipy.spatial import KDTree

from annotator.geometry.mesh.triangles import transform_points
from annotator.scans import store
from annotator.scans.models import Scan
from tests.harness.exports import MultiScan, export, export_job
from tests.harness.furniture import multiscan_files, sideboard, turn
from tests.harness.predictions import scores
from tests.harness.simulators import mujoco_points, save

NAME = "scene_00000_00"
POSE = turn(0.7)
POSE[:3, 3] = 500_000.3, 5_400_000.7, 100
MESH, TRUTH = sideboard().build(POSE)


@pytest.fixture(autouse=True)
def imported(lab):
    """Its slides have their origin at zero, as in a file that gives them none."""
    labels = [
        replace(each, joint=replace(each.joint, origin=np.zeros(3)))
        if each.joint and each.joint.kind == "translation"
        else each
        for each in TRUTH.labels
    ]
    lab.admin.import_scan(multiscan_files(MESH, replace(TRUTH, labels=labels), NAME))


def assert_in_place(points):
    assert KDTree(points).query(MESH.vertices)[0].max() < 0.001
    assert KDTree(MESH.vertices).query(points)[0].max() < 0.001


def test_point_clouds_and_meshes_keep_a_millimetre(lab):
    assert np.abs(MultiScan(export(lab.admin), NAME).mesh.vertices - MESH.vertices).max() < 0.001

    job, files = export_job(lab.admin, "points")
    cloud, part = (
        np.load(io.BytesIO(files[name])) for name in (f"objects/{NAME}.npz", f"parts/{NAME}/1.npz")
    )
    assert np.abs(cloud["points"] + cloud["offset"] - MESH.vertices).max() < 0.001
    assert_in_place(transform_points(part["to_scan"], part["points"][: len(MESH.vertices)]))
    assert "(500001, 5400001, 101) m is subtracted" in job["result"]["notices"][0]
    assert scores(lab.admin, files)["Mobility"]["Motion, axis and origin"] == [1] * 3

    x, y, z = trimesh.load_mesh(io.BytesIO(export(lab.admin, "gltf")[f"{NAME}.glb"]), "glb").vertices.T
    assert_in_place(np.column_stack([x, -z, y]))

    files = export(lab.admin, "scannet")
    assert b"\noffset = 500001 5400001 101\n" in files["scans/scene0000_00/scene0000_00.txt"]
    again = Scan.objects.get(pk=lab.admin.import_scan(files)["id"])
    assert np.abs(store.load_surface(again.folder).mesh.vertices - MESH.vertices).max() < 0.001


def test_simulators_keep_a_millimetre(lab, tmp_path):
    for format_ in ("mjcf", "urdf"):
        files = export(lab.admin, format_)
        save(files.items(), folder := tmp_path / format_)
        if format_ == "mjcf":
            model = mujoco.MjModel.from_xml_path(str(folder / NAME / "cabinet_1.xml"))
            points = mujoco_points(model, mujoco.MjData(model))
        else:
            scene = yourdfpy.URDF.load(str(folder / NAME / "cabinet_1.urdf")).scene
            assert max(np.abs(mesh.vertices).max() for mesh in scene.geometry.values()) < 5
            points = scene.to_mesh().vertices
        assert np.abs(points).max() < 5
        assert_in_place(points + json.loads(files[f"{NAME}/offset.json"])["offset"])
