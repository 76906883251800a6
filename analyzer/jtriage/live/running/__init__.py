"""`jtriage run`. Only `diagnosis` and `which_python` import the library, and only once the command ends."""
