"""Small text helpers. Every pattern in this package is linear: anchored, bounded or possessive."""


def has_chinese(text: str) -> bool:
    return not text.isascii() and any("\u4e00" <= character <= "\u9fff" for character in text)


def contains_any(text: str, *words: str) -> bool:
    return any(map(text.__contains__, words))
