"""The edit log, over REST and the WebSocket."""
