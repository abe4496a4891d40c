"""What the workspace's tools ask of the server."""
