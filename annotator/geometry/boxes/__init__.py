"""Oriented bounding boxes, with a front and an up."""
