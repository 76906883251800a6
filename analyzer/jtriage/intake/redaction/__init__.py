"""Mask what identifies a person or a machine, and leave what a diagnosis needs.

Every placeholder is a fixed point of its own pattern, the lines stay as many, and time is linear.
"""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

from msgspec import Struct, structs

from jtriage.intake.redaction.addresses import mask_addresses
from jtriage.intake.redaction.credentials import mask_credentials
from jtriage.intake.redaction.names import Names
from jtriage.intake.redaction.places import mask_places
from jtriage.model.observed import Run
from jtriage.model.report import Report

_MOST_PASSES = 5

Value = TypeVar("Value")


class Masker:
    """Masks texts that belong together: a name that one of them shows is masked alike in all."""

    def __init__(self, *context: str) -> None:
        self._names = Names()
        self._learnt: set[str] = set()
        for text in context:
            self._learn(text)

    @classmethod
    def of(cls, runs: Iterable[Run]) -> "Masker":
        return cls("\n".join(line.text for run in runs for line in run.text))

    def __call__(self, text: str) -> str:
        self._learn(text)
        # One placeholder can complete another's pattern, so mask until the text settles.
        for _ in range(_MOST_PASSES):
            masked = mask_places(mask_credentials(text), self._names.placeholder)
            masked = self._names.mask_everywhere(mask_addresses(masked))
            if masked == text:
                break
            text = masked
        return text

    def within(self, value: Value) -> Value:
        """Every text in a value of the model."""
        masked: Any = value
        if isinstance(value, str):
            masked = self(value)
        elif isinstance(value, Struct):
            masked = type(value)(**{name: self.within(item) for name, item in structs.asdict(value).items()})
        elif isinstance(value, dict):
            masked = {key: self.within(item) for key, item in value.items()}
        elif isinstance(value, list | tuple):
            masked = getattr(value, "_make", type(value))(map(self.within, value))
        return cast(Value, masked)

    def _learn(self, text: str) -> None:
        if text not in self._learnt:
            self._learnt.add(text)
            mask_places(mask_credentials(text), self._names.note)


def redact(text: str) -> str:
    """Mask names, addresses and secrets. Masking again changes nothing."""
    return Masker()(text)


def masked_report(report: Report, mask: Masker | None = None) -> Report:
    """All that an answer quotes, edits included. Mask before rendering, whose escapes would hide a name."""
    mask = mask or Masker.of(report.runs)
    quoting = ("source", "findings", "failures", "ignore", "similar", "ask", "notices", "plan")
    return structs.replace(report, **{name: mask.within(getattr(report, name)) for name in quoting})
