"""What Jittor is, for every stage: the grammar of its logs, its releases, and the tables of rules/facts/."""
