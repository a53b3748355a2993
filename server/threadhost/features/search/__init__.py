"""Full-text search. The index is derived from the store, and can be thrown away."""
