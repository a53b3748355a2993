"""The host process: its lock, its socket, and the wiring of its parts."""
