"""Live threads: their queues, approvals and cursors. The faces drive this, and features plug into it."""
