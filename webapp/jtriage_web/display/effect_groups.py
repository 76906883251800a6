"""The logs that a rule would change, gathered by how their answer changes."""

from collections.abc import Sequence
from typing import NamedTuple

from jtriage.authoring.rule_effects import Answer, RuleEffect

_LISTED = 3


class EffectGroup(NamedTuple):
    before: Sequence[Answer]
    after: Sequence[Answer]
    is_takeover: bool
    listed: Sequence[RuleEffect]
    total: int


def grouped(effects: Sequence[RuleEffect]) -> list[EffectGroup]:
    """Takeovers first, then the largest."""
    alike: dict[tuple[tuple[Answer, ...], tuple[Answer, ...], bool], list[RuleEffect]] = {}
    for effect in effects:
        alike.setdefault((tuple(effect.before), tuple(effect.after), bool(effect.taken)), []).append(effect)
    groups = [EffectGroup(*key, members[:_LISTED], len(members)) for key, members in alike.items()]
    return sorted(groups, key=lambda group: (not group.is_takeover, -group.total))
