"""What takes the space in the state folder, and giving it back."""
