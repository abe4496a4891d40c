import io
import zipfile
from functools import partial
from itertools import count

import numpy as np

from annotator.formats.bundle import Bundle, Member
from annotator.formats.meshes.ply import write_ply
from annotator.geometry import Mesh
from annotator.geometry.mesh.triangles import joined

_numbers = count()


def sheet(corner, across, up, cells=(10, 10)):
    """A grid that faces along `across` x `up`."""
    columns, rows = cells
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    vertices = np.array(corner, float) + np.outer(u, across) + np.outer(v, up)
    first = np.arange(u.size).reshape(u.shape)[:-1, :-1].ravel()
    return Mesh(vertices, (first[:, None] + [0, 1, columns + 2, 0, columns + 2, columns + 1]).reshape(-1, 3))


def join(*meshes):
    return joined(list(meshes))


def cuboid(low, high, cells=4):
    """Its sides come in the order -X, +X, -Y, +Y, -Z, +Z."""
    low, edges = np.array(low, float), np.diag(np.subtract(high, low))
    sides = []
    for axis in range(3):
        a, b = edges[(axis + 1) % 3], edges[(axis + 2) % 3]
        sides += [sheet(low, b, a, (cells, cells)), sheet(low + edges[axis], a, b, (cells, cells))]
    mesh = join(*sides)
    return Mesh(mesh.vertices.round(9), mesh.faces)


def ply_bytes(mesh, **face_fields):
    """A new file at each call, as from another scan: an import passes over one that it has seen."""
    vertex = dict(zip("xyz", mesh.vertices.T, strict=True))
    if mesh.colors is not None:
        vertex |= dict(zip(("red", "green", "blue"), mesh.colors.T, strict=True))
    stream = io.BytesIO()
    write_ply(stream, vertex, mesh.faces, face_fields)
    return stream.getvalue().replace(b"\nelement", b"\ncomment file %06d\nelement" % next(_numbers), 1)


def bundle_of(files):
    contents = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
    return Bundle({name: Member(len(data), partial(io.BytesIO, data)) for name, data in contents.items()})


def files_in(folder):
    return {
        each.relative_to(folder).as_posix(): each.read_bytes() for each in folder.rglob("*") if each.is_file()
    }


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_STORED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()
