"""Running the user's command when a thread needs them."""
