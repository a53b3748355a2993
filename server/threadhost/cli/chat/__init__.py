"""`threadhost chat`: a conversation that scrolls like any other output, above a prompt that is always live."""
