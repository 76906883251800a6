"""What runs on the user's own machine and interpreter. The web app and the bot never import it."""
