"""Records which groups of ops real Jittor fuses common layers into, so that a log's group can be named."""
