"""One module for each kind of output. A reader takes the pieces and an index, and returns a block or None."""
