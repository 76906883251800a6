"""How reports, people and causes are named, and when two names mean the same."""

import re
from difflib import get_close_matches
from functools import cache
from hashlib import sha256

from jtriage.model.errors import JtriageError
from jtriage.model.language import Text
from jtriage.rules import Rulebook, load_rulebook
from jtriage.similar.corpus import PastReport, load_corpus

REPORT_ID = re.compile(r"\w[\w.-]{0,199}")
_TOPIC_SLUG = re.compile(r"/t/(?!\d+(?:/|$))[^/]+/(?=\d)")
_NO_CAUSE = Text("no cause has the id '{cause}'; {hint}", "没有 id 为 '{cause}' 的原因；{hint}")
_CLOSE = Text("did you mean {id}?", "你是想用 {id} 吗？")
_FAR = Text(
    "see `jtriage rules list`, or add it with `rules new`",
    "请查看 `jtriage rules list`，或用 `rules new` 添加",
)


class UnknownNameError(JtriageError):
    """No report, case or cause has this id."""


def digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:24]


def link_key(url: str) -> str:
    """The same for all spellings of a thread's link. Discourse's may or may not hold the title."""
    return _TOPIC_SLUG.sub("/t/", url.lower().partition("://")[2].removeprefix("www.").rstrip("/"))


def log_id(text: str) -> str:
    return f"log-{digest(text)[:12]}"


def spare_id(taken: str, key: str) -> str:
    return f"{taken}-{digest(key)[:8]}"


def case_id(report: str, post: int, *, opens: bool) -> str:
    """The person who opened a report goes by its id, and each other one by their first post."""
    return report if opens else f"{report}~{post}"


def case_of(label: str) -> str:
    """A case's first label goes by the case's id, and those of its other failures by `ID+2` and so on."""
    return label.partition("+")[0]


def report_of(case: str) -> str:
    return case_of(case).partition("~")[0]


@cache
def bundled_by_id() -> dict[str, PastReport]:
    return {report.id: report for report in load_corpus()}


@cache
def bundled_by_key() -> dict[str, PastReport]:
    return {link_key(report.url) if report.url else f"id:{report.id}": report for report in load_corpus()}


def known_cause(cause: str) -> str:
    """The present id of a cause that has a rule."""
    rulebook = load_rulebook()
    if rule := rulebook.resolve(cause):
        return rule.id
    close = get_close_matches(cause, rulebook.rules, n=1)
    raise UnknownNameError(_NO_CAUSE.filled(cause=cause, hint=_CLOSE.filled(id=close[0]) if close else _FAR))


def present_id(cause: str, rulebook: Rulebook | None = None) -> str:
    """A stored cause id as it is called now. One whose rule is gone stays as it is."""
    rule = (rulebook or load_rulebook()).resolve(cause)
    return rule.id if rule else cause
