"""A language server that keeps coding-agent threads alive outside the editor."""

__version__ = "0.2.0"
