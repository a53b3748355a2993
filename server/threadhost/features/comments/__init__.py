"""Comments on lines of code, which go to the agent as one prompt."""
