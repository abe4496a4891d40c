"""An IKEA-Manual object's annotations as a patch, with each step on the page that shows it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from uuid import UUID, uuid4

import msgspec
import numpy as np
import scipy

from annotator.documents.patch import Op, Paint, Set
from annotator.documents.runs import by_value, to_runs
from annotator.formats.datasets import ikea
from annotator.formats.errors import FormatError
from annotator.formats.pages.discovery import Candidate
from annotator.formats.pages.pdf import INK, Pdf, pixels
from annotator.geometry.drawings.strokes import Strokes, draw_lines, flatten

from ..models import Page
from ..plan import shape_of
from ..records import ONLY, Original, pixels_array, strokes_array

FITS = 0.9  # the share of a step's strokes that lie on the ink of its page
MARGIN = 16  # pixels around an imported step


def _no_strokes() -> Strokes:
    return flatten(*[np.zeros(0)] * 4)


@dataclass(eq=False)
class Sheet:
    """A page being imported. A dataset's strokes are kept as they came, in place of the PDF's under them."""

    page: Page
    pdf: Pdf | None
    drawn: Strokes
    given: Strokes = field(default_factory=_no_strokes)
    texts: list[str] = field(default_factory=list)

    @cached_property
    def ink(self) -> np.ndarray:
        import cv2

        grey = self.pdf.grey(self.page.index) if self.pdf else np.full(self.page.shape, 255)
        return cv2.dilate((grey < INK).view(np.uint8), np.ones((3, 3), np.uint8))[:, pixels(self.page.left) :]

    def add(self, lines: ikea.LineSeg) -> int:
        """Returns the number of their first bit."""
        first = len(self.given.points)
        self.given = self.given.followed_by(
            replace(lines.strokes, paths=lines.strokes.paths + len(self.texts))
        )
        self.texts += lines.texts
        return first

    def strokes(self) -> Strokes:
        given, drawn = self.given, self.drawn
        if not len(given.points):
            return drawn
        covered, ones = np.zeros(np.multiply(self.page.shape, 3), np.uint8), np.ones(len(given.points))
        draw_lines(covered, given.points * 3, given.ends * 3, 1.5 * ones, ones.astype(np.uint8))
        under = np.bincount(drawn.owners, drawn.within(covered, 3)) >= 0.8 * np.diff(drawn.starts)
        rest = drawn.subset(~under[drawn.owners])
        return given.followed_by(replace(rest, paths=rest.paths + len(self.texts)))

    def window(self, size: tuple[float, float], left: float) -> Sheet:
        moved = replace(self.drawn, points=self.drawn.points - np.array([left, 0], np.float32))
        page = replace(self.page, width=size[0], height=size[1], left=left)
        return Sheet(page, self.pdf, moved.subset(moved.within(np.ones(page.shape, bool), 1)))


def dataset_ops(
    candidate: Candidate, sheets: list[Sheet], parts: list[UUID], faces: list[np.ndarray], notices: list[str]
) -> list[Op]:
    """It may add sheets."""
    entry = candidate.entry
    assert entry
    ops: list[Op] = [
        Set("connection", uuid4(), _pair(parts[a], parts[b])) for a, b in entry.connection_relation
    ]
    classes = entry.geometric_equivalence_relation.items()
    twins = {
        tuple(sorted((int(a), int(b))))
        for a, others in classes
        for b in others
        if "," not in a + b and a != b
    }
    ops += [Set("twin", uuid4(), _pair(parts[a], parts[b])) for a, b in sorted(twins)]
    spans = [(int(own[0]), len(own)) for own in faces]
    original = Original(entry.geometric_equivalence_relation, entry.assembly_tree, {}, spans)
    originals, step_keys = list(sheets), dict[int, UUID]()

    for position, step in enumerate(entry.steps):
        if not step.parts:
            continue
        masks = np.zeros(step.masks[0].size, np.uint8)
        for number, rle in enumerate(step.masks, 1):
            masks[ikea.decode_mask(f"{ikea.INDEX}, {candidate.title}", rle)] = number
        file = candidate.line_segs.get(position)
        lines = ikea.read_line_seg(file.name, file.read(), len(step.parts)) if file else None
        page, fits = _page_for(step, lines, originals, sheets)
        if not fits:
            notices.append(
                f"Step {position + 1} does not fit any page of the PDF, which may be another edition."
            )
        key, pieces = uuid4(), {name: uuid4() for name in step.parts}
        step_keys[step.step_id] = key
        original.steps[key] = page, step.page_id, step.step_id_global
        fields = {
            "page": page,
            "box": box_around(masks, lines),
            "order": position,
            "split": step.part_segmentation_split,
        }
        ops.append(Set("step", key, fields))
        ids = [pieces[name] for name in step.parts]
        for order, name in enumerate(step.parts):
            own = ikea.indices_in(name)
            shape = shape_of(np.concatenate([faces[i] for i in own]))
            fields = {"step": key, "parts": [parts[i] for i in own], "order": order, "shape": shape}
            ops.append(Set("piece", ids[order], fields))
            if runs := to_runs(np.flatnonzero(masks == order + 1)):
                ops += [
                    Set("mask", ids[order], {"made": "imported"}),
                    Paint(pixels_array(page, key), ids[order], runs),
                ]
            if step.intrinsics[order][0][0]:
                camera = {"intrinsic": step.intrinsics[order], "extrinsic": step.extrinsics[order]}
                ops.append(Set("pose", ids[order], camera))
        ops += [Set("join", uuid4(), _pair(pieces[a], pieces[b])) for a, b in step.connections]
        if lines:
            colors = lines.positions[lines.strokes.paths[lines.strokes.owners]]
            owners = _match_colors(lines.strokes, colors, masks, len(ids))
            if (owners != np.arange(len(ids))).any():
                notices.append(
                    f"The stroke colours of step {position + 1} were mixed up. They now follow its masks."
                )
            bits = sheets[page].add(lines) + np.arange(len(colors))
            ops += [
                Paint(strokes_array(page, key), ids[i], to_runs(own))
                for i, own in by_value(bits, owners[colors])
            ]
    ops += _extra_ops(candidate.title, candidate.extras, parts, step_keys) if candidate.extras else []
    return [*ops, Set("original", ONLY, {"json": msgspec.json.encode(original).decode()})]


def _extra_ops(title: str, extras: ikea.Extras, parts: list[UUID], steps: dict[int, UUID]) -> Iterator[Op]:
    if extras.metres_per_unit:
        yield Set("size", ONLY, {"metres_per_unit": extras.metres_per_unit, "is_guessed": extras.is_guessed})
    for order, each in enumerate(extras.fittings):
        if each.step_id not in steps or len({part for part in each.parts if 0 <= part < len(parts)}) < 2:
            raise FormatError(
                ikea.EXTRAS, f"fitting {order} of {title} needs one of its steps and two of its parts."
            )
        fields = {"step": steps[each.step_id], "kind": each.kind, "count": each.count, "places": each.places}
        yield Set("fitting", uuid4(), fields | _pair(*(parts[i] for i in each.parts)) | {"order": order})


def _pair(a: UUID, b: UUID) -> dict[str, UUID]:
    return {"a": a, "b": b}


def _page_for(
    step: ikea.Step, lines: ikea.LineSeg | None, originals: list[Sheet], sheets: list[Sheet]
) -> tuple[int, bool]:
    """`page_id` may name another PDF's page or half a sheet, so the strokes decide."""
    shape = step.masks[0].size
    size = (
        lines.size
        if lines and tuple(map(pixels, lines.size[::-1])) == shape
        else (float(shape[1]), float(shape[0]))
    )
    named = originals[step.page_id - 1 : step.page_id] if step.page_id > 0 else []

    def fit(sheet: Sheet, left: float) -> float:
        if not lines or not len(lines.strokes.points):
            return float(sheet in named)
        return lines.strokes.within(sheet.ink[:, pixels(left) :], 1).mean()

    best, left, fits = (named[0] if named else None), 0.0, True
    if best is None or fit(best, 0) < FITS:
        places = [(each, 0.0) for each in originals]
        places += [(each, each.page.width / 2) for each in originals if each.page.width > 1.5 * size[0]]
        score, number = max(((fit(*place), i) for i, place in enumerate(places)), default=(0, 0))
        if fits := score >= FITS:
            best, left = places[number]
    base = best.page if best else Page(None, step.page_id, *size)
    for number, sheet in enumerate(sheets):
        page = sheet.page
        if (page.pdf, page.index, page.left, page.shape) == (base.pdf, base.index, left, shape):
            return number, fits
    sheets.append(best.window(size, left) if best else Sheet(base, None, _no_strokes()))
    return len(sheets) - 1, fits


def box_around(masks: np.ndarray, lines: ikea.LineSeg | None) -> list[float]:
    points = np.argwhere(masks)[:, ::-1]
    points = np.concatenate([points, lines.strokes.points]) if lines else points
    size = masks.shape[::-1]
    if not len(points):
        return [0, 0, *size]
    low = (points.min(axis=0) - MARGIN).clip(0, np.subtract(size, 1))
    return np.concatenate([low, (points.max(axis=0) + MARGIN).clip(low + 1, size)]).round().tolist()


def _match_colors(strokes: Strokes, colors: np.ndarray, masks: np.ndarray, count: int) -> np.ndarray:
    """The piece of each colour. In a few of the dataset's steps, that is not the piece at its position."""
    overlap = np.array(
        [np.bincount(colors, strokes.within(masks == i + 1, 1), count) for i in range(count)]
    ).T
    merits = overlap * (1 + np.eye(count)) + np.eye(count)
    return scipy.optimize.linear_sum_assignment(merits, maximize=True)[1]
