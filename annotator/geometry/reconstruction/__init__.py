"""From posed RGB-D frames to a textured mesh."""
