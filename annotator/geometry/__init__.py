"""Arrays in, arrays out, in metres and radians with Z up. No Django and no files."""

from .boxes import Box, suggest_box
from .clicks import ClickSelector
from .joint_suggestions import suggest_joints
from .joints import Joint
from .mesh import Mesh
from .pose import Pose, PoseError, solve_pose
from .posing.search import poses_from_mask, refine_pose
from .segments import segment
from .transfer import transfer_labels

__all__ = [
    "Box",
    "ClickSelector",
    "Joint",
    "Mesh",
    "Pose",
    "PoseError",
    "poses_from_mask",
    "refine_pose",
    "segment",
    "solve_pose",
    "suggest_box",
    "suggest_joints",
    "transfer_labels",
]
