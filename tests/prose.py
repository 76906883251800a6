"""Finds code that stands outside a code span, where a forum would change it or a reader take it for a word."""

import re

from markdown_it import MarkdownIt

_SPAN = re.compile(r"`([^`\n]+)`")
_FIELD = re.compile(r"\{[a-z_][a-z0-9_]*(?:![rs])?(?::[^{}]*)?\}")
_OPTIONAL_MARK = re.compile(r"\[\?|\?\]")
#: Spelt like code, but read as words.
_NAMES = re.compile(
    r"\b(?:sm_\w+|x86_64|cu[A-Z]\w+|macOS|oneDNN|openSUSE|iTerm2|iSAID|e\.g\.|i\.e\.)|(?<=[\dX]) ?%|\b[\dX]+(?:\.[\dX]+)*\.x\b",
    re.ASCII,
)
_CODE = re.compile(
    r"""
      \w\(                                      # a call
    | _                                         # use_cuda, __init__
    | \b[a-z]+[A-Z]                             # atomicCAS
    | [A-Za-z]\w*\.[A-Za-z] | (?<![\w.])\.[a-z] # jt.code, main.py, .pth
    | (?<![\w+-])-[A-Za-z] | --                 # a flag
    | (?<![\w)])/\w | /\w+/ | \\                # a path
    | [=@\#<>&|^~%*$\[\]{}`] | // | :: | \+-    # an operator, a shape, or half of a span
    | " | (?<![\w+])'\S                         # a quoted literal
    | \.\. | \((?:c|r|tm)\)                     # what a typographer replaces
    | \b(?:PATH|nvidia-smi|(?:pip|conda|apt)\ install)\b
    """,
    re.ASCII | re.VERBOSE,
)
_WORD = re.compile(r"[!-~]+")
_FORUM = MarkdownIt("commonmark", {"typographer": True}).enable(["replacements", "smartquotes"])


def code_spans(text: str) -> list[str]:
    return _SPAN.findall(text)


def loose_code(text: str) -> list[str]:
    """The words outside backticks that look like code. A template's fields and optional parts are allowed."""
    unmarked = _OPTIONAL_MARK.sub("", text).replace("`'s ", "` ")
    prose = _NAMES.sub("X", _FIELD.sub("X", _SPAN.sub(" ", unmarked)))
    starts = [found.start() for found in _CODE.finditer(prose)]
    return [
        word[0] for word in _WORD.finditer(prose) if any(word.start() <= at < word.end() for at in starts)
    ]


def as_posted(markdown: str) -> tuple[str, list[str]]:
    """The prose and the code spans that a reader sees on a forum with a typographer, such as Discourse."""
    tokens = [token for block in _FORUM.parse(markdown) for token in block.children or ()]
    prose = " ".join(token.content for token in tokens if token.type == "text")
    return prose, [token.content for token in tokens if token.type == "code_inline"]
