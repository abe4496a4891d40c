"""How scans are checked and reviewed."""
