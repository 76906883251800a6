"""Views that scan a log run in processes of their own, so that a heavy one holds up no other request."""
