"""Fits the models in `annotator/geometry/segmentation/weights.json`. See `__main__` for the command."""
