"""The manual workbench: parts, steps, strokes, masks and poses."""
