"""Files to plain dataclasses and back, a module a format. No Django."""
