"""The user's files: on disk, and as their editors hold them."""
