"""Diagnoses all that one person wrote in a thread, with the title and their attachments, as one log."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache
from http import HTTPStatus
from itertools import accumulate
from typing import NamedTuple

import httpx
from msgspec.structs import replace

from jtriage import intake, parsing, pipeline
from jtriage.bot.typed_text import language_of, links, own_words, paste_of, without_quotations
from jtriage.forums.errors import UnavailableError
from jtriage.forums.threads import Post, Thread
from jtriage.forums.uploads import UnlistedHostError, UploadError, Uploads
from jtriage.intake.redaction import redact
from jtriage.kb.ids import bundled_by_id, digest
from jtriage.kb.saving import kept_text
from jtriage.model.errors import InputError, OcrBusyError
from jtriage.model.language import Lang, Text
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
    setback: Text | None  # why an attachment is missing for now
    hindrance: Text | None  # why the settings keep one from being read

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


class Attachments:
    def __init__(self, posts: Sequence[Post], uploads: Uploads, patient: bool) -> None:
        self.posts = list(posts)
        self.unreadable: set[int] = set()
        self.setback: Text | None = None
        self.hindrance: Text | None = None
        self.from_picture = False
        self._uploads = uploads
        self._patient = patient
        self._links = [
            (index, url, link.is_picture)
            for index, post in enumerate(posts)
            for link in links(post.text)
            if (url := uploads.locate(link.url))
        ]

    def add(self, *, pictures: bool) -> bool:
        """Whether there were any."""
        wanted = [(index, url) for index, url, is_picture in self._links if is_picture == pictures]
        for index, url in wanted[-_MOST_ATTACHMENTS:]:
            post = self.posts[index]
            try:
                text, from_picture = _text_of(download(self._uploads, url))
            except (UnavailableError, OcrBusyError) as error:
                if self._patient:
                    self.setback = error.text
                self.unreadable.add(post.number)
            except UnlistedHostError as error:
                self.hindrance = error.text
                self.unreadable.add(post.number)
            except (UploadError, InputError):
                self.unreadable.add(post.number)
            else:
                self.from_picture |= from_picture
                self.posts[index] = post._replace(text=f"{post.text}\n\n{text}")
        return bool(wanted)


def download(uploads: Uploads, url: httpx.URL) -> bytes:
    """Discourse denies a key whose scopes leave uploads out, even a file that anyone may have."""
    try:
        return uploads.fetch(url)
    except UploadError as error:
        if error.status != HTTPStatus.FORBIDDEN or not uploads.credentials:
            raise
        return uploads._replace(credentials={}).fetch(url)


def source_of(thread: Thread, own: Sequence[Post]) -> str:
    return digest(_title_by(thread, own), [post.text for post in own])


def _title_by(thread: Thread, own: Sequence[Post]) -> str:
    return thread.title if own[0].number == 1 else ""


def sure_causes(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if finding.severity == "error" and finding.confident]


def read(thread: Thread, own: Sequence[Post], uploads: Uploads, *, patient: bool) -> Reading:
    """`own` are the person's posts. Unless `patient`, an attachment that does not arrive is given up."""
    posts = [post._replace(text=without_quotations(post, thread.posts)) for post in own]
    title = _title_by(thread, own)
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
    return Reading(
        attachments.posts,
        words,
        starts,
        observed,
        report,
        source_of(thread, own),
        attachments.unreadable,
        attachments.setback,
        attachments.hindrance,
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


_MOST_ATTACHMENTS = 4  # of each kind, the person's latest


@lru_cache(maxsize=8)
def _text_of(content: bytes) -> tuple[str, bool]:
    """Kept, because a picture takes seconds to read and its thread is visited after every post."""
    paste = intake.read(content)
    return kept_text(parsing.parse(paste)), paste.from_picture
