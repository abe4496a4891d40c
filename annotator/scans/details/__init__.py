"""The values of fields, relations and descriptions of a scan's labels."""
