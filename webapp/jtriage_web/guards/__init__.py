"""What keeps the app safe on an open network."""
