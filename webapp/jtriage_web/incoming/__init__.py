"""How a log gets from a request to the pipeline, and from one page to the next."""
