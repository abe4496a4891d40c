"""Articulated models for simulators and viewers."""
