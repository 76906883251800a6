"""Matches the rules and the fact tables against parsed runs."""

from jtriage.diagnosis.matching import Diagnosis, match_rules
from jtriage.diagnosis.rulebook import Rulebook, load_rulebook

__all__ = ["Diagnosis", "Rulebook", "load_rulebook", "match_rules"]
