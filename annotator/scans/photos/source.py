"""A scan's capture, and its cameras in the scan's frame."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
from django.contrib.auth.models import AbstractUser, AnonymousUser

from annotator.core.access import Role, has_role
from annotator.core.errors import Refused
from annotator.formats.captures.frames import Frames
from annotator.geometry.reconstruction.cameras import Camera
from annotator.geometry.reconstruction.conventions import Disagreement

from ..captures.store import open_frames
from ..models import Capture, Scan


def capture_of(scan: Scan) -> Capture | None:
    captures = Capture.objects.filter(project=scan.document.project_id, is_done=True)
    return captures.filter(folder=scan.home.removesuffix(Capture.SCAN)).first()


def may_see_photos(user: AbstractUser | AnonymousUser, scan: Scan) -> bool:
    project = scan.scene.project
    return has_role(user, Role(project.photo_role), project)


@contextmanager
def reconciled_frames(capture: Capture) -> Iterator[Frames]:
    with open_frames(capture) as frames:
        with suppress(Disagreement):  # it has given a scan, so it is taken as it came
            frames.reconcile()
        yield frames


def scale_of(similarity: np.ndarray) -> float:
    return float(np.linalg.norm(similarity[:3, 0]))


def placed(camera: Camera, to_scan: np.ndarray) -> Camera:
    """Its pose stays rigid, even where someone has changed the scan's unit."""
    pose = to_scan @ camera.pose
    pose[:3, :3] /= scale_of(to_scan)
    return replace(camera, pose=pose)


def to_scan_from(to_capture: np.ndarray) -> np.ndarray:
    """The inverse of an alignment, which a patch can set to anything."""
    if not abs(np.linalg.det(to_capture)) > 1e-30:
        raise Refused("The scan's alignment to its capture is not usable. Undo the edit that set it.")
    return np.linalg.inv(to_capture)
