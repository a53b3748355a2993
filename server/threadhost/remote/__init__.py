"""Editors in another container or on another machine: the path map, the listener and its client."""
