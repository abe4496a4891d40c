"""Files that hold parts and joints already: URDF, MJCF, USD, and the nodes and ids of other meshes."""
