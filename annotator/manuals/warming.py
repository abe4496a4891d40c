"""Runs the compiled kernels once on toys, so that nobody waits for them to compile or load."""

import numpy as np

from annotator.geometry import Mesh, poses_from_mask, solve_pose
from annotator.geometry.assembly.relations import suggest_connections, suggest_twins
from annotator.geometry.drawings.fill import fill_masks
from annotator.geometry.drawings.regions import find_cells
from annotator.geometry.drawings.strokes import flatten
from annotator.geometry.pose import projection
from annotator.geometry.pose.from_lines.proposal import Drawing, propose_step
from annotator.geometry.pose.from_lines.step_search import Model


def warm_tools() -> None:
    mesh = Mesh(np.eye(4)[:, :3], [[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]])
    corner = flatten(np.array([0, 1, 1]), np.array([(2, 2), (9, 2), (9, 9)]), np.zeros(3), np.ones(1))
    fill_masks(
        corner,
        np.ones(len(corner.points), np.uint8),
        (0, 0, 16, 16),
        [],
        np.zeros(0),
        np.zeros((16, 16), bool),
    )
    projection.overlay(mesh, solve_pose(mesh.vertices, [(9, 5), (5, 1), (2, 8), (5, 5)], (16, 16)), (16, 16))
    suggest_connections([mesh, mesh])
    suggest_twins([mesh, mesh])
    drawing = np.pad(np.zeros((8, 8), np.uint8), 4, constant_values=255)
    cells = find_cells(drawing)
    poses_from_mask(mesh, drawing == 0, drawing)
    unmasked = Drawing(drawing, cells, (0, 0, 16, 16), np.zeros_like(drawing))
    propose_step(Model([mesh, mesh], []), unmasked, [(0,), (1,)], {})
