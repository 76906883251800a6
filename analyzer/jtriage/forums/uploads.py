"""Fetching the files attached to posts, from the forum's own upload hosts and from nowhere else."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self
from urllib.parse import unquote

import httpx
from socksio import SOCKSError

from jtriage.configuration import SettingsError
from jtriage.forums.discourse import DiscourseSettings
from jtriage.forums.errors import ForumError, UnavailableError
from jtriage.forums.gitea import GiteaSettings
from jtriage.forums.github import GITHUB_API, GitHubSettings
from jtriage.forums.http import base_url, new_client
from jtriage.model.language import Text

LARGEST = 8 * 2**20  # bytes
_MOST_REDIRECTS = 3
_TIMEOUT = 20.0
_LONGEST_DOWNLOAD = 60.0  # seconds; a timeout alone does not end a trickle
_GITHUB_STORES = (
    "https://user-images.githubusercontent.com",
    "https://private-user-images.githubusercontent.com",
    "https://objects.githubusercontent.com",
    "https://github-production-user-asset-6210df.s3.amazonaws.com",
    "https://github-production-repository-file-5c1aeb.s3.amazonaws.com",
)
_NOT_FETCHED = Text("an attachment was not fetched ({why})", "没能下载附件（{why}）")
_UNLISTED = Text(
    "attachments are kept on {host}, and are not read until `upload_hosts` in the settings names that host",
    "附件存放在 {host} 上；把这台主机加进设置项 `upload_hosts` 之后才能读取",
)


class UploadError(ForumError):
    """The file is gone, too large or somewhere else. Trying again will not help."""


class UnlistedHostError(UploadError):
    """The site keeps the file on a host that the settings do not name."""


class Uploads(NamedTuple):
    home: str  # relative links start here, and the credentials go only here
    places: Sequence[str]  # the addresses of the folders that hold uploads
    credentials: Mapping[str, str]

    @classmethod
    def of_discourse(cls, settings: DiscourseSettings) -> Self:
        own = [f"{settings.url}/uploads", f"{settings.url}/secure-uploads"]
        return cls(settings.url, [*own, *_addresses(settings.upload_hosts)], settings.credentials)

    @classmethod
    def of_github(cls, settings: GitHubSettings, repository: str) -> Self:
        is_public = settings.url == GITHUB_API
        web = "https://github.com" if is_public else settings.url.removesuffix("/api/v3")
        own = [f"{web}/user-attachments", f"{web}/{repository}/files", f"{web}/{repository}/assets"]
        return cls(
            web, [*own, *(_GITHUB_STORES if is_public else ()), *_addresses(settings.upload_hosts)], {}
        )

    @classmethod
    def of_gitea(cls, settings: GiteaSettings, repository: str) -> Self:
        """A private repository's files need the token."""
        own = [f"{settings.home}/attachments", f"{settings.home}/{repository}/attachments"]
        credentials = {"Authorization": f"Bearer {settings.token}"} if settings.token else {}
        return cls(settings.home, [*own, *_addresses(settings.upload_hosts)], credentials)

    def locate(self, link: str) -> httpx.URL | None:
        """Where a link in a post leads, if that is an upload."""
        if link.startswith("upload://"):
            link = f"{self.home}/uploads/short-url/{link.removeprefix('upload://')}"
        return self._follow(httpx.URL(f"{self.home}/"), link)

    def fetch(self, url: httpx.URL) -> bytes:
        """Raises UploadError, or UnavailableError if another try may succeed."""
        for _ in range(1 + _MOST_REDIRECTS):
            try:
                with self._client(url) as client, client.stream("GET", url) as response:
                    if not response.has_redirect_location:
                        return _content(response)
                    target = url.join(response.headers["location"])
            except (httpx.RequestError, httpx.InvalidURL, SOCKSError) as error:
                raise UnavailableError(_NOT_FETCHED.filled(why=type(error).__name__)) from None
            if place := self._follow(url, str(target)):
                url = place
            elif target.netloc not in (url.netloc, httpx.URL(self.home).netloc):
                raise UnlistedHostError(_UNLISTED.filled(host=target.netloc.decode()))
            else:
                break
        raise UploadError("an attachment is not in one of the forum's upload folders")

    def _client(self, url: httpx.URL) -> httpx.Client:
        credentials = self.credentials if _is_under(url, self.home) else {}
        return new_client(url, {"Accept-Encoding": "identity", **credentials}, _TIMEOUT)

    def _follow(self, start: httpx.URL, link: str) -> httpx.URL | None:
        try:
            url = start.join(link)
        except (httpx.InvalidURL, ValueError):
            return None
        path = unquote(url.path)  # a server may decode it once more than we did
        if url.userinfo or "\\" in path or "/.." in path:
            return None
        return url if any(_is_under(url, place) for place in self.places) else None


def _addresses(hosts: Iterable[str]) -> list[str]:
    try:
        return [base_url(host if "://" in host else f"https://{host}") for host in hosts]
    except SettingsError as error:
        raise error.about("UPLOAD_HOSTS") from None


def _is_under(url: httpx.URL, place: str) -> bool:
    folder = httpx.URL(f"{place}/")
    same_server = (url.scheme, url.netloc) == (folder.scheme, folder.netloc)
    return same_server and url.path.lower().startswith(folder.path.lower())


def _content(response: httpx.Response) -> bytes:
    """As it was sent: unpacking it here would let a small answer fill the memory."""
    if response.is_server_error or response.status_code == httpx.codes.TOO_MANY_REQUESTS:
        raise UnavailableError(_NOT_FETCHED.filled(why=response.status_code))
    if not response.is_success:
        raise UploadError(f"an attachment was refused ({response.status_code})", response.status_code)
    content, deadline = bytearray(), time.monotonic() + _LONGEST_DOWNLOAD
    for block in response.iter_raw():
        content += block
        if len(content) > LARGEST or time.monotonic() > deadline:
            raise UploadError("an attachment is too large")
    return bytes(content)
