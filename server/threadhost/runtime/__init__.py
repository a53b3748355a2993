"""Threads in memory: one actor for each, with its turns, approvals, commits and subscriptions."""
