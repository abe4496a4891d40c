"""Turns a drawn front into a scanned skin: a jittered grid that is folded back into two sides and a top."""

import io
from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.random import Generator
from PIL import Image

from annotator.formats.meshes.textures import Texture
from annotator.formats.surface import Material, Surface
from annotator.geometry import Joint, Mesh
from annotator.geometry.boxes.fitting import Z
from annotator.geometry.mesh.triangles import joined, transform_points

from .designs import Bay, Design, random_design
from .drawing import PIXEL, Drawing, draw, draw_shelves, noise, window

OUT = np.array([0.0, -1.0, 0.0])
DOOR_THICKNESS = 0.025  # metres
STRIP = 16  # columns of the texture beside the front's, in the body's colour


@dataclass
class Cabinet:
    """It faces -Y, with its front at y = 0. Bay i of its design is label 2i + 1, and its handle 2i + 2."""

    design: Design
    surface: Surface
    labels: np.ndarray  # for each face, with 0 for the body
    joints: dict[int, Joint]  # by label


def random_cabinet(
    seed: int, style: str | None = None, open_share: float = 0.0, edge: float | None = None
) -> Cabinet:
    """`edge` is the triangles' size in metres. Without it, a third have vertex colours and no texture."""
    random = np.random.default_rng(seed)
    design = random_design(random, style, open_share)
    is_textured = edge is not None or random.random() < 0.65
    edge = edge or (random.uniform(0.02, 0.08) if is_textured else random.uniform(0.01, 0.025))
    roughness = float(np.clip(random.uniform(-0.3, 4), 0, 1))
    closed = draw(design, 0.011 if is_textured else 0.026, roughness, random)
    body = Drawing(closed.color.copy(), closed.relief.copy(), closed.labels.copy(), closed.body_color)
    joints = {2 * i + 1: _joint(bay) for i, bay in enumerate(design.bays) if bay.opens != "shelves"}
    leaves = []
    for label, joint in joints.items():
        bay = design.bays[label // 2]
        if bay.opened and bay.opens == "drawer":
            body.relief[window(bay.bounds)] += bay.opened
        elif bay.opened:
            draw_shelves(body, bay, design.size[2], random)
            leaves.append(_leaf(closed, bay, replace(joint, state=0).motion(bay.opened), edge, random))
    skin = _merged([_carcass(body, design, edge, random), *leaves])
    mesh = Mesh(_bumpy(skin.mesh.vertices, random, roughness) + design.elevation * Z, skin.mesh.faces)
    strip = np.tile(0.85 * closed.body_color, (len(closed.color), STRIP, 1))
    atlas = np.hstack([body.color, strip, *([closed.color] if leaves else [])]).clip(0, 255).astype(np.uint8)
    lift = np.eye(4)
    lift[2, 3] = design.elevation
    joints = {label: joint.transformed(lift) for label, joint in joints.items()}
    surface = _textured(mesh, atlas, skin.pixels)
    if not is_textured:
        surface = Surface(Mesh(mesh.vertices, mesh.faces, surface.vertex_rgba()[:, :3]))
    return Cabinet(design, surface, skin.labels, joints)


def _joint(bay: Bay) -> Joint:
    left, bottom, right, top = bay.bounds
    if bay.opens == "drawer":
        return Joint("translation", np.array([left, 0, bottom]), OUT, (0, 0.45), bay.opened)
    axis = {"left": -Z, "right": Z, "bottom": np.array([1.0, 0, 0]), "top": np.array([-1.0, 0, 0])}[bay.opens]
    origin = np.array([right if bay.opens == "right" else left, 0, top if bay.opens == "top" else bottom])
    return Joint("rotation", origin, axis, (0, 2), bay.opened)


@dataclass
class Skin:
    mesh: Mesh
    pixels: np.ndarray  # (faces, 3, 2): the column and row of each corner in the texture
    labels: np.ndarray


def _grid(across: np.ndarray, up: np.ndarray, random: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Points and triangles. Inner points are jittered, so that no edge follows a seam."""
    points = np.dstack(np.meshgrid(across, up)).astype(float)
    jitter = random.uniform(-0.3, 0.3, points.shape) * (across[1] - across[0], up[1] - up[0])
    points[1:-1, 1:-1] += jitter[1:-1, 1:-1]
    index = np.arange(len(up) * len(across)).reshape(len(up), -1)
    quads = np.dstack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]]).reshape(-1, 4)
    return points.reshape(-1, 2), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _steps(low: float, high: float, edge: float) -> np.ndarray:
    return np.linspace(low, high, 2 + int((high - low) / edge))


def _read(picture: np.ndarray, points: np.ndarray) -> np.ndarray:
    return scipy.ndimage.map_coordinates(picture, points.T[::-1] / PIXEL - 0.5, order=0, mode="nearest")


def _face(drawing: Drawing, across: np.ndarray, up: np.ndarray, random: Generator) -> Skin:
    import cv2

    points, faces = _grid(across, up, random)
    relief = cv2.GaussianBlur(drawing.relief, (0, 0), random.uniform(0.004, 0.014) / PIXEL)
    vertices = np.column_stack([points[:, 0], -_read(relief, points), points[:, 1]])
    return Skin(
        Mesh(vertices, faces), points[faces] / PIXEL, _read(drawing.labels, points[faces].mean(axis=1))
    )


def _plain(drawing: Drawing, mesh: Mesh, label: int) -> Skin:
    pixel = (drawing.color.shape[1] + STRIP / 2, len(drawing.color) / 2)
    return Skin(mesh, np.tile(pixel, (len(mesh.faces), 3, 1)), np.full(len(mesh.faces), label))


def _merged(skins: list[Skin]) -> Skin:
    pixels, labels = (
        np.concatenate([each.pixels for each in skins]),
        np.concatenate([each.labels for each in skins]),
    )
    return Skin(joined([each.mesh for each in skins]), pixels, labels)


def _swept(border: np.ndarray, depths: np.ndarray) -> Mesh:
    """The wall behind a clockwise run of a front's border."""
    _, faces = _grid(np.arange(len(border)), np.arange(len(depths)), np.random.default_rng(0))
    vertices = np.tile(border, (len(depths), 1, 1))
    vertices[1:, :, 1] = depths[1:, None]
    return Mesh(vertices.reshape(-1, 3), faces)


def _border(front: Skin, columns: int) -> np.ndarray:
    """Up the left edge, along the top, and down the right one."""
    grid = front.mesh.vertices.reshape(-1, columns, 3)
    return np.concatenate([grid[:, 0], grid[-1, 1:], grid[-2::-1, -1]])


def _carcass(drawing: Drawing, design: Design, edge: float, random: Generator) -> Skin:
    width, height, depth = design.size
    across = _steps(0, width, edge)
    front = _face(drawing, across, _steps(0, height, edge), random)
    walls = _swept(_border(front, len(across)), _steps(0, depth, edge))
    if random.random() < 0.4:  # neighbours hide its sides and its top
        walls = walls.subset(walls.centroids[:, 1] <= max(0.04, walls.centroids[:, 1].min()))
    elif height + design.elevation > 1.8:
        walls = walls.subset(walls.normals[:, 2] < 0.5)
    return _merged([front, _plain(drawing, walls, 0)])


def _leaf(drawing: Drawing, bay: Bay, motion: np.ndarray, edge: float, random: Generator) -> Skin:
    left, bottom, right, top = bay.bounds
    across = _steps(left + PIXEL, right - PIXEL, edge)
    front = _face(drawing, across, _steps(bottom + PIXEL, top - PIXEL, edge), random)
    front.pixels[..., 0] += drawing.color.shape[1] + STRIP
    back = Mesh(front.mesh.vertices * (1, 0, 1) + (0, DOOR_THICKNESS, 0), front.mesh.faces[:, ::-1])
    rim = _swept(_border(front, len(across)), np.array([0, DOOR_THICKNESS]))
    leaf = _merged([front, _plain(drawing, joined([back, rim]), int(np.bincount(front.labels).argmax()))])
    return replace(leaf, mesh=leaf.mesh.transformed(motion))


def _bumpy(vertices: np.ndarray, random: Generator, roughness: float = 1) -> np.ndarray:
    """A smooth function of the place, so that the skins stay joined."""
    bumps = np.zeros(vertices.shape)
    for wavelength in (0.12, 0.2, 0.4, 0.7, 1.5):
        waves = random.normal(0, 2 * np.pi / wavelength / 1.7, (3, 3))
        bumps += np.sin(vertices @ waves + random.uniform(0, 7, 3)) * wavelength**0.5
    return vertices + bumps * roughness * random.uniform(0.0005, 0.004)


def _textured(mesh: Mesh, atlas: np.ndarray, pixels: np.ndarray) -> Surface:
    picture = io.BytesIO()
    Image.fromarray(atlas[::-1]).save(picture, "JPEG", quality=85)
    uv = (pixels / atlas.shape[1::-1]).clip(1e-4, 1 - 1e-4).astype(np.float32)
    material = Material(texture=Texture(picture.getvalue(), "jpg"))
    return Surface(mesh, None, [material], np.zeros(len(mesh.faces), np.int32), uv)


def phone_kitchen(seed: int = 0, edge: float = 0.04) -> tuple[Surface, list[tuple[Cabinet, np.ndarray]]]:
    """A floor and a wall with closed units along it, and each unit with the indices of its faces."""
    random, left = np.random.default_rng(seed), 0.2
    cabinets = []
    for number, style in enumerate(("fridge", "wall", "base", "chest", "built_in")):
        cabinet = random_cabinet(5 * seed + number, style, edge=edge)
        pose = np.eye(4)
        pose[:2, 3] = left, -cabinet.design.size[2]
        joints = {label: joint.transformed(pose) for label, joint in cabinet.joints.items()}
        cabinets.append(replace(cabinet, surface=cabinet.surface.transformed(pose), joints=joints))
        left += (cabinet.design.size[0] + 0.1) * (style != "wall")
        left = max(
            [left, *(each.surface.mesh.vertices[:, 0].max() + 0.1 for each in cabinets if style == "base")]
        )
    surfaces = [each.surface for each in cabinets]
    for tilt, color in ((0, (226, 222, 210)), (np.pi / 2, (150, 125, 100))):
        points, faces = _grid(_steps(0, left + 0.1, 0.12), _steps(0, 2.8, 0.12), random)
        tipped = Joint("rotation", np.zeros(3), np.array([1.0, 0, 0]), (0, 0)).motion(tilt)
        vertices = transform_points(tipped, np.insert(points, 1, 0, axis=1))
        mesh = Mesh(_bumpy(vertices, random), faces[:, ::-1] if tilt else faces)
        mottled = np.multiply.outer(1 + 0.02 * noise(random, (64, 64), 0.03, 0.03), color).astype(np.uint8)
        surfaces.append(_textured(mesh, mottled, points[mesh.faces] / points.max(axis=0) * 64))
    counts = [len(each.mesh.faces) for each in surfaces]
    owners = np.arange(len(surfaces)).repeat(counts)
    placed = [(cabinet, np.flatnonzero(owners == i)) for i, cabinet in enumerate(cabinets)]
    uv = np.concatenate([each.uv for each in surfaces if each.uv is not None])
    materials = [each.materials[0] for each in surfaces]
    return Surface(joined([each.mesh for each in surfaces]), None, materials, owners, uv), placed
