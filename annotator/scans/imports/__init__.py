"""From uploaded files to scans."""
