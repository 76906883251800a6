"""The two languages that jtriage speaks, and which of them the user reads."""

import locale
import os
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from jtriage.model.text import compiled, inside_span

Lang = Literal["en", "zh"]
LANGUAGES: tuple[Lang, ...] = ("en", "zh")


class Text(NamedTuple):
    """One message in both languages."""

    en: str
    zh: str

    def say(self, lang: Lang, /, **values: object) -> str:
        """The message in `lang`, with `{name}` fields filled in when values are given."""
        message = self.zh if lang == "zh" else self.en
        if not values or "`" not in message:
            return message.format(**values) if values else message
        # A value in a code span must not end it.
        guarded = {
            name: inside_span(each) if isinstance(each, str) else each for name, each in values.items()
        }
        parts = enumerate(message.split("`"))
        return "`".join(part.format(**(guarded if place % 2 else values)) for place, part in parts)

    def filled(self, **values: object) -> "Text":
        """Both messages with their fields filled in. A value may itself be a Text."""

        def fill(lang: Lang) -> str:
            said = {name: each.say(lang) if isinstance(each, Text) else each for name, each in values.items()}
            return self.say(lang, **said)

        return Text(fill("en"), fill("zh"))


def verbatim(text: str) -> Text:
    """For what is the same in both languages, or known in only one."""
    return Text(text, text)


_COLON, _COMMA, _SPACE = Text(": ", "："), Text(", ", "、"), Text(" ", "")
_AND = Text(" and ", " 和 ")
_HAN, _STOPS = r"[^\W\x00-\u03ff]", "[，。；：、（）]"
_NEEDLESS_SPACE = f"(?<={_HAN}) +(?={_HAN})|(?<={_STOPS}) +| +(?={_STOPS})"
_MISSING_SPACE = rf"(?<={_HAN})(?=[A-Za-z0-9`\[])|(?<=[A-Za-z0-9`\]])(?={_HAN})"


def labelled(label: str, text: str, lang: Lang) -> str:
    """`label: text`, or whichever of the two there is."""
    return _COLON.say(lang).join(filter(None, [label, text]))


def listed(items: Iterable[str], lang: Lang) -> str:
    return _COMMA.say(lang).join(items)


def all_of(items: Sequence[str], lang: Lang) -> str:
    """`a, b and c`."""
    return _AND.say(lang).join(filter(None, [listed(items[:-1], lang), *items[-1:]]))


def respaced(text: str) -> str:
    """Chinese that was put together from pieces: a space beside Latin text, and none between characters."""
    if text.isascii():
        return text
    parts = text.split("`")
    last = len(parts) - 1
    for place in range(0, last + 1, 2):
        # The backticks are put back for a moment, since they count as Latin text.
        prose = f"{'`' * (place > 0)}{parts[place]}{'`' * (place < last)}"
        prose = compiled(_NEEDLESS_SPACE).sub("", prose)
        parts[place] = compiled(_MISSING_SPACE).sub(" ", prose).strip("`")
    return "`".join(parts)


def paragraph(sentences: Iterable[str | None], lang: Lang) -> str:
    """Chinese puts no space between sentences."""
    return _SPACE.say(lang).join(filter(None, sentences))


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
