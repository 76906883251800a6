"""The two languages that jtriage speaks."""

from typing import Literal, NamedTuple

Lang = Literal["en", "zh"]
LANGUAGES: tuple[Lang, ...] = ("en", "zh")


class Text(NamedTuple):
    """One message in both languages."""

    en: str
    zh: str

    def say(self, lang: Lang, /, **values: object) -> str:
        """The message in `lang`, with `{name}` fields filled in when values are given."""
        message = self.zh if lang == "zh" else self.en
        return message.format(**values) if values else message
