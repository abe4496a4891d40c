"""How parts touch and move: joints, their suggestion, and their collisions."""
