"""Each module with a `measure` function is one benchmark, named after the module."""
