"""Running a dataset as a team: assignments, checks, review, comments and releases."""
