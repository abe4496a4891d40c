"""The exports for simulators and viewers, loaded in the field's own code and moved."""

import io
import json
import struct
from dataclasses import replace

import mujoco
import numpy as np
import pytest
import trimesh
import yourdfpy
from PIL import Image
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from annotator.core.errors import Refused
from annotator.formats.annotation import Annotation, InsideChoices, Label
from annotator.formats.meshes.textures import Texture
from annotator.formats.simulators.gltf_writer import write_glb
from annotator.formats.simulators.mjcf import write_mjcf
from annotator.formats.simulators.scene import build_models, build_scene
from annotator.formats.simulators.urdf import write_urdfs
from annotator.formats.surface import Material, Surface
from annotator.geometry import Joint
from annotator.geometry.articulation.contacts import chain
from annotator.geometry.boxes.fitting import Z
from annotator.geometry.mesh.triangles import transform_points
from tests.harness.furniture import QUARTER, Furniture, multiscan_files, sideboard, turn
from tests.harness.meshes import join, sheet
from tests.harness.simulators import assert_moves_freely, exported, mujoco_points, name_of, save


def folding():
    """The second leaf hangs on the first. Its range starts below 0, and it is closed at the upper end."""
    made = Furniture()
    first = made.door((0, 0.5), (0, 0.9), "left", handle=False)
    second = made.door((0.5, 1), (0, 0.9), "left", base=first)
    made.labels[second].joint = Joint("rotation", np.array([0.5, -0.022, 0]), Z, (-1.0, 0.3), 0.3, "upper")
    return made


def flap():
    made = Furniture()
    made.door((0, 1), (0, 0.9), "bottom", QUARTER)
    return made


PIECES = {"closed": sideboard(), "open": sideboard(1.1, 0.2), "folding": folding(), "flap": flap()}


@pytest.fixture(params=PIECES)
def piece(request, lab):
    """An imported object, turned and far from the origin."""
    mesh, annotation = PIECES[request.param].build(turn(0.6, origin=(3, 2, 0)))
    lab.admin.import_scan(multiscan_files(mesh, annotation))
    return mesh, annotation


def poses(annotation):
    """Values for all joints: each end, and a state between."""
    joints = {i: label.joint for i, label in enumerate(annotation.labels) if label.joint}
    return [
        {i: np.interp(share, (0, 1), joint.limits) for i, joint in joints.items()} for share in (0, 0.37, 1)
    ]


def edited(mesh, annotation, index, values):
    """A part's vertices, as the editor shows them."""
    points = mesh.subset(annotation.face_labels == index).vertices
    for link in chain(index, annotation.bases()):
        if joint := annotation.labels[link].joint:
            points = transform_points(joint.motion(values[link]), points)
    return points


def assert_same(found, wanted):
    assert max(KDTree(found).query(wanted)[0].max(), KDTree(wanted).query(found)[0].max()) < 1e-4


def test_urdf_moves_as_the_editor_does(lab, piece, tmp_path):
    mesh, annotation = piece
    path = exported(lab.project, "urdf", tmp_path) / "scene_00000_00/cabinet_1.urdf"
    robot = yourdfpy.URDF.load(str(path))
    assert robot.validate()
    for values in poses(annotation):
        robot.update_cfg({f"{name_of(annotation, i)}_joint": value for i, value in values.items()})
        for i in range(len(annotation.labels)):
            link = robot.link_map[name_of(annotation, i)]
            own = trimesh.load_mesh(path.parent / link.visuals[0].geometry.mesh.filename).vertices
            assert_same(
                transform_points(robot.get_transform(link.name), own), edited(mesh, annotation, i, values)
            )
            assert link.inertial.mass > 0
            assert np.linalg.eigvalsh(link.inertial.inertia).min() > 0
            assert link.collisions
    for i, label in enumerate(annotation.labels):
        if label.joint:
            limit = robot.joint_map[f"{name_of(annotation, i)}_joint"].limit
            assert (limit.lower, limit.upper) == pytest.approx(label.joint.limits)
    assert_moves_freely(mujoco.MjModel.from_xml_path(str(path)), closed_values(annotation))


def closed_values(annotation):
    jointed = ((i, label.joint) for i, label in enumerate(annotation.labels) if label.joint)
    return {f"{name_of(annotation, i)}_joint": joint.closed for i, joint in jointed}


def test_mjcf_loads_as_scanned_and_moves_as_the_editor_does(lab, piece, tmp_path):
    mesh, annotation = piece
    model = mujoco.MjModel.from_xml_path(
        str(exported(lab.project, "mjcf", tmp_path) / "scene_00000_00/cabinet_1.xml")
    )
    data = mujoco.MjData(model)
    assert_same(mujoco_points(model, data), mesh.vertices)
    for values in poses(annotation):
        for i, value in values.items():
            data.joint(f"{name_of(annotation, i)}_joint").qpos = value
        for i in range(len(annotation.labels)):
            assert_same(
                mujoco_points(model, data, name_of(annotation, i)), edited(mesh, annotation, i, values)
            )
    closed = closed_values(annotation)
    assert model.key("closed").qpos == pytest.approx([closed[model.joint(i).name] for i in range(model.njnt)])
    assert_moves_freely(model, closed)


def test_a_push_opens_each_part_and_the_cabinet_holds_a_ball(lab, tmp_path):
    lab.admin.import_scan(multiscan_files(*sideboard().build()))
    spec = mujoco.MjSpec.from_file(
        str(exported(lab.project, "mjcf", tmp_path) / "scene_00000_00/cabinet_1.xml")
    )
    ball = spec.worldbody.add_body(name="ball", pos=(0.4, 0.25, 0.3))
    ball.add_freejoint()
    ball.add_geom(size=(0.04, 0, 0))
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO
    model = spec.compile()
    data = mujoco.MjData(model)
    data.qfrc_applied[:4] = 3
    mujoco.mj_step(model, data, 1500)
    assert data.qpos[:4] == pytest.approx(model.jnt_range[:4, 1], abs=0.02)
    assert data.body("ball").xpos == pytest.approx((0.4, 0.25, 0.06), abs=0.02)


def read_glb(data):
    length = struct.unpack_from("<I", data, 12)[0]
    document = json.loads(data[20 : 20 + length])

    def rows(number):
        accessor = document["accessors"][number]
        view = document["bufferViews"][accessor["bufferView"]]
        values = np.frombuffer(data, "<f4", view["byteLength"] // 4, 28 + length + view["byteOffset"])
        return values.reshape(accessor["count"], -1)

    return document, rows


def test_gltf_has_a_node_a_part_and_animations_that_end_open(lab, piece, tmp_path):
    mesh, annotation = piece
    path = exported(lab.project, "gltf", tmp_path) / "scene_00000_00.glb"
    y_up = turn(-QUARTER, (1, 0, 0))
    scene = trimesh.load_scene(path)
    assert_same(scene.to_mesh().vertices, transform_points(y_up, mesh.vertices))
    document, rows = read_glb(path.read_bytes())
    for key, end in ((0, "closed"), (-1, "opened")):
        for animation in document["animations"]:
            target, value = animation["channels"][0]["target"], rows(animation["samplers"][0]["output"])[key]
            node, matrix = document["nodes"][target["node"]], np.eye(4)
            matrix[:3, 3] = value if target["path"] == "translation" else node["translation"]
            if target["path"] == "rotation":
                matrix[:3, :3] = Rotation.from_quat(value).as_matrix()
            scene.graph.update(node["name"], scene.graph.transforms.parents[node["name"]], matrix=matrix)
        values = {i: getattr(label.joint, end) for i, label in enumerate(annotation.labels) if label.joint}
        for i, label in enumerate(annotation.labels):
            matrix, geometry = scene.graph[f"cabinet.1:{label.name}" if i else "cabinet.1"]
            wanted = transform_points(y_up, edited(mesh, annotation, i, values))
            assert_same(transform_points(matrix, scene.geometry[geometry].vertices), wanted)


def test_flat_textured_parts_with_awkward_names_load_everywhere(tmp_path):
    mesh = join(
        sheet((0, 0, 0), (1, 0, 0), (0, 0, 1), (1, 1)), sheet((1, 0, 0), (1, 0, 0), (0, 0, 1), (1, 1))
    )
    picture = io.BytesIO()
    Image.new("RGB", (8, 8), (200, 30, 30)).save(picture, "JPEG")
    materials = [Material(texture=Texture(picture.getvalue(), "jpg")), Material((0, 0, 255))]
    surface = Surface(mesh, None, materials, np.array([0, 0, 0, 1]), mesh.vertices[mesh.faces][..., ::2] / 2)
    hinge = Joint("rotation", np.array([1.0, 0, 0]), 2 * Z, (0, 1))
    labels = [
        Label('<a&"b>/柜', 1),
        Label("Tür", 1, 0, joint=hinge),
        Label("tür", 1, 0, joint=replace(hinge, limits=(0, 0))),
    ]
    annotation = Annotation(
        [replace(each, inside=InsideChoices(off=True)) for each in labels], np.array([1, 2, 2, 2])
    )
    (rig,) = build_models(surface, annotation, {})
    save(
        [*write_mjcf(build_scene("scan", surface, annotation, {})), *write_urdfs([rig], materials)], tmp_path
    )
    assert len({link.name.lower() for link in rig.links}) == 3
    model = mujoco.MjModel.from_xml_path(str(tmp_path / f"{rig.name}.xml"))
    assert (model.njnt, model.ntex, model.nmesh) == (2, 1, 3)
    robot = yourdfpy.URDF.load(str(tmp_path / f"{rig.name}.urdf"))
    viewed = trimesh.load_scene(io.BytesIO(write_glb("scan", [rig], None)), "glb")
    for scene in (robot.scene, viewed):
        assert sum(len(each.faces) for each in scene.geometry.values()) == 4
        assert next(iter(scene.geometry.values())).visual.to_color().vertex_colors[0, 0] > 180


def test_an_object_that_moves_as_a_whole_gets_an_anchor(tmp_path):
    label = Label("gate", 1, joint=Joint("rotation", np.array([1.0, 0, 0]), Z, (0, 1)))
    surface = Surface(sheet((0, 0, 0), (1, 0, 0), (0, 0, 1), (1, 1)))
    save(write_urdfs(build_models(surface, Annotation([label], np.zeros(2, int)), {}), []), tmp_path)
    assert yourdfpy.URDF.load(str(tmp_path / "gate_1.urdf")).actuated_joint_names == ["gate_1_joint"]


def test_with_no_joint_the_export_says_what_to_do(lab, scan, tmp_path):
    with pytest.raises(Refused, match="Motion tab"):
        exported(lab.project, "urdf", tmp_path)
