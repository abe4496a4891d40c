"""From a point cloud to a surface that can be painted, and from that surface back to the points."""
