"""Poses from a piece's mask and the drawing's lines, with no keypoints."""
