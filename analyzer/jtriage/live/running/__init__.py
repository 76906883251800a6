"""`jtriage run`. Only `diagnosis` imports the library, and only once the command ends."""
