"""Threads that start from another thread."""
