"""The pages, one blueprint to a file."""
