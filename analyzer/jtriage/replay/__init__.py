"""Follows the user's source over shapes, on the engine. None of it is executed.

    replayer = replayer.Replayer(snapshot, read_source)  # read_source(file) gives its text, or None
    failing = replayer.run()                             # a `trace.Trace`
    fixed = replayer.run(edits).ending == "finished"

`values` has what a step's arguments hold, and `provenance` leads from a size back to where it was written.
"""
