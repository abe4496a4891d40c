"""What a simulator needs besides the visible surface."""
