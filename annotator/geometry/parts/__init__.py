"""Finding an object's doors, drawers and lids. `finding` explains how the modules fit together."""
