"""A row of plain doors whose seams and handles exist only in the texture, and ways to import a surface."""

import numpy as np

from annotator.documents.runs import from_runs, to_runs
from annotator.formats.text import format_rows

from .meshes import sheet
from .ops import label, paint
from .textured import picture

UPRIGHT = {
    "op": "set",
    "kind": "frame",
    "id": "00000000-0000-0000-0000-000000000000",
    "fields": {"up": "+z", "metres_per_unit": 1},
}
FRONT = sheet((0, 0, 0), (1.5, 0, 0), (0, 0, 0.8), (30, 16))
DOORS = (FRONT.centroids[:, 0] // 0.5).astype(int)
HANDLES = (0.45, 0.55, 1.05)  # metres across; so the first door is hinged at the left, and the others right


def row_of_doors():
    """Its files. It faces -Y, and has Z up."""
    pixels = np.full((400, 750, 3), 210, np.uint8)
    pixels[:, [249, 250, 499, 500]] = 90
    for column in (round(500 * each) for each in HANDLES):
        pixels[50:110, column - 4 : column + 4] = 60
    text = b"mtllib doors.mtl\nusemtl paint\n" + format_rows(b"v ", FRONT.vertices)
    text += format_rows(b"vt ", FRONT.vertices[:, ::2] / (1.5, 0.8))
    text += format_rows(b"f ", (FRONT.faces + 1).repeat(2, axis=1), b"/ ")
    return {"doors.obj": text, "doors.mtl": b"newmtl paint\nmap_Kd t.png", "t.png": picture(pixels)}


def obj_files(surface):
    """Of a surface whose materials all have textures, in the same order of faces."""
    corners = np.arange(1, surface.mesh.faces.size + 1).reshape(-1, 3)
    rows = np.stack([surface.mesh.faces + 1, corners], axis=2).reshape(-1, 6)
    text = b"mtllib scan.mtl\n" + format_rows(b"v ", surface.mesh.vertices)
    text += format_rows(b"vt ", surface.uv.reshape(-1, 2))
    files = {"scan.mtl": b""}
    for number, material in enumerate(surface.materials):
        text += b"usemtl m%d\n" % number + format_rows(b"f ", rows[surface.face_materials == number], b"/ ")
        files["scan.mtl"] += b"newmtl m%d\nmap_Kd %d.jpg\n" % (number, number)
        files[f"{number}.jpg"] = material.texture.data
    return files | {"scan.obj": text}


def painting(name, category, faces, number=1):
    """The operations that make an object of these faces, a bool for each."""
    return label(name, category, number), paint(name, *to_runs(np.flatnonzero(faces)))


def faces_of(item, count):
    """Those that an item of a proposal paints."""
    faces = np.zeros(count, bool)
    for each in item["paints"]:
        faces[from_runs(each["runs"], count)] = True
    return faces


class FrontView:
    """The selected object's, in a workspace. Places are in metres, across and up."""

    def __init__(self, workspace):
        self.workspace, self.mouse = workspace, workspace.page.mouse
        self.canvas = workspace.page.locator(".front-canvas")
        self.outlines = self.canvas.locator(".outline")

    def open(self):
        self.workspace.press("9")
        self.canvas.wait_for()
        return self

    def point_at(self, place):
        script = "(svg, [x, y]) => new DOMPoint(x, -y).matrixTransform(svg.getScreenCTM()).toJSON()"
        pixel = self.canvas.evaluate(script, [float(each) for each in place])
        self.mouse.move(pixel["x"], pixel["y"])

    def press_at(self, place, key):
        self.point_at(place)
        self.workspace.press(key)

    def drag(self, start, end):
        self.point_at(start)
        self.mouse.down()
        self.point_at(end)
        self.mouse.up()
