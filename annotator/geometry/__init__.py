"""Arrays in, arrays out, in metres and radians with Z up. No Django and no files."""

from .boxes import Box, suggest_box
from .mesh import Mesh
from .segments import segment

__all__ = ["Box", "Mesh", "segment", "suggest_box"]
