"""Files that hold parts and joints: Joinery's own exports, and those of other makers."""

import io
from dataclasses import replace

import mujoco
import numpy as np
import pytest
import trimesh
import yourdfpy
from pxr import UsdUtils
from scipy.spatial import KDTree

from annotator.documents.reading import read_state
from annotator.formats.discovery import find_scans
from annotator.formats.errors import FormatError
from annotator.formats.meshes.gltf_buffers import GltfFile
from annotator.formats.meshes.readers import read_mesh
from annotator.geometry.mesh.triangles import transform_points
from annotator.scans import store
from annotator.scans.annotations import annotation_in
from annotator.scans.models import Scan
from tests.harness.data import DATA, needs_data
from tests.harness.exports import export
from tests.harness.furniture import multiscan_files, sideboard, turn
from tests.harness.meshes import bundle_of, cuboid, ply_bytes
from tests.harness.proposals import accept, propose
from tests.harness.server import label_names
from tests.harness.simulators import save
from tests.harness.textured import RED, photo

CUBE = trimesh.creation.box((0.2, 0.1, 0.4))
URDF = """<?xml version="1.0"?><robot name="physics">
  <material name="blue"><color rgba="0 0 1 1"/></material>
  <link name="base_link"><visual><geometry><box size="1 .5 2"/></geometry>
    <material name="blue"/></visual></link>
  <link name="hinge"/>
  <link name="door_link"><visual><origin xyz=".5 0 0" rpy="0 .3 0"/>
    <geometry><mesh filename="package://locker/meshes/leaf.stl" scale="5 .2 5"/></geometry></visual>
    <collision><geometry><mesh filename="../meshes/hull.stl"/></geometry></collision></link>
  <link name="link_3"><collision><geometry><cylinder radius=".1" length=".2"/></geometry></collision></link>
  <joint name="a" type="revolute"><parent link="base_link"/><child link="hinge"/>
    <origin xyz="-.5 -.3 0" rpy="0 0 .1"/><axis xyz="0 0 2"/><limit lower="-1.5" upper="-.2"/></joint>
  <joint name="b" type="fixed"><parent link="hinge"/><child link="door_link"/></joint>
  <joint name="c" type="prismatic"><parent link="base_link"/><child link="link_3"/>
    <origin xyz="0 0 1.1"/><limit lower="0" upper=".3"/></joint>
</robot>"""
MJCF = """<mujoco><include file="assets.xml"/><worldbody><geom type="plane" size="1 1 1"/>
  <body name="oven" pos="1 0 .5" euler="0 0 90"><geom type="box" size=".3 .3 .5"/>
    <body name="oven_door" pos="0 -.3 -.5"><joint class="hinge"/>
      <geom name="leaf" type="mesh" mesh="leaf" pos="0 0 .2" euler="10 0 0"/><geom size="1" group="3"/>
      <body name="knob"><joint axis="0 1 0" limited="false"/>
        <geom type="capsule" fromto="0 0 .4 0 -.1 .4" size=".02"/></body>
    </body></body></worldbody><actuator><motor joint="none"/></actuator></mujoco>"""
ASSETS = """<mujoco><compiler meshdir="meshes"/><asset><mesh file="leaf.stl" scale="3 .2 1"/></asset>
  <default><default class="hinge"><joint axis="1 0 0" range="0 90"/></default></default></mujoco>"""
USDA = """#usda 1.0
(metersPerUnit = 0.01; upAxis = "Y"; defaultPrim = "Room")
def Xform "Room" {
  def Xform "Wall_grp" (prepend references = @./wall.usda@) {}
  def Mesh "Floor0" (prepend apiSchemas = ["MaterialBindingAPI"]) {
    point3f[] points = [(0, 0, 0), (0, 0, 300), (300, 0, 300), (300, 0, 0)]
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]
    texCoord2f[] primvars:st = [(0.2, 0.2), (0.8, 0.2), (0.8, 0.8), (0.2, 0.8)] (interpolation = "vertex")
    rel material:binding = </Room/Look>
  }
  def Material "Look" {
    token outputs:surface.connect = </Room/Look/Surface.outputs:surface>
    def Shader "Surface" {
      uniform token info:id = "UsdPreviewSurface"
      color3f inputs:diffuseColor.connect = </Room/Look/Map.outputs:rgb>
      token outputs:surface
    }
    def Shader "Map" {
      uniform token info:id = "UsdUVTexture"
      asset inputs:file = @0/floor.png@
      float3 outputs:rgb
    }
  }
}"""
WALL = """#usda 1.0
(defaultPrim = "Wall")
def Xform "Wall" {
  def Cube "Wall0" {
    double size = 1
    matrix4d xformOp:transform = ((300, 0, 0, 0), (0, 250, 0, 0), (0, 0, 2, 0), (150, 125, 0, 1))
    uniform token[] xformOpOrder = ["xformOp:transform"]
  }
}"""


def read_scan(files):
    bundle = bundle_of(files)
    [candidate], errors = find_scans(bundle, list(files))
    assert errors == []
    return candidate.read(bundle)


def stored(scan):
    row = Scan.objects.get(pk=scan["id"])
    return store.load_surface(row.folder).mesh, annotation_in(read_state(row.document))


def by_name(annotation):
    return {annotation.full_name(i): i for i in annotation.painted()}


def places(mesh, annotation, name, value=None):
    """A label's vertices, with its joint at the value."""
    index = by_name(annotation)[name]
    points = mesh.subset(annotation.face_labels == index).vertices
    return points if value is None else transform_points(annotation.labels[index].joint.motion(value), points)


def assert_same_places(found, wanted, tolerance=1e-4):
    assert max(KDTree(a).query(b)[0].max() for a, b in ((found, wanted), (wanted, found))) < tolerance


@pytest.mark.parametrize("format_", ["gltf", "urdf", "mjcf", "usd"])
def test_an_export_comes_back_as_one_scan_with_its_labels_boxes_and_joints(lab, format_):
    made = sideboard(1.1, 0.2)
    made.labels[0].category = "Kühl_schrank-2"
    made.labels[3].joint = replace(
        made.labels[3].joint, axis=-made.labels[3].joint.axis, limits=(-1.5, 0), closed_at="upper"
    )
    mesh, annotation = made.build(turn(0.6, origin=(691_003, 5_335_002, 0)))
    first = lab.admin.import_scan(multiscan_files(mesh, annotation))
    ids = {name: key for key, name in label_names(lab.admin.snapshot(first)).items()}
    typed = {
        "physics": ("Kühl_schrank-2.1", {"mass": 31.5}),
        "inside": (annotation.full_name(3), {"shelves": 2}),
    }
    lab.admin.edit(
        first,
        *(
            {"op": "set", "kind": kind, "id": ids[name], "fields": fields}
            for kind, (name, fields) in typed.items()
        ),
    )
    files = export(lab.admin, format_)
    job = lab.outsider.upload(files)
    assert (job["message"], job["result"]["notices"]) == ("Imported 1 scan.", [])
    scan = lab.outsider.ok("get", f"scans/{job['result']['scans'][0]}/")
    assert (scan["name"], scan["frame"]) == ("scene_00000_00", {"up": "+z", "metres_per_unit": 1})
    new_mesh, new = stored(scan)
    assert len(new_mesh.faces) == len(mesh.faces)
    assert by_name(new).keys() == by_name(annotation).keys()
    for name, index in by_name(annotation).items():
        old, found = annotation.labels[index], new.labels[by_name(new)[name]]
        assert_same_places(places(new_mesh, new, name), places(mesh, annotation, name))
        assert new.full_name(found.base or 0) == annotation.full_name(old.base or 0)
        assert bool(found.joint) == bool(old.joint)
        for end in ("closed", "opened") if old.joint else ():
            assert_same_places(
                places(new_mesh, new, name, getattr(found.joint, end)),
                places(mesh, annotation, name, getattr(old.joint, end)),
            )
    whole = new.labels[by_name(new)["Kühl_schrank-2.1"]]
    assert (whole.mobility, whole.physics.mass) == ("fixed", 31.5)
    assert new.labels[by_name(new)[annotation.full_name(3)]].inside.shelves == 2
    assert_same_places(whole.box.corners(), annotation.labels[0].box.corners())


@pytest.mark.parametrize("format_", ["urdf", "mjcf"])
def test_an_export_without_its_label_sheet_is_named_after_its_links(lab, format_):
    mesh, annotation = sideboard().build()
    lab.admin.import_scan(multiscan_files(mesh, annotation))
    files = {name: data for name, data in export(lab.admin, format_).items() if "labels.json" not in name}
    assert by_name(read_scan(files).annotation).keys() == by_name(annotation).keys()


def test_a_ros_package_moves_as_another_reader_has_it(tmp_path):
    stl = CUBE.export(file_type="stl")
    files = {
        "locker/urdf/locker.urdf": URDF.encode(),
        "locker/meshes/leaf.stl": stl,
        "locker/meshes/hull.stl": stl,
    }
    scan = read_scan(
        files | {"locker/urdf/locker.urdf": URDF.replace('"1.0"', '"0.0"')}
    )  # as PyBullet's have it
    mesh, annotation = scan.surface.mesh, scan.annotation
    assert sorted(by_name(annotation)) == ["locker.1", "locker.1:door.1", "locker.1:drawer.1"]
    assert scan.surface.face_colors()[0].tolist() == [0, 0, 255]
    door = annotation.labels[by_name(annotation)["locker.1:door.1"]].joint
    assert (door.state, door.closed, door.opened) == (-0.2, -0.2, -1.5)
    save(files.items(), tmp_path)
    robot = yourdfpy.URDF.load(tmp_path / "locker/urdf/locker.urdf", mesh_dir=str(tmp_path / "locker"))
    robot.update_cfg({"a": -1.0})
    local = transform_points(turn(0.3, np.array([0, 1.0, 0])), CUBE.vertices * (5, 0.2, 5)) + np.array(
        (0.5, 0, 0)
    )
    assert_same_places(
        places(mesh, annotation, "locker.1:door.1", -1),
        transform_points(robot.get_transform("door_link"), local),
    )


def test_an_mjcf_model_moves_as_mujoco_has_it(tmp_path):
    files = {
        "oven.xml": MJCF.encode(),
        "assets.xml": ASSETS.encode(),
        "meshes/leaf.stl": CUBE.export(file_type="stl"),
    }
    scan = read_scan(files)
    assert [*by_name(scan.annotation)] == ["oven.1", "oven.1:door.1", "oven.1:knob.1"]
    knob = scan.annotation.labels[2]
    assert (knob.base, knob.joint.continuous) == (1, True)
    save((files | {"oven.xml": MJCF.replace('<motor joint="none"/>', "").encode()}).items(), tmp_path)
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "oven.xml"))
    data = mujoco.MjData(model)
    data.qpos[0] = model.jnt_range[0, 1]
    mujoco.mj_kinematics(model, data)
    leaf = model.mesh_vert @ data.geom("leaf").xmat.reshape(3, 3).T + data.geom("leaf").xpos
    assert_same_places(
        places(scan.surface.mesh, scan.annotation, "oven.1:door.1", scan.annotation.labels[1].joint.opened),
        leaf,
    )


BALL_USDA = """#usda 1.0
def Cube "lamp" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
def Cube "shade" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
def PhysicsSphericalJoint "ball" {
  rel physics:body0 = </lamp>
  rel physics:body1 = </shade>
}"""
BALL_MJCF = """<mujoco><worldbody><body name="lamp"><freejoint/><geom size=".1"/>
  <body name="shade"><joint type="ball"/><geom size=".2"/></body></body></worldbody></mujoco>"""
BALL_URDF = """<robot name="lamp">
  <link name="foot"><visual><geometry><sphere radius=".1"/></geometry></visual></link>
  <link name="shade"><visual><geometry><sphere radius=".2"/></geometry></visual></link>
  <joint name="a" type="planar"><parent link="foot"/><child link="shade"/></joint></robot>"""


@pytest.mark.parametrize(
    ("file", "text"),
    [("a.usda", BALL_USDA), ("a.xml", BALL_MJCF), ("a.urdf", BALL_URDF)],
    ids=["usd", "mjcf", "urdf"],
)
def test_motion_that_is_no_hinge_or_slide_is_named(file, text):
    scan = read_scan({file: text.encode()})
    assert not any(label.joint for label in scan.annotation.labels)
    assert [each.partition("is left out: ")[2] for each in scan.surface.notices] == ["shade."]


def test_a_usdz_of_several_layers_keeps_its_texture_and_proposes_its_names(lab, tmp_path):
    loose = {"room.usda": USDA.encode(), "wall.usda": WALL.encode(), "0/floor.png": photo()}
    save(loose.items(), tmp_path)
    assert UsdUtils.CreateNewUsdzPackage(str(tmp_path / "room.usda"), str(tmp_path / "room.usdz"))
    scan = lab.admin.import_scan({"room.usdz": (tmp_path / "room.usdz").read_bytes()})
    assert scan["frame"] == {"up": "+y", "metres_per_unit": 1}
    for surface in (store.load_surface(Scan.objects.get().folder), read_scan(loose).surface):
        assert np.ptp(surface.mesh.vertices, axis=0) == pytest.approx([3, 2.5, 3.01])
        assert surface.face_colors()[-1].tolist() == list(RED)
    accept(lab.admin, scan, propose(lab.admin, scan, task="file")["items"])
    assert list(lab.admin.face_names(scan)) == ["wall.1"] * 12 + ["floor.1"] * 2
    assert propose(lab.admin, scan, task="file")["items"] == []


def test_a_model_reads_nothing_outside_what_came_with_it(tmp_path):
    save({"wall.usda": WALL.encode(), "assets.xml": ASSETS.encode()}.items(), tmp_path)
    scan = read_scan({"room.usda": USDA.replace("./wall", f"{tmp_path}/wall")})
    assert len(scan.surface.mesh.faces) == 2
    assert "wall.usda is missing" in scan.surface.notices[0]
    with pytest.raises(FormatError, match=r"assets\.xml, which is missing"):
        read_scan({"oven.xml": MJCF.replace("assets.xml", f"{tmp_path}/assets.xml")})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.urdf", URDF[:300], "cut short"),
        ("a.urdf", URDF, "leaf.stl, which is missing"),
        ("a.urdf", URDF.replace('"1 .5 2"', '"${width} 1 1"'), "xacro"),
        ("a.urdf", URDF.replace('child link="link_3"', 'child link="hinge"'), "do not form a tree"),
        ("a.xml", '<mujoco><include file="a.xml"/></mujoco>', "includes itself"),
        ("a.xml", '<mujoco><worldbody><geom size="x"/></worldbody></mujoco>', "not valid MJCF"),
        ("a.usda", USDA[:300], "cut short"),
        ("a.dae", "<COLLADA", "not valid DAE"),
        ("a.3mf", "PK", "not valid 3MF"),
    ],
    ids=lambda value: value[:20],
)
def test_a_model_that_cannot_be_read_says_why(name, text, cause):
    with pytest.raises(FormatError, match=cause):
        read_scan({name: text})


@pytest.mark.parametrize(("suffix", "size"), [("dae", 1), ("off", 1), ("3mf", 0.001)])
def test_the_meshes_of_trimesh_come_in_metres(suffix, size):
    surface = read_mesh(bundle_of({f"a.{suffix}": CUBE.export(file_type=suffix)}), f"a.{suffix}")
    assert surface.mesh.vertices[surface.mesh.faces] == pytest.approx(CUBE.triangles * size)


def test_a_collada_file_s_texture_comes_from_beside_it():
    import collada

    document = collada.Collada(io.BytesIO(CUBE.export(file_type="dae")))
    image = collada.material.CImage("image", "textures/wood.png")
    surface = collada.material.Surface("surface", image)
    sampler = collada.material.Sampler2D("sampler", surface)
    effect = document.effects[0]
    effect.params, effect.diffuse = [surface, sampler], collada.material.Map(sampler, "UV")
    document.images.append(image)
    geometry = document.geometries[0]
    [old] = geometry.primitives
    geometry.sourceById["uv"] = collada.source.FloatSource("uv", np.full(16, 0.5), ("S", "T"))
    inputs = collada.source.InputList()
    inputs.addInput(0, "VERTEX", old.sources["VERTEX"][0][2])
    inputs.addInput(0, "TEXCOORD", "#uv", "0")
    geometry.primitives[:] = [geometry.createTriangleSet(CUBE.faces.ravel(), inputs, old.material)]
    document.write(stream := io.BytesIO())
    scan = read_scan({"a.dae": stream.getvalue(), "textures/wood.png": photo()})
    assert (scan.surface.face_colors() == RED).all()
    assert "wood.png is missing" in read_scan({"a.dae": stream.getvalue()}).surface.notices[0]


def test_an_obj_s_groups_and_a_ply_s_ids_are_proposed_on_finer_triangles_too(lab):
    obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\ng Floor\nf 1 2 3\ng Wall_2\nf 1 2 4\n"
    scan = lab.admin.import_scan({"a.obj": obj}, edge=0.2)
    accept(lab.admin, scan, propose(lab.admin, scan, task="file")["items"])
    is_level = np.abs(stored(scan)[0].normals[:, 2]) > 0.9
    assert len(is_level) > 20
    assert list(lab.admin.face_names(scan)) == np.where(is_level, "floor.1", "wall.1").tolist()
    cube = cuboid((0, 0, 0), (1, 1, 1), 1)
    offered = read_scan({"Chest.ply": ply_bytes(cube, partId=np.uint8([0] * 10 + [4] * 2))}).offered
    assert [offered.full_name(i) for i in offered.face_labels[[0, -1]]] == ["chest.1", "chest.1:part.1"]


@needs_data
def test_real_furniture_s_animations_become_joints_that_repeat_them(lab):
    data = (DATA / "furniture/cab_1r_1p.glb").read_bytes()
    scan = lab.admin.import_scan({"cabinet.glb": data})
    accept(lab.admin, scan, propose(lab.admin, scan, task="file")["items"])
    _, annotation = stored(scan)
    assert sorted(by_name(annotation)) == ["cabinet.1", "cabinet.1:door.1", "cabinet.1:drawer.1"]
    assert all(each["unchecked"] for each in lab.admin.records(scan, "joint").values())
    gltf = GltfFile(bundle_of({"a": data}), "a")
    for animation, name in zip(gltf.json["animations"], ("drawer", "door"), strict=True):
        index = by_name(annotation)[f"cabinet.1:{name}.1"]
        channel = next(each for each in animation["channels"] if each["target"]["path"] == "translation")
        track = gltf.accessor(animation["samplers"][channel["sampler"]]["output"])
        joint, start = (
            annotation.labels[index].joint,
            gltf.json["nodes"][channel["target"]["node"]]["translation"],
        )
        path = np.array(
            [transform_points(joint.motion(each), start) for each in np.linspace(*joint.limits, 500)]
        )
        assert_same_places(path, track, 0.01)
