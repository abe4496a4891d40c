"""Arrays in, arrays out, in metres and radians with Z up. No Django and no files."""

from .articulation.joints import Joint
from .articulation.suggestions import suggest_joints
from .boxes.fitting import Box, suggest_box
from .mesh.triangles import Mesh
from .pose.keypoints import Pose, PoseError, solve_pose
from .pose.search import poses_from_mask, refine_pose
from .registration.transfer import transfer_labels
from .segmentation.click_selector import ClickSelector
from .segmentation.segments import segment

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
