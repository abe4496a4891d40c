"""What it costs to merge two neighbouring segments.

The cost is how much the two differ in shape and colour, times a factor for size, so that small ones merge
first. A difference counts for less where the regions are themselves rough or patterned, so a wall socket on
plain paint outlasts a fold in a quilt. A seam in the texture multiplies the cost, by a factor that is not
fitted. Areas are in mean faces, and lengths in their square root.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ..mesh.triangles import Mesh
from .regions import Regions
from .superpixels import group_sums
from .weights import load_weights

# The columns of Regions.sums. All but the first are multiplied by area; three are three columns wide.
AREA, NORMAL, COLOR, POSITION, BRIGHTNESS_SQUARED, CHROMA_SQUARED, FLAT_AROUND = 0, 1, 4, 7, 10, 11, 12
# The columns of Regions.borders. All but the first are multiplied by length.
LENGTH, GROOVE, RIDGE, BRIGHTNESS_STEP, CHROMA_STEP, SEAM = range(6)
CELL, FLATTEST = (
    16,
    0.02,
)  # the width of a face's surroundings, and the variance of normals that is just noise
SEAM_COST = 12.0  # the factor on the cost, less 1, if a seam runs all along the border


class MergeWeights(NamedTuple):
    """The parameters of `merge_costs`, all positive. A saturation s turns x into x / (1 + s x)."""

    base_cost: float  # so that size still orders the merges of identical regions
    convex_angle: float  # between the regions' mean normals, where they meet convexly
    concave_angle: float
    angle_saturation: float
    border_groove: float  # the mean creases along the border itself
    border_ridge: float
    shape_damping_by_roughness: float  # roughness is the spread of the normals within the regions
    brighter: float  # the smaller's mean colour against the larger's; fittings are mostly white or grey
    darker: float
    greyer: float
    chroma_difference: float
    color_saturation: float
    border_brightness_step: float  # the mean steps along the border itself
    border_chroma_step: float
    color_damping_by_roughness: float
    color_damping_by_shading: float  # shading and pattern are the spreads of brightness and of chroma
    color_damping_by_pattern: float
    size_limit: float  # mean faces; beyond about this area, larger regions cost little more
    size_exponent: float
    short_border_exponent: float  # regions that barely touch cost more
    compactness_exponent: float  # a strip along a blurred edge costs less than a patch
    flat_surroundings: float  # segments are spent on walls, where a socket has little else to show for it

    def without_color(self) -> MergeWeights:
        return self._replace(
            brighter=0.0,
            darker=0.0,
            greyer=0.0,
            chroma_difference=0.0,
            border_brightness_step=0.0,
            border_chroma_step=0.0,
            flat_surroundings=0.0,
        )


MERGE_WEIGHTS = MergeWeights(**load_weights("segment_merge"))


def face_graph(mesh: Mesh, log_colors: np.ndarray, seams: np.ndarray) -> Regions:
    """With a region for each face. `seams` has a strength for each of `mesh.pairs`."""
    mean_area = max(mesh.areas.mean(), 1e-300)
    sums = np.empty((len(mesh.faces), FLAT_AROUND + 1), np.float32)
    sums[:, AREA] = 1
    sums[:, NORMAL:COLOR] = mesh.normals
    sums[:, COLOR:POSITION] = log_colors
    sums[:, POSITION:BRIGHTNESS_SQUARED] = (mesh.centroids - mesh.centroids[0]) / np.sqrt(mean_area)
    sums[:, BRIGHTNESS_SQUARED] = log_colors[:, 0] ** 2
    sums[:, CHROMA_SQUARED] = log_colors[:, 1] ** 2 + log_colors[:, 2] ** 2
    areas = (mesh.areas / mean_area + 1e-6).astype(np.float32)
    sums[:, FLAT_AROUND] = _flatness_around(sums[:, POSITION:BRIGHTNESS_SQUARED], mesh.normals, areas)
    borders = _measure_borders(mesh.pairs, areas, sums, seams)
    sums *= areas[:, None]
    return Regions(sums, mesh.pairs, borders)


def _flatness_around(positions: np.ndarray, normals: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """For each face, minus the log of the variance of the normals in its cell of a hashed grid."""
    cells = np.floor(positions / CELL).astype(np.int64) @ (73856093, 19349663, 83492791) % len(areas)
    means = group_sums(cells, normals, areas) / (np.bincount(cells, areas)[:, None] + 1e-9)
    return -np.log(1 + FLATTEST - (means**2).sum(axis=1))[cells]


@njit(cache=True, nogil=True, inline="always")
def _differences(means: np.ndarray, a: int, b: int) -> tuple[float, float, float, float]:
    """From region b to a: the concave angle, the convex angle, and the steps in brightness and chroma.

    An "angle" is the chord between the normals, which is close to radians while it is small.
    """
    chord = convexity = np.float32(0)
    for k in range(3):
        change = means[a, NORMAL + k] - means[b, NORMAL + k]
        chord += change * change
        convexity += change * (means[a, POSITION + k] - means[b, POSITION + k])
    red, blue = means[a, COLOR + 1] - means[b, COLOR + 1], means[a, COLOR + 2] - means[b, COLOR + 2]
    angle, brighter = np.sqrt(chord), means[a, COLOR] - means[b, COLOR]
    return angle * (convexity <= 0), angle * (convexity > 0), brighter, np.sqrt(red * red + blue * blue)


@njit(cache=True, nogil=True, fastmath=True)
def _measure_borders(
    pairs: np.ndarray, areas: np.ndarray, means: np.ndarray, seams: np.ndarray
) -> np.ndarray:
    borders = np.empty((len(pairs), SEAM + 1), np.float32)
    for i in range(len(pairs)):
        groove, ridge, brighter, chroma = _differences(means, pairs[i, 0], pairs[i, 1])
        borders[i, LENGTH] = length = np.sqrt(min(areas[pairs[i, 0]], areas[pairs[i, 1]]))
        borders[i, GROOVE], borders[i, RIDGE] = length * groove, length * ridge
        borders[i, BRIGHTNESS_STEP], borders[i, CHROMA_STEP] = length * abs(brighter), length * chroma
        borders[i, SEAM] = length * seams[i]
    return borders


def merge_costs(regions: Regions, weights: MergeWeights) -> np.ndarray:
    """The log of each pair's cost."""
    factors = _cost_factors(regions.sums, regions.pairs, regions.borders, weights)
    exponents = (1, weights.size_exponent, weights.short_border_exponent, weights.compactness_exponent)
    return np.array(exponents, np.float32) @ np.log(factors[:4]) + weights.flat_surroundings * factors[4]


@njit(cache=True, nogil=True, fastmath=True)
def _cost_factors(
    sums: np.ndarray, pairs: np.ndarray, borders: np.ndarray, weights: MergeWeights
) -> np.ndarray:
    """Rows for a pair's difference, size and short border; the smaller's compactness and surroundings."""
    outlines = np.full(len(sums), 1e-9, np.float32)
    for i in range(len(pairs)):
        outlines[pairs[i, 0]] += borders[i, LENGTH]
        outlines[pairs[i, 1]] += borders[i, LENGTH]
    means, variances = np.empty_like(sums), np.empty((len(sums), 3), np.float32)
    saturations = np.empty(len(sums), np.float32)
    for r in range(len(sums)):
        for k in range(sums.shape[1]):
            means[r, k] = sums[r, k] / sums[r, AREA]
        variances[r, 0] = 1 - means[r, NORMAL] ** 2 - means[r, NORMAL + 1] ** 2 - means[r, NORMAL + 2] ** 2
        variances[r, 1] = means[r, BRIGHTNESS_SQUARED] - means[r, COLOR] ** 2
        saturations[r] = np.sqrt(means[r, COLOR + 1] ** 2 + means[r, COLOR + 2] ** 2)
        variances[r, 2] = means[r, CHROMA_SQUARED] - saturations[r] ** 2

    factors = np.empty((5, len(pairs)), np.float32)
    for i in range(len(pairs)):
        small, large, length = pairs[i, 0], pairs[i, 1], borders[i, LENGTH]
        if sums[small, AREA] > sums[large, AREA]:
            small, large = large, small
        concave, convex, brighter, chroma = _differences(means, small, large)
        roughness = np.sqrt(max(variances[small, 0] + variances[large, 0], 0))
        shading = np.sqrt(max(variances[small, 1] + variances[large, 1], 0))
        pattern = np.sqrt(max(variances[small, 2] + variances[large, 2], 0))

        shape = weights.concave_angle * concave + weights.convex_angle * convex
        shape /= 1 + weights.angle_saturation * (concave + convex)
        shape += (
            weights.border_groove * borders[i, GROOVE] + weights.border_ridge * borders[i, RIDGE]
        ) / length
        shape /= 1 + weights.shape_damping_by_roughness * roughness
        color = (
            max(weights.brighter * brighter, -weights.darker * brighter) + weights.chroma_difference * chroma
        )
        color += weights.greyer * max(saturations[large] - saturations[small], 0)
        color /= 1 + weights.color_saturation * color
        color += weights.border_brightness_step * borders[i, BRIGHTNESS_STEP] / length
        color += weights.border_chroma_step * borders[i, CHROMA_STEP] / length
        color /= (
            1
            + weights.color_damping_by_roughness * roughness
            + weights.color_damping_by_shading * shading
            + weights.color_damping_by_pattern * pattern
        )
        seam = borders[i, SEAM] / length
        size = sums[small, AREA] * sums[large, AREA] / (sums[small, AREA] + sums[large, AREA])
        factors[0, i] = (weights.base_cost + shape + color) * (1 + SEAM_COST * seam)
        factors[1, i], factors[2, i] = size / (1 + size / weights.size_limit), np.sqrt(size) / length
        factors[3, i] = min(np.sqrt(sums[small, AREA]) / outlines[small], 0.25)
        factors[4, i] = means[small, FLAT_AROUND]
    return factors
