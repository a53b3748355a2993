"""The model and rules of a thread. No I/O, and no knowledge of any wire."""
