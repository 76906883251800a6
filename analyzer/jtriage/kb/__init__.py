"""The knowledge base: what people imported, shared, labelled and decided, over the bundled reports."""
