"""Live threads: their queues, approvals and subscriptions. The frontends drive this, and features plug into it."""
