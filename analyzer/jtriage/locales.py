"""Picks the language of an answer."""

import locale
import os

from jtriage.model.language import Lang


def language_of(tag: str | None) -> Lang:
    """The language for a tag such as `zh`, `zh-CN` or `en_US.UTF-8`; the user's locale's for None."""
    tag = tag or _locale_tag()
    return "zh" if tag.lower().startswith(("zh", "chinese")) else "en"


def _locale_tag() -> str:
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if value := os.environ.get(name):
            return value
    try:
        return locale.getlocale()[0] or ""
    except ValueError:
        return ""
