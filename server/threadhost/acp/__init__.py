"""The ACP client: agent processes, their sessions, and recovery. Knows nothing of clients or the store."""
