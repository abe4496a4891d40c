import io
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image

from annotator.formats.meshes.readers import read_mesh
from annotator.formats.spreadsheets import read_table
from annotator.formats.surface import Material
from annotator.scans import store
from annotator.scans.models import Scan
from annotator.scans.recoloring import recolor
from tests.harness import textured
from tests.harness.exports import export
from tests.harness.meshes import bundle_of
from tests.harness.ops import mark_private
from tests.harness.textured import BLUE, PHOTO, RED, SHEET, gltf, meshlab_ply, obj, photo, picture

BLACK, WHITE = (picture(np.full((2, 2, 3), value, np.uint8)) for value in (0, 255))
LINEAR_RED = (0.5776, 0.013, 0.013)
NO_BASE = {"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}}
EMITTED = {"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0}}
MESHLAB = {"room.ply": meshlab_ply(), "t.png": photo()}
ALL_RED = {
    "grey face colours": MESHLAB,
    "grey vertex colours": obj("map_Kd t.png", vertex_color=(0.75,) * 3) | {"t.png": photo()},
    "white COLOR_0": gltf({"pbrMetallicRoughness": PHOTO}, (1, 1, 1)),
    "COLOR_0 on a white texture": gltf({"pbrMetallicRoughness": PHOTO}, LINEAR_RED, [WHITE]),
    "emitted over black": gltf(NO_BASE | EMITTED, (0, 0, 0)),
    "emitted over nothing": gltf(EMITTED),
    "emitted over a black texture": gltf(
        EMITTED | {"pbrMetallicRoughness": {"baseColorTexture": {"index": 1}}}, None, [photo(), BLACK]
    ),
    "an emitted colour": gltf(NO_BASE | {"emissiveFactor": LINEAR_RED}),
    "a photo with a glowing lamp": gltf(
        {"pbrMetallicRoughness": PHOTO} | EMITTED | {"emissiveTexture": {"index": 1}}, None, [photo(), BLACK]
    ),
    "map_Ke": obj("Kd 0 0 0\nmap_Ke t.png") | {"t.png": photo()},
    "map_Kd before map_Ka": obj("map_Kd t.png\nmap_Ka b.png") | {"t.png": photo(), "b.png": BLACK},
    "Kd with an exponent": obj("Kd 0.7843 1.176e-01 0.1176"),
    "an MTL from Windows": obj("map_Kd Küche.png", "Büro", encoding="cp1252") | {"Küche.png": photo()},
    "an MTL in UTF-16": obj("")
    | {"room.mtl": "newmtl Fläche\nmap_Kd Küche.png".encode("utf-16"), "Küche.png": photo()},
    "a PLY from Windows": {"room.ply": meshlab_ply("Küche.png").encode("cp1252"), "Küche.png": photo()},
}


def read(files):
    return read_mesh(bundle_of(files), next(iter(files)))


def is_all(colors, color):
    return np.abs(np.asarray(colors)[..., :3].astype(int) - color).max() <= 2


@pytest.mark.parametrize("files", ALL_RED.values(), ids=ALL_RED)
def test_faces_and_vertices_have_the_colour_that_the_file_shows(files):
    surface = read(files)
    assert is_all(surface.face_colors(), RED)
    assert is_all(surface.vertex_rgba(), RED)
    assert surface.notices == []


def test_vertex_colours_darken_a_photo_where_they_are_dark():
    is_dark = SHEET.vertices[:, :1] > 0.6
    surface = read(gltf({"pbrMetallicRoughness": PHOTO}, np.where(is_dark, 0.214, 1)))
    x = surface.mesh.centroids[:, 0]
    assert surface.textured_faces().all()
    assert is_all(surface.face_colors()[x < 0.5], RED)
    assert is_all(surface.face_colors()[x > 0.75], (100, 15, 15))


def test_face_colours_win_over_one_grey_for_all_vertices():
    colors = np.where(SHEET.centroids[:, :1] > 0.5, RED, BLUE)
    surface = read({"room.ply": meshlab_ply(vertex_color=(192,) * 3, face_colors=colors)})
    assert is_all(surface.face_colors()[SHEET.centroids[:, 0] > 0.75], RED)


def test_a_texture_of_16_bits_keeps_its_grey():
    surface = read(obj("map_Kd t.png") | {"t.png": picture(np.full((2, 2), 100 * 257, np.uint16))})
    assert is_all(surface.face_colors(), 100)


def test_a_texture_with_no_image_gives_a_notice(lab):
    scan = lab.admin.import_scan(gltf({"pbrMetallicRoughness": PHOTO}, textures=[{}]))
    assert scan["notices"] == ["The texture number 0 has no image, so it is not shown."]


def exported_colors(lab):
    stem = "scene_00000_00"
    points = np.load(io.BytesIO(export(lab.admin, "points")[f"objects/{stem}.npz"]))
    yield points["colors"]
    for format_, ending in (("multiscan", f"{stem}.ply"), ("scannet", "_2.ply"), ("gltf", ".glb")):
        [data] = [data for name, data in export(lab.admin, format_).items() if name.endswith(ending)]
        visual = trimesh.load_mesh(io.BytesIO(data), ending[-3:], process=False).visual
        yield (visual.to_color() if format_ == "gltf" else visual).vertex_colors


def test_every_export_has_the_textures_colour_until_the_faces_are_private(lab):
    scan = lab.admin.import_scan(MESHLAB)
    assert [is_all(colors, RED) for colors in exported_colors(lab)] == [True] * 4
    lab.admin.edit(scan, *mark_private(0, len(SHEET.faces)))
    assert [np.ptp(colors[..., :3]) for colors in exported_colors(lab)] == [0] * 4


def test_a_scan_that_was_stored_black_gets_its_emitted_photo(lab):
    lab.admin.import_scan(gltf(NO_BASE | EMITTED))
    scan = Scan.objects.get()
    store.save_surface(
        scan.folder, replace(store.load_surface(scan.folder), materials=[Material((0, 0, 0))], uv=None)
    )
    (lab.files / scan.folder / "texture-0").unlink()
    recolor(scan.folder, scan.files)
    assert [is_all(colors, RED) for colors in exported_colors(lab)] == [True] * 4
    assert not [*(lab.files / scan.folder).glob("thumbnail*")]


@pytest.mark.parametrize(("form", "encoding"), [("NFD", "utf-8"), ("NFC", "cp437")])
def test_a_zip_that_does_not_state_its_encoding_keeps_names_and_textures(lab, form, encoding):
    files = obj("map_Kd Küche.png", "Küche") | {"Küche.png": photo()}
    files = {unicodedata.normalize(form, name): data for name, data in files.items()}
    scan = lab.admin.import_scan({"a.zip": textured.zipped_without_flag(files, encoding)})
    assert (scan["name"], scan["notices"]) == ("Küche", [])
    assert is_all(store.load_surface(Scan.objects.get().folder).face_colors(), RED)


@pytest.mark.parametrize("format_", ["JPEG", "PNG"])
def test_a_texture_loses_its_exif_data_even_if_it_was_stored_with_it(lab, format_):
    exif = Image.Exif()
    exif.update({0x0112: 3, 0x013B: "Photographer"})  # upside down, and the artist
    data = photo(RED, BLUE, format_, exif=exif)
    lab.admin.import_scan(obj("map_Kd t") | {"t": data})
    folder = Scan.objects.get().folder
    (lab.files / folder / "texture-0").write_bytes(data)
    [exported] = [each for name, each in export(lab.admin).items() if "-tex" in name]
    for each in (exported, store.load_texture(folder, 0)):
        assert b"Photographer" not in each
        assert not Image.open(io.BytesIO(each)).getexif()
        assert np.array_equal(Image.open(io.BytesIO(each)), Image.open(io.BytesIO(data)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_of_one_short_name_reads_the_same_in_each_encoding(encoding):
    for name in ("É", "Zoë", "Åsa Öst", "Šárka", "Çağla", "李", "Ольга", "Nguyễn", "O\u2019Neil"):
        if name.encode(encoding, "replace").decode(encoding) == name:
            [row] = read_table("a.csv", f"name\n{name}\n".encode(encoding), {"name": ()}, ["name"])
            assert row.cells == {"name": name}


def test_a_table_with_separate_accents_and_no_break_spaces_gives_the_name_as_typed():
    [row] = read_table("a.csv", "name\nZoe\u0308\u00a0Ek\n".encode(), {"name": ()}, ["name"])
    assert row.cells == {"name": "Zoë Ek"}
