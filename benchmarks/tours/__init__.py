"""Every feature in turn, each timed under a name."""
