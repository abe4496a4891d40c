"""Even samples of a body's surface, which its shapes are fitted to."""

from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np

from ..mesh.rays import cast
from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh

THICKEST = 0.04  # metres; how far a shape reaches behind a surface that has no other side
SKIN = 0.0015  # metres; a surface that lies closer behind another is the same one
UPWARD = 0.8  # the least Z of a normal on which something can stand


@dataclass(frozen=True, eq=False)
class Samples:
    points: np.ndarray
    normals: np.ndarray
    depths: np.ndarray  # to the next surface behind, up to THICKEST
    made_up: np.ndarray

    @classmethod
    def of(cls, mesh: Mesh, spacing: float) -> Samples:
        points, normals = sample(mesh, max(int(mesh.areas.sum() / spacing**2), 30))
        shares = cast(mesh, np.ones(len(mesh.faces), bool), points - SKIN * normals, -THICKEST * normals)
        return cls(
            points, normals, np.minimum(shares * THICKEST + SKIN, THICKEST), np.zeros(len(points), bool)
        )

    @classmethod
    def level(cls, points: np.ndarray, facing: float, depth: float = THICKEST) -> Samples:
        """Made-up ones, that face up (1) or down (-1)."""
        count = len(points)
        return cls(
            points, np.tile([0.0, 0.0, facing], (count, 1)), np.full(count, depth), np.ones(count, bool)
        )

    @classmethod
    def joined(cls, many: Iterable[Samples]) -> Samples:
        many = [cls.level(np.zeros((0, 3)), 1), *many]
        return cls(*(np.concatenate([getattr(each, column.name) for each in many]) for column in fields(cls)))

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: np.ndarray | slice) -> Samples:
        return Samples(self.points[chosen], self.normals[chosen], self.depths[chosen], self.made_up[chosen])
