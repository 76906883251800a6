"""Matches the rules and the fact tables against parsed runs."""

from jtriage.rules.matching import Diagnosis, match_rules
from jtriage.rules.rulebook import Rulebook, load_rulebook

__all__ = ["Diagnosis", "Rulebook", "load_rulebook", "match_rules"]
