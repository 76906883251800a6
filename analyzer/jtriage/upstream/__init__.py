"""Follows a failing call back to the line that is wrong, and works out the edit."""
