"""Protocols, each a translation to and from live threads. Frontends never import each other."""
