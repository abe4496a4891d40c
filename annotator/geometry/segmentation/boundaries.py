"""The boundary classifier: the log odds that two neighbouring regions belong to different objects, or parts.

It is a `Network` on the features below. They are made from the sums of a `superpixel_graph`, so they can be
had for regions of any size as those are merged. Lengths are in metres.
"""

import numpy as np
from numba import njit

from .network import Network
from .regions import Regions
from .superpixel_graph import AREA, BORDER_MEASURES, COLOR, LENGTH, NORMAL, ON_SHELL, POSITION, SQUARES
from .weights import load_weights

OF_REGION = (
    "flatness",  # the squared length of the mean normal, which is 1 for a plane
    "facing_up",  # the mean normal's Z
    "log_area",
    "log_thickness",  # about the RMS distance from the plane that fits it best
)
FEATURES = (
    *BORDER_MEASURES,
    "brightness_difference",
    "chroma_difference",
    "both_on_shell",  # the product of their shares on the shell
    "one_on_shell",  # the difference of those
    "alignment",  # the dot product of their mean normals
    "smaller_in_front",  # of the larger, along the larger's mean normal
    "smaller_above",
    "log_border_share",  # the border's share of the shorter outline
    "log_border_length",  # against the smaller's width
    "log_thickening",  # how much thicker the two are than the larger alone
    *(f"{region}_{name}" for region in ("smaller", "larger") for name in OF_REGION),
)
OBJECT_BOUNDARY = Network.from_json(load_weights("objects")["boundary"], FEATURES)
PART_BOUNDARY = Network.from_json(load_weights("parts")["boundary"], FEATURES)
BORDER_COUNT, FEATURE_COUNT = len(BORDER_MEASURES), len(FEATURES)
IS_LOG = np.array(["log_" in name for name in FEATURES])
THINNEST = 0.01  # metres that are added to a thickness, since a scan's planes are bumpy


def pair_features(regions: Regions) -> np.ndarray:
    """A row for each pair of a `superpixel_graph`, merged or not, with the columns of FEATURES."""
    features = _measure_pairs(regions.sums, regions.pairs, regions.borders)
    features[:, IS_LOG] = np.log(features[:, IS_LOG])
    return features


@njit(cache=True, nogil=True)
def thicknesses(sums: np.ndarray) -> np.ndarray:
    return np.array([_thickness(row) for row in sums])


@njit(cache=True, nogil=True, fastmath=True)
def _thickness(sums: np.ndarray) -> float:
    """For a row of sums: 1 / sqrt(trace of the inverse covariance), which the thinnest direction governs."""
    per_area = 1 / np.float64(sums[AREA])
    x, y, z = sums[POSITION] * per_area, sums[POSITION + 1] * per_area, sums[POSITION + 2] * per_area
    xx = sums[SQUARES] * per_area - x * x + THINNEST**2
    yy = sums[SQUARES + 1] * per_area - y * y + THINNEST**2
    zz = sums[SQUARES + 2] * per_area - z * z + THINNEST**2
    xy, yz = sums[SQUARES + 3] * per_area - x * y, sums[SQUARES + 4] * per_area - y * z
    zx = sums[SQUARES + 5] * per_area - z * x
    determinant = xx * yy * zz + 2 * xy * yz * zx - xx * yz * yz - yy * zx * zx - zz * xy * xy
    minors = xx * yy + yy * zz + zz * xx - xy * xy - yz * yz - zx * zx
    return np.sqrt(min(max(determinant / max(minors, 1e-30), THINNEST**2 / 3), 4.0))


@njit(cache=True, nogil=True, fastmath=True)
def _measure_pairs(sums: np.ndarray, pairs: np.ndarray, borders: np.ndarray) -> np.ndarray:
    """The features, before the logs are taken."""
    outlines = np.zeros(len(sums), np.float32)
    for i in range(len(pairs)):
        outlines[pairs[i, 0]] += borders[i, LENGTH]
        outlines[pairs[i, 1]] += borders[i, LENGTH]
    means, own = np.empty((len(sums), SQUARES), np.float32), np.empty((len(sums), 4), np.float32)
    for r in range(len(sums)):
        for k in range(SQUARES):
            means[r, k] = sums[r, k] / sums[r, AREA]
        own[r, 0] = means[r, NORMAL] ** 2 + means[r, NORMAL + 1] ** 2 + means[r, NORMAL + 2] ** 2
        own[r, 1], own[r, 2], own[r, 3] = means[r, NORMAL + 2], sums[r, AREA] + 1e-3, _thickness(sums[r])

    features, both = np.empty((len(pairs), FEATURE_COUNT), np.float32), np.empty(sums.shape[1], np.float32)
    for i in range(len(pairs)):
        a, b, length = pairs[i, 0], pairs[i, 1], borders[i, LENGTH]
        if sums[a, AREA] > sums[b, AREA]:
            a, b = b, a  # so that a is the smaller
        for k in range(BORDER_COUNT):
            features[i, k] = borders[i, k + 1] / length
        for k in range(len(both)):
            both[k] = sums[a, k] + sums[b, k]
        alignment = in_front = 0.0
        for k in range(3):
            alignment += means[a, NORMAL + k] * means[b, NORMAL + k]
            in_front += (means[a, POSITION + k] - means[b, POSITION + k]) * means[b, NORMAL + k]
        brightness, above = (
            abs(means[a, COLOR] - means[b, COLOR]),
            means[a, POSITION + 2] - means[b, POSITION + 2],
        )
        red, blue = means[a, COLOR + 1] - means[b, COLOR + 1], means[a, COLOR + 2] - means[b, COLOR + 2]
        chroma, row = np.sqrt(red * red + blue * blue), features[i, BORDER_COUNT:]
        row[0], row[1] = brightness / (0.5 + brightness), chroma / (0.2 + chroma)
        row[2], row[3] = means[a, ON_SHELL] * means[b, ON_SHELL], abs(means[a, ON_SHELL] - means[b, ON_SHELL])
        row[4], row[5], row[6] = alignment, in_front / (0.05 + abs(in_front)), above / (0.2 + abs(above))
        row[7], row[8] = length / min(outlines[a], outlines[b]) + 0.01, length / np.sqrt(own[a, 2]) + 0.05
        row[9] = _thickness(both) / own[b, 3]
        for k in range(4):
            row[10 + k], row[14 + k] = own[a, k], own[b, k]
    return features
