"""How manuals are checked and reviewed."""
