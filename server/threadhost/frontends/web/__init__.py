"""The web client's server. Only `settings` and `saved` are loaded while it is off."""
