"""Mesh files and their textures."""
