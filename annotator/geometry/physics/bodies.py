"""The rigid bodies of a room: what is known of each, and the shapes that it is given."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..articulation.joints import Joint
from ..boxes.fitting import upright_axes
from ..mesh.triangles import Mesh
from .insides import Inside
from .oriented_boxes import Boxes

type Values = dict[Body, np.ndarray | float]  # of some bodies' joints


@dataclass(eq=False, kw_only=True)
class Body:
    """An object, a part, or all that has no label. Everything is as scanned, in the room's frame."""

    mesh: Mesh | None = None
    parent: Body | None = None
    joint: Joint | None = None
    inside: Inside | None = None
    is_free: bool = False  # only a root can be
    has_legs: bool = False  # as its category usually does, whether or not the scan shows them
    is_attached: bool | None = None  # of a free one; `add_shapes` decides where nobody has

    # What `add_shapes` finds.
    shapes: Boxes = field(default_factory=Boxes)
    feet: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))  # spheres: centre and radius
    holder: Body | None = None  # what it is attached to, if that can move
    patches: list[Mesh] = field(default_factory=list)  # made-up surface where something stood

    @cached_property
    def chain(self) -> list[Body]:
        """From its root down to itself."""
        return [*(self.parent.chain if self.parent else []), self]

    @property
    def root(self) -> Body:
        return self.chain[0]

    @property
    def carrier(self) -> Body:
        """The highest body that it is fixed to, which may be itself."""
        return self if self.joint or not self.parent else self.parent.carrier

    @property
    def is_static(self) -> bool:
        return not self.root.is_free and not self.carrier.joint

    @cached_property
    def axes(self) -> np.ndarray:
        return upright_axes(self.mesh) if self.mesh else np.eye(3)

    def pose(self, values: Values) -> np.ndarray:
        """Its motion when some bodies' joints have these values. One joint may have an array of them."""
        pose = np.eye(4)
        for each in self.chain:
            if each.joint and each in values:
                pose = pose @ each.joint.motion(values[each])
        return pose
