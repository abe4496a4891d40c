"""The scan workbench."""
