"""Masses, inertias and the resistance of joints, estimated from an object's size.

An object weighs its box's volume times a density, which is that of the box and not of its material. The mass
is spread evenly over the scanned surface, as a thin shell. A joint's damping and friction follow the inertia
of what it moves, so that a small flap and a heavy door behave alike.
"""

from dataclasses import dataclass

import numpy as np

from ..articulation.joints import Joint
from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh, unit

GRAVITY = 9.81
THINNEST = 0.02  # metres; a box's side counts as at least this
CUBIC_METRE_MASS = 40.0  # kilograms; smaller things of no known category are denser
BOARD_MASS = (
    5.0  # kilograms a square metre; the least for an object with joints, which may show only its front
)
LEAST_MASS = 0.01  # kilograms
SHELL = 0.004  # metres; the least spread of a body's mass in any direction


@dataclass(frozen=True)
class Substance:
    """What a category says of its objects."""

    density: float | None = None  # kilograms a cubic metre of the box
    friction: float = 0.6
    joint_damping: float = 2.0  # a second: the rate at which a moving part slows down
    joint_friction: float = 0.03  # as a share of the part's weight
    has_legs: bool = False

    def mass(self, lengths: np.ndarray, jointed_area: float) -> float:
        volume = float(np.maximum(lengths, THINNEST).prod())
        mass = self.density * volume if self.density else CUBIC_METRE_MASS * volume**0.75
        return max(mass, BOARD_MASS * jointed_area, LEAST_MASS)


@dataclass(frozen=True, eq=False)
class Inertia:
    mass: float
    center: np.ndarray
    tensor: np.ndarray  # about the centre

    @classmethod
    def of_shell(cls, mesh: Mesh | None, mass: float, otherwise_at: np.ndarray) -> Inertia:
        center, spread = otherwise_at, np.eye(3) * SHELL**2
        if mesh and mesh.areas.any():
            center = np.average(mesh.centroids, axis=0, weights=mesh.areas)
            spread += np.cov(sample(mesh, 2000)[0].T)
        return cls(mass, center, mass * (np.trace(spread) * np.eye(3) - spread))

    def __add__(self, other: Inertia) -> Inertia:
        mass = self.mass + other.mass
        center = (self.mass * self.center + other.mass * other.center) / mass
        return Inertia(mass, center, self.about(center) + other.about(center))

    def about(self, point: np.ndarray) -> np.ndarray:
        arm = self.center - point
        return self.tensor + self.mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))

    def along(self, joint: Joint) -> float:
        """What resists the joint's acceleration: the mass, or the moment about a hinge."""
        axis = unit(joint.axis)
        return float(axis @ self.about(joint.origin) @ axis) if joint.kind == "rotation" else self.mass

    def gravity_load(self, joint: Joint) -> float:
        """The largest force or torque with which its weight could move the joint."""
        axis = unit(joint.axis)
        lever = (
            np.hypot(*axis[:2]) * joint.arms(self.center[None])[0]
            if joint.kind == "rotation"
            else abs(axis[2])
        )
        return float(self.mass * GRAVITY * lever)


def joint_resistance(joint: Joint, moved: Inertia, substance: Substance) -> tuple[float, float]:
    """Damping and dry friction: in N·s/m and N for a slide, and in N·m·s and N·m for a hinge."""
    inertia = moved.along(joint)
    radius_of_gyration = float(np.sqrt(inertia / moved.mass))
    return (
        substance.joint_damping * inertia,
        substance.joint_friction * moved.mass * GRAVITY * radius_of_gyration,
    )
