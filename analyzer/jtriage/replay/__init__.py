"""Follows the user's source over shapes, on the engine. None of it is executed."""
