"""Running an installation: its processes, health and backups."""
