"""From uploaded files to manuals."""
