"""One textured sheet, in the ways that other programs save it."""

import base64
import io
import json
import zipfile

import numpy as np
from PIL import Image

from annotator.formats.text import format_rows

from .meshes import sheet

RED, BLUE = (200, 30, 30), (30, 30, 200)
SHEET = sheet((0, 0, 0), (1, 0, 0), (0, 1, 0), (4, 4))
UV = SHEET.vertices[:, :2] * 0.98 + 0.01
PHOTO = {"baseColorTexture": {"index": 0}}


def picture(pixels, format_="PNG", **options):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, format_, **options)
    return stream.getvalue()


def photo(top=RED, bottom=RED, format_="PNG", **options):
    """One corner differs a little, as no photo is of one colour."""
    pixels = np.repeat(np.array([[top] * 32, [bottom] * 32], np.uint8), 16, axis=0)
    pixels[0, 0] += 1
    return picture(pixels, format_, **options)


def gltf(material, colors=None, images=None, textures=None):
    """`colors` are linear, for each vertex or for all."""

    def embedded(data):
        return {"uri": "data:;base64," + base64.b64encode(data).decode()}

    corners = SHEET.faces.ravel()
    arrays = {"POSITION": SHEET.vertices, "TEXCOORD_0": UV * (1, -1) + (0, 1)}
    if colors is not None:
        arrays["COLOR_0"] = np.broadcast_to(colors, SHEET.vertices.shape)
    buffers = [each[corners].astype("<f4").tobytes() for each in arrays.values()]
    images = images or [photo()]
    document = {
        "meshes": [{"primitives": [{"attributes": {n: i for i, n in enumerate(arrays)}, "material": 0}]}],
        "accessors": [
            {"bufferView": i, "componentType": 5126, "count": len(corners), "type": f"VEC{each.shape[1]}"}
            for i, each in enumerate(arrays.values())
        ],
        "bufferViews": [{"buffer": i, "byteLength": len(each)} for i, each in enumerate(buffers)],
        "buffers": list(map(embedded, buffers)),
        "materials": [material],
        "textures": textures or [{"source": i} for i in range(len(images))],
        "images": list(map(embedded, images)),
    }
    return {"room.gltf": json.dumps(document).encode()}


def obj(library, name="room", vertex_color=(), encoding="utf-8"):
    """Without its texture. `library` is what follows `newmtl`."""
    vertices = np.column_stack([SHEET.vertices, np.tile(vertex_color, (len(UV), 1))])
    text = f"mtllib {name}.mtl\nusemtl Fläche\n".encode(encoding) + format_rows(b"v ", vertices)
    text += format_rows(b"vt ", UV) + format_rows(b"f ", (SHEET.faces + 1).repeat(2, axis=1), b"/ ")
    return {f"{name}.obj": text, f"{name}.mtl": f"newmtl Fläche\r\n{library}\r\n".encode(encoding)}


def meshlab_ply(texture="t.png", vertex_color=None, face_colors=(192, 192, 192)):
    rgb = ["property uchar red", "property uchar green", "property uchar blue"]
    lines = ["ply", "format ascii 1.0", f"comment TextureFile {texture}", f"element vertex {len(UV)}"]
    lines += [f"property float {axis}" for axis in "xyz"] + rgb * bool(vertex_color)
    lines += [f"element face {len(SHEET.faces)}", "property list uchar int vertex_indices"]
    lines += ["property list uchar float texcoord", *rgb, "end_header"]
    rows = [(*vertex, *(vertex_color or ())) for vertex in SHEET.vertices]
    colors = np.broadcast_to(face_colors, SHEET.faces.shape)
    rows += [
        (3, *face, 6, *UV[face].ravel(), *color) for face, color in zip(SHEET.faces, colors, strict=True)
    ]
    return "\n".join([*lines, *(" ".join(map(str, row)) for row in rows)])


def zipped_without_flag(files, encoding="utf-8"):
    """`zipfile` would flag any name outside ASCII, so stand-ins of the same length are swapped afterwards."""
    stream, names = io.BytesIO(), [name.encode(encoding) for name in files]
    stand_ins = [letter * len(name) for letter, name in zip("QWXZ", names, strict=False)]
    with zipfile.ZipFile(stream, "w") as archive:
        for stand_in, data in zip(stand_ins, files.values(), strict=True):
            archive.writestr(stand_in, data)
    data = stream.getvalue()
    for stand_in, name in zip(stand_ins, names, strict=True):
        data = data.replace(stand_in.encode(), name)
    return data
