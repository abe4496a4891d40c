"""How well two annotations agree."""
