"""Help from the machine. It only proposes: the browser previews, and an annotator accepts."""
