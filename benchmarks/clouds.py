import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from annotator.formats.packed import unpack_arrays
from annotator.geometry import Mesh
from annotator.geometry.clouds.surfacing import nearest_faces
from annotator.geometry.mesh.surface_sampling import sample_faces
from tests.harness.clouds import corner, ply
from tests.harness.room import room
from tests.harness.server import JOINERY

from .figures import Figure

POINTS, NOISE = 5_000_000, 0.003  # metres, as a laser scanner has


def room_cloud(seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points all over the room's surface, with their colours and objects."""
    mesh, objects = room()
    assert mesh.face_colors is not None
    points, faces = sample_faces(mesh, POINTS, np.arange(len(mesh.faces)))
    points += np.random.default_rng(seed).normal(0, NOISE, points.shape)
    return points.astype(np.float32), mesh.face_colors[faces], objects[faces]


def imported(data: str, file: Path) -> tuple[float, float, Mesh]:
    """The command's seconds and peak memory in GB, and the surface that it made."""
    began = time.perf_counter()
    command = [*JOINERY, "import", str(file), "--project", "Clouds"]
    process = subprocess.Popen(command, env=os.environ | {"JOINERY_DATA": data}, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:  # what the kernel reports at the end would include this process's own peak
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = max(peak, int(status.partition("VmHWM:")[2].partition("kB")[0] or 0))
        time.sleep(0.05)
    seconds = time.perf_counter() - began
    assert process.returncode == 0
    folder = max(Path(data).rglob("exact"), key=lambda each: each.stat().st_mtime).parent
    exact, display = (unpack_arrays((folder / name).read_bytes())[1] for name in ("exact", "display"))
    return seconds, peak / 1024**2, Mesh(exact["vertices"], display["faces"])


def best_iou(surface: Mesh, points: np.ndarray, objects: np.ndarray) -> float:
    """When each face takes the label that most of its points have."""
    (faces, is_near), count = nearest_faces(surface, points), objects.max() + 1
    votes = np.bincount(faces.astype(np.int64) * count + objects, minlength=len(surface.faces) * count)
    given = np.where(is_near, votes.reshape(-1, count).argmax(axis=1)[faces], 0)
    both, own, true = (
        np.bincount(each, minlength=count)[1:] for each in (given[given == objects], given, objects)
    )
    return float(np.mean(both / (own + true - both)))


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as data:
        file = Path(data, "cloud.ply")
        file.write_bytes(ply(*corner()))
        imported(data, file)
        points, colors, objects = room_cloud(0)
        file.write_bytes(ply(points, colors))
        seconds, memory, surface = imported(data, file)
        yield Figure("5 million points until ready to paint", seconds, "s", at_most=30)
        yield Figure("Its peak memory", memory, "GB", at_most=2)
        yield Figure(
            "Mean IoU of the room's objects, by points", best_iou(surface, points, objects), at_least=0.93
        )
        file.write_bytes(
            ply(np.vstack([room_cloud(seed)[0] for seed in range(10)]), np.tile(colors, (10, 1)))
        )
        longer, memory, _ = imported(data, file)
        yield Figure("50 million points, as a multiple of that time", longer / seconds, at_most=10)
        yield Figure("Its peak memory", memory, "GB", at_most=8)
