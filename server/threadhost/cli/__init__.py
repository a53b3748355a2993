"""The terminal: a plain, blocking LSP client of the host."""
