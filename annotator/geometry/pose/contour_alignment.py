"""Local refinement of a camera: robust iterative closest point (ICP) on contours, then a climb on IoU.

The inputs are a camera to start from, the shape, a `Target` with the drawing's contours, and
`Constraints`. Contours are of two kinds: the outline of the silhouette, and the inner lines. One iteration
of ICP goes:

1. Project points of the model's contours onto the page.
2. Pair each with the nearest drawn point, by position and normal, and each drawn point with the nearest of
   the model's.
3. Weight each pair by a Cauchy kernel. Pairs much further apart than `kernel_width` hardly count, so
   callers start wide and narrow it.
4. Add the point-to-line errors and the constraints to the normal equations, and take one damped step.

The errors approximate the area between the two outlines as a share of the mask's area. So all costs are in
units of IoU, and priors can be traded against it. `align_outlines` is the cheapest form, `align_contours`
renders as it goes, and `maximise_iou` finishes.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from .levenberg_marquardt import add_row, apply_step, damped_step, dot, jacobian_row, reprojection_error
from .rendering import RenderMesh, project_point, render
from .target import Target

USUAL_INVERSE_FOCAL = 1 / 1700  # 1 / pixels
FOCAL_STIFFNESS = 3e3  # weak: a focal length of 600 pixels costs 0.002 of IoU
INNER_LINE_WEIGHT = 0.3  # in the least squares, where the outline's weight is 1
AGREEMENT_WEIGHT = 0.1  # the IoU that full agreement of the inner lines is worth, within one alignment
OUTLINE_KERNEL_WIDTHS = 0.3, 0.2, 0.12, 0.08, 0.05  # in radii of the mask; the last only scores
STEPS_PER_RENDERING = 3
INDEX_BITS = 10  # a match's cost and its index share one integer, so that a plain minimum finds both


class Constraints(NamedTuple):
    """Keypoints and priors that hold a camera, besides the drawing.

    A prior costs stiffness * deviation**2 / 2, in units of IoU. By default only the focal length is held,
    weakly.
    """

    points: np.ndarray = np.zeros((0, 3))  # keypoints on the normalised shape
    pixels: np.ndarray = np.zeros((0, 2))  # and on the page, from its middle
    keypoint_budget: float = 1.0  # squared pixels; their summed error costs nothing up to this, then steeply
    rotation: np.ndarray = np.zeros((3, 3))  # the prior's rotation
    stiffness: np.ndarray = np.zeros((3, 3))  # for each of that rotation's entries; 0 leaves it free
    inverse_focal: float = USUAL_INVERSE_FOCAL  # the prior's
    focal_stiffness: float = FOCAL_STIFFNESS


@njit(cache=True, nogil=True, fastmath=True)
def _nearest_neighbours(
    model: np.ndarray, drawn: np.ndarray, normal_weight: float, flip: float, unit: float
) -> np.ndarray:
    """For each model point and then each drawn point, the index of the nearest on the other side.

    Points are columns of x, y and a normal, at most 2**INDEX_BITS a side. The cost is distance**2 +
    normal_weight**2 * (1 - cosine of the normals). With a `flip` of -1 a normal's sign is ignored.
    Distances are resolved to `unit` pixels.
    """
    count, index_mask = model.shape[1], np.int32(2**INDEX_BITS - 1)
    found = np.full(count + drawn.shape[1], 2**31 - 1, np.int32)
    back, tx, ty, tu, tv = found[count:], drawn[0], drawn[1], drawn[2], drawn[3]
    normal_cost, mirror, quantisation = (
        np.float32(normal_weight**2),
        np.float32(flip),
        np.float32(1 / unit**2),
    )
    for i in range(count):
        x, y, u, v, least = model[0, i], model[1, i], model[2, i], model[3, i], np.int32(2**31 - 1)
        for j in range(len(tx)):
            cosine = u * tu[j] + v * tv[j]
            cost = (x - tx[j]) * (x - tx[j]) + (y - ty[j]) * (y - ty[j])
            cost += normal_cost * (np.float32(1) - max(cosine, mirror * cosine))
            packed = np.int32(np.int32(min(cost * quantisation, np.float32(2**20))) << INDEX_BITS)
            least = min(least, np.int32(packed | j))
            back[j] = min(back[j], np.int32(packed | i))
        found[i] = least
    for i in range(len(found)):
        found[i] &= index_mask
    return found


@njit(cache=True, nogil=True, fastmath=True)
def match_contours(
    points: np.ndarray,
    length: float,
    target: Target,
    is_outline: bool,
    kernel_width: float,
    rotation: np.ndarray,
    placement: np.ndarray,
    system: np.ndarray,
) -> tuple[float, float]:
    """Pairs the model's outline or inner lines with the drawing's, and adds their errors to `system`.

    `points` and `length` come from `render`, and `kernel_width` is in the page's pixels. Returns the share
    of the model's contour that is matched, and the share of the drawing's.
    """
    drawn = target.outline if is_outline else target.lines
    drawn_length = target.outline_length if is_outline else target.lines_length
    count, drawn_count = len(points), drawn.shape[1]
    if not count or not drawn_count:
        return 0.0, 0.0
    model = np.empty((4, count), np.float32)
    for i in range(count):
        model[0, i], model[1, i], _ = project_point(points[i], rotation, placement)
        model[2, i], model[3, i] = dot(rotation[0], points[i, 3:]), dot(rotation[1], points[i, 3:])
    spacings = length / count, drawn_length / drawn_count
    normal_weight = 2 * kernel_width + max(spacings)
    found = _nearest_neighbours(model, drawn, normal_weight, 1.0 if is_outline else -1.0, target.radius / 300)

    # For each model point, the 2x2 normal equations of its shift on the page: xx, xy, yy and the right side.
    point_systems, shares, totals = np.zeros((count, 5)), np.zeros(2), np.full(2, 1e-9)
    strength = (1.0 if is_outline else INNER_LINE_WEIGHT) / (2 * target.area)
    for k in range(count + drawn_count):
        side = int(k >= count)  # 0: a model point and its match; 1: a drawn point and its match
        i, j = (int(found[k]), k - count) if side else (k, int(found[k]))
        x, y, u, v = drawn[0, j] - model[0, i], drawn[1, j] - model[1, i], drawn[2, j], drawn[3, j]
        normal_offset, tangent_offset = x * u + y * v, max(abs(x * v - y * u) - 0.8 * spacings[1 - side], 0.0)
        cosine = u * model[2, i] + v * model[3, i]
        misalignment = max(0.9 - (cosine if is_outline else abs(cosine)), 0.0)
        # The Cauchy kernel: near 1 for a close, parallel pair, and near 0 for an outlier.
        fit = 1 / (
            1
            + (normal_offset * normal_offset + tangent_offset * tangent_offset)
            / (kernel_width * kernel_width)
            + 6 * misalignment
        )
        trust = 1.0
        if is_outline and normal_offset < 0:  # the shape runs on beyond the mask, perhaps behind something
            trust = drawn[4, j] if side else points[i, 6]
        shares[side] += trust * (fit if is_outline else fit * fit)
        totals[side] += trust
        weight = strength * spacings[side] * trust * (fit if is_outline else fit * fit)
        # Dividing by the distance makes the squared error act as an absolute one, which sums to an area.
        weight /= np.sqrt(
            normal_offset * normal_offset
            + tangent_offset * tangent_offset
            + 0.02 * kernel_width * kernel_width
            + 0.3 / target.scale**2
        )
        # A pair that lies far apart along the contour, as past a corner, also pulls along it.
        sliding = weight * tangent_offset / (tangent_offset + spacings[1 - side] + kernel_width)
        xx, xy, yy = (
            weight * u * u + sliding * v * v,
            (weight - sliding) * u * v,
            weight * v * v + sliding * u * u,
        )
        point_systems[i, 0] += xx
        point_systems[i, 1] += xy
        point_systems[i, 2] += yy
        point_systems[i, 3] += xx * x + xy * y
        point_systems[i, 4] += xy * x + yy * y

    # The chain rule, from shifts on the page to the camera's seven parameters.
    jacobian_x, jacobian_y = np.zeros(8), np.zeros(8)
    for i in range(count):
        x, y, z = dot(rotation[0], points[i]), dot(rotation[1], points[i]), dot(rotation[2], points[i])
        jacobian_row(x, y, z, placement, 1.0, 0.0, jacobian_x)
        jacobian_row(x, y, z, placement, 0.0, 1.0, jacobian_y)
        for a in range(7):
            first = point_systems[i, 0] * jacobian_x[a] + point_systems[i, 1] * jacobian_y[a]
            second = point_systems[i, 1] * jacobian_x[a] + point_systems[i, 2] * jacobian_y[a]
            for b in range(8):
                system[a, b] += first * jacobian_x[b] + second * jacobian_y[b]
            system[a, 7] += point_systems[i, 3] * jacobian_x[a] + point_systems[i, 4] * jacobian_y[a]
    return shares[0] / totals[0], shares[1] / totals[1]


@njit(cache=True, nogil=True)
def _constraint_cost(
    constraints: Constraints, rotation: np.ndarray, placement: np.ndarray, system: np.ndarray
) -> float:
    """What the constraints cost at this camera, in units of IoU. Adds their equations to `system`."""
    row = np.zeros(8)
    row[6], row[7] = 1, constraints.inverse_focal - placement[3]
    add_row(system, row, constraints.focal_stiffness)
    cost = constraints.focal_stiffness * row[7] ** 2 / 2
    for i in range(3):
        system[i, i] += constraints.focal_stiffness * 3e-5  # damping, so that no step rotates the shape far
        for k in range(3):
            if constraints.stiffness[i, k]:
                row[:] = 0
                row[(i + 1) % 3], row[(i + 2) % 3] = rotation[(i + 2) % 3, k], -rotation[(i + 1) % 3, k]
                row[7] = constraints.rotation[i, k] - rotation[i, k]
                add_row(system, row, constraints.stiffness[i, k])
                cost += constraints.stiffness[i, k] * row[7] ** 2 / 2
    if len(constraints.points):
        keypoint_system = np.empty((7, 8))
        budget_used = (
            reprojection_error(constraints.points, constraints.pixels, rotation, placement, keypoint_system)
            / constraints.keypoint_budget
        )
        if np.isfinite(budget_used):  # the keypoints pull ever harder as their error nears the budget
            system += keypoint_system * (0.1 * max(budget_used, 0.1) ** 2 / constraints.keypoint_budget)
        cost += max(budget_used - 1, 0.0)
    return cost


@njit(cache=True, nogil=True)
def align_outlines(
    outlines: np.ndarray,
    lengths: np.ndarray,
    target: Target,
    constraints: Constraints,
    rotations: np.ndarray,
    placements: np.ndarray,
) -> np.ndarray:
    """ICP on outlines alone, for many cameras, in place. Returns each one's fit, from 0 to 2.

    It renders nothing: each outline is taken as fixed on the shape. The cameras are in the order of the
    outlines, equally many for each.
    """
    fits, system, work = np.empty(len(rotations)), np.empty((7, 8)), np.empty((8, 8))
    for i in range(len(rotations)):
        view = i * len(outlines) // len(rotations)
        for kernel_width in OUTLINE_KERNEL_WIDTHS:
            system[:] = 0
            length = lengths[view] * placements[i, 2]
            model_share, drawn_share = match_contours(
                outlines[view],
                length,
                target,
                True,
                kernel_width * target.radius,
                rotations[i],
                placements[i],
                system,
            )
            fits[i] = model_share + drawn_share
            if kernel_width > OUTLINE_KERNEL_WIDTHS[-1]:
                _constraint_cost(constraints, rotations[i], placements[i], system)
                damped_step(system, 0.01, rotations[i], placements[i], rotations[i], placements[i], work)
    return fits


@njit(cache=True, nogil=True)
def align_contours(
    mesh: RenderMesh,
    target: Target,
    constraints: Constraints,
    kernel_widths: np.ndarray,
    rotation: np.ndarray,
    placement: np.ndarray,
) -> tuple[float, float]:
    """ICP on the outline and the inner lines, with a new rendering for each kernel width (in pixels).

    Leaves `rotation` and `placement` at the best camera that it rendered, and returns the IoU and the
    share of inner lines that agree there. With no widths it only scores.
    """
    system, work, samples = np.empty((7, 8)), np.empty((8, 8)), target.outline.shape[1]
    rotation_now, placement_now, best, result = rotation.copy(), placement.copy(), -np.inf, (0.0, 0.0)
    tolerance = 1.5 + 0.012 * target.radius + 0.5 / target.scale  # pixels, between lines that agree
    for i in range(len(kernel_widths) + 1):
        iou, outline, outline_length, edges, edges_length = render(
            mesh, target, rotation_now, placement_now, samples
        )
        model_share, drawn_share = match_contours(
            edges, edges_length, target, False, 1.5 * tolerance, rotation_now, placement_now, system
        )
        # The last term keeps a few short lines from counting as full agreement.
        agreement = (model_share * edges_length + drawn_share * target.lines_length) / (
            edges_length + target.lines_length + 0.1 * target.outline_length
        )
        score = (
            iou
            + AGREEMENT_WEIGHT * agreement
            - _constraint_cost(constraints, rotation_now, placement_now, system)
        )
        if score > best:
            best, result, rotation[:], placement[:] = score, (iou, agreement), rotation_now, placement_now
        if i == len(kernel_widths) or not len(outline):
            break
        for _ in range(STEPS_PER_RENDERING):
            system[:] = 0
            match_contours(
                outline, outline_length, target, True, kernel_widths[i], rotation_now, placement_now, system
            )
            match_contours(
                edges,
                edges_length,
                target,
                False,
                max(kernel_widths[i] / 2, tolerance),
                rotation_now,
                placement_now,
                system,
            )
            _constraint_cost(constraints, rotation_now, placement_now, system)
            damped_step(system, 1e-4, rotation_now, placement_now, rotation_now, placement_now, work)
    return result


@njit(cache=True, nogil=True)
def maximise_iou(
    mesh: RenderMesh,
    target: Target,
    constraints: Constraints,
    directions: np.ndarray,
    rotation: np.ndarray,
    placement: np.ndarray,
) -> None:
    """Stochastic hill climbing on the IoU less the constraints' cost, in place.

    ICP only approximates the IoU, which has no gradient to follow. Each of the random `directions` is
    tried both ways. Steps are scaled by the inverse of ICP's Hessian, so they are long where the outline
    changes little. They grow after a success and shrink after a failure.
    """
    system, unused_system = np.zeros((7, 8)), np.zeros((7, 8))
    best, outline, outline_length, _, _ = render(mesh, target, rotation, placement, target.outline.shape[1])
    if not len(outline):
        return
    best -= _constraint_cost(constraints, rotation, placement, system)
    match_contours(outline, outline_length, target, True, target.thickness, rotation, placement, system)
    step_basis = np.linalg.cholesky(
        np.linalg.inv(system[:, :7] + 1e-9 * np.diag(np.diag(system[:, :7]) + 1e-3))
    )
    tried_rotation, tried_placement = rotation.copy(), placement.copy()
    step_size, momentum = 0.06, np.zeros(7)
    for direction in directions:
        step = (step_basis * direction).sum(axis=1) * step_size
        for sign in (1.0, -1.0):
            apply_step(sign * step + momentum, rotation, placement, tried_rotation, tried_placement)
            score = render(mesh, target, tried_rotation, tried_placement, 0)[0]
            score -= _constraint_cost(constraints, tried_rotation, tried_placement, unused_system)
            if score > best:
                best, rotation[:], placement[:] = score, tried_rotation, tried_placement
                momentum, step_size = 0.7 * momentum + 0.4 * sign * step, step_size * 1.35
                break
            momentum *= 0.6
        step_size = min(max(step_size * 0.9, 0.008), 0.2)
