"""What a turn changed on disk, and taking it back."""
