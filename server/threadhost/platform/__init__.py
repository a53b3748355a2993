"""Calls into the operating system: the lock, the socket, processes and stdio."""
