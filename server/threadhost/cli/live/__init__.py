"""Showing a thread while it runs, and answering what its agent asks."""
