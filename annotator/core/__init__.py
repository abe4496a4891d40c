"""What every layer may use: errors, wording, logging, access to rows, and query and cache helpers."""
