"""Search, and the short answers: from a few words to the page that answers them (see docs/search.md)."""
