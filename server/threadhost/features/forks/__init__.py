"""Threads that start from another thread, or in a git worktree of their own."""
