"""The edit log. Nothing else writes annotations."""
