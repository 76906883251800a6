"""Answers a failure that comes of a name, a keyword, an argument or a result that Jittor has otherwise.

`complaints` reads what the error says, and `settling` is the way in. Only those two are imported by a scan
that has no such failure.
"""
