"""The bridge to Helix: one more cursor over the store. See docs/helix.md."""
