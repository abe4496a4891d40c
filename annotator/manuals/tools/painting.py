"""Masks and strokes from the drawing's regions: those under a click or a drag, or those under a pose."""

from functools import lru_cache

import msgspec
import numpy as np

from annotator.core.errors import Refused
from annotator.documents.runs import to_runs
from annotator.formats.packed import pack_arrays
from annotator.geometry import Pose
from annotator.geometry.drawings.regions import Cells, find_cells
from annotator.geometry.pose import projection

from .. import store
from ..models import Manual
from ..records import Pixel, strokes_array
from .masks_and_poses import Subject, clipped_box, read_array

COVERED = 0.55  # the share of a region that a posed piece must cover to claim it
THEIRS = 0.9  # a region that other pieces hold so much of is theirs, with the lines around it


class Painted(msgspec.Struct):
    """Runs of what the piece would gain and lose, among the page's pixels and its strokes' bits."""

    pixels: list[int]
    lost_pixels: list[int]
    strokes: list[int]
    lost_strokes: list[int]


def cells_of(manual: Manual, page: int) -> Cells:
    return _cells(store.Keyed((manual.folder, page), (manual, page)))


@lru_cache(maxsize=16)
def _cells(page: store.Keyed) -> Cells:
    return find_cells(store.grey_page(*page.value))


def packed_regions(manual: Manual, page: int) -> bytes:
    """Where each run of pixels starts, and its region. The lines are region 0."""
    numbers = cells_of(manual, page).numbers.ravel()
    starts = np.flatnonzero(np.diff(numbers, prepend=-1))
    return pack_arrays({}, starts=starts.astype("<u4"), regions=numbers[starts].astype("<u4"))


def strokes_on(manual: Manual, page: int, mask: np.ndarray) -> np.ndarray:
    """Whether each bit of the page's strokes lies on the mask."""
    strokes = store.load_strokes(manual.folder, page)[0]
    bits = np.zeros(len(strokes.points), bool)
    bits[strokes.stretches(strokes.within(mask, 1), ends=False)[0]] = True
    return bits


class Canvas:
    """A piece's step, cut out of its page."""

    def __init__(self, subject: Subject) -> None:
        left, top, right, bottom = clipped_box(subject.step.box, subject.page)
        if left >= right or top >= bottom:
            raise Refused("This step's box lies off its page.")
        self.subject, self.corner, self.window = subject, (left, top), np.s_[top:bottom, left:right]
        self.cells = cells_of(subject.manual, subject.step.page).within(self.window)

    def along(self, path: list[Pixel], erase: bool, spare_others: bool) -> np.ndarray:
        """The mask once the regions that the path touches are given to the piece, or erased from it."""
        mask, chosen = self.subject.mask.copy(), self.cells.under(np.subtract(path, self.corner))
        if erase:
            mask[self.window] = self.cells.erased(mask[self.window], chosen)
            return mask
        masks, slot = self.subject.masks[self.window], self.subject.slot
        theirs = (masks != 0) & (masks != slot) & spare_others
        chosen &= self.cells.shares(theirs) < THEIRS
        mask[self.window] = self.cells.painted(masks, slot, chosen) & ~theirs
        return mask

    def under(self, pose: Pose) -> np.ndarray:
        """The mask of the regions that the posed piece covers, less other pieces' own."""
        subject = self.subject
        covered = projection.silhouette(subject.solid, pose, subject.page.shape)[self.window]
        others, mask = np.where(subject.mask, 0, subject.masks)[self.window], np.zeros_like(subject.mask)
        chosen = self.cells.shares(covered & (others == 0)) > COVERED
        mask[self.window] = self.cells.painted(others, subject.slot, chosen) & (others == 0)
        return mask

    def change_to(self, mask: np.ndarray, spare_others: bool = True) -> Painted:
        """Strokes come and go with the pixels that they lie on."""
        subject = self.subject
        slots = read_array(
            subject.manual, strokes_array(subject.step.page, subject.step_id), subject.page.bits
        )
        had, has = (strokes_on(subject.manual, subject.step.page, each) for each in (subject.mask, mask))
        gained, lost = (
            has & ((slots == 0) | (~had & (not spare_others))) & (slots != subject.slot),
            had & ~has & (slots == subject.slot),
        )
        changes = mask & ~subject.mask, subject.mask & ~mask, gained, lost
        return Painted(*(to_runs(np.flatnonzero(each)) for each in changes))
