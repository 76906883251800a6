"""For people who write rules: checking, drafting and describing them."""
