"""RGB-D captures, read frame by frame."""
