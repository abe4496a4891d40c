"""Tools for working on Joinery. None is part of the wheel."""
