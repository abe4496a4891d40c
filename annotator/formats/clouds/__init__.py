"""Point clouds: reading them, and writing them again with labels."""
