class Refused(Exception):
    """A request cannot be carried out. The message tells its sender why, and what to do."""
