"""Requests to one site: waiting out its limits, keeping its key at home, and naming each failure."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from math import ceil, isfinite
from typing import Annotated, Any, NamedTuple, TypeVar

import httpx
from socksio import SOCKSError

from jtriage import __version__
from jtriage.configuration import SettingsError, advised
from jtriage.forums.errors import (
    BadAnswerError,
    DeniedError,
    ForumError,
    NotFoundError,
    RateLimitedError,
    RedirectedError,
    RejectedError,
    UnavailableError,
)
from jtriage.model.language import Text

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_LONGEST_QUOTE = 200

_Value = TypeVar("_Value")
_BAD_ADDRESS = Text(
    "give an http:// or https:// address, without a user name, a password, a query or a fragment",
    "请填写 http:// 或 https:// 开头的地址，不要带用户名、密码、查询参数或锚点",
)
_BAD_HEADER = Text("give one line, without control characters", "只能填写一行，不能含有控制字符")
_BAD_PROXY = Text(
    "the proxy settings cannot be used. `ALL_PROXY`, `HTTPS_PROXY` and `HTTP_PROXY` must start with "
    "`http://`, `https://`, `socks5://` or `socks5h://`, and `NO_PROXY` must be a list of host names",
    "代理设置无法使用。`ALL_PROXY`、`HTTPS_PROXY` 和 `HTTP_PROXY` 必须以 "
    "`http://`、`https://`、`socks5://` 或 `socks5h://` 开头，`NO_PROXY` 必须是主机名列表",
)
_NOT_SOCKS = Text(
    "the proxy does not answer as a SOCKS5 proxy; check its scheme and its port",
    "代理的响应不符合 SOCKS5 协议；请检查代理地址的协议和端口",
)
_DENIED = Text("access denied ({why}); check {names}", "没有访问权限（{why}）；请检查 {names}")
_UNEXPECTED = Text("the answer is not {what}; check the address", "返回的内容不是预期的格式；请检查地址")
_OTHER_HOST = Text("points to another host ({host}); not followed", "指向了另一台主机（{host}），没有跟随")
_NO_ANSWER = Text("no answer ({reason})", "没有响应（{reason}）")
_LIMITED = Text("over the rate limit; try again in {wait} s", "触发了频率限制；请 {wait} 秒后再试")
_REDIRECTS = Text("redirects to {to}; check the address and the key", "被重定向到 {to}；请检查地址和密钥")
_NOT_FOUND = Text("not found, or not public ({status})", "不存在，或者不公开（{status}）")
_SERVER_FAILED = Text("the server failed ({status})", "服务器出错（{status}）")
_REFUSED = Text("refused {why}", "请求被拒绝 {why}")
IN_A_CIRCLE = Text("its pages lead in a circle", "分页链接形成了循环")


class Patience(NamedTuple):
    """How hard a client tries before it raises."""

    attempts: int = 5
    longest_wait: float = 900.0  # seconds
    timeout: float = 30.0
    sleep: Callable[[float], None] = time.sleep


class HttpClient:
    def __init__(
        self,
        url: str,
        *,
        headers: Mapping[str, str],
        secret: str | None,
        asked_wait: Callable[[httpx.Response, int], float | None],
        key_settings: str,
        patience: Patience,
    ) -> None:
        self.url = url
        self._secret = secret
        self._asked_wait = asked_wait
        self._key_settings = key_settings
        self._patience = patience
        self._client = new_client(httpx.URL(url), headers, patience.timeout)

    def optional(self, path: str) -> dict[str, Any]:
        """The object at a route that a server may lack; empty if it does."""
        try:
            with self.expecting("a JSON object"):
                return {**self.request("GET", path).json()}
        except (NotFoundError, BadAnswerError):
            return {}

    def close(self) -> None:
        self._client.close()

    def request(
        self, method: str, target: str, *, params: Mapping[str, Any] | None = None, json: object = None
    ) -> httpx.Response:
        """A 2xx answer. `target` is a path, or a whole address that the site gave.

        A rate limit is waited out. Only a GET is repeated after a failure whose outcome is unknown.
        """
        url = self._own(target)
        attempt = 0
        while True:
            try:
                return self._send(method, url, params, json, attempt)
            except (RateLimitedError, UnavailableError) as error:
                limited = isinstance(error, RateLimitedError)
                wait = error.wait if limited else 2.0**attempt
                attempt += 1
                spent = attempt >= self._patience.attempts or wait > self._patience.longest_wait
                if spent or not (limited or method == "GET"):
                    raise
                self._patience.sleep(wait)

    @contextmanager
    def expecting(self, what: str) -> Iterator[None]:
        """Around the reading of an answer, which may have any shape."""
        try:
            yield
        except (ValueError, KeyError, TypeError, AttributeError):
            raise BadAnswerError(_UNEXPECTED.filled(what=what)).about(self.url) from None

    def _own(self, target: str) -> httpx.URL:
        home = httpx.URL(self.url)
        try:
            url = httpx.URL(self.url + target if target.startswith("/") else target)
        except httpx.InvalidURL:
            url = httpx.URL()
        if (url.scheme, url.netloc) != (home.scheme, home.netloc):
            raise RedirectedError(_OTHER_HOST.filled(host=self._quote(url.host))).about(self.url)
        return url

    def _send(
        self, method: str, url: httpx.URL, params: Mapping[str, Any] | None, json: object, attempt: int
    ) -> httpx.Response:
        place = self._quote(str(url.copy_with(query=None)))
        try:
            response = self._client.request(method, url, params=params, json=json)
        except SOCKSError:  # httpx lets it through
            raise UnavailableError(_NOT_SOCKS).about(place) from None
        except httpx.RequestError as error:
            reason = self._quote(str(error) or type(error).__name__)
            raise UnavailableError(_NO_ANSWER.filled(reason=reason)).about(place) from None
        if response.is_success:
            return response
        raise self._failure(response, attempt).about(place)

    def _failure(self, response: httpx.Response, attempt: int) -> ForumError:
        status = response.status_code
        if (wait := self._asked_wait(response, attempt)) is not None:
            return RateLimitedError(_LIMITED.filled(wait=ceil(wait)), wait=wait)
        if response.is_redirect:
            return self._redirected(response)
        reason = self._quote(_reason(response))
        if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            why = f"{status}: {reason}" if reason else status
            return DeniedError(_DENIED.filled(why=why, names=self._key_settings), status)
        if status in (httpx.codes.NOT_FOUND, httpx.codes.GONE):
            return NotFoundError(_NOT_FOUND.filled(status=status))
        if response.is_server_error:
            return UnavailableError(_SERVER_FAILED.filled(status=status))
        return RejectedError(_REFUSED.filled(why=f"({status}) {reason}".strip()), status)

    def _redirected(self, response: httpx.Response) -> RedirectedError:
        elsewhere = self._quote(response.headers.get("location", "").partition("?")[0])
        error = RedirectedError(_REDIRECTS.filled(to=elsewhere))
        target = str(response.next_request.url).partition("?")[0] if response.next_request else ""
        if target.startswith(f"{self.url}/"):
            error.route = target.removeprefix(self.url)
        return error

    def _quote(self, text: str) -> str:
        """Text from the network, fit for a one-line message. A server may echo the key."""
        if self._secret:
            text = text.replace(self._secret, "<key>")
        return " ".join(text.split())[:_LONGEST_QUOTE]


def new_client(url: httpx.URL, headers: Mapping[str, str], timeout: float) -> httpx.Client:
    sent = httpx.Headers({"User-Agent": f"jtriage/{__version__}", **headers}, encoding="utf-8")
    is_remote = url.host not in _LOOPBACK  # a proxy cannot reach our loopback
    try:
        return httpx.Client(headers=sent, timeout=timeout, follow_redirects=False, trust_env=is_remote)
    except (ValueError, httpx.InvalidURL):
        raise SettingsError(_BAD_PROXY) from None


def readable(read: Callable[[Any], _Value], items: Iterable[Any]) -> list[_Value]:
    """One malformed item of a list must not hide the rest. A list of nothing else is a bad answer."""
    values, failure = [], None
    for item in items:
        try:
            values.append(read(item))
        except BadAnswerError as error:
            failure = error
    if failure and not values:
        raise failure
    return values


def moment(text: str | None) -> datetime | None:
    """A time as the forums write it."""
    if not text:
        return None
    parsed = datetime.fromisoformat(text)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def _reason(response: httpx.Response) -> str:
    """Discourse lists sentences under `errors`. GitHub has a `message`, and lists objects there."""
    try:
        body = response.json()
        parts = [body.get("message"), *map(_detail, body.get("errors") or ())]
        return "; ".join(str(part) for part in parts if part)
    except (ValueError, TypeError, AttributeError):
        return ""


def _detail(error: object) -> object:
    if not isinstance(error, dict):
        return error
    return error.get("message") or " ".join(str(error[name]) for name in ("field", "code") if name in error)


def seconds_in(value: str | float | None) -> float | None:
    try:
        seconds = float("" if value is None else value)
    except ValueError:
        return None
    return seconds if isfinite(seconds) and seconds >= 0 else None


def base_url(text: str) -> str:
    """A site's address without its last slash."""
    try:
        url = httpx.URL(text)
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query or url.fragment:
        raise SettingsError(_BAD_ADDRESS)
    return str(url).rstrip("/")


Address = Annotated[str, base_url, advised(_BAD_ADDRESS)]
#: An HTTP library would quote a value that it cannot send in its error.
HeaderValue = Annotated[str, advised(_BAD_HEADER, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
