"""Git worktrees for threads."""
