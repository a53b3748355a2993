"""Tools that run in an editor. docs/tools.md gives the rules."""
