"""Diagnoses all that one person wrote in a thread, with the title and their attachments, as one log."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from jtriage import pipeline
from jtriage.bot.attachments import Attachments
from jtriage.bot.typed_text import language_of, own_words, paste_of, without_quotations
from jtriage.forums.threads import Post, Thread
from jtriage.forums.uploads import Uploads
from jtriage.intake.redaction import redact
from jtriage.kb.ids import bundled_by_id, digest
from jtriage.model.language import Lang
from jtriage.model.observed import Observed, Paste
from jtriage.model.report import Finding, Report


class Reading(NamedTuple):
    posts: Sequence[Post]  # without quotations, and with the text of their attachments
    words: Sequence[str]  # what the person said themself in each
    starts: Sequence[int]  # the line of the report on which each begins
    observed: Observed
    report: Report
    source: str  # changes when they post or edit
    unreadable: Collection[int]  # the numbers of the posts with an attachment that is no use
    setback: str | None  # why an attachment is missing for now

    def corrected(self, corrections: Mapping[str, str]) -> "Reading":
        if not corrections:
            return self
        return self._replace(report=_diagnose(self.observed, self.report.lang, corrections))

    def post_at(self, line: int) -> Post:
        return self.posts[max(bisect_right(self.starts, line) - 1, 0)]

    def posts_showing(self, finding: Finding) -> list[Post]:
        """The one with the deciding line first, then those that repeat the failure."""
        lines = [evidence.line for evidence in finding.evidence[:1]]
        for run in self.report.runs:
            shown = (failure for failure in run.failures if failure.fingerprint in finding.fingerprints)
            lines += [failure.line for failure in shown]
        return [self.post_at(line) for line in lines or [1]]


def sure_causes(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if finding.severity == "error" and finding.confident]


def read(thread: Thread, own: Sequence[Post], uploads: Uploads, *, patient: bool) -> Reading:
    """`own` are the person's posts. Unless `patient`, an attachment that does not arrive is given up."""
    posts = [post._replace(text=without_quotations(post, thread.posts)) for post in own]
    title = thread.title if posts[0].number == 1 else ""
    words = [own_words(post.text) for post in posts]
    words[0] = f"{own_words(title)}\n{words[0]}".strip()
    lang = language_of("\n".join(words)) or _language_of_thread(thread)

    attachments = Attachments(posts, uploads, patient)
    attachments.add(pictures=False)
    observed, starts = _observe(title, attachments)
    report = _diagnose(observed, lang, {})
    if not sure_causes(report) and attachments.add(pictures=True):
        observed, starts = _observe(title, attachments)
        report = _diagnose(observed, lang, {})
    source = digest(title, [post.text for post in own])
    return Reading(
        attachments.posts,
        words,
        starts,
        observed,
        report,
        source,
        attachments.unreadable,
        attachments.setback,
    )


def _observe(title: str, attachments: Attachments) -> tuple[Observed, list[int]]:
    texts = [title, *(post.text for post in attachments.posts)]
    starts = list(accumulate((text.count("\n") + 2 for text in texts[:-1]), initial=1))[1:]
    observed = pipeline.observe(_redacted(paste_of("\n\n".join(texts))))
    return replace(observed, from_picture=attachments.from_picture), starts


def _diagnose(observed: Observed, lang: Lang, corrections: Mapping[str, str]) -> Report:
    return pipeline.diagnose(observed, pipeline.Options(lang, corrections=corrections, exclude=_unlinkable()))


def _redacted(paste: Paste) -> Paste:
    """Before a report can take a name from it, and after repair, which may rejoin one that was cut in two."""
    masked = iter(redact("\n".join(line.text for lines in paste.segments for line in lines)).split("\n"))
    return Paste(tuple(tuple(line._replace(text=next(masked)) for line in lines) for lines in paste.segments))


def _language_of_thread(thread: Thread) -> Lang:
    texts = [thread.title, *(post.text for post in thread.posts[:1])]
    return language_of("\n".join(map(own_words, texts))) or "en"


@cache
def _unlinkable() -> frozenset[str]:
    """Reproductions and the like would take the places of reports that a reply can link to."""
    return frozenset(name for name, report in bundled_by_id().items() if not report.url)
