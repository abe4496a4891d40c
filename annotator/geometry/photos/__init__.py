"""A mesh as the cameras of its capture see it: masks, what to blank, and which photos show a thing best."""
