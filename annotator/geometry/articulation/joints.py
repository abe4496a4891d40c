"""A joint: how one part moves against its base."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..mesh.triangles import transform_points, unit

Kind = Literal["rotation", "translation"]
End = Literal["lower", "upper"]
STATE_TOLERANCE = 1e-3  # radians or metres by which the scanned state may lie outside the limits


@dataclass(frozen=True, eq=False)
class Joint:
    """`limits` and `state` share one scale, in radians or metres; `state` is the pose that was scanned."""

    kind: Kind
    origin: np.ndarray
    axis: np.ndarray
    limits: tuple[float, float]
    state: float = 0.0
    closed_at: End = "lower"
    continuous: bool = False  # it turns without limit, as a knob does; `limits` then only say what to play

    @property
    def closed(self) -> float:
        return self.limits[self.closed_at == "upper"]

    @property
    def opened(self) -> float:
        return self.limits[self.closed_at == "lower"]

    @property
    def travel(self) -> tuple[float, float]:
        """The ends between which it takes every pose that it can."""
        return (self.state - np.pi, self.state + np.pi) if self.continuous else self.limits

    def arms(self, points: np.ndarray) -> np.ndarray:
        """How far each point moves for a unit of the joint's value."""
        if self.kind == "translation":
            return np.ones(len(points))
        return np.linalg.norm(np.cross(points - self.origin, unit(self.axis)), axis=1)

    def fault(self) -> str | None:
        """Why no simulator could use this joint, if none could."""
        lower, upper = self.limits
        if np.linalg.norm(self.axis) < 1e-9:
            return "its axis has no length"
        if self.continuous and self.kind == "translation":
            return "only a rotation can be without limit"
        if lower > upper:
            return "its range is inverted"
        if lower == upper and self.kind == "translation":
            return "its range is empty"
        if not lower - STATE_TOLERANCE <= self.state <= upper + STATE_TOLERANCE:
            return "the state in which it was scanned lies outside its range"
        return None

    def transformed(self, similarity: np.ndarray) -> Joint:
        scale = float(np.linalg.norm(similarity[:3, 0]))
        stretch = scale if self.kind == "translation" else 1.0
        return replace(
            self,
            origin=transform_points(similarity, self.origin),
            axis=similarity[:3, :3] @ self.axis / scale,
            limits=(self.limits[0] * stretch, self.limits[1] * stretch),
            state=self.state * stretch,
        )

    def motion(self, value: ArrayLike) -> np.ndarray:
        """The 4x4 matrix that takes the scanned part to `value`, or one for each of many values."""
        amount = np.subtract(value, self.state)[..., None, None]
        matrix, (x, y, z) = np.tile(np.eye(4), amount.shape), unit(self.axis)
        if self.kind == "translation":
            matrix[..., :3, 3] = amount[..., 0] * (x, y, z)
        else:  # Rodrigues' formula
            cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
            matrix[..., :3, :3] += np.sin(amount) * cross + (1 - np.cos(amount)) * (cross @ cross)
            matrix[..., :3, 3] = self.origin - matrix[..., :3, :3] @ self.origin
        return matrix
