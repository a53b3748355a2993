"""SQLite: the only source of what anyone sees. Knows nothing of agents or clients."""
