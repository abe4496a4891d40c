"""The REST API and the WebSocket. Thin: the packages below do the work."""
