"""Sessions that agents ran outside the host: listing, importing and following them. See docs/transcripts.md."""
