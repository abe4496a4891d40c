"""A picture of where two labellings of the same elements differ."""

import numpy as np


def difference_colors(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """RGB for each element, as LEGEND says. Labels that mean the same must be equal."""
    colors = np.array(
        [(222, 222, 226), (230, 159, 0), (86, 150, 233), (213, 40, 70), (140, 200, 160)], np.uint8
    )
    return colors[(first >= 0) + 2 * (second >= 0) + ((first == second) & (first >= 0))]


LEGEND = "Green: the same. Red: labelled differently. Orange: only the first. Blue: only the second."
