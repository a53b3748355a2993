"""A small ACP agent with no model, for the tour and for checking an editor's set-up. Standard library only."""
