"""What the workspace asks about a scan's photos."""

from uuid import UUID

import msgspec
import numpy as np

from annotator.core.errors import Refused
from annotator.documents.reading import read_state
from annotator.formats.datasets.frames import encode_picture
from annotator.geometry.photos.blanking import Blanker
from annotator.geometry.photos.ranking import best_photos
from annotator.geometry.photos.rendering import render
from annotator.geometry.reconstruction.cameras import Camera
from annotator.projects.storage import read_file

from .. import store
from ..annotations import alignment_in, annotation_in, frame_in
from ..models import Capture, Scan
from ..privacy import private_faces
from .album import QUALITY, Album, photo_name, shrunk
from .source import placed, to_scan_from

MOST_SHOWN = 6
FACE_MAP_SIDE = 960
THUMBNAIL_SIDE = 480


class Photo(msgspec.Struct):
    """`pose` is camera to scan, by rows, in metres with Z up and with OpenCV's axes."""

    frame: int
    size: tuple[int, int]
    pose: list[float]
    intrinsic: list[float]
    bounds: list[float]  # left, top, right and bottom of what was asked for, in pixels


class BestPhotos(msgspec.Struct):
    is_prepared: bool
    photos: list[Photo] = []
    quarter_turns: int = 0  # clockwise, that stand the photos upright


class Viewer:
    def __init__(self, scan: Scan, capture: Capture, album: Album) -> None:
        self._capture, self._album, self._state = capture, album, read_state(scan.document)
        frame, original = frame_in(self._state), scan.document.original
        self._mesh = store.upright_mesh(scan.folder, frame.up, frame.metres_per_unit)
        # A second opinion has no alignment of its own, and its original's private marks hold for it.
        self._original = original.scan if original else scan
        alignment = alignment_in(read_state(original) if original else self._state)
        self._to_scan = frame.matrix() @ to_scan_from(alignment.to_capture)

    def faces_of(self, label: UUID) -> np.ndarray:
        annotation, ids = annotation_in(self._state), list(self._state.of_kind("label"))
        if label not in ids:
            raise Refused("That label is not in this scene. It may have been deleted.")
        return np.flatnonzero(annotation.faces_of(annotation.members(ids.index(label))))

    def best(self, faces: np.ndarray) -> BestPhotos:
        album, cameras = self._album, [placed(each, self._to_scan) for each in self._album.cameras]
        found = best_photos(self._mesh, faces, cameras, album.sharpnesses, MOST_SHOWN) if len(faces) else []
        photos = []
        for each in found:
            camera = cameras[each.photo]
            pose, intrinsic = camera.pose.ravel().tolist(), camera.intrinsic.ravel().tolist()
            photos.append(Photo(album.numbers[each.photo], camera.size, pose, intrinsic, each.bounds))
        right, down = np.sum([each.pose[2, :2] for each in cameras], axis=0)  # where up is in the photos
        return BestPhotos(True, photos, int(np.argmax([-down, -right, down, right])))

    def picture(self, number: int, is_small: bool) -> bytes:
        """A JPEG, with private faces blanked."""
        import cv2

        data, private = (
            read_file(photo_name(self._capture, number)),
            private_faces(self._original, self._state),
        )
        if not (is_small or private.any()):
            return data
        photo = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
        assert photo is not None
        camera = self._camera(number)
        (photo,) = Blanker(self._mesh, private).blanked(camera, (photo, camera))
        return encode_picture(shrunk(photo, THUMBNAIL_SIDE) if is_small else photo, QUALITY)

    def face_map(self, number: int) -> np.ndarray:
        """The face at each pixel, or -1, at a smaller size if the photo is large."""
        camera = self._camera(number)
        width, height = (
            np.rint(np.multiply(camera.size, min(FACE_MAP_SIDE / max(camera.size), 1))).astype(int).tolist()
        )
        return render(self._mesh, camera.resized((width, height))).faces

    def _camera(self, number: int) -> Camera:
        return placed(self._album.cameras[self._album.numbers.index(number)], self._to_scan)
