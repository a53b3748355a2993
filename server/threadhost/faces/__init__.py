"""Protocols, each a translation to and from live threads. Faces never import each other."""
