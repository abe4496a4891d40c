"""Triangle meshes: their topology, frames, samples, rays and pictures."""
