"""The camera under which a piece looks as it is drawn, from keypoints or from a mask."""
