"""The tools that run on the server. They read what is saved, and only answer: the browser makes the patch."""

import base64
from functools import lru_cache
from uuid import UUID

import msgspec
import numpy as np

from annotator.core.errors import Refused
from annotator.documents.arrays import assemble
from annotator.documents.models import Record
from annotator.documents.runs import from_runs, places_of, to_runs
from annotator.formats.datasets.ikea import Extrinsic, Intrinsic
from annotator.geometry import Mesh, Pose, PoseError, solve_pose
from annotator.geometry.drawings.fill import fill_masks
from annotator.geometry.pose import projection
from annotator.geometry.pose.keypoints import likely_wrong_pair

from .. import store
from ..models import Manual, Page
from ..records import FACES, Box, Pixel, Point, PoseRecord, StepRecord, pixels_array, strokes_array

INK = 200  # grey levels below this, of 255, are lines
# No pose fits keypoints whose RMS error exceeds both this share of their spread and this many pixels.
MAX_RMS_SHARE, MAX_RMS_PIXELS = 0.12, 4
ROTATION_TOLERANCE = 0.05  # rotation matrices whose entries all differ by less, about 3 degrees, are alike
GONE = "This piece's parts are gone. Choose its parts again under Steps."
OVERLAY_COLOR = (20, 60, 224)


class Mask(msgspec.Struct):
    piece: UUID
    runs: list[int]


class Masks(msgspec.Struct):
    """Runs of the page's pixels, by rows. `lines` are the pixels that part the regions."""

    masks: list[Mask]
    lines: list[int]


class Picture(msgspec.Struct):
    """A posed piece. `overlay` is a PNG's data URL and covers `box` on the page."""

    overlay: str
    box: list[int]


class Fit(msgspec.Struct):
    """`overlay` is a PNG's data URL and covers `box` on the page. `iou` is null while there is no mask."""

    intrinsic: Intrinsic
    extrinsic: Extrinsic
    rms: float | None
    projected: list[Pixel]
    errors: list[float]
    iou: float | None
    overlay: str
    box: list[int]


class Solution(msgspec.Struct):
    """A pose, or the `problem` that prevents one. `suspect` is the position of the likely wrong pair."""

    pose: Fit | None = None
    other: Fit | None = None
    suspect: int | None = None
    problem: str | None = None


def live(manual: Manual, *kinds: str) -> list[Record]:
    return list(
        Record.objects.filter(document=manual.document_id, kind__in=kinds, deleted=False).order_by("id")
    )


def read_array(manual: Manual, name: str, length: int) -> np.ndarray:
    return assemble(manual.document.chunks.filter(array=name).values_list("number", "data"), length)


def _one(rows: list[Record], kind: str, key: UUID) -> Record:
    found = next((row for row in rows if (row.kind, row.uuid) == (kind, key)), None)
    if found is None:
        raise Refused(f"This manual has no {kind} {key}.")
    return found


def clipped_box(box: Box, page: Page) -> list[int]:
    return np.clip(np.round(box), 0, page.shape[::-1] * 2).astype(int).tolist()


def fill(manual: Manual, key: UUID) -> Masks:
    rows = live(manual, "step", "piece", "seed", "closure")
    step = msgspec.convert(_one(rows, "step", key).fields, StepRecord)
    own = {
        kind: [row for row in rows if row.kind == kind and row.fields["step"] == str(key)]
        for kind in ("piece", "seed", "closure")
    }
    page, lookup = manual.pages[step.page], np.zeros(65536, np.uint8)
    lookup[[row.slot or 0 for row in own["piece"]]] = range(1, len(own["piece"]) + 1)
    numbers = {None: 0} | {str(row.uuid): number for number, row in enumerate(own["piece"], 1)}
    seeds = [
        (row.fields["at"][0], row.fields["at"][1], numbers[row.fields.get("piece")])
        for row in own["seed"]
        if row.fields.get("piece") in numbers
    ]
    width, (left, top, right, bottom) = page.shape[1], clipped_box(step.box, page)
    if left >= right or top >= bottom:
        return Masks([Mask(row.uuid, []) for row in own["piece"]], [])
    filled = fill_masks(
        store.load_strokes(manual.folder, step.page)[0],
        lookup[read_array(manual, strokes_array(step.page, key), page.bits)],
        (left, top, right, bottom),
        seeds,
        np.array([(row.fields["start"], row.fields["end"]) for row in own["closure"]]),
        store.grey_page(manual, step.page)[top:bottom, left:right] < INK,
    )

    def runs(picture: np.ndarray) -> list[int]:
        edges = np.flatnonzero(np.diff(picture, axis=1, prepend=False, append=False))
        row, column = np.divmod(edges[::2], right - left + 1)
        return (
            np.column_stack([(row + top) * width + column + left, edges[1::2] - edges[::2]]).ravel().tolist()
        )

    masks = [Mask(row.uuid, runs(filled.masks == number)) for number, row in enumerate(own["piece"], 1)]
    return Masks(masks, runs(filled.regions == 0))


def mesh_of(manual: Manual, faces: np.ndarray) -> Mesh:
    """Cached, since stored faces never change."""
    return _subset(store.Keyed((manual.folder, *to_runs(faces)), (manual, faces)))


@lru_cache(maxsize=64)
def _subset(faces: store.Keyed) -> Mesh:
    manual, indices = faces.value
    return store.load_mesh(manual).subset(indices)


def part_faces(manual: Manual) -> dict[UUID, np.ndarray]:
    """Each part's faces. Parts with none are left out."""
    slots, parts = (
        read_array(manual, FACES, manual.face_count),
        {row.slot: row.uuid for row in live(manual, "part")},
    )
    return {parts[slot]: faces for slot, faces in places_of(slots).items() if slot in parts}


def checked_faces(manual: Manual, runs: list[int]) -> np.ndarray:
    if not len(faces := from_runs(runs, manual.face_count)):
        raise Refused("No faces were given.")
    return faces


class Subject:
    """A piece, with its mesh, its page and its mask."""

    def __init__(self, manual: Manual, rows: list[Record], key: UUID, slots: np.ndarray) -> None:
        piece = _one(rows, "piece", key)
        step = _one(rows, "step", UUID(piece.fields["step"]))
        wanted = np.zeros(65536, bool)
        wanted[
            [row.slot or 0 for row in rows if row.kind == "part" and str(row.uuid) in piece.fields["parts"]]
        ] = True
        faces = np.flatnonzero(wanted[slots])
        self.mesh = mesh_of(manual, faces) if len(faces) else None
        self.manual, self.id, self.slot = manual, key, piece.slot or 0
        self.step_id, self.step = step.uuid, msgspec.convert(step.fields, StepRecord)
        self.page: Page = manual.pages[self.step.page]
        pixels = read_array(manual, pixels_array(self.step.page, step.uuid), int(np.prod(self.page.shape)))
        self.masks = pixels.reshape(self.page.shape)  # each pixel's slot
        self.mask = self.masks == piece.slot

    @classmethod
    def of(cls, manual: Manual, key: UUID) -> Subject:
        return cls(
            manual, live(manual, "part", "step", "piece"), key, read_array(manual, FACES, manual.face_count)
        )

    @property
    def solid(self) -> Mesh:
        if self.mesh is None:
            raise Refused(GONE)
        return self.mesh

    def iou(self, pose: Pose) -> float | None:
        if self.mesh is None or not self.mask.any():
            return None
        return projection.iou(projection.silhouette(self.mesh, pose, self.page.shape), self.mask)

    def fit(self, pose: Pose, points: np.ndarray, pixels: np.ndarray) -> Fit:
        picture = overlay_of(self.solid, pose, self.page)
        projected = pose.project(points)[:, :2].clip(-1e5, 1e5)
        errors = np.linalg.norm(projected - pixels, axis=1)
        rms = float(np.sqrt(np.mean(errors**2))) if len(errors) else None
        camera = pose.intrinsic.tolist(), pose.extrinsic.tolist()
        return Fit(
            *camera,
            rms,
            projected.tolist(),
            errors.tolist(),
            self.iou(pose),
            picture.overlay,
            picture.box,
        )


def overlay_of(mesh: Mesh, pose: Pose, page: Page) -> Picture:
    opacities, box = projection.overlay(mesh, pose, page.shape)
    return Picture(
        f"data:image/png;base64,{base64.b64encode(store.tinted_png(opacities, OVERLAY_COLOR)).decode()}", box
    )


def as_pose(record: PoseRecord) -> Pose:
    """Clipped, so that no stored camera can overflow a projection."""
    return Pose(
        np.clip(record.intrinsic, -1e12, 1e12), np.clip(record.extrinsic, -1e12, 1e12), record.rms or 0
    )


def sound_pose(record: PoseRecord) -> Pose:
    """The record as a pose. It is refused unless it is a real camera."""
    pose = as_pose(record)
    rotation = pose.extrinsic[:3, :3]
    if not (
        pose.intrinsic[0, 0] > 1
        and np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01)
        and np.linalg.det(rotation) > 0
    ):
        raise Refused("A camera needs a positive focal length, and a rotation in its extrinsic.")
    return pose


def as_arrays(pairs: list[tuple[Point, Pixel]]) -> tuple[np.ndarray, np.ndarray]:
    points, pixels = (np.array([pair[i] for pair in pairs]).reshape(-1, 3 - i) for i in (0, 1))
    return points, pixels


def solve(
    manual: Manual, piece: UUID, pairs: list[tuple[Point, Pixel]], camera: PoseRecord | None
) -> Solution:
    """Solves a pose from keypoints. If a camera is given, that one is shown and scored instead."""
    subject = Subject.of(manual, piece)
    if subject.mesh is None:
        return Solution(problem=GONE)
    points, pixels = as_arrays(pairs)
    size = subject.page.width, subject.page.height
    answer = Solution(pose=subject.fit(as_pose(camera), points, pixels) if camera else None)
    try:
        best = solve_pose(points, pixels, size)
    except PoseError as error:
        answer.problem = str(error) if pairs or not camera else None
        return answer
    answer.suspect = likely_wrong_pair(points, pixels, size, best.rms)
    if best.rms > max(MAX_RMS_SHARE * np.linalg.norm(pixels.std(axis=0)), MAX_RMS_PIXELS):
        which = "each pair" if answer.suspect is None else f"pair {answer.suspect + 1}"
        answer.problem = f"No pose fits these pairs. Check that {which} marks the same point twice."
    elif best.project(subject.mesh.vertices)[:, 2].min() <= 0:
        answer.problem = "These pairs put the camera inside the piece. Add some that lie far apart."
    elif camera:
        rivals = [each for each in (best, best.other) if each]
        different = [
            each
            for each in rivals
            if np.abs(each.extrinsic - camera.extrinsic)[:3, :3].max() > ROTATION_TOLERANCE
        ]
        answer.other = subject.fit(different[0], points, pixels) if different else None
    else:
        answer.pose = subject.fit(best, points, pixels)
        answer.other = subject.fit(best.other, points, pixels) if best.other else None
    return answer


def scores(manual: Manual) -> dict[UUID, float | None]:
    """The IoU of each piece that has a pose."""
    rows, slots = live(manual, "part", "step", "piece", "pose"), read_array(manual, FACES, manual.face_count)
    pieces = {row.uuid for row in rows if row.kind == "piece"}
    return {
        row.uuid: Subject(manual, rows, row.uuid, slots).iou(as_pose(msgspec.convert(row.fields, PoseRecord)))
        for row in rows
        if row.kind == "pose" and row.uuid in pieces
    }
