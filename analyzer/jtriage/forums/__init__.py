"""Clients for Discourse and GitHub."""
