"""Reads `JTRIAGE_*` variables into a typed record."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

import msgspec

from jtriage.model.errors import JtriageError
from jtriage.model.language import Text

_Record = TypeVar("_Record")


class SettingsError(JtriageError):
    """A setting cannot be used. No message quotes its value, which may be a secret."""


def split_words(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.replace(",", " ").split()))


Words = Annotated[tuple[str, ...], split_words]


def read_settings(record: type[_Record], prefix: str, source: Mapping[str, str]) -> _Record:
    """The field `api_key` is the variable `prefix` + `API_KEY`. One that is unset or blank keeps its default.

    A field's annotation may hold a function that reads it in msgspec's place. If a value can be
    refused, the annotation ends in `advised` or `within`.
    """
    values = {}
    for name, hint in get_type_hints(record, include_extras=True).items():
        variable = prefix + name.upper()
        notes: tuple[Any, ...] = getattr(hint, "__metadata__", ())
        if text := source.get(variable, "").strip():
            read = next(filter(callable, notes), None)
            try:
                values[name] = read(text) if read else _converted(text, hint)
            except (ValueError, msgspec.ValidationError, SettingsError):
                raise SettingsError(notes[-1].extra["advice"]).about(variable) from None
    return record(**values)


def _converted(text: str, hint: Any) -> Any:
    """msgspec reads only JSON's numbers, and would refuse `007`, `+5` and `1_000`."""
    is_number = get_args(hint)[:1] == (int,)
    return msgspec.convert(int(text) if is_number else text, hint, strict=False)


def advised(advice: Text, **constraints: Any) -> msgspec.Meta:
    """msgspec's constraints, and what to tell whoever breaks them."""
    return msgspec.Meta(**constraints, extra={"advice": advice})


def within(least: int, most: int | None = None) -> msgspec.Meta:
    if most is None:
        advice = Text("give a whole number, at least {least}", "请填写不小于 {least} 的整数")
    else:
        advice = Text("give a whole number from {least} to {most}", "请填写 {least} 到 {most} 之间的整数")
    return advised(advice.filled(least=least, most=most), ge=least, le=most)
