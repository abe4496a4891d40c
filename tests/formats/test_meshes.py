import base64
import io
import json
import struct

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from annotator.formats.bundle import Bundle
from annotator.formats.errors import FormatError
from annotator.formats.meshes import obj
from annotator.formats.meshes.readers import READERS, read_mesh, suffix
from tests.harness.data import DATA, needs_data
from tests.harness.meshes import bundle_of, cuboid, ply_bytes

CUBE = cuboid((0, 0, 0), (1, 2, 3), cells=2)
SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
PLY_HEAD = "ply\nformat {} 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
PLY_HEAD += "element face 2\nproperty list uchar int vertex_indices\nproperty ushort tag\nend_header\n"
TEXT_PLY = PLY_HEAD.format("ascii") + "0 0 0\n1 0 0\n1 1 0\n0 1 0\n3 2 1 0 7\n4 0 1 2 3 9\n"


def read(name, data, **others):
    return read_mesh(bundle_of({name: data, **others}), name)


def corners(mesh):
    return mesh.vertices[mesh.faces]


def exported(file_type, **options):
    data = trimesh.Trimesh(CUBE.vertices, CUBE.faces, process=False).export(file_type=file_type, **options)
    return data.encode() if isinstance(data, str) else data


def picture(*rows):
    stream = io.BytesIO()
    Image.fromarray(np.array(rows, np.uint8)).save(stream, "PNG")
    return stream.getvalue()


SAMPLES = {
    "a.ply": exported("ply"),
    "text.ply": exported("ply", encoding="ascii"),
    "a.obj": exported("obj"),
    "a.stl": exported("stl"),
    "text.stl": exported("stl_ascii"),
    "a.glb": exported("glb"),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_another_programs_file_keeps_its_faces_in_order(name):
    assert np.allclose(corners(read(name, SAMPLES[name]).mesh), corners(CUBE))
    assert np.allclose(corners(read("unnamed", SAMPLES[name]).mesh), corners(CUBE))


@pytest.mark.parametrize("name", ["text.ply", "a.obj", "text.stl"])
@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: b"\xef\xbb\xbf" + text.rstrip(),
        lambda text: text.replace(b" ", b" \t").replace(b"\n", b" \n\n  "),
    ],
)
def test_text_reads_the_same_however_it_was_saved(name, retype):
    assert np.allclose(corners(read(name, retype(SAMPLES[name])).mesh), corners(CUBE))


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "a.obj"])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.95])
def test_a_truncated_file_is_named_as_such(name, share):
    with pytest.raises(FormatError, match=rf"^{name}: .*cut short"):
        read(name, SAMPLES[name][: int(len(SAMPLES[name]) * share)])


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.obj", SQUARE + "f 1 2", "cut short"),
        ("a.obj", SQUARE, "point cloud"),
        ("a.ply", ply_bytes(CUBE).replace(b"face 48", b"face 0"), "point cloud"),
        ("a.obj", SQUARE + "v nan 0 0\nf 1 2 3", "vertex 4 .* NaN"),
        ("a.obj", SQUARE + "f 1 2 9", "does not exist"),
        ("a.obj", SQUARE + "f 0 1 2", "does not exist"),
        ("a.obj", "v 0,5 0 0\n", "decimals with a point"),
        ("a.obj", SQUARE.encode("utf-16"), "UTF-16"),
        ("a.obj", SQUARE + "f 1 1 2", "any area"),
        ("a.ply", TEXT_PLY.replace("face 2", "face 10000001"), "limit of 10,000,000 faces"),
        ("a.ply", TEXT_PLY + "3 0 1 2 5\n", "more numbers"),
        ("a.ply", b"", "empty"),
        ("a.fbx", b"Kaydara FBX Binary\0", "unknown type"),
        ("a.gltf", '{"nodes": [{"children": [0]}], "scenes": [{"nodes": [0]}]}', "tree"),
    ],
    ids=range(14),
)
def test_a_bad_file_gets_its_name_and_cause(name, data, cause):
    with pytest.raises(FormatError, match=rf"^{name}: .*{cause}"):
        read(name, data)


@pytest.mark.parametrize("name", SAMPLES)
@given(st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.binary(max_size=3)), min_size=1, max_size=4))
def test_a_damaged_file_is_read_or_refused_and_nothing_else(name, damages):
    data = bytearray(SAMPLES[name])
    for place, replacement in damages:
        data[int(place * len(data)) : int(place * len(data)) + 2] = replacement
    try:
        mesh = read(name, bytes(data)).mesh
    except FormatError:
        return
    assert np.isfinite(corners(mesh)).all()


@pytest.mark.parametrize(
    ("encoding", "order"), [("binary_little_endian", "<"), ("binary_big_endian", ">"), ("ascii", "")]
)
def test_a_ply_may_mix_triangles_and_quads(encoding, order):
    body = (0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 3, 2, 1, 0, 7, 4, 0, 1, 2, 3, 9)
    data = (
        PLY_HEAD.format(encoding).encode() + struct.pack(f"{order}12fB3iHB4iH", *body) if order else TEXT_PLY
    )
    surface = read("a.ply", data)
    assert surface.mesh.faces.tolist() == [[2, 1, 0], [0, 1, 2], [0, 2, 3]]
    assert surface.face_fields["tag"].tolist() == [7, 9, 9]


def test_a_concave_polygon_keeps_its_area_and_side():
    mesh = read("a.obj", "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nf 1 2 3 4 5 6").mesh
    assert mesh.areas @ mesh.normals[:, 2] == mesh.areas.sum() == 3


@pytest.mark.parametrize("block", [32, 1 << 20])
def test_an_obj_keeps_its_order_across_materials_and_blocks(block, monkeypatch):
    monkeypatch.setattr(obj, "BLOCK_BYTES", block)
    text = (
        "mtllib My Room.mtl\n" + SQUARE + "vt 0.5 0.9\nvt 0.5 0.1\nusemtl photo\nf 1/1 2/1 3/1\nusemtl red\n"
    )
    text += "f -4 -2 \\\n-1 # a note\nusemtl photo\nf 4/-1/1 3/2/1 2/2/1\n"
    library = "newmtl red\nKd 1 0 0\nnewmtl photo\nKd 0 0 0\nmap_Kd -s 1 1 1 C:\\Scans\\WALL 1.PNG\n"
    files = {"My Room.mtl": library, "textures/wall 1.png": picture([(0, 255, 0)], [(0, 0, 255)])}
    surface = read("a.obj", text, **files)
    assert surface.mesh.faces.tolist() == [[0, 1, 2], [0, 2, 3], [3, 2, 1]]
    assert surface.face_colors().tolist() == [[0, 255, 0], [255, 0, 0], [0, 0, 255]]


def test_a_gltf_places_its_nodes_and_reads_textures_from_the_top():
    def embedded(data):
        return "data:;base64," + base64.b64encode(data).decode()

    numbers = struct.pack("<15f", 0, 0, 0, 1, 0, 0, 0, 1, 0, *[0.5, 0.1] * 3)
    document = {
        "nodes": [
            {"children": [1, 2], "translation": [0, 0, 5]},
            {"mesh": 0},
            {"mesh": 0, "scale": [-2, 1, 1]},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC2"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 60}],
        "buffers": [{"uri": embedded(numbers)}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": embedded(picture([(0, 255, 0)], [(0, 0, 255)]))}],
    }
    surface = read("a.gltf", json.dumps(document))
    assert np.allclose(surface.mesh.centroids, [(1 / 3, 1 / 3, 5), (-2 / 3, 1 / 3, 5)])
    assert surface.mesh.normals[:, 2].tolist() == [1, 1]
    assert surface.face_colors().tolist() == [[0, 255, 0]] * 2


@pytest.mark.parametrize("reference", ["../secret.png", "{}/secret.png", "file://{}/secret.png", "link.png"])
def test_a_mesh_cannot_reach_outside_its_folder(tmp_path, reference):
    (tmp_path / "secret.png").write_bytes(picture([(1, 2, 3)]))
    (folder := tmp_path / "upload").mkdir()
    (folder / "link.png").symlink_to(tmp_path / "secret.png")
    (folder / "a.obj").write_text(f"mtllib a.mtl\n{SQUARE}vt 0 0\nusemtl m\nf 1/1 2/1 3/1")
    (folder / "a.mtl").write_text(f"newmtl m\nmap_Kd {reference.format(tmp_path)}")
    surface = read_mesh(Bundle.of_folder(folder), "a.obj")
    assert not surface.textured
    assert "is missing" in surface.notices[0]


@needs_data
def test_every_real_mesh_opens_and_is_textured_where_it_should_be():
    bundle = Bundle.of_folder(DATA)
    names = [
        name
        for name in bundle.members
        if name.startswith(("scans/", "mesh-formats/")) and suffix(name) in READERS
    ]
    surfaces = {name.split("/")[-1]: read_mesh(bundle, name) for name in names}
    assert {name for name, surface in surfaces.items() if surface.textured} == {
        "spider.obj",
        "fuze.ply",
        "polycam_room.glb",
    }
    for name in ("BoxDraco.gltf", "BoxMeshopt.glb", "BoxInterleaved.glb"):
        assert np.allclose(np.abs(surfaces[name].mesh.vertices), 0.5, atol=1e-3)
        assert surfaces[name].mesh.areas.sum() == pytest.approx(6, abs=0.01)
