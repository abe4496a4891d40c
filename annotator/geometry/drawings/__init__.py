"""A manual's line drawings: strokes, regions, masks and step numbers."""
