"""Putting threadhost's clients into editors and dev containers."""
