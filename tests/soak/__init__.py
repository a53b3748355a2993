"""Editors and a Helix server work on many threads while everything around them is broken at random."""
