"""What the machine proposes for a manual."""
