"""The fill where one piece passes behind another."""

import numpy as np

from annotator.geometry.drawings.fill import fill_masks
from annotator.geometry.drawings.strokes import LINE, MOVE, flatten


def filled(*pieces, seeds=()):
    """Each piece is a list of polylines."""
    lines = [line for piece in pieces for line in piece]
    kinds = [LINE if i else MOVE for line in lines for i in range(len(line))]
    paths = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    strokes = flatten(np.array(kinds), np.concatenate(lines), paths, np.ones(len(lines)))
    owners = np.repeat(np.arange(1, len(pieces) + 1), [len(piece) for piece in pieces])
    labels = owners[strokes.paths[strokes.owners]].astype(np.uint8)
    return fill_masks(strokes, labels, (0, 0, 200, 200), list(seeds), np.zeros(0), np.zeros((200, 200), bool))


def rectangle(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]


def test_a_board_behind_a_post_leaves_the_post_whole():
    board = [[(85, 60), (20, 60), (20, 120), (85, 120)], [(115, 60), (180, 60), (180, 120), (115, 120)]]
    slats = [[(x, y), (end, y)] for y in (75, 90, 105) for x, end in ((20, 85), (180, 115))]
    result = filled(board + slats, [rectangle(85, 10, 115, 190)])
    post = np.s_[13:187, 88:112]
    assert (result.masks[post] == 2).all()
    assert len(np.unique(result.regions[post])) == 1
    assert (result.masks[62:118, 22:83] == 1).all()
    assert (result.masks[62:118, 117:178] == 1).all()


def test_what_shows_through_a_marked_hole_is_not_the_frames():
    frame = [rectangle(20, 20, 180, 180), rectangle(40, 40, 160, 160)]
    corner = [[(40, 100), (100, 160)]]
    masks = filled(frame, corner, seeds=[(130, 70, 0)]).masks
    assert masks[[30, 70, 145], [100, 130, 55]].tolist() == [1, 0, 2]
