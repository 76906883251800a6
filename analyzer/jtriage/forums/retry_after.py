"""How long a forum wants its caller to wait."""

import time
from math import isfinite

import httpx

#: Discourse's limit by address counts requests per 10 s, and its old versions name no wait.
_DISCOURSE_WAIT = 11.0
_GITHUB_WAIT = 60.0


def discourse_wait(response: httpx.Response, attempt: int) -> float | None:
    """Seconds to wait, or None if this is not a rate limit. Attempts count from 0."""
    if response.status_code != httpx.codes.TOO_MANY_REQUESTS:
        return None
    named = _seconds(response.headers.get("retry-after"))
    if named is None:
        try:
            named = _seconds(response.json()["extras"]["wait_seconds"])
        except (ValueError, KeyError, TypeError):
            named = None
    return _DISCOURSE_WAIT * 2.0**attempt if named is None else named + 1


def github_wait(response: httpx.Response, attempt: int) -> float | None:
    """The same for GitHub, where only the headers or the message tell a limit's 403 from a refusal."""
    if response.status_code not in (httpx.codes.FORBIDDEN, httpx.codes.TOO_MANY_REQUESTS):
        return None
    if (named := _seconds(response.headers.get("retry-after"))) is not None:
        return named + 1
    none_left = response.headers.get("x-ratelimit-remaining") == "0"
    if none_left and (reset := _seconds(response.headers.get("x-ratelimit-reset"))) is not None:
        return max(reset - time.time(), 0) + 1
    if none_left or response.status_code != httpx.codes.FORBIDDEN or "rate limit" in response.text.lower():
        return _GITHUB_WAIT * 2.0**attempt
    return None


def _seconds(value: str | float | None) -> float | None:
    try:
        seconds = float("" if value is None else value)
    except ValueError:
        return None
    return seconds if isfinite(seconds) and seconds >= 0 else None
