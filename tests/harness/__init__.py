"""Real servers, a real browser and small meshes, for tests and benchmarks."""
