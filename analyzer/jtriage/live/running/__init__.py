"""`jtriage run`. Only `aftermath` and `interpreters` import the library, and only once the command ends."""
