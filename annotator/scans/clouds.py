"""The points of a scan that was made from a cloud. They are read from its file again when they are needed."""

import posixpath
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from django.conf import settings
from django.core.files.storage import default_storage

from annotator.formats.bundle import Bundle, Member
from annotator.formats.clouds.cloud import Cloud, Container, Marks
from annotator.formats.clouds.containers import container_of
from annotator.geometry.clouds.surfacing import nearest_faces, nearest_pieces
from annotator.projects.storage import read_file, write_file

from . import lineage, store
from .models import Scan

PIECE = 16 << 20  # bytes


def mark(home: str, source: int) -> None:
    """Notes which of the scan's files is the cloud."""
    write_file(f"{home}/cloud", b"%d" % source)


@dataclass
class ScanCloud:
    cloud: Cloud  # in the stored frame
    nearest: np.ndarray  # each point's nearest face of the present mesh
    faces: np.ndarray  # the same, but -1 for a stray point
    bundle: Bundle
    file: str
    container: Container

    @staticmethod
    def of(scan: Scan) -> ScanCloud | None:
        if not default_storage.exists(f"{scan.home}/cloud"):
            return None
        source = int(read_file(f"{scan.home}/cloud"))
        file, stored = posixpath.basename(scan.files[source]), f"{scan.home}/source-{source}"
        bundle = Bundle({})
        bundle.members[file] = Member(default_storage.size(stored), partial(default_storage.open, stored))
        container = container_of(bundle, file)
        assert container
        cloud = container.read(bundle, file)
        cloud.fields = {}
        # A point stays with its imported face, so that finer triangles change no label and no private mark.
        nearest, is_near = nearest_faces(
            store.load_surface(scan.home, with_textures=False).mesh, cloud.points
        )
        if origin := lineage.load(scan.folder):
            finer = store.load_surface(scan.folder, with_textures=False).mesh
            nearest = nearest_pieces(finer, origin.source_faces, cloud.points, nearest)
        return ScanCloud(cloud, nearest, np.where(is_near, nearest, np.int32(-1)), bundle, file, container)

    def per_point(self, per_face: np.ndarray, stray: int | bool = -1) -> np.ndarray:
        return np.append(per_face, np.array(stray, per_face.dtype))[self.faces]

    def labelled_file(self, marks: Marks) -> Iterator[bytes]:
        with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
            self.container.write(self.bundle, self.file, marks, path := Path(folder, "labelled"))
            with path.open("rb") as stream:
                yield from iter(partial(stream.read, PIECE), b"")
