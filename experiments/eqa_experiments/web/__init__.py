"""`eqa serve`. Each page opens a WebSocket, and a session of its own answers each message with one reply."""
