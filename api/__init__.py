"""The REST views and the WebSocket. They are thin: the rules are in `annotator`."""
