"""The photos of a capture that the workspace shows.

A video can be read only from its start, so a job takes its steady frames out once. They are stored beside
the capture's own files, and go when those do.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.core.files.storage import default_storage

from annotator.core.errors import Refused
from annotator.core.text import counted
from annotator.formats.datasets.frames import encode_picture
from annotator.formats.errors import FormatError
from annotator.formats.packed import pack_arrays, unpack_arrays
from annotator.geometry.photos.ranking import sharpness
from annotator.geometry.reconstruction.cameras import Camera, key_frames
from annotator.projects import jobs
from annotator.projects.models import Job, User
from annotator.projects.storage import read_file, write_file

from ..models import Capture
from .source import reconciled_frames

KIND = "photos"
SPACING, MOST_PHOTOS = 0.03, 400  # metres along the camera's path
LONGEST_SIDE = 1920
QUALITY = 88


@dataclass
class Album:
    numbers: list[int]
    cameras: list[Camera]  # in the capture's world
    sharpnesses: np.ndarray


def photo_name(capture: Capture, number: int) -> str:
    return f"{capture.folder}/photo-{number}.jpg"


def _index_name(capture: Capture) -> str:
    return f"{capture.folder}/photos"


def album_of(capture: Capture) -> Album | None:
    """None until its job is done."""
    return _read(_index_name(capture)) if default_storage.exists(_index_name(capture)) else None


@lru_cache(maxsize=32)
def _read(name: str) -> Album:
    header, arrays = unpack_arrays(read_file(name))
    lenses = zip(arrays["poses"], arrays["intrinsics"], strict=True)
    cameras = [Camera(pose, intrinsic, tuple(header["size"])) for pose, intrinsic in lenses]
    return Album(header["numbers"], cameras, arrays["sharpnesses"])


def shrunk(photo: np.ndarray, longest: int) -> np.ndarray:
    import cv2

    scale = longest / max(photo.shape)
    return cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) if scale < 1 else photo


def start(capture: Capture, author: User) -> Job:
    """Or the job that is under way."""
    same = Job.objects.filter(project=capture.project_id, kind=KIND, arguments__capture=capture.pk)
    job = Job(project_id=capture.project_id, author=author, kind=KIND, title=capture.name)
    job.arguments = {"capture": capture.pk}
    return same.filter(status__in=jobs.ACTIVE).first() or jobs.start(job)


def _run(job: Job, report: jobs.Report) -> str:
    captures = Capture.objects.filter(pk=job.arguments["capture"])
    if (capture := captures.first()) is None:
        raise Refused("Its capture has been erased.")
    written: list[str] = []
    try:
        album = album_of(capture) or _build(capture, report, written)
    except FormatError as error:
        raise Refused(f"Its photos cannot be read: {error.cause}") from error
    finally:
        for name in [] if captures.exists() else written:  # it was erased meanwhile
            default_storage.delete(name)
    return f"Prepared {counted(len(album.numbers), 'photo')}."


def _build(capture: Capture, report: jobs.Report, written: list[str]) -> Album:
    with reconciled_frames(capture) as frames:
        usable = frames.usable
        if not len(usable):
            raise Refused("None of its frames has both a photo and a pose.")
        numbers = usable[key_frames(frames.poses[usable], SPACING, MOST_PHOTOS)].tolist()
        cameras, sharpnesses = [], []
        for done, (number, whole) in enumerate(zip(numbers, frames.photos(numbers), strict=True)):
            report(done / len(numbers), f"Preparing photo {done + 1} of {len(numbers)}")
            photo = shrunk(whole, LONGEST_SIDE)
            written.append(photo_name(capture, number))
            write_file(written[-1], encode_picture(photo, QUALITY))
            cameras.append(frames.photo_camera(number).resized(photo.shape[1::-1]))
            sharpnesses.append(sharpness(photo))
    arrays = {"poses": [each.pose for each in cameras], "intrinsics": [each.intrinsic for each in cameras]}
    columns = {name: np.array(each) for name, each in (arrays | {"sharpnesses": sharpnesses}).items()}
    written.append(_index_name(capture))
    write_file(written[-1], pack_arrays({"numbers": numbers, "size": cameras[0].size}, **columns))
    return _read(written[-1])


JOB = jobs.JobKind(_run)
