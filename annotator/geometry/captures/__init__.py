"""From depth frames and photos with known cameras to an upright, textured mesh."""
